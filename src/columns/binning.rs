//! How one feature's values map to bins.
//!
//! Any map that keeps the order gives the same tree. A good one leaves few rows in the bins that
//! hold several values, since only those are ever opened.

use std::f64::consts::PI;
use std::hint::select_unpredictable;

/// Bins below this hold values, in order.
pub const MISSING_BIN: u8 = 255;
const N_BINS: usize = 256;

#[derive(Debug, Clone)]
pub struct Binning {
    /// Each bin's greatest value, ascending, and then infinities.
    tops: [f64; N_BINS],
    /// The first bin's value, if the bins are consecutive integers and so need no search.
    first_integer: Option<f64>,
    last_bin: u8,
    /// Whether the bin holds a value other than its top.
    is_mixed: [bool; N_BINS],
    /// The span of the bins that hold any value.
    pub used: std::ops::Range<usize>,
    /// Whether most rows lie in bins that are not mixed.
    pub is_discrete: bool,
    /// The commonest value, if it is common enough to be worth leaving out of sorted columns.
    pub common: Option<f64>,
}

/// The bins that were given their top value, and those that were given another.
pub type Seen = [[bool; N_BINS]; 2];

impl Binning {
    /// Each level code is its own bin.
    pub fn for_levels() -> Self {
        Self::for_integers(0.0, MISSING_BIN.into())
    }

    /// Bins that suit a feature whose ascending `sample` this is, less its missing values.
    pub fn for_sample(sample: &[f64], max_bins: usize) -> Self {
        let runs: Vec<&[f64]> = sample.chunk_by(|a, b| a == b).collect();
        let (&low, &high) = sample.first().zip(sample.last()).unwrap_or((&0.0, &0.0));
        let is_integer = |run: &&[f64]| run[0] == f64::from(run[0] as i32);
        let mut binning = if high - low <= max_bins as f64 && runs.iter().all(is_integer) {
            // Spare bins lie on both sides, for the values that the sample missed.
            let spare = (max_bins - 1).saturating_sub((high - low) as usize);
            Self::for_integers(low - (spare / 32 * 16) as f64, max_bins)
        } else if runs.len() < max_bins {
            let has_room_between = 2 * runs.len() < max_bins;
            let tops = runs.iter().flat_map(|run| [run[0].next_down(), run[0]]);
            let tops = tops.skip(usize::from(!has_room_between));
            Self::for_tops(tops.step_by(if has_room_between { 1 } else { 2 }), true)
        } else {
            Self::for_tops(quantile_tops(sample, max_bins - 1).into_iter(), false)
        };
        let longest = runs.iter().max_by_key(|run| run.len());
        binning.common = longest.filter(|run| run.len() * 8 >= sample.len()).map(|run| run[0]);
        binning
    }

    fn for_integers(first: f64, n_bins: usize) -> Self {
        let tops = (0..n_bins as u32).map(|bin| first + f64::from(bin));
        let last_bin = (n_bins - 1) as u8;
        Self { first_integer: Some(first), last_bin, ..Self::for_tops(tops, true) }
    }

    fn for_tops(mut finite_tops: impl Iterator<Item = f64>, is_discrete: bool) -> Self {
        Self {
            tops: std::array::from_fn(|_| finite_tops.next().unwrap_or(f64::INFINITY)),
            first_integer: None,
            last_bin: MISSING_BIN - 1,
            is_mixed: [false; N_BINS],
            used: 0..0,
            is_discrete,
            common: None,
        }
    }

    /// The bins of several values. Their searches run side by side, to hide each other's waits.
    #[inline]
    pub fn bins_of<const N: usize>(&self, values: [f64; N]) -> [u8; N] {
        let bins = match self.first_integer {
            Some(first) => values.map(|value| ((value - first) as u8).min(self.last_bin)),
            None => {
                let mut bins = [0_usize; N];
                for step in [128, 64, 32, 16, 8, 4, 2, 1] {
                    for (bin, value) in bins.iter_mut().zip(values) {
                        let is_above = self.tops[*bin + step - 1] < value;
                        *bin = select_unpredictable(is_above, *bin + step, *bin);
                    }
                }
                bins.map(|bin| bin as u8)
            }
        };
        std::array::from_fn(|i| select_unpredictable(values[i].is_nan(), MISSING_BIN, bins[i]))
    }

    pub fn tops(&self) -> &[f64; N_BINS] {
        &self.tops
    }

    pub fn bin_of(&self, value: f64) -> u8 {
        self.bins_of([value])[0]
    }

    #[inline]
    pub fn note(&self, value: f64, bin: u8, seen: &mut Seen) {
        seen[usize::from(value != self.tops[usize::from(bin)])][usize::from(bin)] = true;
    }

    /// Records what encoding some of the rows put in each bin.
    pub fn learn(&mut self, seen: &Seen) {
        for bin in (0..MISSING_BIN.into()).filter(|&bin| seen[0][bin] | seen[1][bin]) {
            self.is_mixed[bin] |= seen[1][bin];
            let first = if self.used.is_empty() { bin } else { self.used.start.min(bin) };
            self.used = first..self.used.end.max(bin + 1);
        }
    }

    /// The value that all of the bin's rows have, if they have just one.
    #[inline]
    pub fn only_value(&self, bin: u8) -> Option<f64> {
        match bin {
            MISSING_BIN => Some(f64::NAN),
            _ => (!self.is_mixed[usize::from(bin)]).then_some(self.tops[usize::from(bin)]),
        }
    }
}

/// At most `count` tops. They crowd towards the extremes, where ceilings are least tight, and a
/// value that spans several quantiles gets a bin of its own.
fn quantile_tops(sample: &[f64], count: usize) -> Vec<f64> {
    let quantile = |i: usize| {
        let fraction = (1.0 - (PI * (i + 1) as f64 / (count + 1) as f64).cos()) / 2.0;
        let even = (i + 1) as f64 / (count + 1) as f64;
        sample[((0.9 * fraction + 0.1 * even) * sample.len() as f64) as usize]
    };
    let quantiles: Vec<f64> = (0..count).map(quantile).collect();
    let tops = quantiles
        .chunk_by(|a, b| a == b)
        .flat_map(|run| [run[0].next_down(), run[0]].into_iter().skip(usize::from(run.len() == 1)));
    tops.collect()
}
