//! Writes and reads the saved model's document, and looks for Ctrl-C between its trees.

use pyo3::prelude::*;

use super::tree::PyTree;
use crate::format;

#[pyfunction]
pub fn write_document(py: Python, model: &str, trees: Vec<Py<PyTree>>) -> PyResult<Vec<u8>> {
    let mut texts = Vec::new();
    for tree in trees {
        texts.push(py.detach(|| format::write_tree(&tree.get().0))?);
        py.check_signals()?;
    }
    Ok(py.detach(|| format::write(model, texts))?)
}

#[pyfunction]
pub fn read_document(py: Python, document: &[u8]) -> PyResult<(String, Vec<PyTree>)> {
    let (model, mut unread) = py.detach(|| format::read(document))?;
    let mut trees = Vec::new();
    while let Some(tree) = py.detach(|| unread.next()) {
        trees.push(PyTree(tree?));
        py.check_signals()?;
    }
    Ok((model.to_owned(), trees))
}
