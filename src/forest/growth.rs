//! Grows a forest's trees, each from its own seed.

use std::sync::Arc;

use super::bagging::balance_classes;
use super::{Bagging, Forest, Member};
use crate::data::Rows;
use crate::error::Result;
use crate::grow::{Dataset, grow};
use crate::parallel::{self, Interrupt};
use crate::params::Params;
use crate::prune::Risk;
use crate::prune::cost_complexity::Path;
use crate::tree::Tree;

/// What all the trees have in common.
pub struct Growth<'a, 'm> {
    pub dataset: &'a Dataset<'m>,
    /// The rows of every tree, unless there is `bagging`.
    pub rows: &'a Rows,
    pub bagging: Option<&'a Bagging>,
    /// Whether each bootstrap sample's classes are given equal weight.
    pub balances_samples: bool,
    pub params: &'a Params,
    /// scikit-learn's price of a leaf, in impurity; 0 prunes nothing.
    pub ccp_alpha: f64,
}

impl Growth<'_, '_> {
    /// A tree for each seed. Calls `on_tree` as each is done.
    pub fn run(
        &self,
        seeds: &[u64],
        on_tree: impl Fn() + Sync,
        interrupt: &Interrupt,
    ) -> Result<Forest> {
        self.bagging.map_or(Ok(()), |bagging| bagging.check(&self.dataset.matrix))?;
        Forest::of(parallel::try_map_in_turn(seeds.len(), |index| {
            let member = Member::pack(&self.tree(seeds[index], interrupt)?);
            on_tree();
            Ok(Arc::new(member))
        })?)
    }

    fn tree(&self, seed: u64, interrupt: &Interrupt) -> Result<Tree> {
        interrupt.check()?;
        let mut bag = None;
        if let Some(bagging) = self.bagging {
            let rows = bag.insert(bagging.bag(&bagging.counts(seed)));
            if self.balances_samples {
                balance_classes(rows, &self.dataset.targets);
            }
        }
        let params = Params { seed, ..self.params.clone() };
        let tree = grow(self.dataset, bag.as_ref().unwrap_or(self.rows), &params, interrupt)?;
        if self.ccp_alpha == 0.0 {
            return Ok(tree);
        }
        let path = Path::new(&tree, &Risk::Impurity.in_training(&tree, None, interrupt)?);
        Ok(path.subtree(&tree, path.step_at(tree.header.stored_impurity(self.ccp_alpha))))
    }
}
