//! Borrows NumPy buffers as the core's inputs.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::data::{Column, Compressed, Matrix, Rows, Targets};

/// Keeps the buffers of `rtree._native.Values` borrowed.
pub enum PyMatrix<'py> {
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
    Columns(Vec<PyColumn<'py>>),
    Sparse(PySparse<'py>),
}

pub enum PyColumn<'py> {
    F32(PyReadonlyArray1<'py, f32>),
    F64(PyReadonlyArray1<'py, f64>),
}

/// Shape, whether it is CSR, indptr, indices and data.
type PySparse<'py> = (
    (usize, usize),
    bool,
    PyReadonlyArray1<'py, i64>,
    PyReadonlyArray1<'py, i32>,
    PyReadonlyArray1<'py, f64>,
);

/// Borrows `object` if it is an array of `T`. Reading misaligned values would be undefined.
fn borrow<'py, T: numpy::Element, D: ndarray::Dimension>(
    object: &Bound<'py, PyAny>,
) -> PyResult<Option<numpy::PyReadonlyArray<'py, T, D>>> {
    use numpy::PyArrayMethods;
    let Ok(array) = object.cast::<numpy::PyArray<T, D>>() else { return Ok(None) };
    if !array.is_aligned() {
        return Err(PyValueError::new_err("the core needs aligned arrays"));
    }
    Ok(Some(array.try_readonly()?))
}

fn not_floats() -> PyErr {
    PyTypeError::new_err("the core needs arrays of float32 or float64")
}

impl<'py> FromPyObject<'_, 'py> for PyMatrix<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(columns) = object.cast::<PyList>() {
            let borrow_column = |column: Bound<'py, PyAny>| match borrow(&column)? {
                Some(values) => Ok(PyColumn::F64(values)),
                None => borrow(&column)?.map(PyColumn::F32).ok_or_else(not_floats),
            };
            return columns.iter().map(borrow_column).collect::<PyResult<_>>().map(Self::Columns);
        }
        if object.is_instance_of::<PyTuple>() {
            return object.extract().map(Self::Sparse);
        }
        match borrow(&object)? {
            Some(cells) => Ok(Self::F64(cells)),
            None => borrow(&object)?.map(Self::F32).ok_or_else(not_floats),
        }
    }
}

impl PyMatrix<'_> {
    pub fn view(&self) -> PyResult<Matrix<'_>> {
        Ok(match self {
            Self::F32(cells) => Matrix::F32(cells.as_array()),
            Self::F64(cells) => Matrix::F64(cells.as_array()),
            Self::Columns(columns) => {
                let views = columns.iter().map(|column| match column {
                    PyColumn::F32(values) => Column::F32(values.as_array()),
                    PyColumn::F64(values) => Column::F64(values.as_array()),
                });
                Matrix::from_columns(views.collect())?
            }
            Self::Sparse((shape, by_rows, starts, indices, values)) => {
                let (starts, indices) = (starts.as_slice()?, indices.as_slice()?);
                Matrix::Sparse(Compressed::new(
                    *shape,
                    *by_rows,
                    starts,
                    indices,
                    values.as_slice()?,
                )?)
            }
        })
    }
}

/// Rows by outputs: class codes with each output's class count, or numbers.
#[derive(FromPyObject)]
pub enum PyTargets<'py> {
    Classes(PyReadonlyArray2<'py, u32>, Vec<u32>),
    #[pyo3(transparent)]
    Numbers(PyReadonlyArray2<'py, f64>),
}

impl PyTargets<'_> {
    /// A checked copy: the core indexes by class code, so no other thread may change one.
    pub fn copy(&self, n_rows: usize) -> PyResult<Targets> {
        fn outputs<T: numpy::Element + Copy>(array: &PyReadonlyArray2<T>) -> PyResult<Vec<Vec<T>>> {
            let array = borrow::<T, ndarray::Ix2>(array.as_any())?.ok_or_else(not_floats)?;
            Ok(array.as_array().columns().into_iter().map(|output| output.to_vec()).collect())
        }

        let targets = match self {
            Self::Classes(codes, n_classes) => {
                Targets::Classes { labels: outputs(codes)?, n_classes: n_classes.clone() }
            }
            Self::Numbers(values) => Targets::Numbers { values: outputs(values)? },
        };
        targets.validate(n_rows)?;
        Ok(targets)
    }
}

/// Values, targets and weights.
#[derive(FromPyObject)]
pub struct PySample<'py>(PyMatrix<'py>, PyTargets<'py>, Option<PyReadonlyArray1<'py, f64>>);

impl PySample<'_> {
    pub fn parts(&self) -> PyResult<(Matrix<'_>, Targets, Rows)> {
        let matrix = self.0.view()?;
        let n_rows = matrix.n_rows();
        Ok((matrix, self.1.copy(n_rows)?, weighted_rows(n_rows, self.2.as_ref())?))
    }
}

pub fn weighted_rows(n_rows: usize, weights: Option<&PyReadonlyArray1<f64>>) -> PyResult<Rows> {
    Ok(Rows::new(n_rows, weights.map(|weights| weights.as_slice()).transpose()?)?)
}
