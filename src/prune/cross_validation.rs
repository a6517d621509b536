//! Estimates the risk of every step of a cost-complexity path on rows that were held out.
//!
//! Each fold grows one tree. A step of the path is represented by the geometric mean of the alphas
//! for which it is optimal, so each of the fold's nodes is a leaf for one range of steps. A held-out
//! row goes down the fold's tree once, and notes by how much its loss changes at which step.

use std::iter::once;
use std::ops::{Add, Sub};

use super::cost_complexity::Path;
use super::risk::Loss;
use super::{ROUNDING, Risk, Sample};
use crate::data::{Rows, with_cells};
use crate::error::{Result, ensure};
use crate::grow::{Dataset, grow};
use crate::parallel::{self, Interrupt};
use crate::params::Params;
use crate::tree::Tree;

/// Row numbers, in any order. One that is repeated counts that many times.
#[derive(Debug, Clone)]
pub struct Fold {
    /// `None` for every row that is not tested.
    pub train: Option<Vec<u32>>,
    pub test: Vec<u32>,
}

/// How to grow and score the folds' trees.
#[derive(Clone, Copy)]
pub struct CrossValidation<'a, 'm> {
    pub dataset: &'a Dataset<'m>,
    pub rows: &'a Rows,
    pub params: &'a Params,
    pub risk: Risk,
    /// No fold is scored with more leaves. It lets the folds stand for a tree that is pruned.
    pub max_leaves: usize,
}

/// For each step, the mean held-out loss and its standard error.
#[derive(Debug, Clone)]
pub struct Estimates {
    pub risks: Vec<f64>,
    pub standard_errors: Vec<f64>,
}

impl Estimates {
    /// The smallest subtree whose risk is within this many standard errors of the least.
    pub fn choose(&self, n_errors: f64) -> usize {
        // The risks are running sums, so their rounding follows the largest.
        let slack = ROUNDING * self.risks.iter().copied().fold(0.0, f64::max);
        let last_within = |limit| self.risks.iter().rposition(|&r| r <= limit + slack).unwrap_or(0);
        let best = last_within(self.risks.iter().copied().fold(f64::INFINITY, f64::min));
        last_within(self.risks[best] + n_errors * self.standard_errors[best])
    }
}

impl CrossValidation<'_, '_> {
    /// Calls `on_fold` as each fold is done.
    pub fn run(
        &self,
        path: &Path,
        folds: &[Fold],
        on_fold: impl Fn() + Sync,
        interrupt: &Interrupt,
    ) -> Result<Estimates> {
        /// Bounds the memory of leave-one-out, as each fold's result is as long as the path.
        const FOLDS_AT_ONCE: usize = 64;
        let between = path.steps.windows(2).map(|pair| pair[0].alpha.sqrt() * pair[1].alpha.sqrt());
        let alphas: Vec<f64> = between.chain(once(f64::INFINITY)).collect();

        let mut total = Score::new(alphas.len());
        for folds in folds.chunks(FOLDS_AT_ONCE) {
            let score = |fold| self.score(&folds[fold], &alphas, interrupt).inspect(|_| on_fold());
            for score in parallel::try_map_in_turn(folds.len(), score)? {
                total.absorb(&score);
            }
        }
        ensure!(total.weight > 0.0, "cv holds out no row of positive weight");
        Ok(total.estimates(self.tests_per_row(folds)))
    }

    fn score(&self, fold: &Fold, alphas: &[f64], interrupt: &Interrupt) -> Result<Score> {
        let Dataset { matrix, targets, .. } = self.dataset;
        let tested = count_rows(&fold.test, matrix.n_rows())?;
        let training = match &fold.train {
            None => self.rows.filter(|row| tested[row as usize] == 0),
            Some(train) => self.rows.repeated(&count_rows(train, matrix.n_rows())?),
        };
        ensure!(!training.is_empty(), "a fold of cv leaves no row of positive weight to train on");
        let tree = grow(self.dataset, &training, self.params, interrupt)?;

        let sample = Sample { matrix, targets, rows: &training };
        let is_clipped = self.params.monotonic.iter().any(|&direction| direction != 0);
        let risks = self.risk.in_training(&tree, is_clipped.then_some(sample), interrupt)?;
        let path = Path::new(&tree, &risks);
        let largest = path.step_within(self.max_leaves);
        let own_steps: Vec<usize> = alphas.iter().map(|&a| path.step_at(a).max(largest)).collect();
        let first_steps: Vec<u32> = (0..path.steps.len())
            .map(|step| own_steps.partition_point(|&own| own < step) as u32)
            .collect();
        let cut_at = (0..tree.n_nodes()).map(|node| first_steps[path.cut_at(node)]).collect();

        let loss = Loss::new(&tree, self.risk, sample)?;
        let mut scorer = Scorer { tree: &tree, loss, cut_at, score: Score::new(alphas.len()) };
        let mut visits = Vec::new();
        for (position, &row) in self.rows.indices.iter().enumerate() {
            let row = row as usize;
            for _ in 0..tested[row] {
                interrupt.check()?;
                visits.clear();
                let visit = |node, share| visits.push((node, share));
                with_cells!(matrix, |cells| tree.visit_path(cells, row, visit));
                scorer.add(row, self.rows.weight(position), &visits);
            }
        }
        Ok(scorer.score)
    }

