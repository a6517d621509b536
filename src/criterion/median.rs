//! Absolute error, in log n steps for each row that changes side.
//!
//! Rows are ranked by target. A binary tree over the ranks holds each range's weight and weighted
//! sum, so one descent finds a side's median and the loss around it.

use std::hint::select_unpredictable;

use super::{Criterion, Output, Side, Sweep, WEIGHT};

/// Weights that differ from half of the total by less than this fraction are taken as half.
const HALF_TOLERANCE: f64 = 1e-12;

/// A weight, and a weighted sum of deviations.
type Mass = [f64; 2];

#[derive(Debug, Default)]
pub(super) struct Ranking {
    positions: Vec<u32>,
    /// By rank.
    deviations: Vec<f64>,
    /// The tree of the whole node: entry 1 is its root, and the second half are its leaves.
    tree: Vec<Mass>,
    quartiles: [f64; 2],
}

impl Output {
    pub(super) fn centre_on_median(&mut self, scale: f64, weights: &[f64], weight: f64) {
        let Self { deviations: targets, ranking, labels: ranks, .. } = self;
        let Ranking { positions, deviations, tree, .. } = ranking;
        let mut pairs: Vec<(f64, u32)> = targets.iter().copied().zip(0..).collect();
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        positions.clear();
        positions.extend(pairs.into_iter().map(|(_, position)| position));
        let weight_at = |position: u32| weights.get(position as usize).copied().unwrap_or(1.0);
        let quantile = |fraction: f64| {
            let mut below = 0.0;
            let found = positions.iter().find(|&&position| {
                below += weight_at(position);
                below >= fraction * weight
            });
            targets[*found.unwrap_or(&positions[positions.len() - 1]) as usize] * scale
        };
        let median = quantile(0.5 - HALF_TOLERANCE).midpoint(quantile(0.5 + HALF_TOLERANCE));
        ranking.quartiles =
            [0.25 - HALF_TOLERANCE, 0.75 + HALF_TOLERANCE].map(|q| quantile(q) - median);
        targets.iter_mut().for_each(|y| *y = *y * scale - median);

        let n_leaves = positions.len().next_power_of_two();
        tree.clear();
        tree.resize(2 * n_leaves, [0.0; 2]);
        deviations.clear();
        ranks.resize(positions.len(), 0);
        for (rank, &position) in positions.iter().enumerate() {
            let (weight, deviation) = (weight_at(position), targets[position as usize]);
            ranks[position as usize] = rank as u32;
            deviations.push(deviation);
            tree[n_leaves + rank] = [weight, weight * deviation];
        }
        for range in (1..n_leaves).rev() {
            tree[range] = [0, 1].map(|i| tree[2 * range][i] + tree[2 * range + 1][i]);
        }
        (self.centre, self.residual) = (median, 0.0);
    }
}

impl Ranking {
    /// The deviation at which a side's weight reaches `fraction`, and the side's mass below it.
    #[inline]
    fn descend(&self, fraction: f64, mass_of: impl Fn(usize) -> Mass) -> (f64, Mass) {
        let (n_leaves, wanted) = (self.tree.len() / 2, fraction * mass_of(1)[0]);
        let (mut range, mut below) = (1, [0.0; 2]);
        while range < n_leaves {
            let lower = mass_of(2 * range);
            let passed = [below[0] + lower[0], below[1] + lower[1]];
            let goes_up = passed[0] < wanted;
            below = select_unpredictable(goes_up, passed, below);
            range = 2 * range + usize::from(goes_up);
        }
        (self.deviations[(range - n_leaves).min(self.deviations.len() - 1)], below)
    }

    #[inline]
    fn loss(&self, mass_of: impl Fn(usize) -> Mass) -> f64 {
        let ([weight, sum], (median, below)) = (mass_of(1), self.descend(0.5, &mass_of));
        median * (2.0 * below[0] - weight) + (sum - 2.0 * below[1])
    }

    fn median(&self, mass_of: impl Fn(usize) -> Mass) -> f64 {
        let at = |fraction| self.descend(fraction, &mass_of).0;
        at(0.5 - HALF_TOLERANCE).midpoint(at(0.5 + HALF_TOLERANCE))
    }

