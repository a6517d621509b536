//! Growth as Python sees it.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::arrays::{PyMatrix, PyTargets, weighted_rows};
use super::run::run;
use super::tree::PyTree;
use crate::data::Matrix;
use crate::grow::Dataset;
use crate::params::Params;
use crate::splitter::{self, FeatureOrder};

/// About how many simple steps it takes to grow one tree.
pub fn growth_steps(matrix: &Matrix) -> usize {
    (matrix.n_stored() + matrix.n_rows() + matrix.n_features()).saturating_mul(20)
}

#[pyfunction]
pub fn grow(
    values: PyMatrix,
    n_levels: Vec<u32>,
    targets: PyTargets,
    weights: Option<PyReadonlyArray1<f64>>,
    params: &Bound<PyAny>,
    threads: &Bound<PyAny>,
) -> PyResult<PyTree> {
    let params: Params = pythonize::depythonize(params)?;
    let matrix = values.view()?;
    let rows = weighted_rows(matrix.n_rows(), weights.as_ref())?;
    let targets = targets.copy(matrix.n_rows())?;
    run(threads, growth_steps(&matrix), |interrupt| {
        let dataset = Dataset::new(matrix, n_levels, targets, &params, interrupt)?;
        crate::grow::grow(&dataset, &rows, &params, interrupt).map(PyTree)
    })
}

/// Lets the reference make the same random choices as the core.
#[pyfunction]
pub fn node_draws(seed: u64, path: Vec<u32>, n_features: u16) -> (Vec<u32>, Vec<u64>) {
    let seed = path.into_iter().fold(seed, splitter::child_seed);
    let mut order = FeatureOrder::new(n_features.into());
    let order = order.shuffled(seed).next(n_features.into()).map(|(_, order)| order.to_vec());
    let seeds = (0..n_features.into()).map(|feature| splitter::feature_seed(seed, feature));
    (order.unwrap_or_default(), seeds.collect())
}

#[pyfunction]
pub fn uniform_draws(seed: u64, count: u16) -> Vec<f64> {
    splitter::uniform_draws(seed).take(count.into()).collect()
}
