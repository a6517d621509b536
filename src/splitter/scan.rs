//! The search of an ordered feature: move its rows across one at a time, and try every cut.

use super::Search;
use super::candidate::{Candidate, Cut, Neighbour};
use super::record::Record;
use crate::columns::{Column, Entry};
use crate::criterion::{Side, Sweep};
use crate::params::Algorithm;
use crate::tree::Missing;

/// The engine's one scan. It adds the first of each pair of neighbours to the side and, where the
/// cut between them may reach `floor`, calls `judge`, which returns the new floor.
///
/// It stops where the side outweighs `turning_weight`, and returns how many cuts it had tried.
#[inline(always)]
pub fn scan<S: Sweep>(
    sweep: &mut S,
    pairs: impl Iterator<Item = (Entry, Entry)>,
    turning_weight: f64,
    mut floor: f64,
    mut judge: impl FnMut(&mut S, Entry, Entry) -> f64,
) -> usize {
    let mut n_tried = 0;
    for (entry, next) in pairs {
        sweep.add(entry.position());
        if S::CAN_TURN && sweep.size().1 > turning_weight {
            break;
        }
        if sweep.may_reach(floor) & (entry.key() != next.key()) {
            floor = judge(sweep, entry, next);
        }
        n_tried += 1;
    }
    n_tried
}

#[inline]
pub fn rising(entries: &[Entry]) -> impl Iterator<Item = (Entry, Entry)> + '_ {
    entries.windows(2).map(|pair| (pair[0], pair[1]))
}

#[inline]
fn falling(entries: &[Entry]) -> impl Iterator<Item = (Entry, Entry)> + '_ {
    entries.windows(2).rev().map(|pair| (pair[1], pair[0]))
}

/// One trip along a feature.
#[derive(Debug, Clone, Copy)]
pub struct Pass {
    pub feature: u32,
    pub rank: u32,
    /// The branch for missing values; `None` if the node has none.
    pub missing: Option<u32>,
    /// Whether the side holds the high values, and so is the right child.
    pub is_falling: bool,
    /// The bin that the keys lie in, if they order only that bin's values.
    pub bin: u8,
}

impl Pass {
    #[inline]
    pub fn new(feature: u32, rank: u32) -> Self {
        Self { feature, rank, missing: None, is_falling: false, bin: 0 }
    }

    /// The branches to try missing values in.
    #[inline]
    pub fn missing_branches(has_missing: bool) -> &'static [Option<u32>] {
        if has_missing { &[Some(1), Some(0)] } else { &[None] }
    }

    #[inline]
    pub fn has_missing_on_side(self) -> bool {
        self.missing == Some(self.is_falling.into())
    }
}

