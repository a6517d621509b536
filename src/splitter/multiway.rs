//! ID3's test, which gives each level a branch.

use super::Search;
use super::candidate::{Candidate, Cut};
use super::groups::Groups;
use super::record::Record;
use crate::criterion::{OUTPUTS, ROWS, WEIGHT, loss_of};
use crate::params::Impurity;
use crate::tree::{Missing, Test};

/// In bits.
const LEAST_ID3_GAIN: f64 = 1e-6;

/// The entropy of a side, times its weight.
pub fn information(sums: &[f64]) -> f64 {
    loss_of(Impurity::Entropy, &sums[OUTPUTS..])
}

impl Search<'_> {
    pub(super) fn branch_per_level(&self, groups: &Groups) -> Option<Candidate> {
        if groups.n_levels() < 2 {
            return None;
        }
        let is_too_small = |sums: &[f64]| !self.limits.allow_child(sums[ROWS], sums[WEIGHT]);
        let n_too_small = groups.of_levels().filter(|sums| is_too_small(sums)).count();
        let gain = self.criterion.loss - groups.of_levels().map(information).sum::<f64>();
        let Some(missing) = groups.of_missing() else {
            return (n_too_small == 0).then(|| self.levels_candidate(groups, None, gain));
        };
        let mut record = Record::new(self.criterion.tolerance());
        let mut joined = missing.to_vec();
        for (group, sums) in groups.of_levels().enumerate() {
            (0..joined.len()).for_each(|i| joined[i] = sums[i] + missing[i]);
            if n_too_small == usize::from(is_too_small(sums)) && !is_too_small(&joined) {
                let gain = gain + information(sums) - information(&joined);
                let half = self.criterion.totals[WEIGHT] / 2.0;
                record.offer(gain, (0, group as u64), half, (groups.level(group), gain));
            }
        }
        let (branch, gain) = record.winner()?;
        Some(self.levels_candidate(groups, Some(Missing::Branch(branch)), gain))
    }

    pub(super) fn levels_candidate(
        &self,
        groups: &Groups,
        missing: Option<Missing>,
        gain: f64,
    ) -> Candidate {
        let n_levels = self.dataset.n_levels(groups.feature as usize).unwrap_or_default();
        let (cut, side_weight) =
            (Cut::Test(Test::Levels(n_levels)), self.criterion.totals[WEIGHT] / 2.0);
        Candidate { feature: groups.feature, cut, missing, gain, side_weight }
    }

    pub(super) fn is_worth_an_id3_split(&self, best: &Candidate) -> bool {
        best.gain >= LEAST_ID3_GAIN * self.criterion.totals[WEIGHT]
    }
}
