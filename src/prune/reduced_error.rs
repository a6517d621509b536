//! Reduced-error pruning: the smallest subtree with the least error on validation rows.

use super::{ROUNDING, Risk, Sample};
use crate::error::Result;
use crate::parallel::Interrupt;
use crate::tree::Tree;

/// A divided row counts at each leaf by the part of it that arrives there.
pub fn prune(tree: &Tree, validation: Sample, interrupt: &Interrupt) -> Result<Tree> {
    let errors = Risk::Error.on_sample(tree, validation, interrupt)?;
    Ok(cut_upwards(tree, errors, |as_leaf, as_tree| as_leaf <= as_tree * (1.0 + ROUNDING)))
}

/// From the bottom up, cuts each node for which `prefers_leaf(as_leaf, as_tree)`: its own cost,
/// and the summed costs of the leaves that are left below it.
pub(super) fn cut_upwards(
    tree: &Tree,
    mut costs: Vec<f64>,
    prefers_leaf: impl Fn(f64, f64) -> bool,
) -> Tree {
    let mut is_cut = vec![false; tree.n_nodes()];
    for node in (0..tree.n_nodes()).rev().filter(|&node| !tree.structure.is_leaf(node)) {
        let as_tree = tree.structure.children(node).map(|child| costs[child]).sum();
        is_cut[node] = prefers_leaf(costs[node], as_tree);
        if !is_cut[node] {
            costs[node] = as_tree;
        }
    }
    tree.collapsed(|node| is_cut[node])
}
