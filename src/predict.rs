//! Sends rows down a fitted tree.

use std::ops::Range;

use bytemuck::Zeroable;
use ndarray::ArrayView2;

use crate::data::{Cells, Matrix, with_cells};
use crate::error::{Error, Result, ensure};
use crate::parallel::{self, Interrupt};
use crate::tree::{Header, Structure, Tree};

/// Rows in one task: few enough that their values stay in the cache.
pub const BLOCK_ROWS: usize = 2048;

/// Stands for the leaf of a row that is divided among several.
pub const DIVIDED: u32 = u32::MAX;

/// Writes the leaf, or [`DIVIDED`], of each row from `first_row` on.
pub fn find_leaves(structure: &Structure, matrix: &Matrix, first_row: usize, leaves: &mut [u32]) {
    fn in_flat_rows<T: Copy + Into<f64>>(
        cells: &ArrayView2<T>,
        first_row: usize,
        structure: &Structure,
        leaves: &mut [u32],
    ) {
        let stride = cells.ncols();
        let flat = &cells.as_slice().unwrap_or_default()[first_row * stride..];
        descend_tree(structure, leaves, move |i, feature| flat[i * stride + feature].into());
    }

    match matrix {
        Matrix::F32(cells) if cells.is_standard_layout() => {
            in_flat_rows(cells, first_row, structure, leaves)
        }
        Matrix::F64(cells) if cells.is_standard_layout() => {
            in_flat_rows(cells, first_row, structure, leaves)
        }
        _ => with_cells!(matrix, |cells| {
            descend_tree(structure, leaves, |i, feature| Cells::get(cells, first_row + i, feature))
        }),
    }
}

/// [`descend`], all in one tree.
pub fn descend_tree(
    structure: &Structure,
    leaves: &mut [u32],
    value_of: impl Fn(usize, usize) -> f64,
) {
    match structure.is_plain() {
        true => descend::<true>(leaves, |_| structure, value_of),
        false => descend::<false>(leaves, |_| structure, value_of),
    }
}

/// Writes where each of many descents ends. `value_of(descent, feature)` reads its row.
///
/// Each step waits for a load, so many descents go side by side and hide each other's waits. They
/// step in rounds with no branch to guess, and those that have ended leave between rounds.
#[inline(never)]
pub fn descend<'a, const IS_PLAIN: bool>(
    leaves: &mut [u32],
    tree_of: impl Fn(usize) -> &'a Structure,
    value_of: impl Fn(usize, usize) -> f64,
) {
    const TOGETHER: usize = 64;
    const STEPS_IN_ROUND: usize = 4;
    let mut places = [(0, 0); TOGETHER];
    let (mut waiting, mut n_moving) = (0..leaves.len(), 0);
    while n_moving > 0 || !waiting.is_empty() {
        for (place, descent) in places[n_moving..].iter_mut().zip(&mut waiting) {
            (*place, n_moving) = ((descent as u32, 0), n_moving + 1);
        }
        let moving = &mut places[..n_moving];
        for _ in 0..STEPS_IN_ROUND {
            for (descent, node) in &mut *moving {
                let (i, at) = (*descent as usize, *node as usize);
                *node = tree_of(i)
                    .step_as::<IS_PLAIN>(at, |feature| value_of(i, feature))
                    .unwrap_or(at) as u32;
            }
        }
        n_moving = 0;
        for place in 0..moving.len() {
            let (descent, node) = moving[place];
            let (i, at) = (descent as usize, node as usize);
            let is_divided = !IS_PLAIN && tree_of(i).divides(at, |feature| value_of(i, feature));
            leaves[i] = if is_divided { DIVIDED } else { node };
            moving[n_moving] = (descent, node);
            n_moving += usize::from(!is_divided & !tree_of(i).is_leaf(at));
        }
    }
}

/// `width` results a row. They can be far larger than the input, so lack of memory is an error.
pub fn zeroed_results<T: Zeroable>(matrix: &Matrix, width: usize) -> Result<Vec<T>> {
    let n_rows = matrix.n_rows();
    bytemuck::try_zeroed_vec(n_rows.saturating_mul(width))
        .map_err(|()| Error::Memory { n_rows, width })
}

/// The nodes that rows visit, as a CSR matrix of the share of the row that reaches each.
#[derive(Debug, Default)]
pub struct Paths {
    pub starts: Vec<i64>,
    pub nodes: Vec<u32>,
    pub shares: Vec<f64>,
}

impl Header {
    pub fn check_features(&self, matrix: &Matrix) -> Result<()> {
        let (given, expected) = (matrix.n_features(), self.n_features as usize);
        ensure!(given == expected, "X has {given} features, but the tree expects {expected}");
        Ok(())
    }
}

impl Tree {
    /// Each child, with the part that it takes of a row that is divided at `node`.
    pub fn branch_shares(&self, node: usize) -> impl DoubleEndedIterator<Item = (usize, f64)> {
        let weights = &self.stats.weight;
        self.structure.children(node).map(move |child| (child, weights[child] / weights[node]))
    }

