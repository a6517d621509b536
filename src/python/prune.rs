//! The pruners as Python sees them.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pythonize::depythonize;

use super::arrays::PySample;
use super::grow::growth_steps;
use super::run::{run, run_counting};
use super::tree::{PyTree, Vector};
use crate::error::Result;
use crate::grow::Dataset;
use crate::parallel::Interrupt;
use crate::params::Params;
use crate::prune::cost_complexity::Path;
use crate::prune::cross_validation::{CrossValidation, Fold};
use crate::prune::error_based::{self, Confidence};
use crate::prune::{Risk, Sample, pessimistic, reduced_error};
use crate::tree::Tree;

/// About the cost of sending a row down a tree, or of finding a node's place in a path.
const STEPS_EACH: usize = 40;

type RowNumbers<'py> = PyReadonlyArray1<'py, u32>;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyPath>()?;
    module.add_function(wrap_pyfunction!(is_training_set, module)?)?;
    module.add_function(wrap_pyfunction!(prune_reduced_error, module)?)?;
    module.add_function(wrap_pyfunction!(prune_pessimistic, module)?)?;
    module.add_function(wrap_pyfunction!(prune_error_based, module)?)?;
    module.add_function(wrap_pyfunction!(prune_with_raising, module)?)
}

/// Runs a job that sends the sample's rows down the tree.
fn run_on_sample<T: Send>(
    tree: &Tree,
    sample: &PySample,
    threads: &Bound<PyAny>,
    job: impl FnOnce(Sample, &Interrupt) -> Result<T> + Send,
) -> PyResult<T> {
    let (matrix, targets, rows) = &sample.parts()?;
    let steps = (rows.len() + tree.n_nodes()) * STEPS_EACH;
    run(threads, steps, |interrupt| job(Sample { matrix, targets, rows }, interrupt))
}

/// Runs a job on the nodes' training risks; see [`Risk::in_training`] for `recount`.
fn run_on_risks<T: Send>(
    tree: &Tree,
    risk: Risk,
    recount: Option<PySample>,
    threads: &Bound<PyAny>,
    job: impl FnOnce(&[f64]) -> T + Send,
) -> PyResult<T> {
    let work = |recount: Option<Sample>, interrupt: &Interrupt| {
        Ok(job(&risk.in_training(tree, recount, interrupt)?))
    };
    match recount {
        Some(sample) => run_on_sample(tree, &sample, threads, |rows, stop| work(Some(rows), stop)),
        None => run(threads, tree.n_nodes() * STEPS_EACH, |interrupt| work(None, interrupt)),
    }
}

#[pyfunction]
pub fn is_training_set(
    tree: &PyTree,
    sample: PySample,
    is_clipped: bool,
    threads: &Bound<PyAny>,
) -> PyResult<bool> {
    run_on_sample(&tree.0, &sample, threads, |sample, stop| {
        sample.is_training_set(&tree.0, is_clipped, stop)
    })
}

#[pyfunction]
pub fn prune_reduced_error(
    tree: &PyTree,
    validation: PySample,
    threads: &Bound<PyAny>,
) -> PyResult<PyTree> {
    run_on_sample(&tree.0, &validation, threads, |validation, interrupt| {
        reduced_error::prune(&tree.0, validation, interrupt).map(PyTree)
    })
}

#[pyfunction]
pub fn prune_pessimistic(
    tree: &PyTree,
    recount: Option<PySample>,
    threads: &Bound<PyAny>,
) -> PyResult<PyTree> {
    let prune = |errors: &[f64]| PyTree(pessimistic::prune(&tree.0, errors));
    run_on_risks(&tree.0, Risk::Error, recount, threads, prune)
}

#[pyfunction]
pub fn prune_error_based(
    tree: &PyTree,
    level: f64,
    z: f64,
    recount: Option<PySample>,
    threads: &Bound<PyAny>,
) -> PyResult<PyTree> {
    let confidence = Confidence { level, z };
    let prune = |errors: &[f64]| PyTree(error_based::prune(&tree.0, errors, confidence));
    run_on_risks(&tree.0, Risk::Error, recount, threads, prune)
}

