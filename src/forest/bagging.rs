//! Which rows each tree is grown on. A bootstrap sample is a count for each row, never a copy.

use rand::{RngExt, SeedableRng};
use rand_distr::Binomial;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::data::{Matrix, Rows, Targets};
use crate::error::{Result, ensure};

/// Draws bootstrap samples, in which a row's weight is its chance of being drawn.
pub struct Bagging {
    n_rows: usize,
    /// The rows that can be drawn, each of weight 1.
    candidates: Rows,
    /// For each candidate, its share of the weight of itself and those after it. Empty if the
    /// draws are few and even, as it is then quicker to make them one by one.
    chances: Vec<f64>,
    n_draws: u32,
}

/// One tree's sample.
#[derive(Clone, Copy)]
pub struct Bag<'a> {
    pub bagging: &'a Bagging,
    pub seed: u64,
}

impl Bagging {
    /// For these `rows` of a matrix of `n_rows`.
    pub fn new(n_rows: usize, rows: &Rows, n_draws: u32) -> Result<Self> {
        const FEW_DRAWS_A_ROW: usize = 16;
        ensure!(n_draws > 0 && !rows.is_empty(), "a bootstrap sample needs a row and a draw");
        let mut chances = Vec::new();
        if !rows.weights.is_empty() || n_draws as usize / FEW_DRAWS_A_ROW > rows.len() {
            let mut rest = 0.0;
            chances.extend((0..rows.len()).rev().map(|position| {
                rest += rows.weight(position);
                rows.weight(position) / rest
            }));
            chances.reverse();
        }
        let candidates = Rows { indices: rows.indices.clone(), weights: Vec::new(), unit: 1.0 };
        Ok(Self { n_rows, candidates, chances, n_draws })
    }

    /// Fails unless the samples are of this matrix's rows.
    pub(super) fn check(&self, matrix: &Matrix) -> Result<()> {
        let (given, expected) = (matrix.n_rows(), self.n_rows);
        ensure!(
            given == expected,
            "out-of-bag results need the {expected} rows that were fitted, but X has {given}"
        );
        Ok(())
    }

    /// How often each row of the matrix is drawn for the tree with this seed.
    pub fn counts(&self, seed: u64) -> Vec<u32> {
        // The complement keeps these numbers apart from those that the tree draws with its seed.
        let mut random = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let (rows, mut counts) = (&self.candidates.indices, vec![0; self.n_rows]);
        if self.chances.is_empty() {
            for _ in 0..self.n_draws {
                counts[rows[random.random_range(0..rows.len() as u32) as usize] as usize] += 1;
            }
        }
        // Each row takes its part of the draws that are left, so any number of draws is quick.
        let mut n_left = self.n_draws;
        for (&row, &chance) in rows.iter().zip(&self.chances) {
            let part = Binomial::new(n_left.into(), chance).expect("a share lies in [0, 1]");
            counts[row as usize] = random.sample(part) as u32;
            n_left -= counts[row as usize];
        }
        counts
    }

    /// The rows that are drawn, with their counts as weights.
    pub(super) fn bag(&self, counts: &[u32]) -> Rows {
        self.candidates.repeated(counts)
    }

    /// The rows that could have been drawn, but were not.
    pub(super) fn left_out(&self, counts: &[u32]) -> Rows {
        self.candidates.filter(|row| counts[row as usize] == 0)
    }
}

/// Reweighs the rows so that, output by output, every class among them has the same weight.
pub(super) fn balance_classes(rows: &mut Rows, targets: &Targets) {
    let Targets::Classes { labels, n_classes } = targets else { return };
    let mut weights: Vec<f64> = (0..rows.len()).map(|position| rows.weight(position)).collect();
    for (labels, &n_classes) in labels.iter().zip(n_classes) {
        let classes = rows.indices.iter().map(|&row| labels[row as usize] as usize);
        let mut totals = vec![0.0; n_classes as usize];
        classes.clone().enumerate().for_each(|(i, class)| totals[class] += rows.weight(i));
        let n_present = totals.iter().filter(|&&total| total > 0.0).count();
        let share = rows.total_weight() / n_present as f64;
        weights
            .iter_mut()
            .zip(classes)
            .for_each(|(weight, class)| *weight *= share / totals[class]);
    }
    rows.weights = weights;
}
