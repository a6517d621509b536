//! Squared error and Poisson deviance.

use super::{Criterion, Output, WEIGHT, Weights, divergence};
use crate::data::{extremes, unit_scale};
use crate::parallel;
use crate::params::Impurity;

/// Independent running sums, so that additions need not wait for each other.
const LANES: usize = 4;

/// The weighted sum of `term` over `items`. No weights mean 1 each.
#[inline]
pub fn sum_by<T: Copy>(items: &[T], weights: &[f64], term: impl Fn(T) -> f64) -> f64 {
    let mut sums = [0.0; LANES];
    let (groups, tail) = items.as_chunks::<LANES>();
    let tail: f64 = if weights.is_empty() {
        for group in groups {
            (0..LANES).for_each(|lane| sums[lane] += term(group[lane]));
        }
        tail.iter().map(|&item| term(item)).sum()
    } else {
        let (weight_groups, weight_tail) = weights.as_chunks::<LANES>();
        for (group, weights) in groups.iter().zip(weight_groups) {
            (0..LANES).for_each(|lane| sums[lane] += weights[lane] * term(group[lane]));
        }
        tail.iter().zip(weight_tail).map(|(&item, weight)| weight * term(item)).sum()
    };
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + tail
}

impl Criterion {
    pub(super) fn load_numbers(&mut self, values: &[Vec<f64>], rows: &[u32]) {
        let mut magnitude = 0.0_f64;
        for (output, values) in self.outputs.iter_mut().zip(values) {
            let values = values.as_slice();
            parallel::gather(rows, &mut output.deviations, move |row| values[row]);
            let (low, high) = extremes(&output.deviations);
            // NaN stands for a value that is yet to be found.
            self.value.push(if low == high { low } else { f64::NAN });
            if low < high {
                magnitude = magnitude.max(-low).max(high);
            }
        }
        let scale = if magnitude > 0.0 { unit_scale(magnitude) } else { 1.0 };
        self.target_scale = scale;

        let (weights, weight) = (&self.weights[..], self.totals[WEIGHT]);
        for (output, value) in self.outputs.iter_mut().zip(&mut self.value) {
            output.span = self.totals.len()..self.totals.len() + 2;
            let mut n_positive = 0;
            if self.impurity == Impurity::Poisson {
                output.labels.clear();
                output.labels.extend(output.deviations.iter().map(|&y| u32::from(y > 0.0)));
                n_positive = output.labels.iter().sum();
            }
            self.totals.extend([0.0, f64::from(n_positive)]);

            let is_constant = !value.is_nan();
            if is_constant {
                output.deviations.fill(0.0);
                (output.centre, output.residual) = (1.0, 0.0);
            }
            if self.impurity == Impurity::AbsoluteError {
                output.centre_on_median(scale, weights, weight);
                self.loss += sum_by(&output.deviations, weights, f64::abs);
            } else if !is_constant {
                output.centre_on_mean(scale, weights, weight);
                let mean = output.centre;
                self.loss += match self.impurity {
                    Impurity::Poisson => {
                        sum_by(&output.deviations, weights, |d| (divergence(mean, d) - d).max(0.0))
                    }
                    _ => sum_by(&output.deviations, weights, |d| d * d),
                };
            }
            if !is_constant {
                *value = (output.centre + output.residual) / scale;
            }
        }
    }

    /// Whether a side and the other rows both have a positive Poisson target in every output.
    pub(super) fn has_positives_apart(&self, side: &[f64]) -> bool {
        let mut counts = self.outputs.iter().map(|output| output.span.start + 1);
        counts.all(|count| side[count] > 0.0 && side[count] < self.totals[count])
    }

    #[inline]
    pub(super) fn number_gain(&self, output: &Output, part: &[f64], weights: Weights) -> f64 {
        let Weights { side, rest, total } = weights;
        let sum = part[0];
        if self.impurity != Impurity::Poisson {
            return variance_gain(total, sum, weights);
        }
        divergence(side * output.centre, sum) + divergence(rest * output.centre, -sum)
    }
}

/// The squared error that a side removes if its deviations add up to `sum`, with the node's weight
/// as the `factor`.
#[inline]
pub(super) fn variance_gain(factor: f64, sum: f64, weights: Weights) -> f64 {
    factor * sum * sum / (weights.side * weights.rest)
}

impl Output {
    fn centre_on_mean(&mut self, scale: f64, weights: &[f64], weight: f64) {
        let centre = sum_by(&self.deviations, weights, |y| y * scale) / weight;
        let residual = sum_by(&self.deviations, weights, |y| y * scale - centre) / weight;
        self.deviations.iter_mut().for_each(|y| *y = (*y * scale - centre) - residual);
        (self.centre, self.residual) = (centre, residual);
    }
}