#[pyfunction]
pub fn prune_with_raising(
    tree: &PyTree,
    level: f64,
    z: f64,
    training: PySample,
    threads: &Bound<PyAny>,
) -> PyResult<PyTree> {
    let confidence = Confidence { level, z };
    run_on_sample(&tree.0, &training, threads, |training, interrupt| {
        error_based::prune_with_raising(&tree.0, training, confidence, interrupt).map(PyTree)
    })
}

/// A tree's cost-complexity path, in the caller's units.
#[pyclass(frozen, name = "Path", module = "rtree._native")]
pub struct PyPath {
    tree: Py<PyTree>,
    risk: Risk,
    path: Path,
}

impl PyPath {
    fn in_caller_units<'py>(
        &self,
        py: Python<'py>,
        stored: impl Iterator<Item = f64>,
    ) -> Vector<'py, f64> {
        let header = &self.tree.get().0.header;
        PyArray1::from_iter(py, stored.map(|risk| header.caller_impurity(risk)))
    }
}

#[pymethods]
impl PyPath {
    #[new]
    fn new(
        tree: Py<PyTree>,
        risk: &Bound<PyAny>,
        recount: Option<PySample>,
        threads: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let (grown, risk) = (&tree.get().0, depythonize(risk)?);
        let path = run_on_risks(grown, risk, recount, threads, |risks| Path::new(grown, risks))?;
        Ok(Self { tree, risk, path })
    }

    fn alphas<'py>(&self, py: Python<'py>) -> Vector<'py, f64> {
        self.in_caller_units(py, self.path.steps.iter().map(|step| step.alpha))
    }

    fn risks<'py>(&self, py: Python<'py>) -> Vector<'py, f64> {
        self.in_caller_units(py, self.path.steps.iter().map(|step| step.risk))
    }

    fn n_leaves<'py>(&self, py: Python<'py>) -> Vector<'py, i64> {
        PyArray1::from_iter(py, self.path.steps.iter().map(|step| step.n_leaves.into()))
    }

    fn step_at(&self, alpha: f64) -> usize {
        self.path.step_at(self.tree.get().0.header.stored_impurity(alpha))
    }

    fn step_within(&self, max_leaves: usize) -> usize {
        self.path.step_within(max_leaves)
    }

    fn subtree(&self, py: Python, step: usize) -> PyTree {
        py.detach(|| PyTree(self.path.subtree(&self.tree.get().0, step)))
    }

    #[pyo3(signature = (sample, n_levels, params, folds, *, max_leaves, n_errors, threads, progress))]
    #[expect(clippy::too_many_arguments, reason = "Python passes the last four by name")]
    fn cross_validate<'py>(
        &self,
        sample: PySample,
        n_levels: Vec<u32>,
        params: &Bound<PyAny>,
        folds: Vec<(Option<RowNumbers>, RowNumbers)>,
        max_leaves: Option<usize>,
        n_errors: f64,
        threads: &Bound<'py, PyAny>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Vector<'py, f64>, Vector<'py, f64>, usize)> {
        let (matrix, targets, rows) = sample.parts()?;
        let params: Params = depythonize(params)?;
        let copy = |rows: &RowNumbers| rows.as_array().to_vec();
        let fold = |(train, test): &(Option<_>, _)| Fold {
            train: train.as_ref().map(copy),
            test: copy(test),
        };
        let folds: Vec<Fold> = folds.iter().map(fold).collect();
        let steps = growth_steps(&matrix).saturating_mul(folds.len());
        let estimates = run_counting(threads, steps, progress, |interrupt, on_fold| {
            let dataset = &Dataset::new(matrix, n_levels, targets, &params, interrupt)?;
            let (risk, max_leaves) = (self.risk, max_leaves.unwrap_or(usize::MAX));
            let validation =
                CrossValidation { dataset, rows: &rows, params: &params, risk, max_leaves };
            validation.run(&self.path, &folds, on_fold, interrupt)
        })?;
        let column = |stored: &[f64]| self.in_caller_units(threads.py(), stored.iter().copied());
        Ok((
            column(&estimates.risks),
            column(&estimates.standard_errors),
            estimates.choose(n_errors),
        ))
    }
}
