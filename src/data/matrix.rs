//! Feature values, borrowed in whatever layout the caller has them.
//!
//! NaN is a missing value. A categorical feature holds its level codes 0, 1, 2, … as floats.

use multiversion::multiversion;
use ndarray::{ArrayBase, ArrayView2, Ix1, Ix2, ViewRepr};

use crate::error::{Result, ensure};

/// An `ArrayView`, spelt out because that alias lets no lifetime shrink.
type View<'a, T, D> = ArrayBase<ViewRepr<&'a T>, D, T>;

/// Read access to one layout. Hot loops are generic in this; see [`with_cells`].
pub trait Cells: Sync {
    fn get(&self, row: usize, feature: usize) -> f64;
}

#[derive(Clone)]
pub enum Matrix<'a> {
    F32(View<'a, f32, Ix2>),
    F64(View<'a, f64, Ix2>),
    /// The columns of a frame, all of one length.
    Columns(Vec<Column<'a>>),
    Sparse(Compressed<'a>),
}

#[derive(Clone, Copy)]
pub enum Column<'a> {
    F32(View<'a, f32, Ix1>),
    F64(View<'a, f64, Ix1>),
}

/// A CSR or CSC matrix. A *line* is a row of the one and a column of the other.
#[derive(Clone, Copy)]
pub struct Compressed<'a> {
    shape: (usize, usize),
    by_rows: bool,
    starts: &'a [i64],
    indices: &'a [i32],
    values: &'a [f64],
}

/// Evaluates `$body` with `$cells` bound to the matrix's concrete [`Cells`].
#[macro_export]
#[doc(hidden)]
macro_rules! __with_cells {
    ($matrix:expr, |$cells:ident| $body:expr) => {
        match $matrix {
            $crate::data::Matrix::F32($cells) => $body,
            $crate::data::Matrix::F64($cells) => $body,
            $crate::data::Matrix::Columns($cells) => $body,
            $crate::data::Matrix::Sparse($cells) => $body,
        }
    };
}
pub use __with_cells as with_cells;

impl<'a> Matrix<'a> {
    pub fn from_columns(columns: Vec<Column<'a>>) -> Result<Self> {
        let same_length = columns.windows(2).all(|pair| pair[0].len() == pair[1].len());
        ensure!(same_length, "the columns of X differ in length");
        Ok(Self::Columns(columns))
    }

    /// Rows, then features.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::F32(cells) => cells.dim(),
            Self::F64(cells) => cells.dim(),
            Self::Columns(columns) => (columns.first().map_or(0, Column::len), columns.len()),
            Self::Sparse(cells) => cells.shape,
        }
    }

    pub fn n_rows(&self) -> usize {
        self.shape().0
    }

    pub fn n_features(&self) -> usize {
        self.shape().1
    }

    #[inline]
    pub fn is_sparse(&self) -> bool {
        matches!(self, Self::Sparse(_))
    }

    /// How many values are held in memory.
    pub fn n_stored(&self) -> usize {
        match self {
            Self::Sparse(cells) => cells.values.len(),
            _ => self.n_rows() * self.n_features(),
        }
    }

    /// Calls `visit(position, value)` for the feature's value in each of the ascending `rows`.
    /// A CSC matrix skips the zeros that it does not store.
    #[inline]
    pub fn visit_stored(&self, feature: usize, rows: &[u32], mut visit: impl FnMut(usize, f64)) {
        let mut visit_dense = |column: Column| match column {
            Column::F32(values) => {
                (rows.iter().enumerate())
                    .for_each(|(i, &row)| visit(i, values[row as usize].into()));
            }
            Column::F64(values) => {
                (rows.iter().enumerate()).for_each(|(i, &row)| visit(i, values[row as usize]));
            }
        };
        match self {
            Self::F32(cells) => visit_dense(Column::F32(cells.column(feature))),
            Self::F64(cells) => visit_dense(Column::F64(cells.column(feature))),
            Self::Columns(columns) => visit_dense(columns[feature]),
            Self::Sparse(cells) => cells.visit_stored(feature, rows, visit),
        }
    }

    /// Fills `block` with the values of neighbouring rows and features, as far as there are features.
    pub fn copy_block<const N: usize>(
        &self,
        first_row: usize,
        first_feature: usize,
        block: &mut [[f64; N]],
    ) {
        let features = first_feature..self.n_features().min(first_feature + N);
        let (start, stride) = (first_row * self.n_features() + first_feature, self.n_features());
        match self {
            Self::F32(cells) if cells.is_standard_layout() => {
                copy_rows(&cells.as_slice().unwrap_or_default()[start..], stride, block)
            }
            Self::F64(cells) if cells.is_standard_layout() => {
                copy_rows(&cells.as_slice().unwrap_or_default()[start..], stride, block)
            }
            _ => with_cells!(self, |cells| {
                for (lane, feature) in (0..N).zip(features) {
                    for (row, values) in (first_row..).zip(&mut *block) {
                        values[lane] = Cells::get(cells, row, feature);
                    }
                }
            }),
        }
    }

    /// Replaces `values` with the feature's value in each of the ascending `rows`.
    pub fn gather(&self, feature: usize, rows: &[u32], values: &mut Vec<f64>) {
        if self.is_sparse() {
            values.clear();
        }
        values.resize(rows.len(), 0.0);
        let values = values.as_mut_slice();
        self.visit_stored(feature, rows, |position, value| values[position] = value);
    }
}

/// Lanes past the end of a row get values of the next, as a copy of fixed length is quicker.
#[multiversion(targets = "simd")]
fn copy_rows<T: Copy + Into<f64>, const N: usize>(
    cells: &[T],
    stride: usize,
    block: &mut [[f64; N]],
) {
    for (row, values) in block.iter_mut().enumerate() {
        let cells = &cells[row * stride..];
        match cells.first_chunk::<N>() {
            Some(cells) => (0..N).for_each(|lane| values[lane] = cells[lane].into()),
            None => values.iter_mut().zip(cells).for_each(|(value, &cell)| *value = cell.into()),
        }
    }
}

impl Column<'_> {
    fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }
}

