//! A side that grows a row at a time, for the scan.
//!
//! Nearly every cut loses, so each sweep keeps just enough to say so in a few operations, with no
//! division, and works out the gain only for the cuts that remain.

use super::classes::XLogX;
use super::numbers::variance_gain;
use super::{Criterion, OUTPUTS, Output, ROWS, WEIGHT, Weights};
use crate::params::Impurity;

/// Some of a node's rows, as one side of a split.
pub trait Side {
    /// Its rows and weight.
    fn size(&self) -> (f64, f64);
    fn gain(&mut self) -> f64;
    /// See [`Criterion::predictions`].
    fn predictions(&self) -> [f64; 2];

    /// Whether the criterion can make a leaf of the side, and of the other rows.
    #[inline]
    fn is_viable(&self) -> bool {
        true
    }
}

pub trait Sweep: Side {
    /// Whether a scan may need to stop at [`Criterion::turning_weight`].
    const CAN_TURN: bool;

    /// Empties the side.
    fn clear(&mut self);
    fn add(&mut self, position: usize);
    /// False only if the gain is below `floor`.
    fn may_reach(&self, floor: f64) -> bool;

    /// Starts from a side with these sums. Only criteria that histograms serve can.
    fn resume(&mut self, _side: &[f64]) {
        unreachable!("this criterion is never searched by histogram");
    }
}

/// Evaluates `$body` with `$sweep` bound to the quickest [`Sweep`] that serves `$criterion`.
#[macro_export]
#[doc(hidden)]
macro_rules! __with_sweep {
    (@ $new:expr, $sweep:ident, $body:expr) => {{
        let $sweep = &mut $new;
        $body
    }};
    (@ $kind:ident of $criterion:ident, $sweep:ident, $body:expr) => {
        match $criterion.is_weighted() {
            true => with_sweep!(@ $kind::<true>::new($criterion), $sweep, $body),
            false => with_sweep!(@ $kind::<false>::new($criterion), $sweep, $body),
        }
    };
    ($criterion:expr, |$sweep:ident| $body:expr) => {{
        use $crate::criterion::*;
        use $crate::params::Impurity::*;
        let criterion: &Criterion = $criterion;
        match (criterion.impurity, &criterion.outputs[..]) {
            (Gini | SquaredError, [output]) if !output.deviations.is_empty() => {
                with_sweep!(@ VarianceSweep of criterion, $sweep, $body)
            }
            (Gini, [_]) => with_sweep!(@ GiniSweep of criterion, $sweep, $body),
            (Entropy, [_]) => with_sweep!(@ EntropySweep of criterion, $sweep, $body),
            (AbsoluteError, _) => with_sweep!(@ MedianSweep::new(criterion), $sweep, $body),
            _ => with_sweep!(@ GeneralSweep::new(criterion), $sweep, $body),
        }
    }};
}
pub use __with_sweep as with_sweep;

/// A side's rows and weight. Without weights the two are one number.
struct Size<'a, const WEIGHTED: bool> {
    weights: &'a [f64],
    rows: u32,
    weight: f64,
    total: f64,
}

impl<'a, const WEIGHTED: bool> Size<'a, WEIGHTED> {
    fn new(criterion: &'a Criterion, total: f64) -> Self {
        Self { weights: &criterion.weights, rows: 0, weight: 0.0, total }
    }

    fn set(&mut self, rows: f64, weight: f64) {
        (self.rows, self.weight) = (rows as u32, weight);
    }

    /// Counts a row, and returns its weight.
    #[inline]
    fn add(&mut self, position: usize) -> f64 {
        let weight = if WEIGHTED { self.weights[position] } else { 1.0 };
        self.rows += u32::from(WEIGHTED);
        self.weight += weight;
        weight
    }

    #[inline]
    fn get(&self) -> (f64, f64) {
        (if WEIGHTED { self.rows.into() } else { self.weight }, self.weight)
    }

    #[inline]
    fn product(&self) -> f64 {
        self.weight * (self.total - self.weight)
    }

    #[inline]
    fn weights(&self) -> Weights {
        Weights::new(self.weight, self.total)
    }
}

/// Squared error, and the Gini of two classes.
pub struct VarianceSweep<'a, const WEIGHTED: bool> {
    criterion: &'a Criterion,
    deviations: &'a [f64],
    size: Size<'a, WEIGHTED>,
    sum: f64,
    factor: f64,
    inverse_factor: f64,
}

impl<'a, const WEIGHTED: bool> VarianceSweep<'a, WEIGHTED> {
    #[inline]
    pub fn new(criterion: &'a Criterion) -> Self {
        let total = criterion.totals[WEIGHT];
        let factor = if criterion.impurity == Impurity::Gini { 2.0 / total } else { total };
        let (deviations, size) = (&criterion.outputs[0].deviations, Size::new(criterion, total));
        let inverse_factor = (1.0 - 8.0 * f64::EPSILON) / factor;
        Self { criterion, deviations, size, sum: 0.0, factor, inverse_factor }
    }
}

