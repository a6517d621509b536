//! The histograms of the features of one tile: how rows are tallied into them, and how they are read.

use std::ops::Range;

use multiversion::multiversion;

use super::{LANES, MISSING_BIN, Tally};
use crate::criterion::{Criterion, Lanes, OUTPUTS, ROWS, WEIGHT};
use crate::data::Targets;

/// One feature's cells for one class. The padding keeps the same bin of different strips out of one
/// cache set, and lets a batch start at any bin.
type Strip<C> = [C; 256 + Lanes::COUNT];

/// Rows whose bins are fetched before any is tallied, so that the cache misses overlap.
const BLOCK_ROWS: usize = 2048;

/// Features that are tallied together: few enough that their strips fit the nearest cache.
const GROUP: usize = 4;

/// What one bin holds for one class, or in regression for all its rows.
trait Cell: Copy + Default {
    /// `self + other`, or `self - other` if `IS_REMOVAL`.
    fn combined<const IS_REMOVAL: bool>(self, other: Self) -> Self;
}

/// Rows.
impl Cell for u32 {
    #[inline(always)]
    fn combined<const IS_REMOVAL: bool>(self, other: Self) -> Self {
        if IS_REMOVAL { self.wrapping_sub(other) } else { self.wrapping_add(other) }
    }
}

/// Rows and weight.
impl Cell for [f64; 2] {
    #[inline(always)]
    fn combined<const IS_REMOVAL: bool>(self, other: Self) -> Self {
        combined::<_, IS_REMOVAL>(self, other)
    }
}

/// Rows, weight, and the weighted sums of deviations and of their squares.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Moments([f64; 4]);

impl Cell for Moments {
    #[inline(always)]
    fn combined<const IS_REMOVAL: bool>(self, other: Self) -> Self {
        Self(combined::<_, IS_REMOVAL>(self.0, other.0))
    }
}

#[inline(always)]
fn combined<const N: usize, const IS_REMOVAL: bool>(
    mut sums: [f64; N],
    other: [f64; N],
) -> [f64; N] {
    for i in 0..N {
        sums[i] = if IS_REMOVAL { sums[i] - other[i] } else { sums[i] + other[i] };
    }
    sums
}

/// By the origin's class, then by feature.
enum Strips {
    Counts(Vec<Strip<u32>>),
    Weights(Vec<Strip<[f64; 2]>>),
    Moments(Vec<Strip<Moments>>),
}

pub struct Tile {
    pub features: Range<usize>,
    strips: Strips,
}

impl Tile {
    pub fn new(features: Range<usize>, tally: &Tally) -> Self {
        fn zeros<C: Cell>(count: usize) -> Vec<Strip<C>> {
            vec![[C::default(); _]; count]
        }

        let count = features.len() * tally.origin.n_classes.max(1);
        let strips = match tally.targets {
            Targets::Numbers { .. } => Strips::Moments(zeros(count)),
            Targets::Classes { .. } if tally.origin.is_exact => Strips::Counts(zeros(count)),
            Targets::Classes { .. } => Strips::Weights(zeros(count)),
        };
        let mut tile = Self { features, strips };
        tally_rows::<false>(&mut tile, tally);
        tile
    }

    pub fn remove(&mut self, tally: &Tally) {
        tally_rows::<true>(self, tally);
    }

    pub fn combine<const IS_REMOVAL: bool>(&mut self, other: &Self) {
        #[multiversion(targets = "simd")]
        fn combine<C: Cell, const IS_REMOVAL: bool>(strips: &mut [Strip<C>], others: &[Strip<C>]) {
            for (cell, &other) in strips.as_flattened_mut().iter_mut().zip(others.as_flattened()) {
                *cell = cell.combined::<IS_REMOVAL>(other);
            }
        }

        match (&mut self.strips, &other.strips) {
            (Strips::Counts(a), Strips::Counts(b)) => combine::<_, IS_REMOVAL>(a, b),
            (Strips::Weights(a), Strips::Weights(b)) => combine::<_, IS_REMOVAL>(a, b),
            (Strips::Moments(a), Strips::Moments(b)) => combine::<_, IS_REMOVAL>(a, b),
            _ => unreachable!("a tree's tiles are all of one kind"),
        }
    }
}

