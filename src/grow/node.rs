//! A node that waits for its turn.

use std::sync::Arc;

use super::Grower;
use super::index::Index;
use crate::columns::NodeRows;
use crate::criterion::sum_by;
use crate::data::Rows;
use crate::splitter::{Bounds, child_seed};

pub struct Node {
    /// Ascending.
    pub rows: Vec<u32>,
    /// Empty if all are 1.
    pub weights: Vec<f64>,
    pub depth: u32,
    pub seed: u64,
    pub bounds: Bounds,
    /// False if it is a leaf whatever its features hold.
    pub may_split: bool,
    pub(super) index: Index,
    /// What it predicts if it has no rows.
    pub(super) parent_value: Option<Arc<[f64]>>,
}

impl Node {
    #[inline]
    pub fn view(&self) -> NodeRows<'_> {
        NodeRows { rows: &self.rows, weights: &self.weights }
    }

    pub fn weight(&self) -> f64 {
        if self.weights.is_empty() {
            self.rows.len() as f64
        } else {
            sum_by(&self.weights, &[], |weight| weight)
        }
    }

    /// Brings a predicted number, or the second of two classes' fractions, within the bounds.
    pub(super) fn clip(&self, value: &mut [f64]) {
        let Some((last, others)) = value.split_last_mut() else { return };
        let clipped = last.max(self.bounds.low).min(self.bounds.high);
        if clipped != *last {
            *last = clipped;
            others.fill(1.0 - clipped);
        }
    }
}

impl Grower<'_> {
    pub fn root(&self, rows: &Rows) -> Node {
        self.node(rows.indices.clone(), rows.weights.clone(), 0, self.params.seed, Bounds::NONE)
    }

    #[inline]
    pub(super) fn child(
        &self,
        parent: &Node,
        branch: u32,
        rows: Vec<u32>,
        weights: Vec<f64>,
    ) -> Node {
        self.node(rows, weights, parent.depth + 1, child_seed(parent.seed, branch), parent.bounds)
    }

    #[inline]
    fn node(
        &self,
        rows: Vec<u32>,
        weights: Vec<f64>,
        depth: u32,
        seed: u64,
        bounds: Bounds,
    ) -> Node {
        let params = self.params;
        // C4.5's least size of a child is a weight, which the splitter checks.
        let least_child = if self.cases.is_some() { 1 } else { params.min_samples_leaf as usize };
        let may_split = rows.len() >= (params.min_samples_split as usize).max(2 * least_child)
            && params.max_depth.is_none_or(|most| depth < most)
            && !self.dataset.targets.are_equal(&rows);
        Node {
            rows,
            weights,
            depth,
            seed,
            bounds,
            may_split,
            index: Index::None,
            parent_value: None,
        }
    }
}
