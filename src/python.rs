//! The `rtree._native` module. Each function converts, calls the core, and converts back.

mod arrays;
mod forest;
mod format;
mod grow;
mod prune;
mod run;
mod tree;
mod working;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::error::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => PyValueError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            Error::Memory { .. } => PyMemoryError::new_err(error.to_string()),
            Error::Threads(_) => PyRuntimeError::new_err(error.to_string()),
        }
    }
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<tree::PyTree>()?;
    module.add_function(wrap_pyfunction!(format::write_document, module)?)?;
    module.add_function(wrap_pyfunction!(format::read_document, module)?)?;
    module.add_function(wrap_pyfunction!(grow::grow, module)?)?;
    module.add_function(wrap_pyfunction!(grow::node_draws, module)?)?;
    module.add_function(wrap_pyfunction!(grow::uniform_draws, module)?)?;
    working::register(module)?;
    prune::register(module)?;
    forest::register(module)
}