#[multiversion(targets = "simd")]
fn tally_rows<const IS_REMOVAL: bool>(tile: &mut Tile, tally: &Tally) {
    let (features, origin) = (&tile.features, tally.origin);
    let (weights, known, places) = (tally.node.weights, tally.places, &origin.places[..]);
    let labels =
        if let Targets::Classes { labels, .. } = tally.targets { &labels[0][..] } else { &[] };
    let weight = |position: usize| weights.get(position).copied().unwrap_or(1.0);
    let class_of = |position: usize, row: usize| match known.get(position) {
        Some(&place) => place,
        None => places[labels[row] as usize],
    };
    match (&mut tile.strips, tally.targets) {
        (Strips::Counts(strips), _) => {
            let split = |class| (class, 1);
            tally_cells::<_, _, IS_REMOVAL>(strips, features, tally, class_of, split);
        }
        (Strips::Weights(strips), _) => {
            let fetch = |position, row| (class_of(position, row), weight(position));
            let split = |(class, weight)| (class, [1.0, weight]);
            tally_cells::<_, _, IS_REMOVAL>(strips, features, tally, fetch, split);
        }
        (Strips::Moments(strips), Targets::Numbers { values }) => {
            let (values, scale, centre) = (&values[0][..], origin.target_scale, origin.centre);
            let fetch = |position, row: usize| {
                let (weight, deviation) = (weight(position), values[row] * scale - centre);
                Moments([1.0, weight, weight * deviation, weight * deviation * deviation])
            };
            tally_cells::<_, _, IS_REMOVAL>(strips, features, tally, fetch, |cell| (0, cell));
        }
        _ => unreachable!("a tile is made for its targets"),
    }
}

/// The engine's hottest loop on large nodes. `fetch(position, row)` gets a row's target, which
/// `split` turns into its class and its cell.
#[inline(always)]
fn tally_cells<C: Cell, T: Copy, const IS_REMOVAL: bool>(
    strips: &mut [Strip<C>],
    features: &Range<usize>,
    tally: &Tally,
    fetch: impl Fn(usize, usize) -> T,
    split: impl Fn(T) -> (u32, C),
) {
    let (tile, rows) = (tally.bins.tile_of(features.start), tally.node.rows);
    if features.len() == 1 {
        let bins: Vec<u8> = tally.bins.of_rows(features.start, rows).collect();
        for (position, (bin, &row)) in bins.into_iter().zip(rows).enumerate() {
            let (class, added) = split(fetch(position, row as usize));
            let cell = &mut strips[class as usize][usize::from(bin)];
            *cell = cell.combined::<IS_REMOVAL>(added);
        }
        return;
    }
    let (first_lane, n_lanes) = (features.start % LANES, features.len());
    let mut block = Vec::with_capacity(rows.len().min(BLOCK_ROWS));
    for (first, rows) in (0..).step_by(BLOCK_ROWS).zip(rows.chunks(BLOCK_ROWS)) {
        let fetch = |(i, &row): (usize, &u32)| (tile[row as usize], fetch(first + i, row as usize));
        block.clear();
        block.extend(rows.iter().enumerate().map(fetch));
        macro_rules! tally_lanes {
            ($first:expr, $count:expr) => {{
                let strips = &mut strips[$first..];
                for (bins, target) in &block {
                    let (class, added) = split(*target);
                    let strips = &mut strips[class as usize * n_lanes..][..$count];
                    for (strip, &bin) in
                        strips.iter_mut().zip(&bins[first_lane + $first..][..$count])
                    {
                        let cell = &mut strip[usize::from(bin)];
                        *cell = cell.combined::<IS_REMOVAL>(added);
                    }
                }
            }};
        }
        for lane in (0..n_lanes / GROUP).map(|group| group * GROUP) {
            tally_lanes!(lane, GROUP);
        }
        for lane in n_lanes / GROUP * GROUP..n_lanes {
            tally_lanes!(lane, 1);
        }
    }
}

/// One feature's histogram, read as sums of the node that `criterion` holds.
pub struct FeatureHistogram<'a> {
    pub(super) tile: &'a Tile,
    pub(super) feature: usize,
    pub(super) criterion: &'a Criterion,
    /// Each class's place among the origin's.
    pub(super) places: &'a [u32],
    /// A deviation of the node is the origin's times `stretch`, plus `shift`.
    pub(super) stretch: f64,
    pub(super) shift: f64,
}

