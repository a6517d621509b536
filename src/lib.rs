//! The core of rtree: exact decision trees on borrowed buffers.
//!
//! Data flows one way: [`data`] → [`grow`] → [`tree`] → [`predict`]. Only the `python` module knows
//! of Python, so the rest builds and tests without it.

pub mod columns;
pub mod criterion;
pub mod data;
pub mod error;
pub mod forest;
pub mod format;
pub mod grow;
pub mod measures;
pub mod parallel;
pub mod params;
pub mod plan;
pub mod predict;
pub mod prune;
pub mod splitter;
pub mod tree;

#[cfg(feature = "python")]
mod python;
