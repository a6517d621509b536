//! A node's rows by the level of one categorical feature.

use crate::columns::{Binning, Column, Entry, FeatureHistogram, MISSING_BIN};
use crate::criterion::{Criterion, Lanes, lanes_in, sums_in};

/// A *group* for each level that the node has, in order, and last for its missing values, if any.
pub struct Groups<'a> {
    pub feature: u32,
    /// Each group's level code, and its entries unless it was read from a histogram.
    members: Vec<(u32, &'a [Entry])>,
    sums: Vec<f64>,
    width: usize,
}

impl<'a> Groups<'a> {
    pub fn of_column(column: Column<'a>, criterion: &Criterion) -> Self {
        let runs = column.entries.chunk_by(|a, b| a.key() == b.key());
        let mut members = Vec::with_capacity(column.entries.len().min(16));
        members.extend(runs.map(|run| (run[0].key(), run)));
        let width = criterion.width();
        let mut sums = vec![0.0; members.len() * width];
        for ((_, entries), sums) in members.iter().zip(sums.chunks_exact_mut(width)) {
            criterion.tally_all(entries.iter().map(|entry| entry.position()), sums);
        }
        Self { feature: column.feature, members, sums, width }
    }

    pub fn of_histogram(
        feature: u32,
        histogram: &FeatureHistogram,
        binning: &Binning,
        criterion: &Criterion,
    ) -> Self {
        let (used, width) = (&binning.used, criterion.width());
        let firsts = (used.start / Lanes::COUNT * Lanes::COUNT..used.end).step_by(Lanes::COUNT);
        let levels = firsts.map(|first| (first, first as u32));
        let (mut members, mut sums, mut batch) =
            (Vec::new(), Vec::new(), vec![Lanes::default(); width]);
        for (first, level) in levels.chain([(MISSING_BIN.into(), Entry::MISSING_KEY)]) {
            for lane in lanes_in(histogram.read::<1>(first, &mut batch)) {
                members.push((level + lane as u32, &[][..]));
                sums.extend(sums_in(&batch, lane));
            }
        }
        Self { feature, members, sums, width }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// The number of groups other than that of the missing values.
    pub fn n_levels(&self) -> usize {
        self.len() - usize::from(self.members.last().is_some_and(|m| m.0 == Entry::MISSING_KEY))
    }

    pub fn level(&self, group: usize) -> u32 {
        self.members[group].0
    }

    pub fn entries(&self, group: usize) -> &'a [Entry] {
        self.members[group].1
    }

    #[inline]
    pub fn sums(&self, group: usize) -> &[f64] {
        &self.sums[group * self.width..][..self.width]
    }

    /// The sums of each level.
    pub fn of_levels(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.sums.chunks_exact(self.width).take(self.n_levels())
    }

    pub fn of_missing(&self) -> Option<&[f64]> {
        (self.n_levels() < self.len()).then(|| self.sums(self.len() - 1))
    }
}
