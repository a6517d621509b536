//! Which method searches a node of a given size. The choice affects speed, never the tree.

use crate::criterion::Criterion;
use crate::data::{Matrix, Targets};
use crate::params::{Algorithm, Params, Tuning};

/// Sorting a value costs about as much as handing this many down to a child.
const SORTING_COST: usize = 4;

/// Sorted columns take eight bytes a value. Beyond this many values, they may take only as many
/// bytes as there are values in the whole matrix.
const SMALL_SORTED_CELLS: usize = 1 << 24;

#[derive(Debug, Clone)]
pub struct Plan {
    has_ceilings: bool,
    /// Replaces every threshold for histograms.
    min_histogram_rows: Option<usize>,
    is_regression: bool,
    max_presorted_rows: usize,
    max_depth: u32,
    pub max_bins: usize,
    /// The values that are worth a task of their own.
    pub task_cells: usize,
    /// The features that a node searches.
    pub n_searched: usize,
    n_features: usize,
    /// The fraction of the matrix's values that it stores.
    density: f64,
}

impl Plan {
    pub fn new(matrix: &Matrix, targets: &Targets, params: &Params) -> Self {
        let Tuning { min_histogram_rows, max_bins, max_presorted_cells, task_cells } =
            params.tuning;
        let (n_rows, n_features) = matrix.shape();
        let n_searched = params.max_features.map_or(n_features, |k| n_features.min(k as usize));
        let stored_per_row = matrix.n_stored().div_ceil(n_rows.max(1)).max(1);
        let is_sparse = matrix.is_sparse();

        let can_bound = matches!(params.algorithm, Algorithm::Cart | Algorithm::Id3)
            && Criterion::has_ceiling(params.impurity, targets.n_outputs())
            && !is_sparse;

        let can_presort = params.algorithm != Algorithm::RandomCart
            && n_features <= SORTING_COST * n_searched
            // C4.5 lists every row of a column, so a sparse matrix would become dense.
            && !(is_sparse && params.algorithm == Algorithm::C45);
        let roomy =
            if is_sparse { usize::MAX } else { SMALL_SORTED_CELLS.max(matrix.n_stored() / 8) };
        let max_presorted_cells =
            if can_presort { max_presorted_cells.unwrap_or(roomy) } else { 0 };
        Self {
            has_ceilings: can_bound,
            min_histogram_rows,
            is_regression: matches!(targets, Targets::Numbers { .. }),
            max_presorted_rows: max_presorted_cells / stored_per_row,
            max_depth: params.max_depth.unwrap_or(u32::MAX),
            max_bins: max_bins.unwrap_or(255).clamp(1, 255),
            task_cells: task_cells.unwrap_or(1 << 14).max(1),
            n_searched,
            n_features,
            density: matrix.n_stored() as f64 / (n_rows as f64 * n_features as f64),
        }
    }

    /// A bin's size in words, for a node of so many classes.
    fn bin_width(&self, n_classes: usize) -> usize {
        if self.is_regression { 8 } else { n_classes }
    }

    /// Whether a node of so many classes is searched by histogram.
    #[inline]
    pub fn suits_histogram(&self, n_rows: usize, depth: u32, n_classes: usize) -> bool {
        // Sorting is repaid by the levels below it, so the last few put it off for longer.
        let levels_left = (self.max_depth.saturating_sub(depth) as usize).clamp(1, 4);
        let least = self.min_histogram_rows.unwrap_or(200 + 40 * self.bin_width(n_classes));
        self.has_ceilings && n_rows >= least / 4 * levels_left
    }

    /// Whether a node should get a histogram of all features, to hand down. Its size must not
    /// be far above that of the node's values.
    pub fn makes_histogram(&self, n_rows: usize, depth: u32, n_classes: usize) -> bool {
        self.n_searched == self.n_features
            && n_rows >= self.min_histogram_rows.unwrap_or(128 * self.bin_width(n_classes))
            && self.suits_histogram(n_rows, depth, n_classes)
            && self.has_levels_below(depth)
    }

    /// Whether a node should sort all its features once, for its whole subtree.
    pub fn presorts(&self, n_rows: usize, depth: u32) -> bool {
        n_rows <= self.max_presorted_rows && self.has_levels_below(depth)
    }

    /// Whether the children of a node at this depth may be split.
    pub fn has_levels_below(&self, depth: u32) -> bool {
        depth + 1 < self.max_depth
    }

    /// About how many values so many rows store for so many features.
    #[inline]
    pub fn n_cells(&self, n_rows: usize, n_features: usize) -> usize {
        (n_rows as f64 * n_features as f64 * self.density) as usize + n_features
    }

    /// Into how many parallel tasks to divide work on so many values.
    #[inline]
    pub fn n_tasks(&self, n_cells: usize) -> usize {
        if n_cells < 2 * self.task_cells { 1 } else { (n_cells / self.task_cells).min(64) }
    }
}
