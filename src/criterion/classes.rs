//! Gini, entropy and classification error.
//!
//! The heaviest class's terms are derived from the other classes', so a nearly pure node keeps its
//! digits however light those are.

use std::f64::consts::LOG2_E;
use std::sync::LazyLock;

use super::numbers::sum_by;
use super::{Criterion, OUTPUTS, Output, WEIGHT, Weights, divergence};
use crate::parallel;
use crate::params::Impurity;

/// The impurity of rows whose classes have these weights; zero if there are none.
pub fn impurity_of(impurity: Impurity, class_weights: &[f64]) -> f64 {
    let total: f64 = class_weights.iter().sum();
    if total > 0.0 { loss_of(impurity, class_weights) / total } else { 0.0 }
}

/// [`impurity_of`], times the total weight.
pub fn loss_of(impurity: Impurity, class_weights: &[f64]) -> f64 {
    let heaviest = place_of_heaviest(class_weights);
    let others = class_weights.iter().enumerate().filter(|&(k, &w)| k != heaviest && w > 0.0);
    let others = others.map(|(_, &weight)| weight);
    let minority: f64 = others.clone().sum();
    if minority <= 0.0 {
        return 0.0;
    }
    let majority = class_weights[heaviest];
    let total = majority + minority;
    match impurity {
        Impurity::Gini => {
            majority * (minority / total) + others.map(|w| w * (1.0 - w / total)).sum::<f64>()
        }
        Impurity::Entropy => {
            let of_others: f64 = others.map(|w| -w * (w / total).log2()).sum();
            majority * (minority / majority).ln_1p() * LOG2_E + of_others
        }
        _ => minority,
    }
}

fn place_of_heaviest(weights: &[f64]) -> usize {
    (1..weights.len()).fold(0, |best, k| if weights[k] > weights[best] { k } else { best })
}

