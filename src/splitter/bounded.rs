//! The search of a large node, which sorts almost none of its rows and is still exact.
//!
//! A histogram gives the gain at each edge between bins, and a *ceiling* on the gain of any cut
//! inside a bin or a block of bins. Only the bins whose ceiling can still win are *opened*: their
//! rows are fetched, sorted and scanned.

use std::sync::atomic::{AtomicU64, Ordering};

use super::candidate::{Candidate, Cut, Neighbour};
use super::groups::Groups;
use super::record::Record;
use super::scan::{Pass, rising};
use super::{Features, Findings, Search};
use crate::columns::{Binning, FeatureHistogram, Histogram, LANES, MISSING_BIN, Origin, Sorter};
use crate::criterion::{GeneralSweep, ROWS, with_sweep};
use crate::data::Cells;

/// Bins that are ruled out together.
const BLOCK: usize = 16;

/// A bin that may hold the best cut.
pub struct Opening {
    pass: Pass,
    ceiling: f64,
    /// The sums of the side that its rows join.
    before: Vec<f64>,
}

/// The highest floor that any thread has reached. Floors below zero say nothing.
#[derive(Default)]
struct SharedFloor(AtomicU64);

impl SharedFloor {
    /// Positive floats are ordered as their bits are.
    fn raise(&self, floor: f64) {
        if floor > self.get() {
            self.0.fetch_max(floor.to_bits(), Ordering::Relaxed);
        }
    }

    fn get(&self) -> f64 {
        f64::from_bits(self.0.load(Ordering::Relaxed))
    }
}

fn add(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

/// One feature's walk along its histogram.
struct Walk<'a> {
    search: &'a Search<'a>,
    histogram: FeatureHistogram<'a>,
    binning: &'a Binning,
    floor: &'a SharedFloor,
    side: GeneralSweep<'a>,
    /// The sums of the bin or block at hand.
    group: Vec<f64>,
}

impl Walk<'_> {
    fn run(&mut self, pass: Pass, findings: &mut Findings) {
        let width = self.group.len();
        let mut missing = vec![0.0; width];
        let has_missing = self.histogram.read::<1>(MISSING_BIN.into(), &mut missing);
        if missing[ROWS] == self.search.node.rows.len() as f64 {
            return;
        }
        if has_missing {
            self.side.sums.copy_from_slice(&missing);
            self.search.judge_apart(&mut self.side, pass, &mut findings.record);
        }
        let used = &self.binning.used;
        let firsts = (used.start / BLOCK * BLOCK..used.end).step_by(BLOCK);
        let mut blocks = vec![0.0; firsts.len() * width];
        for (first, sums) in firsts.clone().zip(blocks.chunks_exact_mut(width)) {
            match first + BLOCK > MISSING_BIN.into() {
                true => self.histogram.read::<{ BLOCK - 1 }>(first, sums),
                false => self.histogram.read::<BLOCK>(first, sums),
            };
        }
        let blocks = firsts.zip(blocks.chunks_exact(width)).filter(|(_, sums)| sums[ROWS] > 0.0);
        let mut before = vec![0.0; width];
        for &branch in Pass::missing_branches(has_missing) {
            let pass = Pass { missing: branch, ..pass };
            let start = |sums: &mut [f64]| match pass.has_missing_on_side() {
                true => sums.copy_from_slice(&missing),
                false => sums.fill(0.0),
            };
            // The edges between blocks raise the floor before any block is looked into.
            start(&mut self.side.sums);
            let n_blocks = blocks.clone().count();
            for (first, sums) in blocks.clone().take(n_blocks.saturating_sub(1)) {
                add(&mut self.side.sums, sums);
                self.judge_edge(pass, first + BLOCK, &mut findings.record);
            }
            start(&mut before);
            for (first, sums) in blocks.clone() {
                if sums[ROWS] > 1.0 && self.ceiling(&before, sums) >= self.floor.get() {
                    self.side.sums.copy_from_slice(&before);
                    self.enter_block(pass, first, findings);
                }
                add(&mut before, sums);
            }
        }
    }

    fn enter_block(&mut self, pass: Pass, first: usize, findings: &mut Findings) {
        let mut is_first = true;
        for bin in first..self.binning.used.end.min(first + BLOCK) {
            if !self.histogram.read::<1>(bin, &mut self.group) {
                continue;
            }
            if !std::mem::take(&mut is_first) {
                self.judge_edge(pass, bin, &mut findings.record);
            }
            if self.group[ROWS] > 1.0 && self.binning.only_value(bin as u8).is_none() {
                let ceiling = self.ceiling(&self.side.sums, &self.group);
                if ceiling >= self.floor.get() {
                    let (pass, before) = (Pass { bin: bin as u8, ..pass }, self.side.sums.clone());
                    findings.openings.push(Opening { pass, ceiling, before });
                }
            }
            add(&mut self.side.sums, &self.group);
        }
    }

    #[inline]
    fn ceiling(&self, before: &[f64], group: &[f64]) -> f64 {
        self.search.criterion.ceiling(before, group) + self.search.criterion.ceiling_error()
    }

    /// Offers the cut below `bin`, which has rows on both sides.
    #[inline]
    fn judge_edge(&mut self, pass: Pass, bin: usize, record: &mut Record<Candidate>) {
        let histogram = &self.histogram;
        let cut = || {
            let low = (0..bin).rfind(|&bin| histogram.has_rows(bin));
            let high = (bin..MISSING_BIN.into()).find(|&bin| histogram.has_rows(bin));
            let [low, high] = [low, high].map(|bin| Neighbour::Bin(bin.unwrap_or(0) as u8));
            Cut::Between(low, high)
        };
        self.search.judge(&mut self.side, Pass { bin: bin as u8, ..pass }, 0, cut, record);
        self.floor.raise(record.floor);
    }
}

