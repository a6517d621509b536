//! What a tree learns to predict.

use super::unit_scale;
use crate::error::{Result, ensure};

/// One or more outputs for each row of the matrix, output after output.
#[derive(Debug, Clone)]
pub enum Targets {
    /// `labels[output][row]` is below `n_classes[output]`.
    Classes { labels: Vec<Vec<u32>>, n_classes: Vec<u32> },
    /// `values[output][row]` is finite.
    Numbers { values: Vec<Vec<f64>> },
}

impl Targets {
    pub const MAX_CLASSES: u32 = 1 << 16;

    pub fn n_outputs(&self) -> usize {
        match self {
            Self::Classes { labels, .. } => labels.len(),
            Self::Numbers { values } => values.len(),
        }
    }

    /// The length of each output's part of a node's value.
    pub fn widths(&self) -> Vec<u32> {
        match self {
            Self::Classes { n_classes, .. } => n_classes.clone(),
            Self::Numbers { values } => vec![1; values.len()],
        }
    }

    /// A power of two near the largest target; 1 for classes.
    pub fn unit(&self) -> f64 {
        let Self::Numbers { values } = self else { return 1.0 };
        let largest = values
            .iter()
            .flatten()
            .fold(0.0, |most, y| if y.abs() > most { y.abs() } else { most });
        if largest > 0.0 { 1.0 / unit_scale(largest) } else { 1.0 }
    }

    /// Whether these rows all have the same targets.
    #[inline]
    pub fn are_equal(&self, rows: &[u32]) -> bool {
        fn are_equal<T: PartialEq>(outputs: &[Vec<T>], rows: &[u32]) -> bool {
            let is_constant =
                |y: &Vec<T>| rows.iter().all(|&row| y[row as usize] == y[rows[0] as usize]);
            outputs.iter().all(is_constant)
        }

        match self {
            Self::Classes { labels, .. } => are_equal(labels, rows),
            Self::Numbers { values } => are_equal(values, rows),
        }
    }

    /// Checks the promises above, for a matrix of `n_rows`.
    pub fn validate(&self, n_rows: usize) -> Result<()> {
        ensure!(self.n_outputs() > 0, "y has no outputs");
        match self {
            Self::Classes { labels, n_classes } => {
                ensure!(labels.len() == n_classes.len(), "each output needs its class count");
                for (labels, &count) in labels.iter().zip(n_classes) {
                    ensure!(labels.len() == n_rows, "y has {} rows, X {n_rows}", labels.len());
                    let limit = Self::MAX_CLASSES;
                    ensure!(count <= limit, "y has {count} classes; the limit is {limit}");
                    let highest = labels.iter().copied().max().unwrap_or(0);
                    ensure!(highest < count, "y holds the code {highest} of {count} classes");
                }
            }
            Self::Numbers { values } => {
                for values in values {
                    ensure!(values.len() == n_rows, "y has {} rows, X {n_rows}", values.len());
                    ensure!(values.iter().all(|y| y.is_finite()), "y contains NaN or infinity");
                }
            }
        }
        Ok(())
    }
}