impl<const WEIGHTED: bool> Sweep for VarianceSweep<'_, WEIGHTED> {
    const CAN_TURN: bool = WEIGHTED;

    #[inline]
    fn clear(&mut self) {
        self.size.set(0.0, 0.0);
        self.sum = 0.0;
    }

    #[inline]
    fn add(&mut self, position: usize) {
        self.sum += self.size.add(position) * self.deviations[position];
    }

    #[inline]
    fn may_reach(&self, floor: f64) -> bool {
        self.sum * self.sum >= (floor.max(0.0) * self.inverse_factor) * self.size.product()
    }

    fn resume(&mut self, side: &[f64]) {
        self.size.set(side[ROWS], side[WEIGHT]);
        self.sum = side[OUTPUTS];
    }
}

impl<const WEIGHTED: bool> Side for VarianceSweep<'_, WEIGHTED> {
    #[inline]
    fn gain(&mut self) -> f64 {
        variance_gain(self.factor, self.sum, self.size.weights())
    }

    #[inline]
    fn size(&self) -> (f64, f64) {
        self.size.get()
    }

    #[inline]
    fn predictions(&self) -> [f64; 2] {
        let unit = if self.criterion.impurity == Impurity::Gini { self.size.total } else { 1.0 };
        self.criterion.predictions_from(self.size.weight, self.sum / unit)
    }
}

/// What the sweeps over classes share.
struct Classes<'a, const WEIGHTED: bool> {
    criterion: &'a Criterion,
    labels: &'a [u32],
    size: Size<'a, WEIGHTED>,
    /// Each class's weight on the side, and in all.
    side: Vec<f64>,
    totals: &'a [f64],
}

impl<'a, const WEIGHTED: bool> Classes<'a, WEIGHTED> {
    fn new(criterion: &'a Criterion, totals: &'a [f64]) -> Self {
        let (size, totals) = (Size::new(criterion, totals[WEIGHT]), &totals[OUTPUTS..]);
        let labels = &criterion.outputs[0].labels;
        Self { criterion, labels, size, side: vec![0.0; totals.len()], totals }
    }

    #[inline]
    fn clear(&mut self) {
        self.size.set(0.0, 0.0);
        self.side.fill(0.0);
    }

    fn resume(&mut self, side: &[f64]) {
        self.size.set(side[ROWS], side[WEIGHT]);
        self.side.copy_from_slice(&side[OUTPUTS..]);
    }

    #[inline]
    fn gain(&self) -> f64 {
        self.criterion.class_gain(&self.criterion.outputs[0], &self.side, self.size.weights())
    }

    #[inline]
    fn predictions(&self) -> [f64; 2] {
        let weight = self.size.weight;
        self.criterion.predictions_from(weight, self.criterion.class_moment(weight, &self.side))
    }

    /// More than the relative error of any running sum over the node's rows.
    fn drift(&self) -> f64 {
        8.0 * f64::EPSILON * (self.labels.len() + 64) as f64
    }
}

macro_rules! side_of_classes {
    ($sweep:ident) => {
        impl<const WEIGHTED: bool> Side for $sweep<'_, WEIGHTED> {
            #[inline]
            fn gain(&mut self) -> f64 {
                self.classes.gain()
            }

            #[inline]
            fn size(&self) -> (f64, f64) {
                self.classes.size.get()
            }

            #[inline]
            fn predictions(&self) -> [f64; 2] {
                self.classes.predictions()
            }
        }
    };
}

/// With `c` the side's class weights, `w` their sum, and `t` and `W` the node's, the gain is
/// `|W c - w t|² / (W w (W - w))`. Keeping `c·c` and `c·t` makes that independent of the class count.
pub struct GiniSweep<'a, const WEIGHTED: bool> {
    classes: Classes<'a, WEIGHTED>,
    squares: f64,
    overlap: f64,
    /// `t·t / W²`, raised to allow for rounding.
    purity: f64,
}

impl<'a, const WEIGHTED: bool> GiniSweep<'a, WEIGHTED> {
    pub fn new(criterion: &'a Criterion) -> Self {
        let classes = Classes::new(criterion, &criterion.totals);
        let purity = dot(classes.totals, classes.totals) / classes.size.total.powi(2);
        Self { squares: 0.0, overlap: 0.0, purity: purity + classes.drift(), classes }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl<const WEIGHTED: bool> Sweep for GiniSweep<'_, WEIGHTED> {
    const CAN_TURN: bool = WEIGHTED;

    #[inline]
    fn clear(&mut self) {
        self.classes.clear();
        (self.squares, self.overlap) = (0.0, 0.0);
    }

    #[inline]
    fn add(&mut self, position: usize) {
        let Classes { labels, size, side, totals, .. } = &mut self.classes;
        let (class, weight) = (labels[position] as usize, size.add(position));
        let (before, after) = (side[class], side[class] + weight);
        side[class] = after;
        self.squares += weight * (before + after);
        self.overlap += weight * totals[class];
    }

    #[inline]
    fn may_reach(&self, floor: f64) -> bool {
        let size = &self.classes.size;
        let per_total = 1.0 / size.total;
        let slope = size.weight * self.purity - (2.0 * per_total) * self.overlap;
        self.squares + size.weight * slope >= (floor.max(0.0) * per_total) * size.product()
    }

    fn resume(&mut self, side: &[f64]) {
        self.classes.resume(side);
        let Classes { side, totals, .. } = &self.classes;
        (self.squares, self.overlap) = (dot(side, side), dot(side, totals));
    }
}

side_of_classes!(GiniSweep);

/// Entropy is a sum with a term for each class, and a row changes only its own.
pub struct EntropySweep<'a, const WEIGHTED: bool> {
    classes: Classes<'a, WEIGHTED>,
    x_log_x: XLogX,
    terms: Vec<f64>,
    empty_terms: Vec<f64>,
    /// How much the terms have risen since the side was empty, plus `base`.
    rise: f64,
    base: f64,
    error: f64,
}

