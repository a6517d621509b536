//! The fitted model: flat arrays in preorder.
//!
//! A node's first child is the next node, and a subtree is a range of nodes. A list of nodes in
//! preorder, each with its number of branches, spells exactly one tree, so [`Builder`] takes only
//! that list and no model can hold a cycle.

mod builder;
mod split;
mod stats;
mod structure;

pub use builder::{Builder, Mark};
pub use split::{Missing, Route, Split, Test, goes_left};
pub use stats::{NodeStats, Stats};
pub use structure::Structure;

use crate::params::Impurity;

#[derive(Debug, Clone)]
pub struct Tree {
    pub header: Header,
    pub structure: Structure,
    pub stats: Stats,
}

/// What holds for the whole tree.
#[derive(Debug, Clone, PartialEq)]
pub struct Header {
    pub n_features: u32,
    /// The length of each output's part of a node's value: its class count, or 1 in regression.
    pub output_widths: Vec<u32>,
    pub impurity: Impurity,
    /// What a stored weight of 1 is in the caller's units.
    pub weight_unit: f64,
    /// Stored impurities are those of the targets divided by this, so they cannot overflow.
    pub target_unit: f64,
    /// C4.5's classes in order of preference: a later one is predicted only if it is more probable
    /// by over [`Self::TIE_MARGIN`]. If empty, the first of the most probable classes is predicted.
    pub tie_order: Vec<u32>,
}

impl Header {
    pub const TIE_MARGIN: f64 = 1e-6;

    /// The length of a node's value.
    pub fn width(&self) -> usize {
        self.output_widths.iter().map(|&width| width as usize).sum()
    }

    /// Each output's part of a node's value.
    #[inline]
    pub fn outputs<'a>(&'a self, mut value: &'a [f64]) -> impl Iterator<Item = &'a [f64]> {
        self.output_widths.iter().map_while(move |&width| value.split_off(..width as usize))
    }

    /// Converts a stored impurity, or anything in its units, to the caller's units.
    pub fn caller_impurity(&self, stored: f64) -> f64 {
        match self.impurity {
            Impurity::SquaredError => stored * self.target_unit * self.target_unit,
            _ => stored * self.target_unit,
        }
    }

    /// The inverse of [`Self::caller_impurity`].
    pub fn stored_impurity(&self, caller: f64) -> f64 {
        match self.impurity {
            Impurity::SquaredError => caller / self.target_unit / self.target_unit,
            _ => caller / self.target_unit,
        }
    }

    /// The class predicted from one output's probabilities.
    #[inline]
    pub fn predicted_class(&self, probabilities: &[f64]) -> u32 {
        let keep_best = |margin: f64| {
            move |best: u32, class: u32| {
                let lead = probabilities[class as usize] - probabilities[best as usize];
                if lead > margin { class } else { best }
            }
        };
        match self.tie_order.split_first() {
            None => (1..probabilities.len() as u32).fold(0, keep_best(0.0)),
            Some((&first, rest)) => rest.iter().copied().fold(first, keep_best(Self::TIE_MARGIN)),
        }
    }
}

impl Tree {
    pub fn n_nodes(&self) -> usize {
        self.structure.n_nodes()
    }

    /// What a stored weight of 1 is as a count of cases, for the methods that read weights as
    /// counts: the caller's unit, raised if need be so that the mean row counts as 1.
    pub fn count_unit(&self) -> f64 {
        let root = self.stats.node(0);
        self.header.weight_unit.max(f64::from(root.n_rows) / root.weight)
    }

    /// The compact tree that remains when every node that passes `is_cut` becomes a leaf.
    pub fn collapsed(&self, is_cut: impl Fn(usize) -> bool) -> Self {
        let ends = self.structure.subtree_ends();
        let mut builder = Builder::new(self.header.width());
        let mut node = 0;
        while node < self.n_nodes() {
            let split = self.structure.split(node).filter(|_| !is_cut(node));
            let next = if split.is_some() { node + 1 } else { ends[node] as usize };
            builder.push(split, self.stats.node(node));
            node = next;
        }
        builder.finish(self.header.clone()).expect("cutting whole subtrees leaves a tree")
    }

    /// Each feature's share of the total decrease in impurity; all zero if there is none.
    pub fn feature_importances(&self) -> Vec<f64> {
        let cost = |node: usize| self.stats.node(node).weight * self.stats.node(node).impurity;
        let mut importances = vec![0.0; self.header.n_features as usize];
        for node in 0..self.n_nodes() {
            let Some(feature) = self.structure.feature(node) else { continue };
            let decrease = cost(node) - self.structure.children(node).map(cost).sum::<f64>();
            // A split of zero gain must not earn a share of its rounding error.
            if decrease > cost(node) * 1e-13 {
                importances[feature as usize] += decrease;
            }
        }
        let total: f64 = importances.iter().sum();
        if total > 0.0 {
            importances.iter_mut().for_each(|importance| *importance /= total);
        }
        importances
    }
}
