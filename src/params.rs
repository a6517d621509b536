//! The choices that shape a tree's growth. Fractions of the data are resolved by the caller.

use serde::{Deserialize, Serialize};

use crate::data::Targets;
use crate::error::{Result, ensure};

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

impl Params {
    /// The feature's monotonic constraint.
    #[inline]
    pub fn direction(&self, feature: u32) -> i8 {
        self.monotonic.get(feature as usize).copied().unwrap_or(0)
    }

    /// Checks that these suit the data. `n_levels` is empty or has a count for each feature.
    pub fn validate(&self, targets: &Targets, n_levels: &[u32], n_features: usize) -> Result<()> {
        let (impurity, widths) = (self.impurity, targets.widths());
        let has_classes = matches!(targets, Targets::Classes { .. });
        ensure!(impurity.is_for_classes() == has_classes, "{impurity:?} does not suit this y");
        if let (Impurity::Poisson, Targets::Numbers { values }) = (impurity, targets) {
            let has_negative = values.iter().flatten().any(|&y| y < 0.0);
            ensure!(!has_negative, "y has negative values, which the Poisson criterion forbids");
        }
        if let Algorithm::Id3 | Algorithm::C45 = self.algorithm {
            ensure!(
                impurity == Impurity::Entropy && widths.len() == 1 && self.max_leaf_nodes.is_none(),
                "ID3 and C4.5 need entropy and one output, and take no max_leaf_nodes"
            );
            ensure!(self.monotonic.is_empty(), "ID3 and C4.5 take no monotonic constraints");
        }
        ensure!(self.min_samples_leaf > 0, "min_samples_leaf must be at least 1");
        ensure!(self.max_features != Some(0), "max_features must be at least 1");
        if !self.monotonic.is_empty() {
            let is_sound = |(feature, direction): (usize, &i8)| match direction {
                0 => true,
                1 | -1 => n_levels.get(feature).is_none_or(|&count| count == 0),
                _ => false,
            };
            ensure!(
                self.monotonic.len() == n_features
                    && self.monotonic.iter().enumerate().all(is_sound),
                "monotonic_cst needs -1, 0 or 1 for each feature, and 0 for each category"
            );
            ensure!(
                matches!(widths[..], [1 | 2]),
                "monotonic_cst needs one output of numbers or of two classes"
            );
        }
        if !self.tie_order.is_empty() {
            let mut classes = self.tie_order.clone();
            classes.sort_unstable();
            let is_sound = has_classes && widths.len() == 1 && classes.into_iter().eq(0..widths[0]);
            ensure!(is_sound, "the tie order must list each class once");
        }
        Ok(())
    }
}
