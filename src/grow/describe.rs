//! The statistics that a tree stores for some rows.

use crate::criterion::{Criterion, ROWS, WEIGHT};
use crate::data::Targets;
use crate::tree::{Header, NodeStats};

pub struct Describer<'a> {
    targets: &'a Targets,
    target_unit: f64,
    pub criterion: Criterion,
}

impl<'a> Describer<'a> {
    pub fn new(targets: &'a Targets, header: &Header) -> Self {
        let criterion = Criterion::new(header.impurity, targets.n_outputs());
        Self { targets, target_unit: header.target_unit, criterion }
    }

    /// There is at least one row. No weights mean 1 each.
    pub fn describe(&mut self, rows: &[u32], weights: &[f64]) -> NodeStats<'_> {
        self.load(rows, weights);
        self.stats()
    }

    #[inline]
    pub fn load(&mut self, rows: &[u32], weights: &[f64]) {
        self.criterion.load(self.targets, rows, weights);
    }

    /// Those of the rows that were loaded last.
    #[inline]
    pub fn stats(&self) -> NodeStats<'_> {
        let criterion = &self.criterion;
        NodeStats {
            n_rows: criterion.totals[ROWS] as u32,
            weight: criterion.totals[WEIGHT] / criterion.weight_scale,
            impurity: criterion.as_impurity(criterion.loss, self.target_unit),
            margin: 0.0,
            value: &criterion.value,
        }
    }
}
