//! Cuts a grown tree back. Each method has a file, and returns a new, compact tree.
//!
//! A node's *risk* is the weighted loss of some rows if that node were their leaf. The methods
//! differ in which rows they count, and in what they charge for a subtree's size.

pub mod cost_complexity;
pub mod cross_validation;
pub mod error_based;
pub mod pessimistic;
pub mod reduced_error;

mod cases;
mod raising;
mod risk;

pub(crate) use risk::Loss;
pub use risk::{Risk, Sample};

/// Two risks are tied if they differ by less than this share of their size.
const ROUNDING: f64 = 1e-12;