    #[inline]
    fn rest(&self, side: &[Mass], range: usize) -> Mass {
        [0, 1].map(|i| self.tree[range][i] - side[range][i])
    }
}

pub struct MedianSweep<'a> {
    criterion: &'a Criterion,
    /// The side's tree for each output.
    trees: Vec<Vec<Mass>>,
    /// The rows that were moved, so that clearing a sparse column's few is quick.
    touched: Vec<u32>,
    rows: f64,
    weight: f64,
    /// No less than the gain, as long as the side has at most half of the weight.
    ceiling: f64,
}

impl<'a> MedianSweep<'a> {
    pub fn new(criterion: &'a Criterion) -> Self {
        let empty = |output: &Output| vec![[0.0; 2]; output.ranking.tree.len()];
        let trees = criterion.outputs.iter().map(empty).collect();
        Self { criterion, trees, touched: Vec::new(), rows: 0.0, weight: 0.0, ceiling: 0.0 }
    }

    /// Adds a row to the side, or with a `sign` of -1 takes it away.
    #[inline]
    pub fn shift(&mut self, position: usize, sign: f64) {
        let weight = sign * self.criterion.weight(position);
        self.rows += sign;
        self.weight += weight;
        if self.has_few_touched() {
            self.touched.push(position as u32);
        }
        for (output, tree) in self.criterion.outputs.iter().zip(&mut self.trees) {
            let deviation = output.deviations[position];
            let mut range = tree.len() / 2 + output.labels[position] as usize;
            while range > 0 {
                tree[range] = [tree[range][0] + weight, tree[range][1] + weight * deviation];
                range /= 2;
            }
            // The other rows' median lies between the node's quartiles, which limits what they
            // lose with this row; and the side's own loss cannot fall.
            let [low, high] = output.ranking.quartiles;
            self.ceiling += weight * (deviation - low).max(high - deviation);
        }
    }

    /// The side's median deviation.
    pub fn median(&self, output: usize) -> f64 {
        self.criterion.outputs[output].ranking.median(|range| self.trees[output][range])
    }

    #[inline]
    fn has_few_touched(&self) -> bool {
        self.touched.len() < self.trees[0].len() / 64
    }
}

impl Sweep for MedianSweep<'_> {
    const CAN_TURN: bool = true;

    fn clear(&mut self) {
        let has_few_touched = self.has_few_touched();
        for (output, tree) in self.criterion.outputs.iter().zip(&mut self.trees) {
            if !has_few_touched {
                tree.fill([0.0; 2]);
                continue;
            }
            for &position in &self.touched {
                let leaf = tree.len() / 2 + output.labels[position as usize] as usize;
                (0..=leaf.ilog2()).for_each(|height| tree[leaf >> height] = [0.0; 2]);
            }
        }
        self.touched.clear();
        (self.rows, self.weight, self.ceiling) = (0.0, 0.0, 0.0);
    }

    #[inline]
    fn add(&mut self, position: usize) {
        self.shift(position, 1.0);
    }

    #[inline]
    fn may_reach(&self, floor: f64) -> bool {
        self.ceiling >= floor || 2.0 * self.weight > self.criterion.totals[WEIGHT]
    }
}

impl Side for MedianSweep<'_> {
    fn gain(&mut self) -> f64 {
        let losses = self.criterion.outputs.iter().zip(&self.trees).map(|(output, tree)| {
            let ranking = &output.ranking;
            ranking.loss(|range| tree[range]) + ranking.loss(|range| ranking.rest(tree, range))
        });
        self.ceiling = self.criterion.loss - losses.sum::<f64>();
        self.ceiling
    }

    fn size(&self) -> (f64, f64) {
        (self.rows, self.weight)
    }

    fn predictions(&self) -> [f64; 2] {
        let (Output { ranking, centre, .. }, tree) = (&self.criterion.outputs[0], &self.trees[0]);
        [self.median(0), ranking.median(|range| ranking.rest(tree, range))]
            .map(|median| (centre + median) / self.criterion.target_scale)
    }
}
