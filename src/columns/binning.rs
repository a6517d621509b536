//! How one feature's values map to bins.
//!
//! Any map that keeps the order gives the same tree. A good one leaves few rows in the bins that
//! hold several values, since only those are ever opened.

use std::f64::consts::PI;
use std::hint::select_unpredictable;
use std::ops::Range;

/// Bins below this hold values, in order.
pub const MISSING_BIN: u8 = 255;
const N_BINS: usize = 256;

/// The most of the rows that an even grid may put in a bin of several values.
const MOST_CROWDING: f64 = 0.025;

/// Bins of equal width, which are found by arithmetic. The outer two take all values beyond them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Grid {
    /// The middle of the first bin.
    pub origin: f64,
    pub bins_per_unit: f64,
    pub last_bin: f64,
}

impl Grid {
    /// The bin of a value that is not NaN, as a number and as a byte.
    #[inline(always)]
    pub fn locate(self, value: f64) -> (f64, u8) {
        // Adding this rounds to a whole number, which lands in the lowest bits.
        const ROUNDER: f64 = (1_u64 << 52) as f64;
        let place = (value - self.origin) * self.bins_per_unit;
        let place = if place > 0.0 { place } else { 0.0 };
        let rounded = if place < self.last_bin { place } else { self.last_bin } + ROUNDER;
        (rounded - ROUNDER, rounded.to_bits() as u8)
    }

    /// A bin for each integer, if that leaves few of the `sample` outside.
    fn of_integers(sample: &[f64], n_bins: usize) -> Option<Self> {
        if !sample.iter().all(|&value| value == f64::from(value as i32)) {
            return None;
        }
        let n_outside = (MOST_CROWDING * sample.len() as f64) as usize;
        let spans = [(0, 0), (0, n_outside), (n_outside / 2, n_outside / 2), (n_outside, 0)];
        let (low, spare) = spans.into_iter().find_map(|(n_below, n_above)| {
            let (low, high) = (*sample.get(n_below)?, sample[sample.len() - 1 - n_above]);
            Some((low, n_bins.checked_sub((high - low) as usize)?.saturating_sub(1)))
        })?;
        // Spare bins lie on both sides, for the values that the sample missed.
        let origin = low - (spare / 64 * 16) as f64;
        Some(Self { origin, bins_per_unit: 1.0, last_bin: (n_bins - 1) as f64 })
    }

    /// Bins over the range of the `sample`, if none of them is crowded.
    fn of_range(sample: &[f64], n_bins: usize) -> Option<Self> {
        let (low, high) = (*sample.first()?, *sample.last()?);
        // Where a tail thins out, the sample has missed much of it.
        let n_outer = sample.len() / 200;
        let origin = low - (sample[n_outer] - low);
        let end = high + (high - sample[sample.len() - 1 - n_outer]);
        let last_bin = (n_bins - 1) as f64;
        let grid = Self { origin, bins_per_unit: last_bin / (end - origin), last_bin };
        let crowd = (MOST_CROWDING * sample.len() as f64) as usize + 8;
        let is_crowded = |run: &[f64]| grid.locate(run[0]).1 == grid.locate(run[crowd - 1]).1;
        (grid.bins_per_unit.is_normal() && !sample.windows(crowd).any(is_crowded)).then_some(grid)
    }
}

/// What encoding has put in a bin: bits for its top value, and for any other.
pub type Seen = [u8; N_BINS];
pub const SEEN_TOP: u8 = 1;
pub const SEEN_OTHER: u8 = 2;

#[derive(Debug, Clone)]
pub struct Binning {
    pub grid: Option<Grid>,
    /// Without a grid, each bin's greatest value and then infinities. With one, the integers from
    /// its origin.
    tops: [f64; N_BINS],
    seen: Seen,
    /// The span of the bins that hold any value.
    pub used: Range<usize>,
    pub has_missing: bool,
    /// Whether most rows lie in bins of one value.
    pub is_discrete: bool,
    /// Whether all do.
    pub is_lossless: bool,
    /// The commonest value, if it is common enough to be worth leaving out of sorted columns.
    pub common: Option<f64>,
}

impl Binning {
    /// Each level code is its own bin.
    pub fn for_levels() -> Self {
        let last_bin = (MISSING_BIN - 1).into();
        Self::for_grid(Grid { origin: 0.0, bins_per_unit: 1.0, last_bin }, true)
    }

