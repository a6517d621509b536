//! The rows that take part in a fit, and their weights.

use super::unit_scale;
use crate::error::{Result, ensure};

/// Ascending row numbers with positive weights.
///
/// Weights are rescaled so that their sums cannot overflow. Equal weights are not stored at all,
/// which lets the search count rows in integers.
#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub indices: Vec<u32>,
    /// One for each index, or none if every row weighs 1.
    pub weights: Vec<f64>,
    /// What a weight of 1 here is in the caller's units.
    pub unit: f64,
}

impl Rows {
    pub const MAX: usize = i32::MAX as usize;

    /// The first `n_rows` rows, less those of weight zero.
    pub fn new(n_rows: usize, weights: Option<&[f64]>) -> Result<Self> {
        ensure!((1..=Self::MAX).contains(&n_rows), "X has {n_rows} rows; use 1 to {}", Self::MAX);
        let Some(weights) = weights else {
            return Ok(Self { indices: (0..n_rows as u32).collect(), weights: vec![], unit: 1.0 });
        };
        ensure!(weights.len() == n_rows, "there are {} weights for {n_rows} rows", weights.len());
        let (mut indices, mut kept) = (Vec::with_capacity(n_rows), Vec::with_capacity(n_rows));
        let (mut lightest, mut heaviest) = (f64::INFINITY, 0.0_f64);
        for (row, &weight) in weights.iter().enumerate() {
            ensure!(
                (0.0..f64::INFINITY).contains(&weight),
                "weights must be finite and not negative, but row {row} has {weight}"
            );
            if weight > 0.0 {
                indices.push(row as u32);
                kept.push(weight);
                (lightest, heaviest) = (lightest.min(weight), heaviest.max(weight));
            }
        }
        ensure!(!indices.is_empty(), "every weight is zero; at least one must be positive");
        if lightest == heaviest {
            return Ok(Self { indices, weights: vec![], unit: heaviest });
        }
        let scale = unit_scale(heaviest);
        // A row that is too light to represent beside the heaviest still counts.
        kept.iter_mut().for_each(|weight| *weight = (*weight * scale).max(f64::MIN_POSITIVE));
        Ok(Self { indices, weights: kept, unit: 1.0 / scale })
    }

    pub fn len(&self) -> usize {
        self.indices.len()
    }

    pub fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }

    /// The weight of the row at `position` in [`Self::indices`].
    #[inline]
    pub fn weight(&self, position: usize) -> f64 {
        self.weights.get(position).copied().unwrap_or(1.0)
    }

    pub fn total_weight(&self) -> f64 {
        if self.weights.is_empty() { self.len() as f64 } else { self.weights.iter().sum() }
    }

    /// The rows whose number passes `keep`, in the same units.
    pub fn filter(&self, keep: impl Fn(u32) -> bool) -> Self {
        let indices = self.indices.iter().copied().filter(|&row| keep(row)).collect();
        let weighted = self.indices.iter().zip(&self.weights);
        let weights = weighted.filter(|&(&row, _)| keep(row)).map(|(_, &weight)| weight).collect();
        Self { indices, weights, unit: self.unit }
    }

    /// The rows as if each stood `counts[row]` times, in the same units.
    pub fn repeated(&self, counts: &[u32]) -> Self {
        let mut rows = self.filter(|row| counts[row as usize] > 0);
        if rows.indices.iter().any(|&row| counts[row as usize] > 1) {
            rows.weights.resize(rows.len(), 1.0);
            for (weight, &row) in rows.weights.iter_mut().zip(&rows.indices) {
                *weight *= f64::from(counts[row as usize]);
            }
        }
        rows
    }
}
