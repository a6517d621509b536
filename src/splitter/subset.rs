//! A side that is made of whole groups.

use super::groups::Groups;
use crate::criterion::{Criterion, GeneralSweep, MedianSweep, Side};
use crate::params::Impurity;

pub struct Subset<'a> {
    groups: &'a Groups<'a>,
    pub is_member: Vec<bool>,
    side: GeneralSweep<'a>,
    /// Present where sums do not determine the gain.
    medians: Option<MedianSweep<'a>>,
    /// The groups that were flipped, and the sums before each. Restoring these, unlike
    /// subtracting, lets no rounding build up.
    flipped: Vec<usize>,
    earlier_sums: Vec<f64>,
}

impl<'a> Subset<'a> {
    pub fn empty(groups: &'a Groups<'a>, criterion: &'a Criterion) -> Self {
        let has_medians = criterion.impurity == Impurity::AbsoluteError;
        Self {
            groups,
            is_member: vec![false; groups.len()],
            side: GeneralSweep::new(criterion),
            medians: has_medians.then(|| MedianSweep::new(criterion)),
            flipped: Vec::with_capacity(groups.len()),
            earlier_sums: Vec::with_capacity(groups.len() * criterion.width()),
        }
    }

    /// Moves a group in or out.
    #[inline]
    pub fn flip(&mut self, group: usize) {
        self.flipped.push(group);
        self.earlier_sums.extend_from_slice(&self.side.sums);
        let sign = self.toggle(group);
        let sums = self.side.sums.iter_mut().zip(self.groups.sums(group));
        sums.for_each(|(sum, of_group)| *sum += sign * of_group);
    }

    /// Takes back the last `count` flips that stand.
    #[inline]
    pub fn undo(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        let (n_kept, width) = (self.flipped.len() - count, self.side.sums.len());
        self.side.sums.copy_from_slice(&self.earlier_sums[n_kept * width..][..width]);
        self.earlier_sums.truncate(n_kept * width);
        for flip in n_kept..self.flipped.len() {
            self.toggle(self.flipped[flip]);
        }
        self.flipped.truncate(n_kept);
    }

    pub fn clear(&mut self) {
        self.undo(self.flipped.len());
    }

    #[inline]
    fn toggle(&mut self, group: usize) -> f64 {
        self.is_member[group] ^= true;
        let sign = if self.is_member[group] { 1.0 } else { -1.0 };
        if let Some(medians) = &mut self.medians {
            self.groups
                .entries(group)
                .iter()
                .for_each(|entry| medians.shift(entry.position(), sign));
        }
        sign
    }

    /// The members' median deviation, if the criterion has medians.
    pub fn median(&self, output: usize) -> Option<f64> {
        self.medians.as_ref().map(|medians| medians.median(output))
    }
}

impl Side for Subset<'_> {
    #[inline]
    fn size(&self) -> (f64, f64) {
        self.side.size()
    }

    #[inline]
    fn gain(&mut self) -> f64 {
        match &mut self.medians {
            Some(medians) => medians.gain(),
            None => self.side.gain(),
        }
    }

    fn predictions(&self) -> [f64; 2] {
        self.medians.as_ref().map_or_else(|| self.side.predictions(), Side::predictions)
    }

    #[inline]
    fn is_viable(&self) -> bool {
        self.side.is_viable()
    }
}
