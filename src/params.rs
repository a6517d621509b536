//! The choices that shape a tree's growth. Fractions of the data are resolved by the caller.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Impurity {
    #[default]
    Gini,
    /// In bits.
    Entropy,
    ClassificationError,
    SquaredError,
    AbsoluteError,
    /// Half the Poisson deviance.
    Poisson,
}

impl Impurity {
    pub fn is_for_classes(self) -> bool {
        matches!(self, Self::Gini | Self::Entropy | Self::ClassificationError)
    }
}

/// Which tests a node considers, and how it chooses among them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    /// The two-way split of greatest gain.
    #[default]
    Cart,
    /// The best of one random two-way split for each feature.
    RandomCart,
    /// Each feature's best two-way split by gain; of those with at least average gain, the one of
    /// greatest gain ratio.
    GainRatioCart,
    Id3,
    C45,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Params {
    pub algorithm: Algorithm,
    pub impurity: Impurity,
    pub max_depth: Option<u32>,
    pub min_samples_split: u32,
    /// Rows in each child; for C4.5, weight in at least two children.
    pub min_samples_leaf: u32,
    pub min_weight_fraction_leaf: f64,
    pub min_impurity_decrease: f64,
    /// Grows the best leaf first, until there are this many.
    pub max_leaf_nodes: Option<u32>,
    /// Features drawn at each node. With `Some`, ties follow the order of the draw.
    pub max_features: Option<u32>,
    pub seed: u64,
    /// For each feature 1, -1 or 0: the prediction (of the second class) rises, falls or is free.
    /// Empty if all are free.
    pub monotonic: Vec<i8>,
    /// C4.5's count of declared classes, where that is more than the labels show.
    pub declared_classes: Option<u32>,
    /// C4.5's preference among tied classes; see [`crate::tree::Header::tie_order`].
    pub tie_order: Vec<u32>,
    pub tuning: Tuning,
}

/// Where the engine changes method. These affect speed, never the tree; tests lower them so that
/// small inputs take every path.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// Nodes of at least this many rows are searched by histogram.
    pub min_histogram_rows: Option<usize>,
    /// The most bins for a feature's values, from 1 to 255.
    pub max_bins: Option<usize>,
    /// Nodes of more cells than this sort each feature afresh and keep nothing.
    pub max_presorted_cells: Option<usize>,
    /// The cells that are worth a task of their own.
    pub task_cells: Option<usize>,
}

impl Default for Params {
    fn default() -> Self {
        Self {
            algorithm: Algorithm::Cart,
            impurity: Impurity::Gini,
            max_depth: None,
            min_samples_split: 2,
            min_samples_leaf: 1,
            min_weight_fraction_leaf: 0.0,
            min_impurity_decrease: 0.0,
            max_leaf_nodes: None,
            max_features: None,
            seed: 0,
            monotonic: Vec::new(),
            declared_classes: None,
            tie_order: Vec::new(),
            tuning: Tuning::default(),
        }
    }
}
