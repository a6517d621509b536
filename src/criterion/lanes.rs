//! Sixteen numbers that are worked on together.
//!
//! These are plain loops, which become vector instructions in a function marked `#[multiversion]`.
//! Every instruction set rounds them alike.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; Lanes::COUNT]);

impl Lanes {
    pub const COUNT: usize = 16;

    #[inline(always)]
    pub fn map(mut self, change: impl Fn(f64) -> f64) -> Self {
        for lane in 0..Self::COUNT {
            self.0[lane] = change(self.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn zip(mut self, other: impl Into<Self>, combine: impl Fn(f64, f64) -> f64) -> Self {
        let other = other.into();
        for lane in 0..Self::COUNT {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    /// `other` where either is NaN, as for [`Self::min`].
    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.map(f64::abs)
    }

    #[inline(always)]
    pub fn squared(self) -> Self {
        self * self
    }

    /// A bit for each lane that is at least `least`.
    #[inline(always)]
    pub fn reaching(&self, least: f64) -> u16 {
        let bit = |lane: usize| if self.0[lane] >= least { 1_u64 << lane } else { 0 };
        (0..Self::COUNT).fold(0, |bits, lane| bits | bit(lane)) as u16
    }
}

/// The lanes whose bit is set, ascending.
#[inline]
pub fn lanes_in(mut bits: u16) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

impl From<f64> for Lanes {
    #[inline(always)]
    fn from(number: f64) -> Self {
        Self([number; Self::COUNT])
    }
}

macro_rules! operator {
    ($name:ident, $method:ident) => {
        impl<T: Into<Self>> $name<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.zip(other, f64::$method)
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// `log2` of a positive, normal number, to within 1e-13. Unlike the library's, it has no branches
/// or tables, so it vectorises.
#[inline(always)]
pub fn log2(x: f64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    const TWO_TO_52: f64 = (1_u64 << 52) as f64;
    // x = 2^exponent * m, with m within a factor of √2 of 1.
    let biased = (x * std::f64::consts::SQRT_2).to_bits() & EXPONENT;
    let exponent = f64::from_bits(biased >> 52 | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0);
    let power = f64::from_bits(biased);
    // ln m = 2 atanh s
    let s = (x - power) / (x + power);
    let terms = [15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0];
    let series = terms.iter().fold(0.0, |sum, odd| sum * (s * s) + 1.0 / odd);
    exponent + (2.0 * std::f64::consts::LOG2_E) * s * series
}

#[cfg(test)]
mod tests {
    #[test]
    fn log2_is_close_to_the_librarys() {
        for x in (-3000..3000).map(|step| 1.0123_f64.powi(step)) {
            assert!((super::log2(x) - x.log2()).abs() < 1e-13, "{x}");
        }
    }
}
