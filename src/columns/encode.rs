//! Turns the values of one tile's features into bins.

use multiversion::multiversion;

use super::LANES;
use super::binning::{Binning, Grid, MISSING_BIN, SEEN_OTHER, SEEN_TOP, Seen};

/// Encodes block after block of rows, and keeps track of what the bins were given.
pub struct Encoder<'a> {
    /// At most one for each lane.
    binnings: &'a [Option<Binning>],
    grids: Grids,
    seen: Vec<Seen>,
}

/// Each lane's [`Grid`] and what it has met, a field at a time so that all lanes go together.
struct Grids {
    origins: [f64; LANES],
    bins_per_unit: [f64; LANES],
    last_bins: [f64; LANES],
    lowest: [f64; LANES],
    highest: [f64; LANES],
    /// Not zero once a value within the grid was not its bin's integer.
    misfits: [u64; LANES],
    missing: [u64; LANES],
}

impl<'a> Encoder<'a> {
    pub fn new(binnings: &'a [Option<Binning>]) -> Self {
        let grid = |lane: usize| binnings.get(lane)?.as_ref()?.grid;
        let grids: [Grid; LANES] = std::array::from_fn(|lane| grid(lane).unwrap_or_default());
        let grids = Grids {
            origins: grids.map(|grid| grid.origin),
            bins_per_unit: grids.map(|grid| grid.bins_per_unit),
            last_bins: grids.map(|grid| grid.last_bin),
            lowest: [f64::INFINITY; LANES],
            highest: [f64::NEG_INFINITY; LANES],
            misfits: [0; LANES],
            missing: [0; LANES],
        };
        Self { binnings, grids, seen: vec![[0; _]; binnings.len()] }
    }

    pub fn encode(&mut self, values: &[[f64; LANES]], bins: &mut [[u8; LANES]]) {
        place_on_grids(&mut self.grids, values, bins);
        for (lane, (binning, seen)) in self.binnings.iter().zip(&mut self.seen).enumerate() {
            if let Some(binning) = binning.as_ref().filter(|binning| binning.grid.is_none()) {
                search_lane(binning, lane % LANES, values, bins, seen);
            }
        }
    }

    /// What each feature's bins may have been given.
    pub fn finish(mut self) -> Vec<Seen> {
        let Grids { lowest, highest, misfits, missing, .. } = self.grids;
        for (lane, (binning, seen)) in self.binnings.iter().zip(&mut self.seen).enumerate() {
            let Some(Binning { grid: Some(grid), .. }) = binning else { continue };
            seen[usize::from(MISSING_BIN)] = u8::from(missing[lane] != 0);
            if lowest[lane] <= highest[lane] {
                let [first, last] =
                    [lowest[lane], highest[lane]].map(|x| usize::from(grid.locate(x).1));
                let has_misfits = misfits[lane] != 0 || grid.bins_per_unit != 1.0;
                seen[first..=last].fill(if has_misfits { SEEN_OTHER } else { SEEN_TOP });
                seen[first] |= if lowest[lane] < grid.origin { SEEN_OTHER } else { 0 };
                seen[last] |=
                    if highest[lane] > grid.origin + grid.last_bin { SEEN_OTHER } else { 0 };
            }
        }
        self.seen
    }
}

#[multiversion(targets = "simd")]
fn place_on_grids(grids: &mut Grids, values: &[[f64; LANES]], bins: &mut [[u8; LANES]]) {
    let Grids {
        origins,
        bins_per_unit,
        last_bins,
        mut lowest,
        mut highest,
        mut misfits,
        mut missing,
    } = *grids;
    for (values, bins) in values.iter().zip(bins) {
        for lane in 0..LANES {
            let (value, origin, last_bin) = (values[lane], origins[lane], last_bins[lane]);
            let grid = Grid { origin, bins_per_unit: bins_per_unit[lane], last_bin };
            let (place, bin) = grid.locate(value);
            bins[lane] = if value.is_nan() { MISSING_BIN } else { bin };
            lowest[lane] = if value < lowest[lane] { value } else { lowest[lane] };
            highest[lane] = if value > highest[lane] { value } else { highest[lane] };
            let is_within = (value > origin) & (value < origin + last_bin);
            misfits[lane] |= if is_within & (value != origin + place) { u64::MAX } else { 0 };
            missing[lane] |= if value.is_nan() { u64::MAX } else { 0 };
        }
    }
    *grids = Grids { lowest, highest, misfits, missing, ..*grids };
}

fn search_lane(
    binning: &Binning,
    lane: usize,
    values: &[[f64; LANES]],
    bins: &mut [[u8; LANES]],
    seen: &mut Seen,
) {
    #[inline(always)]
    fn search<const N: usize>(
        binning: &Binning,
        lane: usize,
        values: &[[f64; LANES]],
        bins: &mut [[u8; LANES]],
        seen: &mut Seen,
    ) {
        for (values, bins) in values.as_chunks::<N>().0.iter().zip(bins.as_chunks_mut::<N>().0) {
            let values: [f64; N] = std::array::from_fn(|row| values[row][lane]);
            for (row, bin) in binning.search(values).into_iter().enumerate() {
                bins[row][lane] = bin;
                let is_top = values[row] == binning.tops()[usize::from(bin)];
                seen[usize::from(bin)] |= if is_top { SEEN_TOP } else { SEEN_OTHER };
            }
        }
    }

    const TOGETHER: usize = 8;
    let n_grouped = values.len() / TOGETHER * TOGETHER;
    search::<TOGETHER>(binning, lane, values, bins, seen);
    search::<1>(binning, lane, &values[n_grouped..], &mut bins[n_grouped..], seen);
}