impl Search<'_> {
    /// Offers the cut that leaves `side` on one side, and whose low neighbour has this `key`.
    #[inline]
    pub(super) fn judge(
        &self,
        side: &mut impl Side,
        pass: Pass,
        key: u32,
        cut: impl FnOnce() -> Cut,
        record: &mut Record<Candidate>,
    ) {
        let place = u64::from(pass.bin) << 33 | u64::from(key) << 1;
        let (gain, order) = (side.gain(), (pass.rank, place | u64::from(pass.missing == Some(0))));
        let direction = self.params.direction(pass.feature) * if pass.is_falling { -1 } else { 1 };
        if record.wants(gain, order) && self.limits.allow(side, direction) {
            let (missing, side_weight) = (pass.missing.map(Missing::Branch), side.size().1);
            let candidate =
                Candidate { feature: pass.feature, cut: cut(), missing, gain, side_weight };
            record.offer(gain, order, side_weight, candidate);
        }
    }

    /// Offers the split of present against missing, given the side that holds the `missing` rows.
    pub(super) fn judge_apart(
        &self,
        missing: &mut impl Side,
        pass: Pass,
        record: &mut Record<Candidate>,
    ) {
        if self.params.algorithm != Algorithm::Id3 {
            let pass = Pass { missing: Some(1), is_falling: true, bin: u8::MAX, ..pass };
            self.judge(missing, pass, u32::MAX, || Cut::Apart, record);
        }
    }

    /// [`scan`], offering the cuts to `record`.
    #[inline(always)]
    pub(super) fn scan_pairs<S: Sweep>(
        &self,
        sweep: &mut S,
        pairs: impl Iterator<Item = (Entry, Entry)>,
        pass: Pass,
        turning_weight: f64,
        record: &mut Record<Candidate>,
    ) -> usize {
        scan(sweep, pairs, turning_weight, record.floor, |sweep, entry, next| {
            let (low, high) = if pass.is_falling { (next, entry) } else { (entry, next) };
            let cut = || Cut::Between(Neighbour::of(low), Neighbour::of(high));
            self.judge(sweep, pass, low.key(), cut, record);
            if self.interrupt.is_raised() { f64::INFINITY } else { record.floor }
        })
    }

    /// False only if no split of the column gains this much.
    #[inline(always)]
    pub(super) fn may_reach<S: Sweep>(&self, sweep: &mut S, column: Column, gain: f64) -> bool {
        let takes_one_pass = column.entries.len() == self.node.rows.len()
            && column.split_off_missing().1.is_empty()
            && self.dataset.n_levels(column.feature as usize).is_none()
            && !(S::CAN_TURN && self.criterion.turning_weight().is_finite());
        let mut may_reach = !takes_one_pass;
        if !may_reach {
            sweep.clear();
            scan(sweep, rising(column.entries), f64::INFINITY, gain, |_, _, _| {
                may_reach = true;
                gain
            });
        }
        may_reach
    }

    /// Offers every cut of a column.
    #[inline]
    pub(super) fn cut_column<S: Sweep>(
        &self,
        sweep: &mut S,
        column: Column,
        rank: u32,
        record: &mut Record<Candidate>,
    ) {
        let (present, missing) = column.split_off_missing();
        let lists_every_row = column.entries.len() == self.node.rows.len();
        for &branch in Pass::missing_branches(!missing.is_empty()) {
            let up = Pass { missing: branch, ..Pass::new(column.feature, rank) };
            let down = Pass { is_falling: true, ..up };
            let start = |sweep: &mut S, pass: Pass| {
                sweep.clear();
                if pass.has_missing_on_side() {
                    missing.iter().for_each(|entry| sweep.add(entry.position()));
                }
            };
            if lists_every_row {
                start(sweep, up);
                let turning_weight = self.criterion.turning_weight();
                let n_tried = self.scan_pairs(sweep, rising(present), up, turning_weight, record);
                if S::CAN_TURN && n_tried + 1 < present.len() {
                    start(sweep, down);
                    self.scan_pairs(
                        sweep,
                        falling(&present[n_tried..]),
                        down,
                        f64::INFINITY,
                        record,
                    );
                }
                continue;
            }
            // The scan comes from both ends, and so never meets the unlisted rows.
            let common = Entry::new(column.common_key, Neighbour::COMMON_POSITION);
            let n_below = match present.first() {
                Some(first) if first.key() > common.key() => 0,
                _ => present.partition_point(|entry| entry.key() < common.key()),
            };
            let (below, above) = present.split_at(n_below);
            if let Some(&last) = below.last() {
                start(sweep, up);
                self.scan_pairs(sweep, rising(below), up, f64::INFINITY, record);
                self.scan_pairs(sweep, [(last, common)].into_iter(), up, f64::INFINITY, record);
            }
            if let Some(&last) = above.first() {
                start(sweep, down);
                self.scan_pairs(sweep, falling(above), down, f64::INFINITY, record);
                self.scan_pairs(sweep, [(last, common)].into_iter(), down, f64::INFINITY, record);
            }
        }
        if !missing.is_empty() && missing.len() < self.node.rows.len() {
            sweep.clear();
            missing.iter().for_each(|entry| sweep.add(entry.position()));
            self.judge_apart(sweep, Pass::new(column.feature, rank), record);
        }
    }
}