    /// How often a tested row is tested, on average. Repeats add no independent evidence.
    fn tests_per_row(&self, folds: &[Fold]) -> f64 {
        let mut tests = vec![0_usize; self.dataset.matrix.n_rows()];
        folds.iter().flat_map(|fold| &fold.test).for_each(|&row| tests[row as usize] += 1);
        let tests = self.rows.indices.iter().map(|&row| tests[row as usize]).filter(|&n| n > 0);
        tests.clone().sum::<usize>() as f64 / tests.count() as f64
    }
}

fn count_rows(rows: &[u32], n_rows: usize) -> Result<Vec<u32>> {
    let mut counts = vec![0; n_rows];
    for &row in rows {
        ensure!((row as usize) < n_rows, "cv names row {row}, but X has {n_rows} rows");
        counts[row as usize] += 1;
    }
    Ok(counts)
}

/// Scores held-out rows on one fold's tree.
struct Scorer<'a> {
    tree: &'a Tree,
    loss: Loss<'a>,
    /// For each node, the first step of the *main* path at which it is a leaf or gone.
    cut_at: Vec<u32>,
    score: Score,
}

impl Scorer<'_> {
    /// `visits` lists the nodes that the row reaches, in preorder, with its share at each.
    fn add(&mut self, row: usize, weight: f64, visits: &[(usize, f64)]) {
        self.score.weight += weight;
        self.score.squared_weight += weight * weight;
        let mut before = Moments::default();
        let mut loses_from = |step: u32, loss: f64| {
            let now = Moments::new(weight, loss);
            let change = &mut self.score.changes[step as usize];
            *change = *change + (now - before);
            before = now;
        };

        if visits.iter().all(|&(_, share)| share == 1.0) {
            // The row's leaf moves up its path. Of nodes that are cut together, the highest counts.
            let cut_at = |&(node, _): &(usize, f64)| self.cut_at[node];
            for together in visits.chunk_by(|a, b| cut_at(a) == cut_at(b)).rev() {
                loses_from(cut_at(&together[0]), self.loss.at_node(together[0].0, row));
            }
            return;
        }
        // The prediction blends several leaves, and the loss is that of the blend.
        let mut blend = vec![0.0; self.tree.stats.width];
        for together in blend_changes(self.tree, &self.cut_at, visits).chunk_by(|a, b| a.0 == b.0) {
            for &(_, node, share) in together {
                let values = blend.iter_mut().zip(self.tree.stats.value(node));
                values.for_each(|(sum, value)| *sum += share * value);
            }
            loses_from(together[0].0, self.loss.of_value(&blend, row));
        }
    }
}

/// By step, the nodes that enter a divided row's blend with their share, or leave it with minus that.
fn blend_changes(tree: &Tree, cut_at: &[u32], visits: &[(usize, f64)]) -> Vec<(u32, usize, f64)> {
    let mut changes = Vec::new();
    // The visited nodes above the current one, each with its last child.
    let mut ancestors: Vec<(usize, usize)> = Vec::new();
    for &(node, share) in visits {
        while ancestors.pop_if(|&mut (_, last_child)| last_child < node).is_some() {}
        match ancestors.last().map(|&(parent, _)| cut_at[parent]) {
            Some(gone_at) if gone_at == cut_at[node] => {}
            Some(gone_at) => changes.extend([(cut_at[node], node, share), (gone_at, node, -share)]),
            None => changes.push((cut_at[node], node, share)),
        }
        ancestors.extend(tree.structure.children(node).next_back().map(|last| (node, last)));
    }
    changes.sort_by_key(|&(step, ..)| step);
    changes
}

/// Sums over held-out rows.
struct Score {
    weight: f64,
    squared_weight: f64,
    /// For each step, its sums less those of the step before.
    changes: Vec<Moments>,
}

impl Score {
    fn new(n_steps: usize) -> Self {
        Self { weight: 0.0, squared_weight: 0.0, changes: vec![Moments::default(); n_steps] }
    }

    fn absorb(&mut self, other: &Self) {
        self.weight += other.weight;
        self.squared_weight += other.squared_weight;
        self.changes.iter_mut().zip(&other.changes).for_each(|(sum, &term)| *sum = *sum + term);
    }

    /// The variance of a weighted mean is `sum(w² (loss - mean)²) / sum(w)²`, whatever the scale of `w`.
    fn estimates(&self, tests_per_row: f64) -> Estimates {
        let mut sums = Moments::default();
        let estimate = |&change: &Moments| {
            sums = sums + change;
            let Moments([w_loss, w2_loss, w2_loss2]) = sums;
            let mean = (w_loss / self.weight).max(0.0);
            let spread = w2_loss2 - 2.0 * mean * w2_loss + mean * mean * self.squared_weight;
            (mean, (spread.max(0.0) * tests_per_row).sqrt() / self.weight)
        };
        let (risks, standard_errors) = self.changes.iter().map(estimate).unzip();
        Estimates { risks, standard_errors }
    }
}

/// Sums of `w·loss`, `w²·loss` and `w²·loss²`.
#[derive(Debug, Clone, Copy, Default)]
struct Moments([f64; 3]);

impl Moments {
    fn new(weight: f64, loss: f64) -> Self {
        let weighted = weight * loss;
        Self([weighted, weight * weighted, weighted * weighted])
    }
}

impl Add for Moments {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] + other.0[i]))
    }
}

impl Sub for Moments {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] - other.0[i]))
    }
}
