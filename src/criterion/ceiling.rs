//! The most that a cut inside a group of rows can gain, known from the group's sums alone.
//!
//! Every such cut adds some of the group to the side before it. Gain is convex in the side's sums,
//! so it is greatest at a corner of any shape that holds all the possible sums.

use std::f64::consts::LOG2_E;

use multiversion::multiversion;

use super::lanes::{Lanes, log2};
use super::{Criterion, OUTPUTS, WEIGHT};
use crate::params::Impurity;

/// Neighbouring groups of rows, one in each lane. Each list is laid out as a side's sums are.
pub struct Batch {
    pub groups: Vec<Lanes>,
    /// The side that each group joins.
    pub before: Vec<Lanes>,
}

/// Neither is too low by more than [`Criterion::ceiling_error`].
#[derive(Clone, Copy)]
pub struct Ceilings {
    /// The gain of the cut just before each group.
    pub edges: Lanes,
    /// No cut inside the group gains more.
    pub insides: Lanes,
}

impl Batch {
    pub fn new(width: usize) -> Self {
        Self { groups: vec![Lanes::default(); width], before: vec![Lanes::default(); width] }
    }

    /// Has the groups join the side with these sums, one after another.
    #[inline]
    pub fn follow(&mut self, start: &[f64]) {
        for ((before, groups), &start) in self.before.iter_mut().zip(&self.groups).zip(start) {
            let mut sum = start;
            for (before, group) in before.0.iter_mut().zip(groups.0) {
                (*before, sum) = (sum, sum + group);
            }
        }
    }
}

/// One lane's sums.
#[inline]
pub fn sums_in(lanes: &[Lanes], lane: usize) -> impl Iterator<Item = f64> {
    lanes.iter().map(move |sum| sum.0[lane])
}

impl Criterion {
    /// Whether [`ceilings`] serves trees of this impurity and number of outputs.
    pub fn has_ceiling(impurity: Impurity, n_outputs: usize) -> bool {
        matches!(impurity, Impurity::Gini | Impurity::Entropy | Impurity::SquaredError)
            && n_outputs == 1
    }

    /// Far more than the rounding in a ceiling, or in a gain from a histogram's sums.
    pub fn ceiling_error(&self) -> f64 {
        let of_counts = if self.impurity.is_for_classes() { self.totals[WEIGHT] } else { 0.0 };
        1e-7 * self.loss + 1e-11 * of_counts
    }
}

#[multiversion(targets = "simd")]
pub fn ceilings(criterion: &Criterion, batch: &Batch) -> Ceilings {
    match criterion.impurity {
        Impurity::Gini => of_classes(criterion, batch, |_| 1.0),
        Impurity::Entropy => {
            // Chi-squared bounds the gain too, and is the tighter where few rows are of other classes.
            let by_squares = of_classes(criterion, batch, |share| LOG2_E / share).insides;
            let Ceilings { edges, insides } = of_entropy(criterion, batch);
            Ceilings { edges, insides: by_squares.min(insides) }
        }
        _ => of_numbers(criterion, batch),
    }
}

/// A gain of the form `Σ excess² × W / (w (W - w))`, where a side of weight `w` has each excess over
/// its share of the node's sums. Each pair is for the start of the group and for its end.
#[derive(Default)]
struct Quadratic {
    exact: [Lanes; 2],
    widened: [Lanes; 2],
}

impl Quadratic {
    /// Adds an excess that moves by `step` over the group, and strays from that line by at most `reach`.
    #[inline(always)]
    fn add(&mut self, first: Lanes, step: Lanes, reach: Lanes, factor: f64) {
        let last = first + step;
        self.exact[0] += first.squared() * factor;
        self.exact[1] += last.squared() * factor;
        self.widened[0] += (first.abs() + reach).squared() * factor;
        self.widened[1] += (last.abs() + reach).squared() * factor;
    }

    /// `squares` is what the group would add to the gain if each of its rows became a leaf. Near the
    /// ends, where the corners say little, no cut can beat that.
    #[inline(always)]
    fn ceilings(self, batch: &Batch, total: f64, squares: Lanes) -> Ceilings {
        let (least, whole) = (total * f64::EPSILON, Lanes::from(total));
        let (first, last) = (batch.before[WEIGHT], batch.before[WEIGHT] + batch.groups[WEIGHT]);
        let (first_rest, last_rest) = ((whole - first).max(least), (whole - last).max(least));
        let (first, last) = (first.max(least), last.max(least));
        let (at_first, at_last) = (whole / (first * first_rest), whole / (last * last_rest));
        let by_corners = (self.widened[0] * at_first).max(self.widened[1] * at_last);
        let edges = self.exact[0] * at_first;
        let outside = (edges * first_rest + self.exact[1] * at_last * last) * (1.0 / total);
        Ceilings { edges, insides: by_corners.min(outside + squares) }
    }
}

#[inline(always)]
fn of_classes(criterion: &Criterion, batch: &Batch, factor_of: impl Fn(f64) -> f64) -> Ceilings {
    let (total, side, added) =
        (criterion.totals[WEIGHT], batch.before[WEIGHT], batch.groups[WEIGHT]);
    let (per_total, per_added) = (1.0 / total, Lanes::from(1.0) / added.max(f64::MIN_POSITIVE));
    let (mut quadratic, mut squares, mut purity) = (Quadratic::default(), Lanes::default(), 0.0);
    for class in OUTPUTS..criterion.width() {
        let (share, group) = (criterion.totals[class] * per_total, batch.groups[class]);
        let (first, step) = (batch.before[class] - side * share, group - added * share);
        let factor = factor_of(share);
        // The excess strays farthest if all of the class comes first, or last.
        quadratic.add(first, step, (added - group) * (group * per_added), factor);
        squares += group * (factor * (1.0 - 2.0 * share));
        purity += factor * share * share;
    }
    quadratic.ceilings(batch, total, squares + added * purity)
}

