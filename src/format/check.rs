//! Checks that a tree's numbers could have come from training. The builder has checked its shape.

use std::collections::BTreeMap;

use crate::error::{Result, ensure};
use crate::tree::{Header, Missing, Test, Tree};

/// How far sums may be off, as a fraction: far above rounding, and below any real fault.
const TOLERANCE: f64 = 1e-6;

pub(super) fn check(tree: &Tree) -> Result<()> {
    check_header(&tree.header)?;
    let root = tree.stats.node(0);
    ensure!(root.weight > 0.0 && root.n_rows > 0, "the root has no rows");
    (0..tree.n_nodes()).try_for_each(|node| check_node(tree, node))?;
    check_splits(tree)
}

/// A feature is always cut or never is, and a tree divides rows at every test or at none.
fn check_splits(tree: &Tree) -> Result<()> {
    let divides_rows = tree.structure.divides_rows();
    let mut is_cut = BTreeMap::new();
    for node in 0..tree.n_nodes() {
        let Some(split) = tree.structure.split(node) else { continue };
        let cuts = matches!(split.test, Test::Threshold(_));
        ensure!(
            *is_cut.entry(split.feature).or_insert(cuts) == cuts,
            "node {node} tests its feature in another way than an earlier node"
        );
        let can_divide = tree.stats.weight[node] > 0.0 && !matches!(split.test, Test::Subsets(_));
        ensure!(
            !divides_rows || (split.missing == Missing::Divide && can_divide),
            "the tree divides rows among branches, but node {node} does not or cannot"
        );
    }
    Ok(())
}

fn check_header(header: &Header) -> Result<()> {
    let Header { output_widths: widths, tie_order, .. } = header;
    let widest = if header.impurity.is_for_classes() { u32::MAX } else { 1 };
    ensure!(
        !widths.is_empty() && widths.iter().all(|width| (1..=widest).contains(width)),
        "the output widths do not suit the impurity"
    );
    let is_unit = |unit: f64| unit > 0.0 && unit.is_finite();
    ensure!(is_unit(header.weight_unit) && is_unit(header.target_unit), "a unit is not positive");
    let mut classes = tie_order.clone();
    classes.sort_unstable();
    ensure!(
        classes.is_empty() || (widths.len() == 1 && classes.into_iter().eq(0..widths[0])),
        "the tie order does not list each class once"
    );
    Ok(())
}

fn check_node(tree: &Tree, node: usize) -> Result<()> {
    let stats = tree.stats.node(node);
    let is_size = |number: f64| number >= 0.0 && number.is_finite();
    ensure!(is_size(stats.weight), "node {node} has the weight {}", stats.weight);
    ensure!(is_size(stats.impurity + TOLERANCE), "node {node} has the impurity {}", stats.impurity);
    ensure!(stats.margin >= 0.0, "node {node} has the margin {}", stats.margin);
    ensure!(
        stats.value.iter().all(|v| v.is_finite()),
        "node {node} has a value that is not finite"
    );

    if tree.header.impurity.is_for_classes() {
        for fractions in tree.header.outputs(stats.value) {
            ensure!(
                fractions.iter().all(|&fraction| fraction >= 0.0)
                    && (fractions.iter().sum::<f64>() - 1.0).abs() <= TOLERANCE,
                "the class fractions of node {node} are negative or do not sum to 1"
            );
        }
    }
    if !tree.structure.is_leaf(node) {
        let below: f64 = tree.structure.children(node).map(|child| tree.stats.weight[child]).sum();
        // Growth rounds each part of a divided row up to the least normal weight.
        let n_parts = f64::from(stats.n_rows) * tree.structure.children(node).count() as f64;
        ensure!(
            (below - stats.weight).abs() <= TOLERANCE * stats.weight + n_parts * f64::MIN_POSITIVE,
            "the weight of node {node} is not the sum of its children's"
        );
    }
    Ok(())
}
