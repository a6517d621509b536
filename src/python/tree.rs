//! A fitted tree as Python sees it.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::PyMatrix;
use super::run::run;
use crate::data::Matrix;
use crate::error::Result;
use crate::parallel::Interrupt;
use crate::tree::{Missing, Test, Tree};

pub type Vector<'py, T> = Bound<'py, PyArray1<T>>;
pub type Table<'py, T> = Bound<'py, PyArray2<T>>;

#[pyclass(frozen, name = "Tree", module = "rtree._native")]
pub struct PyTree(pub Tree);

impl PyTree {
    fn route<T: Send>(
        &self,
        values: &PyMatrix,
        threads: &Bound<PyAny>,
        job: fn(&Tree, &Matrix, &Interrupt) -> Result<T>,
    ) -> PyResult<T> {
        let matrix = values.view()?;
        let steps_per_row = self.0.n_nodes().min(40);
        run(threads, matrix.n_rows() * steps_per_row, |interrupt| job(&self.0, &matrix, interrupt))
    }
}

#[pymethods]
impl PyTree {
    #[getter]
    fn n_nodes(&self) -> usize {
        self.0.n_nodes()
    }

    #[getter]
    fn n_leaves(&self) -> usize {
        self.0.structure.n_leaves()
    }

    #[getter]
    fn n_features(&self) -> u32 {
        self.0.header.n_features
    }

    #[getter]
    fn depth(&self) -> u32 {
        self.0.structure.depths().into_iter().max().unwrap_or(0)
    }

    #[getter]
    fn output_widths(&self) -> Vec<u32> {
        self.0.header.output_widths.clone()
    }

    #[getter]
    fn is_classifier(&self) -> bool {
        self.0.header.impurity.is_for_classes()
    }

    #[getter]
    fn tie_order(&self) -> Vec<u32> {
        self.0.header.tie_order.clone()
    }

    fn feature_importances<'py>(&self, py: Python<'py>) -> Vector<'py, f64> {
        self.0.feature_importances().into_pyarray(py)
    }

    fn branch_shares(&self, node: usize) -> PyResult<Vec<f64>> {
        if node >= self.0.n_nodes() {
            return Err(PyIndexError::new_err("no such node"));
        }
        Ok(self.0.branch_shares(node).map(|(_, share)| share).collect())
    }

    fn node_classes<'py>(&self, py: Python<'py>) -> Table<'py, i64> {
        let Tree { header, stats, .. } = &self.0;
        let outputs = (0..self.0.n_nodes()).flat_map(|node| header.outputs(stats.value(node)));
        let classes = outputs.map(|probabilities| header.predicted_class(probabilities).into());
        table(py, classes.collect(), header.output_widths.len())
    }

    fn arrays<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        const ABSENT: i64 = -2;
        let Tree { header, structure, stats } = &self.0;
        let n_nodes = self.0.n_nodes();
        let (mut feature, mut missing) = (vec![ABSENT; n_nodes], vec![ABSENT; n_nodes]);
        let mut threshold = vec![f64::NAN; n_nodes];
        let (mut child_starts, mut children) = (vec![0], Vec::new());
        let subsets = PyDict::new(py);
        for node in 0..n_nodes {
            children.extend(structure.children(node).map(|child| child as i64));
            child_starts.push(children.len() as i64);
            let Some(split) = structure.split(node) else { continue };
            feature[node] = split.feature.into();
            missing[node] = match split.missing {
                Missing::Branch(branch) => branch.into(),
                Missing::Divide => -1,
            };
            match split.test {
                Test::Threshold(value) => threshold[node] = value,
                Test::Subsets(codes) => subsets.set_item(node, (&codes[0], &codes[1]))?,
                Test::Levels(_) => {}
            }
        }
        let n_rows = stats.n_rows.iter().map(|&count| i64::from(count));
        let weight = stats.weight.iter().map(|weight| weight * header.weight_unit);
        let share = stats.weight.iter().map(|weight| weight / stats.weight[0]);
        let impurity = stats.impurity.iter().map(|&impurity| header.caller_impurity(impurity));
        let value = PyArray1::from_slice(py, &stats.value).reshape([n_nodes, stats.width])?;

        let arrays = PyDict::new(py);
        arrays.set_item("feature", feature.into_pyarray(py))?;
        arrays.set_item("threshold", threshold.into_pyarray(py))?;
        arrays.set_item("margin", PyArray1::from_slice(py, &stats.margin))?;
        arrays.set_item("subsets", subsets)?;
        arrays.set_item("missing_branch", missing.into_pyarray(py))?;
        arrays.set_item("child_starts", child_starts.into_pyarray(py))?;
        arrays.set_item("children", children.into_pyarray(py))?;
        arrays.set_item("n_rows", PyArray1::from_iter(py, n_rows))?;
        arrays.set_item("weight", PyArray1::from_iter(py, weight))?;
        arrays.set_item("weight_share", PyArray1::from_iter(py, share))?;
        arrays.set_item("impurity", PyArray1::from_iter(py, impurity))?;
        arrays.set_item("value", value)?;
        Ok(arrays)
    }

    fn apply<'py>(
        &self,
        values: PyMatrix,
        threads: &Bound<'py, PyAny>,
    ) -> PyResult<Vector<'py, i64>> {
        Ok(self.route(&values, threads, Tree::apply)?.into_pyarray(threads.py()))
    }

    fn predict<'py>(
        &self,
        values: PyMatrix,
        threads: &Bound<'py, PyAny>,
    ) -> PyResult<Table<'py, f64>> {
        let predictions = self.route(&values, threads, Tree::predict)?;
        Ok(table(threads.py(), predictions, self.0.stats.width))
    }

    fn predict_classes<'py>(
        &self,
        values: PyMatrix,
        threads: &Bound<'py, PyAny>,
    ) -> PyResult<Table<'py, i64>> {
        let classes = self.route(&values, threads, Tree::predict_classes)?;
        Ok(table(threads.py(), classes, self.0.header.output_widths.len()))
    }

    fn decision_paths<'py>(
        &self,
        values: PyMatrix,
        threads: &Bound<'py, PyAny>,
    ) -> PyResult<(Vector<'py, f64>, Vector<'py, u32>, Vector<'py, i64>)> {
        let (py, paths) = (threads.py(), self.route(&values, threads, Tree::decision_paths)?);
        Ok((
            paths.shares.into_pyarray(py),
            paths.nodes.into_pyarray(py),
            paths.starts.into_pyarray(py),
        ))
    }
}

/// Hands `cells` to NumPy as rows of `width`, without a copy.
pub fn table<T: numpy::Element>(py: Python<'_>, cells: Vec<T>, width: usize) -> Table<'_, T> {
    let shape = (cells.len() / width, width);
    ndarray::Array2::from_shape_vec(shape, cells).expect("the rows are whole").into_pyarray(py)
}
