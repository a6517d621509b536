//! The random splitter's one cut of an ordered feature, which needs no sorting.

use super::Search;
use super::candidate::{Candidate, Cut};
use super::draws::{feature_seed, uniform_draws};
use super::record::Record;
use super::scan::Pass;
use crate::columns::Sorter;
use crate::criterion::Sweep;
use crate::tree::goes_left;

/// The least and the greatest of the `values` that are not NaN.
#[inline]
fn extremes(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| {
        (if x < low { x } else { low }, if x > high { x } else { high })
    })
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
        let values = || stored.iter().copied().chain(zero);
        let (least, greatest) = extremes(values());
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
                false => extremes(values().filter(|value| value.is_finite())),
            };
            let (low, high) = if finite.0 <= finite.1 { finite } else { (0.0, 0.0) };
            let threshold = (low * (1.0 - place) + high * place).clamp(low, high);
            (threshold.min(greatest.next_down()), side < 0.5)
        };

        // The side is the one without the unstored zeros.
        let is_falling = zero.is_some_and(|zero| zero <= threshold);
        let mut n_on_side = 0;
        for (index, &value) in stored.iter().enumerate() {
            positions[n_on_side] = positions[index];
            n_on_side += usize::from(goes_left(value, threshold, missing_goes_left) != is_falling);
        }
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