impl<'a, const WEIGHTED: bool> EntropySweep<'a, WEIGHTED> {
    pub fn new(criterion: &'a Criterion) -> Self {
        Self::among(criterion, &criterion.totals)
    }

    /// For a split of only those rows whose sums are `totals`. [`Side::gain`] does not apply.
    pub fn among(criterion: &'a Criterion, totals: &'a [f64]) -> Self {
        let (classes, x_log_x) = (Classes::new(criterion, totals), XLogX::new(WEIGHTED));
        let terms: Vec<f64> = classes.totals.iter().map(|&total| x_log_x.of(total)).collect();
        let base = x_log_x.of(classes.size.total);
        let error = classes.drift() * (base.abs() + criterion.totals[WEIGHT]);
        Self { classes, x_log_x, empty_terms: terms.clone(), terms, rise: base, base, error }
    }

    /// The gain, with the rounding of every step so far.
    #[inline]
    pub fn running_gain(&self) -> f64 {
        let size = &self.classes.size;
        self.rise - self.x_log_x.of_parts(size.weight, size.total)
    }

    #[inline]
    fn update(&mut self, class: usize) {
        let term = self.x_log_x.of_parts(self.classes.side[class], self.classes.totals[class]);
        self.rise += term - std::mem::replace(&mut self.terms[class], term);
    }
}

impl<const WEIGHTED: bool> Sweep for EntropySweep<'_, WEIGHTED> {
    const CAN_TURN: bool = WEIGHTED;

    #[inline]
    fn clear(&mut self) {
        self.classes.clear();
        self.terms.copy_from_slice(&self.empty_terms);
        self.rise = self.base;
    }

    #[inline]
    fn add(&mut self, position: usize) {
        let class = self.classes.labels[position] as usize;
        self.classes.side[class] += self.classes.size.add(position);
        self.update(class);
    }

    #[inline]
    fn may_reach(&self, floor: f64) -> bool {
        self.running_gain() + self.error >= floor
    }

    fn resume(&mut self, side: &[f64]) {
        self.clear();
        self.classes.resume(side);
        (0..self.terms.len()).for_each(|class| self.update(class));
    }
}

side_of_classes!(EntropySweep);

/// Any criterion that sums determine, with any number of outputs.
pub struct GeneralSweep<'a> {
    criterion: &'a Criterion,
    pub sums: Vec<f64>,
}

impl<'a> GeneralSweep<'a> {
    pub fn new(criterion: &'a Criterion) -> Self {
        Self { criterion, sums: vec![0.0; criterion.width()] }
    }
}

impl Sweep for GeneralSweep<'_> {
    const CAN_TURN: bool = true;

    fn clear(&mut self) {
        self.sums.fill(0.0);
    }

    #[inline]
    fn add(&mut self, position: usize) {
        self.criterion.tally(position, &mut self.sums);
    }

    #[inline]
    fn may_reach(&self, floor: f64) -> bool {
        let Criterion { impurity, outputs, totals, .. } = self.criterion;
        if impurity.is_for_classes() {
            return self.criterion.gain(&self.sums) >= floor;
        }
        // A Poisson gain is at most the squared error's over the mean.
        let square = |output: &Output| {
            let square = self.sums[output.span.start].powi(2);
            if *impurity == Impurity::Poisson { square / output.centre } else { square }
        };
        let Weights { side, rest, total } = Weights::new(self.sums[WEIGHT], totals[WEIGHT]);
        outputs.iter().map(square).sum::<f64>() * total * (1.0 + 1e-6)
            >= floor.max(0.0) * side * rest
    }
}

impl Side for GeneralSweep<'_> {
    #[inline]
    fn gain(&mut self) -> f64 {
        self.criterion.gain(&self.sums)
    }

    #[inline]
    fn size(&self) -> (f64, f64) {
        (self.sums[ROWS], self.sums[WEIGHT])
    }

    fn predictions(&self) -> [f64; 2] {
        self.criterion.predictions(&self.sums)
    }

    #[inline]
    fn is_viable(&self) -> bool {
        self.criterion.impurity != Impurity::Poisson
            || self.criterion.has_positives_apart(&self.sums)
    }
}
