//! Everything that the trees of one fit share.

use super::{BinPositions, Binning, Bins, NodeRows, Origin, Sorter, Tally};
use crate::data::{Matrix, Targets};
use crate::error::{Result, ensure};
use crate::parallel::{Interrupt, Reusable};
use crate::params::Params;
use crate::plan::Plan;
use crate::tree::Structure;

/// Features and targets, encoded once for any number of trees with the same parameters.
pub struct Dataset<'a> {
    pub matrix: Matrix<'a>,
    pub targets: Targets,
    /// For each feature; 0 if it is split by order. Empty if all are.
    n_levels: Vec<u32>,
    /// Present if large nodes are searched by histogram.
    pub bins: Option<Bins>,
    pub plan: Plan,
    /// See [`crate::tree::Header::target_unit`].
    pub target_unit: f64,
    pub sorters: Reusable<Sorter>,
}

impl<'a> Dataset<'a> {
    pub const MAX_LEVELS: u32 = 1 << 30;

    pub fn new(
        matrix: Matrix<'a>,
        n_levels: Vec<u32>,
        targets: Targets,
        params: &Params,
        interrupt: &Interrupt,
    ) -> Result<Self> {
        let (n_rows, n_features) = matrix.shape();
        let limit = Structure::MAX_FEATURES;
        ensure!((1..=limit).contains(&n_features), "X has {n_features} features; use 1 to {limit}");
        ensure!(
            (n_levels.is_empty() || n_levels.len() == n_features)
                && n_levels.iter().all(|&count| count <= Self::MAX_LEVELS),
            "each feature needs a level count, of at most {}",
            Self::MAX_LEVELS
        );
        targets.validate(n_rows)?;
        params.validate(&targets, &n_levels, n_features)?;
        let plan = Plan::new(&matrix, &targets, params);
        let bins = (plan.suits_histogram(n_rows, 0, targets.widths()[0] as usize))
            .then(|| Bins::encode(&matrix, &n_levels, plan.max_bins, interrupt))
            .transpose()?;
        let (target_unit, sorters) = (targets.unit(), Reusable::default());
        Ok(Self { matrix, targets, n_levels, bins, plan, target_unit, sorters })
    }

    /// The bins and the feature's binning, if it has one.
    #[inline]
    pub fn binned(&self, feature: usize) -> Option<(&Bins, &Binning)> {
        self.bins.as_ref().and_then(|bins| Some((bins, bins.binning(feature)?)))
    }

    /// The value that the feature's sorted columns may leave out.
    #[inline]
    pub fn common_value(&self, feature: usize) -> Option<f64> {
        if self.matrix.is_sparse() { Some(0.0) } else { self.binned(feature)?.1.common }
    }

    /// The data set must have bins, as for the next method.
    pub fn tally<'s>(&'s self, node: NodeRows<'s>, origin: &'s Origin) -> Tally<'s> {
        Tally { bins: self.encoded(), targets: &self.targets, origin, node, places: &[] }
    }

    pub fn positions_in_bins(
        &self,
        feature: usize,
        rows: &[u32],
        wanted: impl Iterator<Item = u8>,
    ) -> BinPositions {
        self.encoded().positions_in(feature, rows, wanted)
    }

    fn encoded(&self) -> &Bins {
        self.bins.as_ref().expect("only a data set with bins is searched by them")
    }

    /// The number of levels of a categorical feature.
    #[inline]
    pub fn n_levels(&self, feature: usize) -> Option<u32> {
        self.n_levels.get(feature).copied().filter(|&count| count > 0)
    }
}
