//! C4.5's tests and its choice among them, as Weka's J48 makes them.
//!
//! Weights count cases here, so the tolerances are absolute. None touches a feature's values.

use std::sync::OnceLock;

use super::candidate::{Candidate, Cut, Neighbour, midpoint};
use super::groups::Groups;
use super::multiway::information;
use super::scan::{rising, scan};
use super::{Bar, Offer, Search, mean};
use crate::columns::{Column, Dataset, Entry, Sorter};
use crate::criterion::{EntropySweep, OUTPUTS, Side, Sweep, WEIGHT, impurity_of, loss_of};
use crate::data::Rows;
use crate::params::Impurity;
use crate::tree::Missing;

pub(super) const EPSILON: f64 = 1e-6;

/// How far below the average gain a test may be.
const GAIN_SLACK: f64 = 1e-3;

/// The most cases that a numeric test must leave on each side.
const MOST_SIDE_CASES: f64 = 25.0;

fn at_least(a: f64, b: f64) -> bool {
    b - a < EPSILON
}

/// What C4.5 needs to know of the whole training set.
pub struct Cases<'a> {
    dataset: &'a Dataset<'a>,
    rows: &'a Rows,
    /// The cases that a weight of 1 stands for.
    pub unit: f64,
    /// A feature with this many levels is close to an identifier.
    many_levels: f64,
    /// Each feature's distinct values, ascending, once a test has needed them.
    values: Vec<OnceLock<Vec<f64>>>,
}

impl<'a> Cases<'a> {
    pub fn new(dataset: &'a Dataset<'a>, rows: &'a Rows) -> Self {
        let (weight, n_features) = (rows.total_weight(), dataset.matrix.n_features());
        let unit = rows.unit.max(rows.len() as f64 / weight);
        let (values, many_levels) = (vec![OnceLock::new(); n_features], 0.3 * weight * unit);
        let mut cases = Self { dataset, rows, unit, many_levels, values };
        if (0..n_features as u32).all(|feature| cases.is_many_valued(feature)) {
            cases.many_levels = f64::INFINITY;
        }
        cases
    }

    /// Such a feature has a huge gain, which must not set the standard for the others.
    pub fn is_many_valued(&self, feature: u32) -> bool {
        let n_levels = self.dataset.n_levels(feature as usize);
        n_levels.is_some_and(|count| at_least(count.into(), self.many_levels))
    }

    /// The largest training value that is not past the middle of the gap from `low` to `high`.
    pub(super) fn threshold(&self, feature: u32, low: f64, high: f64) -> f64 {
        let values = self.values[feature as usize].get_or_init(|| {
            let (matrix, rows) = (&self.dataset.matrix, &self.rows.indices);
            let mut values = Sorter::default().present_values(matrix, feature as usize, rows);
            values.dedup();
            values.shrink_to_fit();
            values
        });
        // A value at the midpoint in decimal may lie just past it in binary.
        let slack = 4.0 * f64::EPSILON * low.abs().max(high.abs());
        let limit = midpoint(low, high) + if slack.is_finite() { slack } else { 0.0 };
        let below = &values[..values.partition_point(|&value| value < high && value <= limit)];
        below.last().map_or(low, |&value| value.max(low))
    }
}