impl<'a> Compressed<'a> {
    pub fn new(
        shape: (usize, usize),
        by_rows: bool,
        starts: &'a [i64],
        indices: &'a [i32],
        values: &'a [f64],
    ) -> Result<Self> {
        let (n_lines, line_length) = if by_rows { shape } else { (shape.1, shape.0) };
        ensure!(
            starts.len().checked_sub(1) == Some(n_lines)
                && starts[0] == 0
                && starts.is_sorted()
                && starts[n_lines] as usize <= indices.len()
                && indices.len() == values.len(),
            "the sparse matrix X has a damaged indptr"
        );
        let matrix = Self { shape, by_rows, starts, indices, values };
        let is_sound = |line| {
            let (indices, _) = matrix.line(line);
            indices.is_sorted_by(|a, b| a < b)
                && indices.first().is_none_or(|&first| first >= 0)
                && indices.last().is_none_or(|&last| (last as usize) < line_length)
        };
        ensure!((0..n_lines).all(is_sound), "the sparse matrix X has unsorted or stray indices");
        Ok(matrix)
    }

    /// Empty if another thread has damaged the line's bounds since they were checked.
    fn line(&self, line: usize) -> (&'a [i32], &'a [f64]) {
        let span = self.starts[line] as usize..self.starts[line + 1] as usize;
        self.indices.get(span.clone()).zip(self.values.get(span)).unwrap_or_default()
    }

    fn visit_stored(&self, feature: usize, rows: &[u32], mut visit: impl FnMut(usize, f64)) {
        if self.by_rows {
            return (0..rows.len()).for_each(|i| visit(i, self.get(rows[i] as usize, feature)));
        }
        // Looking the shorter list up in the longer keeps the cost near the shorter's length.
        let (stored, values) = self.line(feature);
        if stored.len() <= rows.len() {
            let is_every_row = rows.len() == self.shape.0;
            for (&row, &value) in stored.iter().zip(values) {
                let row = row as u32;
                let found = if is_every_row { Ok(row as usize) } else { rows.binary_search(&row) };
                if let Some(position) = found.ok().filter(|&position| position < rows.len()) {
                    visit(position, value);
                }
            }
        } else {
            for (position, &row) in rows.iter().enumerate() {
                if let Ok(found) = stored.binary_search(&(row as i32)) {
                    visit(position, values[found]);
                }
            }
        }
    }
}

impl<T: Copy + Into<f64> + Sync> Cells for ArrayView2<'_, T> {
    #[inline]
    fn get(&self, row: usize, feature: usize) -> f64 {
        self[(row, feature)].into()
    }
}

impl Cells for Vec<Column<'_>> {
    #[inline]
    fn get(&self, row: usize, feature: usize) -> f64 {
        match &self[feature] {
            Column::F32(values) => values[row].into(),
            Column::F64(values) => values[row],
        }
    }
}

impl Cells for Compressed<'_> {
    #[inline]
    fn get(&self, row: usize, feature: usize) -> f64 {
        let (line, index) = if self.by_rows { (row, feature) } else { (feature, row) };
        let (indices, values) = self.line(line);
        indices.binary_search(&(index as i32)).map_or(0.0, |found| values[found])
    }
}

impl Cells for Matrix<'_> {
    #[inline]
    fn get(&self, row: usize, feature: usize) -> f64 {
        with_cells!(self, |cells| Cells::get(cells, row, feature))
    }
}