impl FeatureHistogram<'_> {
    /// The strip of each of the node's classes.
    #[inline(always)]
    fn strips(&self) -> impl Iterator<Item = usize> {
        let (features, classes) = (&self.tile.features, &self.criterion.outputs[0].classes);
        let lane = self.feature - features.start;
        classes
            .iter()
            .map(move |&class| self.places[class as usize] as usize * features.len() + lane)
    }

    pub fn has_rows(&self, bin: usize) -> bool {
        match &self.tile.strips {
            Strips::Counts(strips) => self.strips().any(|strip| strips[strip][bin] > 0),
            Strips::Weights(strips) => self.strips().any(|strip| strips[strip][bin][0] > 0.0),
            Strips::Moments(strips) => {
                strips[self.feature - self.tile.features.start][bin].0[0] > 0.0
            }
        }
    }

    /// Fills each lane of `sums` from the next `N` bins, starting at `first`. The missing values' bin
    /// counts only if it is the first. Returns a bit for each lane that has rows.
    #[inline]
    pub fn read<const N: usize>(&self, first: usize, sums: &mut [Lanes]) -> u16 {
        read::<N>(self, first, sums)
    }
}

#[inline(always)]
fn totals<C: Cell, const N: usize>(strip: &Strip<C>, first: usize) -> [C; Lanes::COUNT] {
    #[inline(always)]
    fn total<C: Cell>(cells: &[C]) -> C {
        let mut total = C::default();
        for &cell in cells {
            total = total.combined::<false>(cell);
        }
        total
    }

    let cells = &strip[first..][..N * Lanes::COUNT];
    let mut totals = [C::default(); Lanes::COUNT];
    for lane in 0..Lanes::COUNT {
        totals[lane] = if N == 1 { cells[lane] } else { total(&cells[lane * N..][..N]) };
    }
    if first + cells.len() - 1 == usize::from(MISSING_BIN) {
        totals[Lanes::COUNT - 1] = total(&cells[cells.len() - N..][..N - 1]);
    }
    totals
}

#[inline(always)]
fn lanes_of<C: Copy>(cells: &[C; Lanes::COUNT], field: impl Fn(C) -> f64) -> Lanes {
    let mut lanes = Lanes::default();
    for (lane, &cell) in lanes.0.iter_mut().zip(cells) {
        *lane = field(cell);
    }
    lanes
}

#[multiversion(targets = "simd")]
fn read<const N: usize>(histogram: &FeatureHistogram, first: usize, sums: &mut [Lanes]) -> u16 {
    let FeatureHistogram { tile, feature, criterion, stretch, shift, .. } = *histogram;
    let (size, parts) = sums.split_at_mut(OUTPUTS);
    let (mut rows, mut weight, scale) =
        (Lanes::default(), Lanes::default(), criterion.weight_scale);
    match &tile.strips {
        Strips::Counts(strips) => {
            for (part, strip) in parts.iter_mut().zip(histogram.strips()) {
                *part =
                    lanes_of(&totals::<_, N>(&strips[strip], first), |count| (count as i32).into());
                rows += *part;
            }
            weight = rows;
        }
        Strips::Weights(strips) => {
            for (part, strip) in parts.iter_mut().zip(histogram.strips()) {
                let cells = totals::<_, N>(&strips[strip], first);
                // Subtraction leaves dust in a cell that has no rows.
                *part = lanes_of(&cells, |cell| if cell[0] > 0.0 { cell[1] } else { 0.0 }).max(0.0)
                    * scale;
                rows += lanes_of(&cells, |cell| cell[0]);
                weight += *part;
            }
        }
        Strips::Moments(strips) => {
            let cells = totals::<_, N>(&strips[feature - tile.features.start], first);
            rows = lanes_of(&cells, |cell| cell.0[0]);
            let scale = rows.min(1.0) * scale;
            weight = lanes_of(&cells, |cell| cell.0[1]) * scale;
            let sum = lanes_of(&cells, |cell| cell.0[2]) * scale * stretch;
            let squares = lanes_of(&cells, |cell| cell.0[3]) * scale * stretch * stretch;
            parts[0] = sum + weight * shift;
            parts[1] = squares + (sum + parts[0]) * shift;
        }
    }
    (size[ROWS], size[WEIGHT]) = (rows, weight);
    rows.reaching(1.0)
}
