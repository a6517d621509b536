//! What a textbook computes by hand: the impurity of classes, and what a partition of them leaves.

mod ranking;

pub use ranking::{Ranking, rank_features};

use rayon::slice::ParallelSliceMut;

use crate::criterion::{impurity_of, loss_of};
use crate::data::Rows;
use crate::parallel;
use crate::params::Impurity;

/// Up to this many pairs of a branch and a class are counted in a table; more are sorted.
const MOST_TABLE_CELLS: usize = 1 << 16;
/// Fixed, so that sums do not depend on the number of threads.
const TASK_ROWS: usize = 1 << 18;

/// The weight of each class in each branch of a partition of rows.
pub struct Partition {
    /// Only the pairs that occur, by branch and then by class.
    cells: Vec<Cell>,
    n_classes: usize,
}

#[derive(Clone, Copy)]
struct Cell {
    branch: u32,
    class: u32,
    weight: f64,
}

impl Partition {
    /// `codes(position)` is the branch and the class of a row, each below its count.
    pub fn new(
        rows: &Rows,
        n_branches: usize,
        n_classes: usize,
        codes: impl Fn(usize) -> (u32, u32) + Sync,
    ) -> Self {
        let cell_of = |position| {
            let (branch, class) = codes(position);
            Cell { branch, class, weight: rows.weight(position) }
        };
        let cells = if n_branches.saturating_mul(n_classes) <= MOST_TABLE_CELLS {
            tabulate(rows.len(), n_branches, n_classes, cell_of)
        } else {
            merge((0..rows.len()).map(cell_of).collect())
        };
        Self { cells, n_classes }
    }

    /// The impurity of all the rows together.
    pub fn impurity(&self, impurity: Impurity) -> f64 {
        let mut class_weights = vec![0.0; self.n_classes];
        self.cells.iter().for_each(|cell| class_weights[cell.class as usize] += cell.weight);
        impurity_of(impurity, &class_weights)
    }

    /// The branches' impurities, averaged by weight.
    pub fn weighted_impurity(&self, impurity: Impurity) -> f64 {
        let mut class_weights = Vec::new();
        let losses = self.branches().map(|cells| {
            class_weights.clear();
            class_weights.extend(cells.iter().map(|cell| cell.weight));
            loss_of(impurity, &class_weights)
        });
        losses.sum::<f64>() / weight_of(&self.cells)
    }

    /// What the partition takes from the impurity. A difference that is only rounding is none.
    pub fn gain(&self, impurity: Impurity) -> f64 {
        let before = self.impurity(impurity);
        let gain = before - self.weighted_impurity(impurity);
        if gain > 16.0 * f64::EPSILON * before { gain } else { 0.0 }
    }

    /// The entropy of the branches' weights.
    pub fn split_information(&self) -> f64 {
        impurity_of(Impurity::Entropy, &self.branches().map(weight_of).collect::<Vec<_>>())
    }

    fn branches(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.branch == b.branch)
    }
}

fn weight_of(cells: &[Cell]) -> f64 {
    cells.iter().map(|cell| cell.weight).sum()
}

fn tabulate(
    n_rows: usize,
    n_branches: usize,
    n_classes: usize,
    cell_of: impl Fn(usize) -> Cell + Sync,
) -> Vec<Cell> {
    let tables = parallel::map((0..n_rows).step_by(TASK_ROWS), |start| {
        let mut table = vec![0.0; n_branches * n_classes];
        for cell in (start..n_rows.min(start + TASK_ROWS)).map(&cell_of) {
            table[cell.branch as usize * n_classes + cell.class as usize] += cell.weight;
        }
        table
    });
    let cells = (0..n_branches * n_classes).map(|index| Cell {
        branch: (index / n_classes) as u32,
        class: (index % n_classes) as u32,
        weight: tables.iter().map(|table| table[index]).sum(),
    });
    cells.filter(|cell| cell.weight > 0.0).collect()
}

/// One cell for each pair that occurs. The sorts are stable, so both add up in the same order.
fn merge(mut cells: Vec<Cell>) -> Vec<Cell> {
    let pair = |cell: &Cell| (cell.branch, cell.class);
    if parallel::is_available() {
        cells.par_sort_by_key(pair);
    } else {
        cells.sort_by_key(pair);
    }
    let runs = cells.chunk_by(|a, b| pair(a) == pair(b));
    runs.map(|run| Cell { weight: weight_of(run), ..run[0] }).collect()
}
