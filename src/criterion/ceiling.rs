//! The most that a cut inside a group of rows can gain, known from the group's sums alone.
//!
//! Every such cut adds some of the group to the side before it. Gain is convex in the side's sums,
//! so it is greatest at a corner of any shape that holds all the possible sums.

use super::classes::XLogX;
use super::numbers::variance_gain;
use super::{Criterion, OUTPUTS, WEIGHT, Weights};
use crate::params::Impurity;

impl Criterion {
    /// Whether [`Self::ceiling`] serves trees of this impurity and number of outputs.
    pub fn has_ceiling(impurity: Impurity, n_outputs: usize) -> bool {
        matches!(impurity, Impurity::Gini | Impurity::Entropy | Impurity::SquaredError)
            && n_outputs == 1
    }

    /// No side made of `before` and any part of `group` gains more than this, up to
    /// [`Self::ceiling_error`].
    #[inline]
    pub fn ceiling(&self, before: &[f64], group: &[f64]) -> f64 {
        match self.impurity {
            Impurity::Gini => self.gini_ceiling(before, group),
            Impurity::Entropy => self.entropy_ceiling(before, group),
            _ => self.variance_ceiling(before, group),
        }
    }

    /// Far more than the rounding in a ceiling, or in a gain from a histogram's sums.
    pub fn ceiling_error(&self) -> f64 {
        let of_counts = if self.impurity.is_for_classes() { self.totals[WEIGHT] } else { 0.0 };
        1e-7 * self.loss + 1e-11 * of_counts
    }

    /// A part of the group is a mixture, in the group's own class proportions, of "nothing" and
    /// "the group's whole weight, all of class k". So its gain is at most that mixture of gains.
    #[inline]
    fn gini_ceiling(&self, before: &[f64], group: &[f64]) -> f64 {
        let (total, added) = (self.totals[WEIGHT], group[WEIGHT]);
        // Gain is symmetric. Growing the lighter side keeps the other from running out.
        let after = total - before[WEIGHT] - added;
        let is_mirrored = after < before[WEIGHT];
        let (side, rest) =
            if is_mirrored { (after, before[WEIGHT]) } else { (before[WEIGHT], after) };
        if rest <= total * 1e-9 {
            return self.loss;
        }
        let per_total = 1.0 / total;
        let classes = before[OUTPUTS..].iter().zip(&group[OUTPUTS..]).zip(&self.totals[OUTPUTS..]);
        // Each class's excess over its share of the side: now, and once the side is `added` heavier.
        let excesses = classes.map(|((&before, &group), &whole)| {
            let part = if is_mirrored { whole - before - group } else { before };
            let share = whole * per_total;
            (part - side * share, part - (side + added) * share, group)
        });
        let (now, diluted) = excesses
            .clone()
            .fold((0.0, 0.0), |(now, diluted), (u, v, _)| (now + u * u, diluted + v * v));
        let of_nothing = variance_gain(total * now, 1.0, Weights::new(side, total));
        let factor = total / ((side.max(0.0) + added) * rest);
        let of_class = |v: f64| factor * (diluted + added * (2.0 * v + added));
        excesses.map(|(_, v, group)| group * of_class(v).max(of_nothing)).sum::<f64>() / added
    }

    /// The gain is a convex term for each class less a convex term for the sides' weights. A tangent
    /// bounds the latter, and then each class takes the better of none and all of its part.
    #[inline]
    fn entropy_ceiling(&self, before: &[f64], group: &[f64]) -> f64 {
        let (terms, total) = (XLogX::new(self.is_weighted()), self.totals[WEIGHT]);
        let half = group[WEIGHT] / 2.0;
        let Weights { side, rest, .. } = Weights::new(before[WEIGHT] + half, total);
        let (log_side, log_rest) = (side.log2(), rest.log2());
        let slope = log_side - log_rest;
        let classes = before[OUTPUTS..].iter().zip(&group[OUTPUTS..]).zip(&self.totals[OUTPUTS..]);
        let of_classes = classes.map(|((&before, &group), &whole)| {
            let with_all = terms.of_parts(before + group, whole) - slope * group;
            terms.of_parts(before, whole).max(with_all) - terms.of(whole)
        });
        of_classes.sum::<f64>() + slope * half - side * log_side - rest * log_rest + terms.of(total)
    }

    /// By Cauchy-Schwarz, a part's sum is within `reach` of its share of the group's. Near the ends,
    /// where that says little, the group can at best be fitted perfectly.
    #[inline]
    fn variance_ceiling(&self, before: &[f64], group: &[f64]) -> f64 {
        let (total, added) = (self.totals[WEIGHT], group[WEIGHT]);
        let (sum, squares) = (group[OUTPUTS], group[OUTPUTS + 1] + 1e-9 * self.loss);
        let reach = (squares * added - sum * sum).max(0.0).sqrt() / 2.0;
        let (first, last) = (before[OUTPUTS], before[OUTPUTS] + sum);
        let ends = [before[WEIGHT], before[WEIGHT] + added].map(|side| Weights::new(side, total));
        let by_corners = variance_gain(total, first.abs() + reach, ends[0]).max(variance_gain(
            total,
            last.abs() + reach,
            ends[1],
        ));
        by_corners.min(first * first / ends[0].side + squares + last * last / ends[1].rest)
    }
}
