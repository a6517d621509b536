//! A split while it competes, and its final form. Only the winner's threshold is ever worked out.

use super::Search;
use crate::columns::Entry;
use crate::data::Cells;
use crate::tree::{Missing, Split, Test};

/// Where to find the value on one side of a cut.
#[derive(Debug, Clone, Copy)]
pub enum Neighbour {
    Position(u32),
    /// The rows that a column does not list.
    Common,
    /// The nearest of the node's values in this bin.
    Bin(u8),
}

impl Neighbour {
    /// The position of an entry that stands for the unlisted rows.
    pub const COMMON_POSITION: u32 = u32::MAX;

    #[inline]
    pub fn of(entry: Entry) -> Self {
        match entry.position() as u32 {
            Self::COMMON_POSITION => Self::Common,
            position => Self::Position(position),
        }
    }
}

#[derive(Debug, Clone)]
pub enum Cut {
    Between(Neighbour, Neighbour),
    At(f64),
    /// Present against missing.
    Apart,
    Test(Test),
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub feature: u32,
    pub cut: Cut,
    /// `None` if the node has no missing values.
    pub missing: Option<Missing>,
    pub gain: f64,
    /// The weight of either side.
    pub side_weight: f64,
}

#[derive(Debug, Clone)]
pub struct Choice {
    pub split: Split,
    /// If not, the branch for missing values is still to be set to the heaviest.
    pub has_missing_rule: bool,
    /// See [`crate::tree::NodeStats::margin`].
    pub margin: f32,
    /// In the units of the node's criterion. C4.5's is less its penalty.
    pub gain: f64,
}

impl Search<'_> {
    #[inline]
    pub(super) fn resolve(&self, candidate: Candidate) -> Choice {
        let Candidate { feature, cut, missing, gain, .. } = candidate;
        let (test, margin) = match cut {
            Cut::Between(low, high) => {
                let (low, high) = self.values_of(feature as usize, low, high);
                match self.cases {
                    Some(cases) => (Test::Threshold(cases.threshold(feature, low, high)), 0.0),
                    None => threshold_in(low, midpoint(low, high), high),
                }
            }
            Cut::At(threshold) => {
                let (low, high) = self.gap_around(feature as usize, threshold);
                threshold_in(low, threshold, high)
            }
            Cut::Apart => (Test::Threshold(f64::INFINITY), 0.0),
            Cut::Test(test) => (test, 0.0),
        };
        let split = Split { feature, test, missing: missing.unwrap_or(Missing::Branch(1)) };
        Choice { split, has_missing_rule: missing.is_some(), margin, gain }
    }

    #[inline]
    fn values_of(&self, feature: usize, low: Neighbour, high: Neighbour) -> (f64, f64) {
        let value_of = |neighbour| match neighbour {
            Neighbour::Position(position) => {
                self.dataset.matrix.get(self.node.rows[position as usize] as usize, feature)
            }
            _ => self.dataset.common_value(feature).unwrap_or(f64::NAN),
        };
        match (low, high) {
            (Neighbour::Bin(low), Neighbour::Bin(high)) => {
                self.gap_between_bins(feature, low, high)
            }
            _ => (value_of(low), value_of(high)),
        }
    }
}

/// Halfway between two values, or `low` where floats have nothing that separates them.
#[inline]
pub fn midpoint(low: f64, high: f64) -> f64 {
    let middle = low / 2.0 + high / 2.0;
    if low <= middle && middle < high { middle } else { low }
}

#[inline]
fn threshold_in(low: f64, threshold: f64, high: f64) -> (Test, f32) {
    let margin = (threshold - low).min(high - threshold);
    // Never more than the true margin, and zero beside an infinity.
    let rounded = if margin.is_finite() { (margin as f32).next_down().max(0.0) } else { 0.0 };
    (Test::Threshold(threshold), rounded)
}
