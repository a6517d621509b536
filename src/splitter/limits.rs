//! Which splits are allowed: the children's sizes, and monotonic constraints.

use crate::criterion::{Criterion, ROWS, Side, WEIGHT};
use crate::params::Params;

/// A limit that is missed by no more than this fraction is met.
const ROUNDING: f64 = 1e-12;

/// The range that a node's prediction must lie in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub const NONE: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Rows and weight: the least for a child, and the node's.
    least: (f64, f64),
    whole: (f64, f64),
    bounds: Bounds,
    prediction_slack: f64,
}

impl Limits {
    #[inline]
    pub fn new(params: &Params, criterion: &Criterion, root_weight: f64, bounds: Bounds) -> Self {
        let whole = (criterion.totals[ROWS], criterion.totals[WEIGHT]);
        let least_weight = params.min_weight_fraction_leaf * root_weight * criterion.weight_scale;
        let least = (params.min_samples_leaf.into(), least_weight - ROUNDING * whole.1);
        Self { least, whole, bounds, prediction_slack: 4.0 * f64::EPSILON / criterion.target_scale }
    }

    #[inline]
    pub fn allow_child(&self, rows: f64, weight: f64) -> bool {
        rows >= self.least.0 && weight >= self.least.1
    }

    /// Whether `side` may part from the other rows. With a `direction` of 1 its prediction must be
    /// the lower of the two, and with -1 the higher.
    #[inline]
    pub fn allow(&self, side: &impl Side, direction: i8) -> bool {
        let (rows, weight) = side.size();
        self.allow_child(rows, weight)
            && self.allow_child(self.whole.0 - rows, self.whole.1 - weight)
            && side.is_viable()
            && (direction == 0 || self.allow_predictions(side.predictions(), direction))
    }

    fn allow_predictions(&self, [side, rest]: [f64; 2], direction: i8) -> bool {
        let (lower, higher) = if direction > 0 { (side, rest) } else { (rest, side) };
        let slack = self.prediction_slack * (4.0 + self.whole.0.sqrt());
        [self.bounds.low, lower, higher, self.bounds.high].is_sorted_by(|a, b| *a <= b + slack)
    }
}
