//! Writes and reads the saved model's document.

use pyo3::prelude::*;

use super::tree::PyTree;
use crate::format;

#[pyfunction]
pub fn write_document(py: Python, model: &str, trees: Vec<Py<PyTree>>) -> PyResult<Vec<u8>> {
    let trees: Vec<_> = trees.iter().map(|tree| &tree.get().0).collect();
    Ok(py.detach(|| format::write(model, &trees))?)
}

#[pyfunction]
pub fn read_document(py: Python, document: &[u8]) -> PyResult<(String, Vec<PyTree>)> {
    let (model, trees) = py.detach(|| format::read(document))?;
    Ok((model.to_owned(), trees.into_iter().map(PyTree).collect()))
}
