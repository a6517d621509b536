//! Quinlan's pessimistic pruning (1987), which needs only the training errors.

use super::ROUNDING;
use crate::tree::Tree;

/// Cuts, from the top down, each subtree that does not beat a leaf by more than its standard error
/// once every leaf is charged half an error. `errors` holds each node's misclassified weight.
pub fn prune(tree: &Tree, errors: &[f64]) -> Tree {
    // Working in stored weights, not in counts, keeps huge weights from overflowing.
    let case = 1.0 / tree.count_unit();
    let weights = &tree.stats.weight;
    // A leaf that no row reached is free, so that a declared but unused level changes nothing.
    let as_leaf = |node: usize| if weights[node] > 0.0 { errors[node] + 0.5 * case } else { 0.0 };

    let mut as_tree = vec![0.0; tree.n_nodes()];
    for node in (0..tree.n_nodes()).rev() {
        as_tree[node] = match tree.structure.is_leaf(node) {
            true => as_leaf(node),
            false => tree.structure.children(node).map(|child| as_tree[child]).sum(),
        };
    }
    tree.collapsed(|node| {
        let variance = as_tree[node] * (1.0 - as_tree[node] / weights[node]).max(0.0) * case;
        as_leaf(node) <= (as_tree[node] + variance.sqrt()) * (1.0 + ROUNDING)
    })
}
