//! Many trees, grown on one encoding of the columns, that predict the mean of their values.
//!
//! A tree depends only on the data and its own seed, and values are always added in the trees'
//! order, so no result depends on the number of threads.

mod bagging;
mod growth;
mod member;
mod out_of_bag;
mod predict;
mod residuals;

use std::sync::Arc;

pub use bagging::{Bag, Bagging};
pub use growth::Growth;
use member::Member;
pub use out_of_bag::{Importances, OutOfBag};

use crate::error::{Result, ensure};
use crate::parallel::{self, Interrupt};
use crate::tree::{Header, Tree};

/// At least one tree. All have the same features and outputs, and route rows whole.
#[derive(Debug, Clone)]
pub struct Forest {
    members: Vec<Arc<Member>>,
}

impl Forest {
    pub fn new(trees: &[&Tree]) -> Result<Self> {
        Self::of(parallel::map(trees, |tree| Arc::new(Member::pack(tree))))
    }

    fn of(members: Vec<Arc<Member>>) -> Result<Self> {
        ensure!(!members.is_empty(), "a forest needs at least one tree");
        let first = &members[0].header;
        for (index, member) in members.iter().enumerate() {
            let header = &member.header;
            ensure!(
                header.n_features == first.n_features
                    && header.output_widths == first.output_widths
                    && header.impurity.is_for_classes() == first.impurity.is_for_classes(),
                "tree {index} has other features or outputs than the first"
            );
            ensure!(
                !member.structure.divides_rows(),
                "tree {index} divides rows, as only C4.5 may"
            );
        }
        Ok(Self { members })
    }

    /// This forest's trees and then the other's, shared and not copied.
    pub fn joined(&self, other: &Self) -> Result<Self> {
        Self::of([&self.members[..], &other.members[..]].concat())
    }

    pub fn n_trees(&self) -> usize {
        self.members.len()
    }

    /// The first tree's header. Its units need not be those of the others.
    pub fn header(&self) -> &Header {
        &self.members[0].header
    }

    pub fn node_counts(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|member| member.structure.n_nodes())
    }

    /// The tree exactly as it was grown.
    pub fn tree(&self, index: usize) -> Option<Tree> {
        self.members.get(index).map(|member| member.unpack())
    }

    /// The mean of the trees' importances, over the trees that have any.
    pub fn feature_importances(&self, interrupt: &Interrupt) -> Result<Vec<f64>> {
        let mut importances = vec![0.0; self.header().n_features as usize];
        for members in self.members.chunks(TREES_AT_ONCE) {
            interrupt.check()?;
            for own in parallel::map(members, |member| member.unpack().feature_importances()) {
                importances.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
            }
        }
        let total = importances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Ok(importances.into_iter().map(|sum| sum / total).collect())
    }
}

/// Bounds the memory of jobs whose result for each tree is as long as the rows or the features.
const TREES_AT_ONCE: usize = 32;
