//! The random splitter's one cut of an ordered feature, which needs no sorting.

use super::Search;
use super::candidate::{Candidate, Cut};
use super::draws::{feature_seed, uniform_draws};
use super::record::Record;
use super::scan::Pass;
use crate::columns::Sorter;
use crate::criterion::Sweep;
use crate::data::{extremes, finite_extremes};
use crate::tree::goes_left;

/// Moves the `positions` whose value `is_kept` to the front, without a branch, and counts them.
#[inline(always)]
fn keep(positions: &mut [u32], values: &[f64], is_kept: impl Fn(f64) -> bool) -> usize {
    let mut count = 0;
    for (index, &value) in values[..positions.len()].iter().enumerate() {
        positions[count] = positions[index];
        count += usize::from(is_kept(value));
    }
    count
}

impl Search<'_> {
    pub(super) fn cut_at_random<S: Sweep>(
        &self,
        sweep: &mut S,
        pass: Pass,
        record: &mut Record<Candidate>,
        sorter: &mut Sorter,
    ) {
        let (feature, rows) = (pass.feature as usize, self.node.rows);
        let (stored, positions) = sorter.stored_values(&self.dataset.matrix, feature, rows);
        let zero = (stored.len() < rows.len()).then_some(0.0);
        let with_zero =
            |(low, high): (f64, f64)| zero.map_or((low, high), |x| (low.min(x), high.max(x)));
        let (least, greatest) = with_zero(extremes(stored));
        let has_missing = stored.iter().fold(false, |any, value| any | value.is_nan());
        if least > greatest || (least == greatest && !has_missing) {
            return;
        }

        let mut draws = uniform_draws(feature_seed(self.seed, pass.feature));
        let [place, side] = [(); 2].map(|()| draws.next().unwrap_or_default());
        let (threshold, missing_goes_left) = if least == greatest {
            (f64::INFINITY, false)
        } else {
            let finite = match least.is_finite() && greatest.is_finite() {
                true => (least, greatest),
                false => with_zero(finite_extremes(stored)),
            };
            let (low, high) = if finite.0 <= finite.1 { finite } else { (0.0, 0.0) };
            let threshold = (low * (1.0 - place) + high * place).clamp(low, high);
            (threshold.min(greatest.next_down()), side < 0.5)
        };

        // The side is the one without the unstored zeros, or else the one that is likely smaller.
        let is_falling = zero.map_or(place > 0.5, |zero| zero <= threshold);
        let n_on_side = match missing_goes_left {
            true => keep(positions, stored, |x| goes_left(x, threshold, true) != is_falling),
            false => keep(positions, stored, |x| goes_left(x, threshold, false) != is_falling),
        };
        sweep.clear();
        positions[..n_on_side].iter().for_each(|&position| sweep.add(position as usize));
        let missing = has_missing.then_some(u32::from(!missing_goes_left));
        self.judge(sweep, Pass { missing, is_falling, ..pass }, 0, || Cut::At(threshold), record);
    }

    /// The node's nearest values on each side of a threshold.
    pub(super) fn gap_around(&self, feature: usize, threshold: f64) -> (f64, f64) {
        let (mut low, mut high, mut n_stored) = (f64::NEG_INFINITY, f64::INFINITY, 0);
        let mut note = |value: f64| {
            low = if (value <= threshold) & (value > low) { value } else { low };
            high = if (value > threshold) & (value < high) { value } else { high };
        };
        self.dataset.matrix.visit_stored(feature, self.node.rows, |_, value| {
            note(value);
            n_stored += 1;
        });
        if n_stored < self.node.rows.len() {
            note(0.0);
        }
        (low, high)
    }
}
