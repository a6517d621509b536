//! A node's targets, and what a split of them gains.
//!
//! *Loss* is weight times impurity, summed over the outputs. A split's *gain* is the loss that it
//! removes. A *side* is the rows that a split sends one way, described by its *sums*: a slice that
//! holds [`ROWS`], [`WEIGHT`], and then each output's part. The other side is what remains.
//!
//! Each node rescales its weights and centres and rescales its targets, so data of any finite size
//! work, and renumbers its classes, so absent ones cost nothing.

mod ceiling;
mod classes;
mod lanes;
mod median;
mod numbers;
mod sweep;
mod tolerance;

use std::ops::Range;

pub use ceiling::{Batch, Ceilings, ceilings, sums_in};
pub use classes::{impurity_of, loss_of};
pub use lanes::{Lanes, lanes_in};
pub use median::MedianSweep;
pub use numbers::sum_by;
pub use sweep::{EntropySweep, GeneralSweep, GiniSweep, Side, Sweep, VarianceSweep, with_sweep};
pub use tolerance::Tolerance;

use crate::data::{Targets, extremes, unit_scale};
use crate::params::Impurity;

pub const ROWS: usize = 0;
pub const WEIGHT: usize = 1;
/// Where the first output's part of the sums begins.
pub const OUTPUTS: usize = 2;

/// The targets of one node. Rows are known by their *position* in the node.
#[derive(Debug, Default)]
pub struct Criterion {
    pub impurity: Impurity,
    /// Empty if every row weighs 1.
    pub weights: Vec<f64>,
    /// What the given weights and targets were multiplied by.
    pub weight_scale: f64,
    pub target_scale: f64,
    /// The heaviest row's weight over the lightest's.
    pub weight_range: f64,
    pub outputs: Vec<Output>,
    /// The sums of the whole node.
    pub totals: Vec<f64>,
    pub loss: f64,
    /// What the node predicts, in the targets' own units.
    pub value: Vec<f64>,
}

#[derive(Debug, Default)]
pub struct Output {
    /// This output's part of the sums: each present class's weight or, for numbers, the weighted
    /// sum of deviations and one more sum (of positive targets for Poisson, else of squares).
    pub span: Range<usize>,
    /// The classes that are present, and the place among them of the heaviest.
    pub classes: Vec<u32>,
    majority: usize,
    /// By position: the class's place in `classes`; for Poisson, whether the target is positive;
    /// for absolute error, its rank.
    pub labels: Vec<u32>,
    /// By position: the rescaled target, less `centre` and then less `residual`.
    pub deviations: Vec<f64>,
    pub centre: f64,
    /// What rounding took from the centre.
    pub residual: f64,
    ranking: median::Ranking,
}

impl Criterion {
    pub fn new(impurity: Impurity, n_outputs: usize) -> Self {
        let outputs = (0..n_outputs).map(|_| Output::default()).collect();
        Self { impurity, outputs, ..Self::default() }
    }

    /// Takes on the node of these rows, of which there is at least one. No weights mean 1 each.
    pub fn load(&mut self, targets: &Targets, rows: &[u32], weights: &[f64]) {
        let weight = self.load_weights(weights).unwrap_or(rows.len() as f64);
        self.totals.clear();
        self.totals.extend([rows.len() as f64, weight]);
        self.value.clear();
        self.loss = 0.0;
        match targets {
            Targets::Classes { labels, n_classes } => self.load_classes(labels, n_classes, rows),
            Targets::Numbers { values } => self.load_numbers(values, rows),
        }
    }

    fn load_weights(&mut self, weights: &[f64]) -> Option<f64> {
        self.weights.clear();
        if weights.is_empty() {
            (self.weight_scale, self.weight_range) = (1.0, 1.0);
            return None;
        }
        let (lightest, heaviest) = extremes(weights);
        let scale = unit_scale(heaviest);
        (self.weight_scale, self.weight_range) = (scale, heaviest / lightest);
        self.weights.extend(weights.iter().map(|weight| weight * scale));
        Some(sum_by(&self.weights, &[], |weight| weight))
    }

    /// The work that a search needs and a leaf does not. With `scans_every_row`, it also does what
    /// only a search of all the node's rows would repay.
    pub fn prepare_search(&mut self, scans_every_row: bool) {
        if self.impurity.is_for_classes() {
            self.prepare_classes(scans_every_row);
        }
    }

