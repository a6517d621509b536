//! What a tree is grown from: borrowed feature values, targets, and weighted rows.

mod extremes;
mod matrix;
mod rows;
mod targets;

pub use extremes::{extremes, finite_extremes};
pub use matrix::{Cells, Column, Compressed, Matrix, with_cells};
pub use rows::Rows;
pub use targets::Targets;

/// The power of two that brings `magnitude` into `[1, 2)`. Multiplying by it loses no digits.
pub fn unit_scale(magnitude: f64) -> f64 {
    let exponent = (magnitude.to_bits() >> 52) & 0x7ff;
    f64::from_bits((2046 - exponent.clamp(1, 2045)) << 52)
}
