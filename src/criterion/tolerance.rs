//! How far rounding can move a gain, and so which gains are tied.

use super::{Criterion, ROWS, WEIGHT};
use crate::params::Impurity;

/// The most that a light side is taken to magnify the rounding in its weight.
const MOST_IMBALANCE: f64 = 65536.0;

/// Weights that span more than this lose digits when a light side is found by subtraction.
const WIDE_WEIGHT_RANGE: f64 = 16.0;

#[derive(Debug, Clone, Copy)]
pub struct Tolerance {
    /// The error of evaluating a gain from exact sums.
    pub of_formula: f64,
    /// The relative error of a sum over the node's rows; zero where sums are whole numbers.
    of_sums: f64,
    most_imbalance: f64,
    loss: f64,
    weight: f64,
}

impl Tolerance {
    /// Gains within this of the best `gain`, one of whose sides has `side_weight`, tie with it.
    pub fn around(&self, gain: f64, side_weight: f64) -> f64 {
        let lighter = side_weight.min(self.weight - side_weight).max(0.0);
        let imbalance = (self.weight / lighter).min(self.most_imbalance);
        let gain = gain.clamp(0.0, self.loss);
        self.of_formula + self.of_sums * ((gain * self.loss).sqrt() + gain * imbalance)
    }

    /// The lowest gain that can tie with `gain` or with a greater one.
    #[inline]
    pub fn floor(&self, gain: f64) -> f64 {
        gain - self.of_formula - self.of_sums * (self.loss + gain * self.most_imbalance)
    }
}

impl Criterion {
    #[inline]
    pub fn tolerance(&self) -> Tolerance {
        let (rows, weight) = (self.totals[ROWS], self.totals[WEIGHT]);
        let is_exact = self.impurity.is_for_classes() && !self.is_weighted();
        // The size of the terms that cancel in the formula.
        let terms = match self.impurity {
            Impurity::Entropy if is_exact => weight * (1.0 + weight.log2() / 8.0),
            // A side's share of the heaviest class is found by subtraction from nearly all the weight.
            Impurity::ClassificationError if !is_exact => weight.min(MOST_IMBALANCE * self.loss),
            Impurity::Poisson => self.loss + (self.loss * weight).sqrt(),
            _ => self.loss,
        };
        // Absolute and classification error are linear in the sums, so even a small gain
        // carries all of their error.
        let of_sums = if is_exact { 0.0 } else { f64::EPSILON * (16.0 + rows / 4.0) };
        let is_linear =
            matches!(self.impurity, Impurity::AbsoluteError | Impurity::ClassificationError);
        Tolerance {
            of_formula: (64.0 * f64::EPSILON + if is_linear { of_sums } else { 0.0 }) * terms,
            of_sums,
            most_imbalance: if self.is_weighted() { MOST_IMBALANCE } else { 0.0 },
            loss: self.loss,
            weight,
        }
    }

    /// The rounding in the gain of a split whose sides are not far apart in weight.
    pub fn error_of(&self, gain: f64) -> f64 {
        self.tolerance().around(gain, self.totals[WEIGHT] / 2.0)
    }

    #[inline]
    pub fn has_wide_weights(&self) -> bool {
        self.weight_range > WIDE_WEIGHT_RANGE
    }

    /// The weight at which a scan should stop and come from the other end, so that the side that
    /// it sums is the lighter. That keeps digits, and keeps the absolute error's ceiling valid.
    #[inline]
    pub fn turning_weight(&self) -> f64 {
        let turns = self.has_wide_weights() || self.impurity == Impurity::AbsoluteError;
        if turns { self.totals[WEIGHT] / 2.0 } else { f64::INFINITY }
    }

    /// Whether sides can be found by subtraction without losing what decides a split: so if no row
    /// is much lighter than the others, or none is far from the node's prediction.
    pub fn is_well_conditioned(&self) -> bool {
        const LIMIT: f64 = 4096.0;
        let farthest = || match self.impurity.is_for_classes() {
            true => 1.0,
            false => self.outputs[0].deviations.iter().fold(0.0, |most: f64, d| most.max(d * d)),
        };
        self.weight_range <= LIMIT || farthest() * self.totals[WEIGHT] <= LIMIT * self.loss
    }
}
