//! A forest as Python sees it.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pythonize::depythonize;

use super::arrays::{PyMatrix, PySample, PyTargets, weighted_rows};
use super::grow::growth_steps;
use super::run::{run, run_counting};
use super::tree::{PyTree, Table, Vector, table};
use crate::data::Matrix;
use crate::error::Result;
use crate::forest::{Bag, Bagging, Forest, Growth, Importances, OutOfBag};
use crate::grow::Dataset;
use crate::parallel::Interrupt;
use crate::params::Params;

/// About the cost of sending a row down a tree, or of packing a node.
const STEPS_EACH: usize = 40;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyBagging>()?;
    module.add_class::<PyForest>()?;
    module.add_function(wrap_pyfunction!(grow_forest, module)?)
}

#[pyclass(frozen, name = "Bagging", module = "rtree._native")]
pub struct PyBagging(Bagging);

#[pymethods]
impl PyBagging {
    #[new]
    fn new(n_rows: usize, weights: Option<PyReadonlyArray1<f64>>, n_draws: u32) -> PyResult<Self> {
        Ok(Self(Bagging::new(n_rows, &weighted_rows(n_rows, weights.as_ref())?, n_draws)?))
    }

    fn counts<'py>(&self, py: Python<'py>, seed: u64) -> Vector<'py, u32> {
        py.detach(|| self.0.counts(seed)).into_pyarray(py)
    }
}

type PyBag = (Py<PyBagging>, u64);

fn borrow(bags: &[PyBag]) -> Vec<Bag<'_>> {
    bags.iter().map(|(bagging, seed)| Bag { bagging: &bagging.get().0, seed: *seed }).collect()
}

#[pyfunction]
#[pyo3(signature = (
    sample, n_levels, params, seeds, *, bagging, balances_samples, ccp_alpha, threads, progress
))]
#[expect(clippy::too_many_arguments, reason = "Python passes the last five by name")]
pub fn grow_forest(
    sample: PySample,
    n_levels: Vec<u32>,
    params: &Bound<PyAny>,
    seeds: Vec<u64>,
    bagging: Option<&PyBagging>,
    balances_samples: bool,
    ccp_alpha: f64,
    threads: &Bound<PyAny>,
    progress: Option<Py<PyAny>>,
) -> PyResult<PyForest> {
    let (matrix, targets, rows) = sample.parts()?;
    let params: &Params = &depythonize(params)?;
    let bagging = bagging.map(|bagging| &bagging.0);
    let steps = growth_steps(&matrix).saturating_mul(seeds.len());
    run_counting(threads, steps, progress, |interrupt, on_tree| {
        let dataset = &Dataset::new(matrix, n_levels, targets, params, interrupt)?;
        let growth = Growth { dataset, rows: &rows, bagging, balances_samples, params, ccp_alpha };
        growth.run(&seeds, on_tree, interrupt).map(PyForest)
    })
}

#[pyclass(frozen, name = "Forest", module = "rtree._native")]
pub struct PyForest(Forest);

impl PyForest {
    fn steps_to_route(&self, matrix: &Matrix) -> usize {
        matrix.n_rows().saturating_mul(self.0.n_trees() * STEPS_EACH)
    }

    /// Runs a job that gives `width` results a row.
    fn route<'py, T: numpy::Element + Send>(
        &self,
        values: &PyMatrix,
        threads: &Bound<'py, PyAny>,
        width: usize,
        job: impl FnOnce(&Forest, &Matrix, &Interrupt) -> Result<Vec<T>> + Send,
    ) -> PyResult<Table<'py, T>> {
        let matrix = values.view()?;
        let cells = run(threads, self.steps_to_route(&matrix), |stop| job(&self.0, &matrix, stop))?;
        Ok(table(threads.py(), cells, width))
    }
}

#[pymethods]
impl PyForest {
    #[new]
    fn new(trees: Vec<Py<PyTree>>, threads: &Bound<PyAny>) -> PyResult<Self> {
        let trees: Vec<_> = trees.iter().map(|tree| &tree.get().0).collect();
        let n_nodes: usize = trees.iter().map(|tree| tree.n_nodes()).sum();
        run(threads, n_nodes * STEPS_EACH, |_| Forest::new(&trees).map(Self))
    }

    fn joined(&self, other: &Self) -> PyResult<Self> {
        Ok(Self(self.0.joined(&other.0)?))
    }

    fn tree(&self, py: Python, index: usize) -> PyResult<PyTree> {
        py.detach(|| self.0.tree(index)).map(PyTree).ok_or(PyIndexError::new_err("no such tree"))
    }

    fn feature_importances<'py>(&self, threads: &Bound<'py, PyAny>) -> PyResult<Vector<'py, f64>> {
        let steps = self.0.node_counts().sum::<usize>() * STEPS_EACH;
        let importances = run(threads, steps, |interrupt| self.0.feature_importances(interrupt))?;
        Ok(importances.into_pyarray(threads.py()))
    }

    fn apply<'py>(
        &self,
        values: PyMatrix,
        threads: &Bound<'py, PyAny>,
    ) -> PyResult<Table<'py, i64>> {
        self.route(&values, threads, self.0.n_trees(), Forest::apply)
    }

    fn predict<'py>(
        &self,
        values: PyMatrix,
        threads: &Bound<'py, PyAny>,
    ) -> PyResult<Table<'py, f64>> {
        self.route(&values, threads, self.0.header().width(), Forest::predict)
    }

    fn predict_classes<'py>(
        &self,
        values: PyMatrix,
        threads: &Bound<'py, PyAny>,
    ) -> PyResult<Table<'py, i64>> {
        self.route(&values, threads, self.0.header().output_widths.len(), Forest::predict_classes)
    }

    fn predict_out_of_bag<'py>(
        &self,
        values: PyMatrix,
        bags: Vec<PyBag>,
        threads: &Bound<'py, PyAny>,
    ) -> PyResult<Table<'py, f64>> {
        let bags = &borrow(&bags);
        self.route(&values, threads, self.0.header().width(), |forest, matrix, interrupt| {
            OutOfBag { forest, matrix, bags }.predict(interrupt)
        })
    }

    fn permutation_importances<'py>(
        &self,
        values: PyMatrix,
        targets: PyTargets,
        bags: Vec<PyBag>,
        threads: &Bound<'py, PyAny>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Vector<'py, f64>, Vector<'py, f64>)> {
        let matrix = &values.view()?;
        let targets = targets.copy(matrix.n_rows())?;
        let test = OutOfBag { forest: &self.0, matrix, bags: &borrow(&bags) };
        let Importances { means, standard_errors } =
            run_counting(threads, self.steps_to_route(matrix), progress, |stop, on_tree| {
                test.permutation_importances(&targets, on_tree, stop)
            })?;
        Ok((means.into_pyarray(threads.py()), standard_errors.into_pyarray(threads.py())))
    }
}