impl Search<'_> {
    /// A weight of this node as a number of cases.
    #[inline]
    fn count(&self, cases: &Cases, weight: f64) -> f64 {
        weight * (cases.unit / self.criterion.weight_scale)
    }

    /// Whether the node has too few cases to split, or too few errors.
    pub fn is_c45_leaf(&self, cases: &Cases) -> bool {
        let totals = &self.criterion.totals;
        let errors = loss_of(Impurity::ClassificationError, &totals[OUTPUTS..]);
        !at_least(self.count(cases, totals[WEIGHT]), 2.0 * f64::from(self.params.min_samples_leaf))
            || self.count(cases, errors) < EPSILON
    }

    fn covers_penalty(&self, offer: &Offer) -> bool {
        offer.penalty.is_none() || offer.candidate.gain >= EPSILON * self.criterion.totals[WEIGHT]
    }

    pub(super) fn c45_average<'o>(
        &self,
        cases: &Cases,
        offers: impl Iterator<Item = &'o Offer>,
    ) -> Option<f64> {
        let counts =
            |o: &&Offer| self.covers_penalty(o) && !cases.is_many_valued(o.candidate.feature);
        mean(offers.filter(counts).map(|offer| offer.candidate.gain))
    }

    /// Why an offer does not compete, if it does not.
    pub(super) fn c45_bar(&self, offer: &Offer, average: Option<f64>) -> Option<Bar> {
        if !self.covers_penalty(offer) {
            return Some(Bar::Penalty);
        }
        let least = average? - GAIN_SLACK * self.criterion.totals[WEIGHT];
        (offer.candidate.gain < least).then_some(Bar::BelowAverage)
    }

    pub(super) fn choose_c45(&self, cases: &Cases, mut offers: Vec<Offer>) -> Option<Candidate> {
        let total = self.criterion.totals[WEIGHT];
        let average = self.c45_average(cases, offers.iter())?;
        offers.retain(|offer| self.c45_bar(offer, Some(average)).is_none());
        let (mut winner, mut record) = (None, 0.0);
        for Offer { candidate, split_information, .. } in offers {
            let is_informative = split_information * self.count(cases, total) >= EPSILON;
            let ratio =
                if is_informative { candidate.gain / total / split_information } else { 0.0 };
            if ratio - record > EPSILON {
                (winner, record) = (Some(candidate), ratio);
            }
        }
        winner
    }

    /// A gain of the `known` cases, or zero if it is too small to count.
    #[inline]
    fn counted_gain(&self, cases: &Cases, gain: f64, known: &[f64]) -> f64 {
        let in_bits = gain / self.criterion.totals[WEIGHT];
        if (in_bits * self.count(cases, known[WEIGHT])).abs() >= EPSILON { gain } else { 0.0 }
    }

    pub(super) fn c45_levels(&self, cases: &Cases, groups: &Groups) -> Option<Offer> {
        let least = self.params.min_samples_leaf.into();
        groups
            .of_levels()
            .filter(|sums| at_least(self.count(cases, sums[WEIGHT]), least))
            .nth(1)?;
        let mut known = vec![0.0; self.criterion.width()];
        for sums in groups.of_levels() {
            known.iter_mut().zip(sums).for_each(|(known, sum)| *known += sum);
        }
        let gain = information(&known) - groups.of_levels().map(information).sum::<f64>();
        let gain = self.counted_gain(cases, gain, &known);
        // The cases of unknown value count as one more branch.
        let weights: Vec<f64> = (0..groups.len()).map(|group| groups.sums(group)[WEIGHT]).collect();
        Some(Offer {
            candidate: self.levels_candidate(groups, Some(Missing::Divide), gain),
            split_information: impurity_of(Impurity::Entropy, &weights),
            penalty: None,
        })
    }

    pub(super) fn c45_cut(&self, cases: &Cases, column: Column) -> Option<Offer> {
        let (present, missing) = column.split_off_missing();
        let mut known = vec![0.0; self.criterion.width()];
        self.criterion.tally_all(missing.iter().map(|entry| entry.position()), &mut known);
        let unknown_weight = known[WEIGHT];
        let sums = known.iter_mut().zip(&self.criterion.totals);
        sums.for_each(|(sum, total)| *sum = (total - *sum).max(0.0));

        let (skipped, admissible) = self.admissible(cases, present, known[WEIGHT])?;
        let n_cuts = rising(admissible).filter(|(a, b)| a.key() != b.key()).count();
        let (gain, low, high, side_weight) = match self.criterion.is_weighted() {
            true => self.best_c45_cut::<true>(cases, &known, skipped, admissible),
            false => self.best_c45_cut::<false>(cases, &known, skipped, admissible),
        }?;
        // Saying which cut was chosen takes information too.
        let penalty = (n_cuts as f64).log2() / self.count(cases, 1.0);
        let gain = gain - penalty;
        let weights = [side_weight, known[WEIGHT] - side_weight, unknown_weight];
        let (cut, missing) =
            (Cut::Between(Neighbour::of(low), Neighbour::of(high)), Some(Missing::Divide));
        Some(Offer {
            candidate: Candidate { feature: column.feature, cut, missing, gain, side_weight },
            split_information: impurity_of(Impurity::Entropy, &weights),
            penalty: Some(penalty),
        })
    }

    /// The entries that every cut must leave below it, and those between which it may lie.
    fn admissible<'e>(
        &self,
        cases: &Cases,
        present: &'e [Entry],
        known_weight: f64,
    ) -> Option<(&'e [Entry], &'e [Entry])> {
        let n_classes = self.params.declared_classes.unwrap_or(self.criterion.value.len() as u32);
        let floor = self.params.min_samples_leaf.into();
        let least = match 0.1 * self.count(cases, known_weight) / f64::from(n_classes) {
            least if at_least(floor, least) => floor,
            least if at_least(MOST_SIDE_CASES, least) => least,
            _ => MOST_SIDE_CASES,
        };
        let fills_a_side = || {
            let mut weight = 0.0;
            move |entry: &Entry| {
                weight += self.criterion.weight(entry.position());
                at_least(self.count(cases, weight), least)
            }
        };
        let first = present.iter().position(fills_a_side())?;
        let last = present.iter().rposition(fills_a_side())?;
        Some((&present[..first], present.get(first..=last)?))
    }

    /// The cut's gain, its neighbours and the weight below it.
    fn best_c45_cut<const WEIGHTED: bool>(
        &self,
        cases: &Cases,
        known: &[f64],
        skipped: &[Entry],
        admissible: &[Entry],
    ) -> Option<(f64, Entry, Entry, f64)> {
        let sweep = &mut EntropySweep::<WEIGHTED>::among(self.criterion, known);
        skipped.iter().for_each(|entry| sweep.add(entry.position()));
        let step = EPSILON * self.criterion.totals[WEIGHT];
        let (mut best, mut record) = (None, 0.0);
        scan(sweep, rising(admissible), f64::INFINITY, step, |sweep, low, high| {
            let gain = self.counted_gain(cases, sweep.running_gain(), known);
            if gain - record > step {
                (best, record) = (Some((gain, low, high, sweep.size().1)), gain);
            }
            record + step
        });
        best
    }
}
