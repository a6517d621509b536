//! C4.5's error-based pruning, which charges each leaf an upper confidence limit on its errors.

use super::Sample;
use super::raising;
use super::reduced_error::cut_upwards;
use crate::error::Result;
use crate::parallel::Interrupt;
use crate::tree::Tree;

/// C4.5's tolerance on counts of cases.
pub(super) const EPSILON: f64 = 1e-6;

/// The chance that a leaf's true error rate is above the limit that it is charged.
#[derive(Debug, Clone, Copy)]
pub struct Confidence {
    pub level: f64,
    /// The standard normal quantile at `1 - level`.
    pub z: f64,
}

impl Confidence {
    /// C4.5's own choice.
    pub const QUARTER: Self = Self { level: 0.25, z: 0.674_489_750_196_081_7 };

    /// The errors charged to a leaf that gets `errors` of its `n` cases wrong.
    fn estimate(self, n: f64, errors: f64) -> f64 {
        if n < EPSILON {
            return 0.0;
        }
        if errors >= 1.0 {
            return self.wilson_limit(n, errors);
        }
        // The normal approximation is poor near no errors, where the binomial limit is simple.
        let flawless = -n * (self.level.ln() / n).exp_m1();
        (1.0 - errors) * flawless + errors * self.wilson_limit(n, 1.0)
    }

    fn wilson_limit(self, n: f64, errors: f64) -> f64 {
        let corrected = errors + 0.5;
        if corrected >= n {
            return n.max(errors);
        }
        let z2 = self.z * self.z;
        let spread = self.z * (corrected * (1.0 - corrected / n) + z2 / 4.0).sqrt();
        (corrected + z2 / 2.0 + spread) / (1.0 + z2 / n)
    }
}

/// Estimates errors, in cases, from one tree's stored weights.
#[derive(Debug, Clone, Copy)]
pub(super) struct Estimator {
    confidence: Confidence,
    /// The cases in a stored weight of 1.
    pub count_unit: f64,
}

impl Estimator {
    pub fn new(tree: &Tree, confidence: Confidence) -> Self {
        Self {
            confidence,
            count_unit: tree.count_unit().min(f64::MAX / 4.0 / tree.stats.weight[0]),
        }
    }

    pub fn leaf(self, weight: f64, errors: f64) -> f64 {
        self.confidence.estimate(weight * self.count_unit, errors * self.count_unit)
    }
}

/// Whether to take the smaller of two trees, given their estimates. It may be a little worse.
pub(super) fn prefers_smaller(smaller: f64, larger: f64) -> bool {
    smaller - (larger + 0.1) < EPSILON
}

/// Replaces subtrees by leaves. `errors` holds each node's misclassified weight.
pub fn prune(tree: &Tree, errors: &[f64], confidence: Confidence) -> Tree {
    let estimator = Estimator::new(tree, confidence);
    let nodes = tree.stats.weight.iter().zip(errors);
    let estimates = nodes.map(|(&weight, &errors)| estimator.leaf(weight, errors)).collect();
    cut_upwards(tree, estimates, prefers_smaller)
}

/// Replaces each subtree by a leaf or by its heaviest branch, whichever is estimated to be best.
pub fn prune_with_raising(
    tree: &Tree,
    training: Sample,
    confidence: Confidence,
    interrupt: &Interrupt,
) -> Result<Tree> {
    raising::prune(tree, training, Estimator::new(tree, confidence), interrupt)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flawless_leaf_is_charged_the_rate_that_makes_it_a_one_in_four_chance() {
        for n in [1.0, 6.0, 9.0, 1e12] {
            let rate = Confidence::QUARTER.estimate(n, 0.0) / n;
            assert!((((-rate).ln_1p() * n).exp() - 0.25).abs() < 1e-12);
        }
    }

    #[test]
    fn the_estimate_rises_with_the_errors_and_stays_between_them_and_the_cases() {
        for n in [2.0, 16.0, 1e300] {
            let errors = (0..=40).map(|i| f64::from(i) / 40.0 * n);
            let pairs: Vec<_> = errors.map(|e| (e, Confidence::QUARTER.estimate(n, e))).collect();
            assert!(pairs.is_sorted_by(|a, b| a.1 <= b.1));
            assert!(pairs.iter().all(|&(errors, estimate)| (errors..=n).contains(&estimate)));
        }
    }
}
