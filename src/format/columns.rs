//! A tree as the file holds it: a column for each field, and no links.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, ensure};
use crate::params::Impurity;
use crate::tree::{Builder, Header, Missing, NodeStats, Split, Structure, Test, Tree};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedTree<'a> {
    n_features: u32,
    output_widths: Vec<u32>,
    impurity: Impurity,
    weight_unit: f64,
    target_unit: f64,
    tie_order: Vec<u32>,
    nodes: Nodes<'a>,
    splits: Splits,
}

/// Every node, in preorder.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Nodes<'a> {
    /// `None` at a leaf.
    feature: Vec<Option<u32>>,
    n_rows: Cow<'a, [u32]>,
    weight: Cow<'a, [f64]>,
    impurity: Cow<'a, [f64]>,
    value: Cow<'a, [f64]>,
}

/// The nodes that are not leaves, in the same order.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Splits {
    test: Vec<SavedTest>,
    /// `None` divides the row.
    missing: Vec<Option<u32>>,
    margin: Vec<Number>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a test must be a threshold, subsets or levels")]
enum SavedTest {
    Threshold(Number),
    Subsets { subsets: Box<[Vec<u32>; 2]> },
    Levels { levels: u32 },
}

/// JSON has no number for infinity.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, \"inf\" or \"-inf\"")]
enum Number {
    Finite(f64),
    Infinite(Infinity),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Infinity {
    #[serde(rename = "inf")]
    Positive,
    #[serde(rename = "-inf")]
    Negative,
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        match value {
            f64::INFINITY => Self::Infinite(Infinity::Positive),
            f64::NEG_INFINITY => Self::Infinite(Infinity::Negative),
            _ => Self::Finite(value),
        }
    }
}

impl From<Number> for f64 {
    fn from(number: Number) -> Self {
        match number {
            Number::Finite(value) => value,
            Number::Infinite(Infinity::Positive) => f64::INFINITY,
            Number::Infinite(Infinity::Negative) => f64::NEG_INFINITY,
        }
    }
}

impl<'a> From<&'a Tree> for SavedTree<'a> {
    fn from(tree: &'a Tree) -> Self {
        let Tree { header, structure, stats } = tree;
        let mut splits = Splits::default();
        for node in 0..tree.n_nodes() {
            let Some(split) = structure.split(node) else { continue };
            splits.test.push(match split.test {
                Test::Threshold(threshold) => SavedTest::Threshold(threshold.into()),
                Test::Subsets(subsets) => SavedTest::Subsets { subsets },
                Test::Levels(levels) => SavedTest::Levels { levels },
            });
            splits.missing.push(match split.missing {
                Missing::Branch(branch) => Some(branch),
                Missing::Divide => None,
            });
            splits.margin.push(f64::from(stats.margin[node]).into());
        }
        let nodes = Nodes {
            feature: (0..tree.n_nodes()).map(|node| structure.feature(node)).collect(),
            n_rows: Cow::from(&stats.n_rows),
            weight: Cow::from(&stats.weight),
            impurity: Cow::from(&stats.impurity),
            value: Cow::from(&stats.value),
        };
        let Header { n_features, output_widths, impurity, weight_unit, target_unit, tie_order } =
            header.clone();
        Self {
            n_features,
            output_widths,
            impurity,
            weight_unit,
            target_unit,
            tie_order,
            nodes,
            splits,
        }
    }
}

impl TryFrom<SavedTree<'_>> for Tree {
    type Error = Error;

    fn try_from(saved: SavedTree) -> Result<Self> {
        let SavedTree { nodes, splits, .. } = saved;
        let header = Header {
            n_features: saved.n_features,
            output_widths: saved.output_widths,
            impurity: saved.impurity,
            weight_unit: saved.weight_unit,
            target_unit: saved.target_unit,
            tie_order: saved.tie_order,
        };
        let (n_features, limit) = (header.n_features, Structure::MAX_FEATURES);
        ensure!(n_features as usize <= limit, "{n_features} features pass the limit of {limit}");
        let (n_nodes, width) = (nodes.feature.len(), header.width());
        let n_splits = nodes.feature.iter().flatten().count();
        for (column, length, expected) in [
            ("n_rows", nodes.n_rows.len(), n_nodes),
            ("weight", nodes.weight.len(), n_nodes),
            ("impurity", nodes.impurity.len(), n_nodes),
            ("value", nodes.value.len(), n_nodes.saturating_mul(width)),
            ("test", splits.test.len(), n_splits),
            ("missing", splits.missing.len(), n_splits),
            ("margin", splits.margin.len(), n_splits),
        ] {
            ensure!(length == expected, "{column:?} has {length} entries, not {expected}");
        }

        let mut splits = splits.test.into_iter().zip(splits.missing).zip(splits.margin);
        let mut builder = Builder::new(width);
        for (node, &feature) in nodes.feature.iter().enumerate() {
            let mut stats = NodeStats {
                n_rows: nodes.n_rows[node],
                weight: nodes.weight[node],
                impurity: nodes.impurity[node],
                margin: 0.0,
                value: &nodes.value[node * width..][..width],
            };
            let Some(feature) = feature else {
                builder.push(None, stats);
                continue;
            };
            // Checked before packing, which drops the top bits.
            ensure!(feature < n_features, "node {node} tests an unknown feature");
            let ((test, missing), margin) = splits.next().expect("the lengths were checked");
            let test = match test {
                SavedTest::Threshold(threshold) => Test::Threshold(threshold.into()),
                SavedTest::Subsets { subsets } => Test::Subsets(subsets),
                SavedTest::Levels { levels } => Test::Levels(levels),
            };
            let missing = missing.map_or(Missing::Divide, Missing::Branch);
            stats.margin = f64::from(margin) as f32;
            builder.push(Some(Split { feature, test, missing }), stats);
        }
        builder.finish(header)
    }
}