    pub fn is_weighted(&self) -> bool {
        !self.weights.is_empty()
    }

    #[inline]
    pub fn weight(&self, position: usize) -> f64 {
        self.weights.get(position).copied().unwrap_or(1.0)
    }

    /// The length of a side's sums.
    pub fn width(&self) -> usize {
        self.totals.len()
    }

    /// Adds rows to a side.
    #[inline]
    pub fn tally_all(&self, positions: impl Iterator<Item = usize>, side: &mut [f64]) {
        positions.for_each(|position| self.tally(position, side));
    }

    #[inline]
    fn tally(&self, position: usize, side: &mut [f64]) {
        let weight = self.weight(position);
        side[ROWS] += 1.0;
        side[WEIGHT] += weight;
        for output in &self.outputs {
            let first = output.span.start;
            if self.impurity.is_for_classes() {
                side[first + output.labels[position] as usize] += weight;
            } else {
                side[first] += weight * output.deviations[position];
                if self.impurity == Impurity::Poisson {
                    side[first + 1] += f64::from(output.labels[position]);
                }
            }
        }
    }

    /// The gain of parting `side` from the other rows.
    /// Sums do not determine the absolute error: see [`MedianSweep`].
    #[inline]
    pub fn gain(&self, side: &[f64]) -> f64 {
        let weights = Weights::new(side[WEIGHT], self.totals[WEIGHT]);
        let gain = |output: &Output| {
            let part = &side[output.span.clone()];
            if self.impurity.is_for_classes() {
                self.class_gain(output, part, weights)
            } else {
                self.number_gain(output, part, weights)
            }
        };
        self.outputs.iter().map(gain).sum()
    }

    /// What a side and the other rows would predict for the first output, in its own units; for
    /// classes, the fraction of the second.
    pub fn predictions(&self, side: &[f64]) -> [f64; 2] {
        let moment = if self.impurity.is_for_classes() {
            self.class_moment(side[WEIGHT], &side[OUTPUTS..])
        } else {
            side[OUTPUTS]
        };
        self.predictions_from(side[WEIGHT], moment)
    }

    /// A side's `moment` is its weighted sum of differences from the node's prediction.
    fn predictions_from(&self, weight: f64, moment: f64) -> [f64; 2] {
        let Weights { side, rest, .. } = Weights::new(weight, self.totals[WEIGHT]);
        let own = self.value[usize::from(self.impurity.is_for_classes())];
        [moment / side, -moment / rest].map(|shift| own + shift / self.target_scale)
    }

    /// About how far the rows' targets lie from the node's prediction; 1 for classes.
    pub fn spread(&self) -> f64 {
        let per_weight = self.loss / self.totals[WEIGHT];
        match self.impurity {
            Impurity::SquaredError => per_weight.sqrt(),
            Impurity::Poisson => (per_weight * self.outputs[0].centre).sqrt(),
            Impurity::AbsoluteError => per_weight,
            _ => 1.0,
        }
    }

    /// A loss or gain per unit of the node's weight, averaged over the outputs, for targets that
    /// are measured in `target_unit`s.
    pub fn as_impurity(&self, loss: f64, target_unit: f64) -> f64 {
        let per_weight = loss / (self.totals[WEIGHT] * self.outputs.len() as f64);
        let unit = 1.0 / (self.target_scale * target_unit);
        match self.impurity {
            Impurity::SquaredError => per_weight * unit * unit,
            _ => per_weight * unit,
        }
    }
}

/// The weights of a side, of the other rows, and of both.
#[derive(Debug, Clone, Copy)]
struct Weights {
    side: f64,
    rest: f64,
    total: f64,
}

impl Weights {
    /// Subtraction can cancel a light side's weight to nothing, which must not become a divisor.
    #[inline]
    fn new(side: f64, total: f64) -> Self {
        let least = total * f64::EPSILON;
        Self { side: if side > 0.0 { side } else { least }, rest: (total - side).max(least), total }
    }
}

/// `observed * ln(observed / expected)`, accurate when the `excess` over `expected` is small.
#[inline]
fn divergence(expected: f64, excess: f64) -> f64 {
    let (observed, ratio) = (expected + excess, excess / expected);
    if ratio > -1.0 && ratio.is_finite() { observed * ratio.ln_1p() } else { 0.0 }
}