#[inline(always)]
fn of_numbers(criterion: &Criterion, batch: &Batch) -> Ceilings {
    let (sum, squares) = (batch.groups[OUTPUTS], batch.groups[OUTPUTS + 1] + 1e-9 * criterion.loss);
    // By Cauchy-Schwarz.
    let reach = (squares * batch.groups[WEIGHT] - sum.squared()).max(0.0).map(f64::sqrt) * 0.5;
    let mut quadratic = Quadratic::default();
    quadratic.add(batch.before[OUTPUTS], sum, reach, 1.0);
    quadratic.ceilings(batch, criterion.totals[WEIGHT], squares)
}

/// The gain is a convex term for each class less a convex term for the sides' weights. A tangent
/// bounds the latter, and then each class takes the better of none and all of its part.
#[inline(always)]
fn of_entropy(criterion: &Criterion, batch: &Batch) -> Ceilings {
    #[inline(always)]
    fn logarithms(x: Lanes) -> Lanes {
        x.max(f64::MIN_POSITIVE).map(log2)
    }

    #[inline(always)]
    fn terms(part: Lanes, whole: f64) -> Lanes {
        let rest = Lanes::from(whole) - part;
        part * logarithms(part) + rest * logarithms(rest)
    }

    let (total, half) = (criterion.totals[WEIGHT], batch.groups[WEIGHT] * 0.5);
    let side = (batch.before[WEIGHT] + half).max(total * f64::EPSILON);
    let rest = (Lanes::from(total) - side).max(total * f64::EPSILON);
    let (log_side, log_rest) = (logarithms(side), logarithms(rest));
    let slope = log_side - log_rest;
    let mut edges = Lanes::from(criterion.loss) - terms(batch.before[WEIGHT], total);
    let mut insides = slope * half - side * log_side - rest * log_rest + criterion.loss;
    for class in OUTPUTS..criterion.width() {
        let (before, group, whole) =
            (batch.before[class], batch.groups[class], criterion.totals[class]);
        let with_none = terms(before, whole);
        edges += with_none;
        insides += with_none.max(terms(before + group, whole) - slope * group);
    }
    Ceilings { edges, insides }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::SplitMix64;

    use super::*;
    use crate::data::Targets;

    const GROUP_ROWS: usize = 5;
    const N_ROWS: usize = GROUP_ROWS * Lanes::COUNT;

    fn random_node(impurity: Impurity, seed: u64) -> Criterion {
        let mut random = SplitMix64::seed_from_u64(seed);
        let skewed: Vec<f64> =
            (0..N_ROWS).map(|_| random.random::<f64>().powi(seed as i32 % 9 + 1)).collect();
        let labels = vec![skewed.iter().map(|y| (y * 3.0) as u32).collect()];
        let targets = match impurity.is_for_classes() {
            true => Targets::Classes { labels, n_classes: vec![3] },
            false => Targets::Numbers { values: vec![skewed] },
        };
        let weights = (0..N_ROWS * (seed as usize % 2)).map(|_| random.random_range(0.1..5.0));
        let mut criterion = Criterion::new(impurity, 1);
        criterion.load(&targets, &Vec::from_iter(0..N_ROWS as u32), &Vec::from_iter(weights));
        criterion.prepare_search(false);
        criterion
    }

    fn batch_of(criterion: &Criterion) -> Batch {
        let mut batch = Batch::new(criterion.width());
        for position in 0..N_ROWS {
            let mut sums = vec![0.0; criterion.width()];
            criterion.tally(position, &mut sums);
            if let Some(deviation) = criterion.outputs[0].deviations.get(position) {
                sums[OUTPUTS + 1] = sums[OUTPUTS] * deviation;
            }
            for (lanes, sum) in batch.groups.iter_mut().zip(sums) {
                lanes.0[position / GROUP_ROWS] += sum;
            }
        }
        batch.follow(&vec![0.0; criterion.width()]);
        batch
    }

    #[test]
    fn no_part_of_a_group_beats_its_ceiling() {
        let impurities = [Impurity::Gini, Impurity::Entropy, Impurity::SquaredError];
        for (impurity, seed) in impurities.into_iter().flat_map(|i| (0..60).map(move |s| (i, s))) {
            let criterion = random_node(impurity, seed);
            let (batch, error) = (batch_of(&criterion), criterion.ceiling_error());
            let Ceilings { edges, insides } = ceilings(&criterion, &batch);
            for lane in 0..Lanes::COUNT {
                let before: Vec<f64> = sums_in(&batch.before, lane).collect();
                assert!(lane == 0 || (criterion.gain(&before) - edges.0[lane]).abs() <= error);
                for members in 1..(1 << GROUP_ROWS) - 1 {
                    let rows = (0..GROUP_ROWS).filter(|row| members >> row & 1 == 1);
                    let mut side = before.clone();
                    criterion.tally_all(rows.map(|row| lane * GROUP_ROWS + row), &mut side);
                    assert!(
                        criterion.gain(&side) <= insides.0[lane] + error,
                        "{impurity:?} {seed}"
                    );
                }
            }
        }
    }
}