    /// Bins that suit a feature whose ascending `sample` this is, less its missing values.
    pub fn for_sample(sample: &[f64], max_bins: usize) -> Self {
        let runs: Vec<&[f64]> = sample.chunk_by(|a, b| a == b).collect();
        let mut binning = if let Some(grid) = Grid::of_integers(sample, max_bins) {
            Self::for_grid(grid, true)
        } else if runs.len() < max_bins && 2 * runs.len() <= sample.len() {
            let has_room_between = 2 * runs.len() < max_bins;
            let tops = runs.iter().flat_map(|run| [run[0].next_down(), run[0]]);
            let tops = tops.skip(usize::from(!has_room_between));
            Self::for_tops(tops.step_by(if has_room_between { 1 } else { 2 }), true)
        } else if let Some(grid) = Grid::of_range(sample, max_bins) {
            Self::for_grid(grid, false)
        } else {
            // A very common value needs only one bin, so the others get its share of them.
            let most = (runs.len() / 16).max(sample.len() / 256) + 2;
            let thinned: Vec<f64> =
                runs.iter().flat_map(|run| run.iter().take(most)).copied().collect();
            Self::for_tops(quantile_tops(&thinned, max_bins - 1).into_iter(), false)
        };
        let longest = runs.iter().max_by_key(|run| run.len());
        binning.common = longest.filter(|run| run.len() * 8 >= sample.len()).map(|run| run[0]);
        binning
    }

    fn for_grid(grid: Grid, is_discrete: bool) -> Self {
        let tops = (0..N_BINS as u32).map(|bin| grid.origin + f64::from(bin));
        Self { grid: Some(grid), ..Self::for_tops(tops, is_discrete) }
    }

    fn for_tops(mut finite_tops: impl Iterator<Item = f64>, is_discrete: bool) -> Self {
        Self {
            grid: None,
            tops: std::array::from_fn(|_| finite_tops.next().unwrap_or(f64::INFINITY)),
            seen: [0; N_BINS],
            used: 0..0,
            has_missing: false,
            is_discrete,
            is_lossless: false,
            common: None,
        }
    }

    /// The bins of several values, by their tops. The searches run side by side, to hide each
    /// other's waits.
    #[inline(always)]
    pub fn search<const N: usize>(&self, values: [f64; N]) -> [u8; N] {
        let mut bins = [0_usize; N];
        for step in [128, 64, 32, 16, 8, 4, 2, 1] {
            for i in 0..N {
                let is_above = self.tops[bins[i] + step - 1] < values[i];
                bins[i] = select_unpredictable(is_above, bins[i] + step, bins[i]);
            }
        }
        std::array::from_fn(|i| {
            select_unpredictable(values[i].is_nan(), MISSING_BIN, bins[i] as u8)
        })
    }

    pub fn bin_of(&self, value: f64) -> u8 {
        match self.grid {
            Some(grid) if !value.is_nan() => grid.locate(value).1,
            _ => self.search([value])[0],
        }
    }

    #[inline]
    pub fn tops(&self) -> &[f64; N_BINS] {
        &self.tops
    }

    /// Records what encoding some of the rows put in each bin.
    pub fn learn(&mut self, seen: &Seen) {
        self.seen.iter_mut().zip(seen).for_each(|(all, more)| *all |= more);
        let (present, missing) = self.seen.split_at(MISSING_BIN.into());
        let first = present.iter().position(|&seen| seen != 0).unwrap_or(0);
        self.used = first..present.iter().rposition(|&seen| seen != 0).map_or(0, |last| last + 1);
        self.has_missing = missing[0] != 0;
        self.is_lossless = present.iter().all(|&seen| seen & SEEN_OTHER == 0);
    }

    /// The value that all of the bin's rows have, if they have just one.
    #[inline]
    pub fn only_value(&self, bin: u8) -> Option<f64> {
        match usize::from(bin) {
            _ if bin == MISSING_BIN => Some(f64::NAN),
            bin => (self.seen[bin] & SEEN_OTHER == 0).then_some(self.tops[bin]),
        }
    }
}

/// At most `count` tops. They crowd towards the extremes, where ceilings are least tight, and a
/// value that spans several quantiles gets a bin of its own.
fn quantile_tops(sample: &[f64], count: usize) -> Vec<f64> {
    let quantile = |i: usize| {
        let even = (i + 1) as f64 / (count + 1) as f64;
        let fraction = 0.45 * (1.0 - (PI * even).cos()) + 0.1 * even;
        sample.get((fraction * sample.len() as f64) as usize).copied()
    };
    let quantiles: Vec<f64> = (0..count).filter_map(quantile).collect();
    let tops = quantiles
        .chunk_by(|a, b| a == b)
        .flat_map(|run| [run[0].next_down(), run[0]].into_iter().skip(usize::from(run.len() == 1)));
    tops.collect()
}