impl Search<'_> {
    /// Searches `features` by the node's `histogram` or, if it keeps none, by ones made in passing.
    pub(super) fn search_bins(
        &self,
        features: Features,
        histogram: Option<&Histogram>,
        findings: &mut Findings,
        sorter: &mut Sorter,
    ) {
        let floor = SharedFloor::default();
        floor.raise(findings.record.floor);
        let is_large = self.n_tasks(features) > 1;
        let is_in_order = self.params.max_features.is_none() && features.list.len() > 1;
        let parts = features.chunks(if is_in_order || histogram.is_some() { LANES } else { 1 });
        let is_long_walk = histogram.is_none() || features.list.len() > 4 * LANES;
        self.share(is_large && is_long_walk, parts, findings, sorter, |part, findings, sorter| {
            if self.interrupt.is_raised() {
                return;
            }
            let own;
            let histogram = match histogram {
                Some(histogram) => histogram,
                None => {
                    let first = part.list[0] as usize;
                    let tally = self.dataset.tally(self.node, Origin::of(self.criterion));
                    own = Histogram::new(first..first + part.list.len(), &tally, is_large);
                    &own
                }
            };
            for (rank, feature) in part.ranked() {
                self.search_histogram(
                    Pass::new(feature, rank),
                    histogram,
                    &floor,
                    findings,
                    sorter,
                );
            }
        });

        let mut openings = std::mem::take(&mut findings.openings);
        openings.retain(|opening| opening.ceiling >= floor.get());
        let by_feature = openings.chunk_by(|a, b| a.pass.feature == b.pass.feature);
        let n_cells = self.node.rows.len() * by_feature.clone().count();
        let is_large = self.dataset.plan.n_tasks(n_cells) > 1;
        self.share(is_large, by_feature, findings, sorter, |openings, findings, sorter| {
            self.open(openings, &floor, &mut findings.record, sorter);
        });
    }

    fn search_histogram(
        &self,
        pass: Pass,
        histogram: &Histogram,
        floor: &SharedFloor,
        findings: &mut Findings,
        sorter: &mut Sorter,
    ) {
        let (feature, criterion) = (pass.feature as usize, self.criterion);
        let histogram = histogram.feature(feature, criterion);
        let groups = match self.dataset.binned(feature) {
            Some((_, binning)) if self.dataset.n_levels(feature).is_none() => {
                let (side, group) = (GeneralSweep::new(criterion), vec![0.0; criterion.width()]);
                return Walk { search: self, histogram, binning, floor, side, group }
                    .run(pass, findings);
            }
            Some((_, binning)) => {
                Groups::of_histogram(pass.feature, &histogram, binning, criterion)
            }
            None => Groups::of_column(self.sort(pass.feature, sorter), criterion),
        };
        self.search_groups(&groups, pass.rank, findings);
        floor.raise(findings.record.floor);
    }

    /// Scans those of one feature's `openings` that can still win.
    fn open(
        &self,
        openings: &[Opening],
        floor: &SharedFloor,
        record: &mut Record<Candidate>,
        sorter: &mut Sorter,
    ) {
        let mut openings: Vec<_> = openings.iter().filter(|o| o.ceiling >= floor.get()).collect();
        let Some(first) = openings.first().filter(|_| !self.interrupt.is_raised()) else { return };
        let (feature, rows) = (first.pass.feature as usize, self.node.rows);
        let wanted = openings.iter().map(|opening| opening.pass.bin);
        let positions = self.dataset.positions_in_bins(feature, rows, wanted);
        // The most promising come first, as they may rule out the rest.
        openings.sort_unstable_by(|a, b| b.ceiling.total_cmp(&a.ceiling));
        with_sweep!(self.criterion, |sweep| {
            for Opening { pass, ceiling, before } in openings {
                if *ceiling >= floor.get() {
                    let positions = positions.of(pass.bin);
                    let entries =
                        sorter.part_of_column(&self.dataset.matrix, feature, rows, positions);
                    sweep.resume(before);
                    if floor.get() > 0.0 {
                        record.floor = record.floor.max(floor.get());
                    }
                    self.scan_pairs(sweep, rising(entries), *pass, f64::INFINITY, record);
                    floor.raise(record.floor);
                }
            }
        })
    }

    /// The node's greatest value in the bin `low`, and its least in the bin `high`.
    pub(super) fn gap_between_bins(&self, feature: usize, low: u8, high: u8) -> (f64, f64) {
        let (_, binning) = self.dataset.binned(feature).expect("the cut was found in bins");
        let (rows, only_values) =
            (self.node.rows, (binning.only_value(low), binning.only_value(high)));
        if let (Some(low), Some(high)) = only_values {
            return (low, high);
        }
        let mixed = [low, high].into_iter().filter(|&bin| binning.only_value(bin).is_none());
        let positions = self.dataset.positions_in_bins(feature, rows, mixed);
        let values = |bin| {
            let rows = positions.of(bin).iter().map(|&position| rows[position as usize]);
            rows.map(|row| self.dataset.matrix.get(row as usize, feature))
        };
        (
            only_values.0.unwrap_or_else(|| values(low).fold(f64::NEG_INFINITY, f64::max)),
            only_values.1.unwrap_or_else(|| values(high).fold(f64::INFINITY, f64::min)),
        )
    }
}