    /// Calls `visit(node, share)` in preorder for every node that some of the row reaches.
    pub fn visit_path(&self, cells: &impl Cells, row: usize, mut visit: impl FnMut(usize, f64)) {
        let mut pending = Vec::new();
        let mut current = Some((0, 1.0));
        while let Some((node, share)) = current {
            visit(node, share);
            current = match self.structure.step(node, |feature| cells.get(row, feature)) {
                Some(next) if next != node => Some((next, share)),
                Some(_) => pending.pop(),
                None => {
                    let reached = self.branch_shares(node).rev().filter(|&(_, part)| part > 0.0);
                    pending.extend(reached.map(|(child, part)| (child, share * part)));
                    pending.pop()
                }
            };
        }
    }

    /// Each row's leaf. A divided row gets the leaf that takes the largest share of it.
    pub fn apply(&self, matrix: &Matrix, interrupt: &Interrupt) -> Result<Vec<i64>> {
        self.map_rows(matrix, 1, interrupt, |row, leaf, out: &mut [i64], _| {
            out[0] = leaf.into();
            if leaf == DIVIDED {
                let mut largest = -1.0;
                self.visit_path(matrix, row, |node, share| {
                    if self.structure.is_leaf(node) && share > largest {
                        (out[0], largest) = (node as i64, share);
                    }
                });
            }
        })
    }

    /// Each row's value, row after row.
    pub fn predict(&self, matrix: &Matrix, interrupt: &Interrupt) -> Result<Vec<f64>> {
        self.map_rows(matrix, self.stats.width, interrupt, |row, leaf, out, blend| {
            let value = self.row_value(matrix, row, leaf, blend);
            out.iter_mut().zip(value).for_each(|(out, value)| *out = *value);
        })
    }

    /// Each row's class for each output, row after row.
    pub fn predict_classes(&self, matrix: &Matrix, interrupt: &Interrupt) -> Result<Vec<i64>> {
        let widths = &self.header.output_widths;
        if widths.len() == 1 && matrix.n_rows() > self.n_nodes() && self.structure.is_plain() {
            let class_of = |node| self.header.predicted_class(self.stats.value(node));
            let classes: Vec<u32> = (0..self.n_nodes()).map(class_of).collect();
            return self.map_rows(matrix, 1, interrupt, |_, leaf, out, _| {
                out[0] = classes[leaf as usize].into();
            });
        }
        self.map_rows(matrix, widths.len(), interrupt, |row, leaf, out, blend| {
            let value = self.row_value(matrix, row, leaf, blend);
            for (class, probabilities) in out.iter_mut().zip(self.header.outputs(value)) {
                *class = self.header.predicted_class(probabilities).into();
            }
        })
    }

    pub fn decision_paths(&self, matrix: &Matrix, interrupt: &Interrupt) -> Result<Paths> {
        self.header.check_features(matrix)?;
        let trace = |rows: Range<usize>| {
            let mut block = Paths::default();
            for row in rows.take_while(|_| !interrupt.is_raised()) {
                self.visit_path(matrix, row, |node, share| {
                    block.nodes.push(node as u32);
                    block.shares.push(share);
                });
                block.starts.push(block.nodes.len() as i64);
            }
            block
        };
        let n_rows = matrix.n_rows();
        let blocks = (0..n_rows).step_by(BLOCK_ROWS).map(|row| row..n_rows.min(row + BLOCK_ROWS));
        let mut paths = Paths { starts: vec![0], ..Paths::default() };
        for block in parallel::map(blocks, trace) {
            let offset = paths.nodes.len() as i64;
            paths.starts.extend(block.starts.iter().map(|end| end + offset));
            paths.nodes.extend(block.nodes);
            paths.shares.extend(block.shares);
        }
        interrupt.check().map(|()| paths)
    }

    /// The value of the row's leaf or, built in `blend`, the weighted mean over its leaves.
    #[inline(always)]
    pub fn row_value<'a>(
        &'a self,
        matrix: &Matrix,
        row: usize,
        leaf: u32,
        blend: &'a mut Vec<f64>,
    ) -> &'a [f64] {
        if leaf == DIVIDED {
            self.blend(matrix, row, blend)
        } else {
            self.stats.value(leaf as usize)
        }
    }

    #[inline(never)]
    fn blend<'a>(&self, matrix: &Matrix, row: usize, blend: &'a mut Vec<f64>) -> &'a [f64] {
        blend.clear();
        blend.resize(self.stats.width, 0.0);
        self.visit_path(matrix, row, |node, share| {
            if self.structure.is_leaf(node) {
                let values = blend.iter_mut().zip(self.stats.value(node));
                values.for_each(|(sum, value)| *sum += share * value);
            }
        });
        blend
    }

    /// Fills `width` results a row with `write(row, leaf, results, scratch)`.
    fn map_rows<T: Zeroable + Send>(
        &self,
        matrix: &Matrix,
        width: usize,
        interrupt: &Interrupt,
        write: impl Fn(usize, u32, &mut [T], &mut Vec<f64>) + Sync,
    ) -> Result<Vec<T>> {
        self.header.check_features(matrix)?;
        let mut results = zeroed_results(matrix, width)?;
        parallel::map(results.chunks_mut(BLOCK_ROWS * width).enumerate(), |(block, results)| {
            if interrupt.is_raised() {
                return;
            }
            let first_row = block * BLOCK_ROWS;
            let mut leaves = vec![0; results.len() / width];
            find_leaves(&self.structure, matrix, first_row, &mut leaves);
            let mut scratch = Vec::new();
            for (i, (results, leaf)) in results.chunks_mut(width).zip(leaves).enumerate() {
                write(first_row + i, leaf, results, &mut scratch);
            }
        });
        interrupt.check().map(|()| results)
    }
}
