//! The impurity functions and a tree's working, as Python sees them.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use serde::Serialize;

use super::arrays::{PySample, weighted_rows};
use super::grow::growth_steps;
use super::run::run;
use super::tree::PyTree;
use crate::error::{Result, ensure};
use crate::grow::{Dataset, working};
use crate::measures::{self, Partition};
use crate::params::{Impurity, Params};

/// A code for each row, and a count that all are below.
type PyCodes<'py> = (PyReadonlyArray1<'py, u32>, u32);

#[derive(Serialize)]
struct Measures {
    impurity: f64,
    weighted_impurity: f64,
    gain: f64,
    split_information: f64,
}

fn check_codes(codes: &[u32], count: u32, n_rows: usize) -> Result<()> {
    let highest = codes.iter().copied().max().unwrap_or(0);
    ensure!(codes.len() == n_rows && highest < count, "each row needs a code below {count}");
    Ok(())
}

#[pyfunction]
fn measure<'py>(
    branches: Option<PyCodes<'py>>,
    classes: PyCodes<'py>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    impurity: &Bound<'py, PyAny>,
    threads: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let impurity: Impurity = depythonize(impurity)?;
    let (labels, n_classes) = (classes.0.as_slice()?, classes.1);
    let (branches, n_branches) = match &branches {
        Some((codes, count)) => (Some(codes.as_slice()?), *count),
        None => (None, 1),
    };
    let rows = weighted_rows(labels.len(), weights.as_ref())?;
    let measures = run(threads, labels.len(), |_| {
        check_codes(labels, n_classes, labels.len())?;
        branches.map_or(Ok(()), |codes| check_codes(codes, n_branches, labels.len()))?;
        let partition =
            Partition::new(&rows, n_branches as usize, n_classes as usize, |position| {
                let row = rows.indices[position] as usize;
                (branches.map_or(0, |codes| codes[row]), labels[row])
            });
        Ok(Measures {
            impurity: partition.impurity(impurity),
            weighted_impurity: partition.weighted_impurity(impurity),
            gain: partition.gain(impurity),
            split_information: partition.split_information(),
        })
    })?;
    Ok(pythonize(threads.py(), &measures)?)
}

#[pyfunction]
fn rank_features<'py>(
    sample: PySample<'py>,
    n_levels: Vec<u32>,
    impurities: &Bound<'py, PyAny>,
    threads: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let impurities: Vec<Impurity> = depythonize(impurities)?;
    let (matrix, targets, rows) = sample.parts()?;
    let rankings = run(threads, growth_steps(&matrix), |interrupt| {
        measures::rank_features(&matrix, &n_levels, &targets, &rows, &impurities, interrupt)
    })?;
    Ok(pythonize(threads.py(), &rankings)?)
}

#[pyfunction]
fn retrace<'py>(
    tree: &PyTree,
    sample: PySample<'py>,
    n_levels: Vec<u32>,
    params: &Bound<'py, PyAny>,
    nodes: Vec<usize>,
    in_full: bool,
    threads: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let params: Params = depythonize(params)?;
    let (matrix, targets, rows) = sample.parts()?;
    let workings = run(threads, growth_steps(&matrix), |interrupt| {
        let dataset = Dataset::new(matrix, n_levels, targets, &params, interrupt)?;
        working::retrace(&dataset, &rows, &params, &tree.0, &nodes, in_full, interrupt)
    })?;
    Ok(pythonize(threads.py(), &workings)?)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(measure, module)?)?;
    module.add_function(wrap_pyfunction!(rank_features, module)?)?;
    module.add_function(wrap_pyfunction!(retrace, module)?)
}
