//! C4.5's last step of growth: a subtree must make fewer training errors than a leaf would.

use crate::tree::Tree;

/// In cases.
const LEAST_IMPROVEMENT: f64 = 1e-3;

pub fn collapsed(tree: &Tree) -> Tree {
    let unit = tree.count_unit();
    let errors_as_leaf = |node: usize| {
        let stats = tree.stats.node(node);
        unit * stats.weight * (1.0 - stats.value.iter().copied().fold(0.0, f64::max))
    };
    let mut errors = vec![0.0; tree.n_nodes()];
    for node in (0..tree.n_nodes()).rev() {
        errors[node] = match tree.structure.is_leaf(node) {
            true => errors_as_leaf(node),
            false => tree.structure.children(node).map(|child| errors[child]).sum(),
        };
    }
    tree.collapsed(|node| errors[node] >= errors_as_leaf(node) - LEAST_IMPROVEMENT)
}
