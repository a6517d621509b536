//! The search of a large node, which sorts almost none of its rows and is still exact.
//!
//! A histogram gives the gain at each edge between bins, and a *ceiling* on the gain of any cut
//! inside a bin or a block of bins. Only the bins whose ceiling can still win are *opened*: their
//! rows are fetched, sorted and scanned.

use super::candidate::Candidate;
use super::groups::Groups;
use super::record::Record;
use super::scan::{Pass, rising};
use super::walk::{Opening, SharedFloor, Walk};
use super::{Features, Findings, Search};
use crate::columns::{Histogram, LANES, Origin, Sorter, Tally};
use crate::criterion::with_sweep;
use crate::data::Cells;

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
                    let origin = Origin::of(self.criterion);
                    let places = &self.criterion.outputs[0].labels;
                    let tally = Tally { places, ..self.dataset.tally(self.node, &origin) };
                    own = Histogram::new(first..first + part.list.len(), &tally, is_large);
                    &own
                }
            };
            let walk = &mut Walk::new(self, &floor);
            for (rank, feature) in part.ranked() {
                self.search_histogram(Pass::new(feature, rank), histogram, walk, findings, sorter);
                floor.raise(findings.record.floor);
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
        walk: &mut Walk,
        findings: &mut Findings,
        sorter: &mut Sorter,
    ) {
        let (feature, criterion) = (pass.feature as usize, self.criterion);
        let histogram = histogram.feature(feature, criterion);
        let groups = match self.dataset.binned(feature) {
            Some((_, binning)) if self.dataset.n_levels(feature).is_none() => {
                return walk.run(pass, &histogram, binning, findings);
            }
            Some((_, binning)) => {
                Groups::of_histogram(pass.feature, &histogram, binning, criterion)
            }
            None => Groups::of_column(self.sort(pass.feature, sorter), criterion),
        };
        self.search_groups(&groups, pass.rank, findings);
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