/// `x log2 x`, the term that entropy is made of.
#[derive(Clone, Copy)]
pub(super) struct XLogX(&'static [f64]);

impl XLogX {
    /// Without weights every argument is a whole number, so most can be looked up.
    pub fn new(is_weighted: bool) -> Self {
        static TABLE: LazyLock<Vec<f64>> =
            LazyLock::new(|| (0..1 << 16).map(|x| XLogX::compute(f64::from(x))).collect());
        Self(if is_weighted { &[] } else { &TABLE })
    }

    #[inline]
    pub fn of(self, x: f64) -> f64 {
        self.0.get(x as u32 as usize).copied().unwrap_or_else(|| Self::compute(x))
    }

    /// The terms of a side's part of `total` and of the remainder.
    #[inline]
    pub fn of_parts(self, part: f64, total: f64) -> f64 {
        self.of(part) + self.of(total - part)
    }

    #[inline]
    pub fn compute(x: f64) -> f64 {
        if x > 0.0 { x * x.log2() } else { 0.0 }
    }
}

impl Output {
    /// For each class up to the last that is present, its place among those that are.
    pub fn places(&self) -> Vec<u32> {
        let mut places = vec![0; self.classes.last().map_or(0, |&last| last as usize + 1)];
        (0..).zip(&self.classes).for_each(|(place, &class)| places[class as usize] = place);
        places
    }
}

impl Criterion {
    pub(super) fn load_classes(&mut self, labels: &[Vec<u32>], n_classes: &[u32], rows: &[u32]) {
        self.target_scale = 1.0;
        for ((output, labels), &n_classes) in self.outputs.iter_mut().zip(labels).zip(n_classes) {
            let labels = labels.as_slice();
            parallel::gather(rows, &mut output.labels, move |row| labels[row]);
            let first = self.value.len();
            self.value.resize(first + n_classes as usize, 0.0);
            let class_weights = &mut self.value[first..];
            weigh_classes(&output.labels, &self.weights, class_weights);

            let start = self.totals.len();
            output.classes.clear();
            output.classes.extend((0..n_classes).filter(|&k| class_weights[k as usize] > 0.0));
            self.totals.extend(output.classes.iter().map(|&k| class_weights[k as usize]));
            output.span = start..self.totals.len();

            let present = &self.totals[start..];
            output.majority = place_of_heaviest(present);
            self.loss += loss_of(self.impurity, present);
            let total: f64 = present.iter().sum();
            class_weights.iter_mut().for_each(|weight| *weight /= total);
        }
    }

    pub(super) fn prepare_classes(&mut self, scans_every_row: bool) {
        for output in &mut self.outputs {
            output.deviations.clear();
            let n_places = output.classes.last().map_or(0, |&last| last as usize + 1);
            if n_places > output.classes.len() {
                let places = output.places();
                output.labels.iter_mut().for_each(|label| *label = places[*label as usize]);
            }
        }
        // The Gini of two classes is twice a variance, which is quicker to scan. These deviations
        // are multiplied by the node's weight, so that without weights they are whole and exact.
        if scans_every_row
            && self.impurity == Impurity::Gini
            && let ([output], &[first, second]) = (&mut self.outputs[..], &self.totals[OUTPUTS..])
        {
            let deviation = |&label: &u32| [-second, first][label as usize & 1];
            output.deviations.extend(output.labels.iter().map(deviation));
        }
    }

    #[inline]
    pub(super) fn class_gain(&self, output: &Output, part: &[f64], weights: Weights) -> f64 {
        let Weights { side, rest, total } = weights;
        let totals = &self.totals[output.span.clone()];
        let classes = part.iter().copied().zip(totals.iter().copied());
        let others = classes.clone().enumerate().filter(|&(k, _)| k != output.majority);
        // How much more of a class the side has than its share, times the node's weight.
        let excesses = others.map(|(_, (part, whole))| (part * total - side * whole, whole));
        match self.impurity {
            Impurity::Gini => {
                let (sum, squares) =
                    excesses.fold((0.0, 0.0), |(sum, squares), (u, _)| (sum + u, squares + u * u));
                (squares + sum * sum) / (total * side * rest)
            }
            Impurity::Entropy if self.is_weighted() => {
                let term = |excess: f64, whole: f64| {
                    divergence(side * whole, excess) + divergence(rest * whole, -excess)
                };
                let (sum, terms) = excesses
                    .fold((0.0, 0.0), |(sum, terms), (u, whole)| (sum + u, terms + term(u, whole)));
                (terms + term(-sum, totals[output.majority])) * LOG2_E / total
            }
            Impurity::Entropy => {
                let terms = XLogX::new(false);
                let change = |part: f64, whole: f64| terms.of_parts(part, whole) - terms.of(whole);
                classes.map(|(part, whole)| change(part, whole)).sum::<f64>() - change(side, total)
            }
            _ => {
                let (kept, whole) = (part[output.majority], totals[output.majority]);
                let (left, right) = classes.fold((0.0_f64, 0.0_f64), |(l, r), (part, whole)| {
                    (l.max(part), r.max(whole - part))
                });
                (left - kept) + (right - (whole - kept))
            }
        }
    }

    pub(super) fn class_moment(&self, weight: f64, class_weights: &[f64]) -> f64 {
        class_weights[1] - weight * self.totals[OUTPUTS + 1] / self.totals[WEIGHT]
    }
}

fn weigh_classes(labels: &[u32], weights: &[f64], class_weights: &mut [f64]) {
    match class_weights {
        // Sums in registers are several times quicker than sums in memory.
        [first, second] if weights.is_empty() => {
            *second = f64::from(labels.iter().sum::<u32>());
            *first = labels.len() as f64 - *second;
        }
        [first, second] => {
            *first = sum_by(labels, weights, |label| f64::from(1 - label));
            *second = sum_by(labels, weights, f64::from);
        }
        _ => {
            for (position, &label) in labels.iter().enumerate() {
                class_weights[label as usize] += weights.get(position).unwrap_or(&1.0);
            }
        }
    }
}
