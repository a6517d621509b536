//! Sends rows down all the trees of a forest.

use std::ops::Range;

use bytemuck::Zeroable;

use super::{Forest, Member};
use crate::data::{Cells, Matrix, unit_scale, with_cells};
use crate::error::Result;
use crate::parallel::{self, Interrupt};
use crate::predict::{descend, find_leaves, zeroed_results};

impl Forest {
    /// The mean of the trees' values for each row, row after row.
    pub fn predict(&self, matrix: &Matrix, interrupt: &Interrupt) -> Result<Vec<f64>> {
        let (width, mean) = (self.header().width(), Mean::of_up_to(self.n_trees()));
        self.map_blocks(matrix, width, interrupt, |rows, sums: &mut [f64]| {
            self.visit_leaves(matrix, rows, interrupt, |i, tree, leaf| {
                mean.add(&mut sums[i * width..][..width], &self.members[tree], leaf);
            });
            mean.finish(sums, self.n_trees());
        })
    }

    /// Each row's most probable class for each output, row after row.
    pub fn predict_classes(&self, matrix: &Matrix, interrupt: &Interrupt) -> Result<Vec<i64>> {
        let (header, values) = (self.header(), self.predict(matrix, interrupt)?);
        let outputs = values.chunks(header.width()).flat_map(|value| header.outputs(value));
        Ok(outputs.map(|probabilities| header.predicted_class(probabilities).into()).collect())
    }

    /// Each row's leaf in each tree, row after row.
    pub fn apply(&self, matrix: &Matrix, interrupt: &Interrupt) -> Result<Vec<i64>> {
        self.map_blocks(matrix, self.n_trees(), interrupt, |rows, leaves: &mut [i64]| {
            self.visit_leaves(matrix, rows, interrupt, |i, tree, leaf| {
                leaves[i * self.n_trees() + tree] = leaf.into();
            });
        })
    }

    /// Fills `width` results a row, by calling `write(rows, results)` on blocks of rows.
    fn map_blocks<T: Zeroable + Send>(
        &self,
        matrix: &Matrix,
        width: usize,
        interrupt: &Interrupt,
        write: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        self.header().check_features(matrix)?;
        let mut results = zeroed_results(matrix, width)?;
        for_blocks(matrix, &mut results, width, write);
        interrupt.check().map(|()| results)
    }

    /// Calls `visit(place in rows, tree, leaf)`, for each row in the order of the trees.
    #[inline]
    fn visit_leaves(
        &self,
        matrix: &Matrix,
        rows: Range<usize>,
        interrupt: &Interrupt,
        mut visit: impl FnMut(usize, usize, u32),
    ) {
        /// With fewer rows to go side by side, the trees go side by side instead.
        const FEW_ROWS: usize = 8;
        if rows.len() < FEW_ROWS {
            let mut leaves = vec![0; self.n_trees()];
            for (i, row) in rows.enumerate() {
                let tree_of = |tree: usize| &self.members[tree].structure;
                with_cells!(matrix, |cells| {
                    descend::<false>(&mut leaves, tree_of, |_, feature| {
                        Cells::get(cells, row, feature)
                    })
                });
                leaves.iter().enumerate().for_each(|(tree, &leaf)| visit(i, tree, leaf));
            }
            return;
        }
        let mut leaves = vec![0; rows.len()];
        for (tree, member) in self.members.iter().enumerate().take_while(|_| !interrupt.is_raised())
        {
            find_leaves(&member.structure, matrix, rows.start, &mut leaves);
            leaves.iter().enumerate().for_each(|(i, &leaf)| visit(i, tree, leaf));
        }
    }
}

/// Calls `write(rows, results)` in parallel on blocks of rows, with `width` results a row.
///
/// Every block brings every tree into the cache, so blocks are long. Narrow rows stream past a tree
/// quickly; wide ones are read all over, so a block of them must stay in the cache too.
pub(super) fn for_blocks<T: Send>(
    matrix: &Matrix,
    results: &mut [T],
    width: usize,
    write: impl Fn(Range<usize>, &mut [T]) + Sync,
) {
    const MOST_NARROW_CELLS: usize = 128;
    const WIDE_BLOCK_CELLS: usize = 1 << 19;
    /// Also bounds the wait for Ctrl-C where trees are deep.
    const NARROW_BLOCK_ROWS: usize = 1 << 16;
    const LEAST_BLOCK_ROWS: usize = 64;
    let (n_rows, n_cells) = (matrix.n_rows(), matrix.n_stored() + results.len());
    let n_blocks = match n_cells <= MOST_NARROW_CELLS * n_rows {
        true => n_rows.div_ceil(NARROW_BLOCK_ROWS),
        false => n_cells.div_ceil(WIDE_BLOCK_CELLS),
    };
    let n_blocks = n_blocks.max(1).next_multiple_of(parallel::n_threads());
    let block_rows = n_rows.div_ceil(n_blocks).max(LEAST_BLOCK_ROWS);
    parallel::map(results.chunks_mut(block_rows * width).enumerate(), |(block, results)| {
        let first_row = block * block_rows;
        write(first_row..first_row + results.len() / width, results);
    });
}

/// Averages leaves' values. They are scaled down by a power of two, so their sum cannot overflow.
#[derive(Clone, Copy)]
pub(super) struct Mean {
    scale: f64,
}

impl Mean {
    pub fn of_up_to(n_trees: usize) -> Self {
        Self { scale: unit_scale(n_trees as f64) / 2.0 }
    }

    #[inline]
    pub fn add(self, sums: &mut [f64], member: &Member, leaf: u32) {
        let value = member.value(leaf as usize, sums.len());
        sums.iter_mut().zip(value).for_each(|(sum, value)| *sum += value * self.scale);
    }

    /// The mean of no trees is NaN.
    pub fn finish(self, sums: &mut [f64], n_trees: usize) {
        sums.iter_mut().for_each(|sum| *sum /= n_trees as f64 * self.scale);
    }
}
