//! Sums of a node's targets for each bin of each feature.
//!
//! Only the smaller child's rows are tallied: the larger child's histogram is what remains of its
//! parent's. That is exact for counts. For float sums, [`Origin`] says when it no longer will do.

use std::ops::Range;

use super::{Bins, LANES, NodeRows};
use crate::criterion::{Criterion, OUTPUTS, ROWS, WEIGHT};
use crate::data::Targets;
use crate::parallel;

/// One feature's cells for one class. The padding keeps the same bin of different strips out of one
/// cache set.
type Strip<C> = [C; 256 + 16];

/// A large node is tallied in parts of at least this many rows, so that a narrow table has work for
/// many threads. The parts never depend on the threads, and so neither do the sums.
const PART_ROWS: usize = 1 << 15;
const MOST_TASKS: usize = 32;

/// The node that a histogram was first made for. Its cells stay in that node's units.
#[derive(Debug, Clone, Copy)]
pub struct Origin {
    is_exact: bool,
    target_scale: f64,
    centre: f64,
    /// In the units of the root's weights.
    weight: f64,
    loss: f64,
}

impl Origin {
    pub fn of(criterion: &Criterion) -> Self {
        Self {
            is_exact: criterion.impurity.is_for_classes() && !criterion.is_weighted(),
            target_scale: criterion.target_scale,
            centre: criterion.outputs[0].centre,
            weight: criterion.totals[WEIGHT] / criterion.weight_scale,
            loss: criterion.loss / criterion.weight_scale,
        }
    }

    /// Whether the rounding that the origin's sums carry is still small beside this descendant's.
    pub fn serves(&self, criterion: &Criterion) -> bool {
        const MOST_SHRINKAGE: f64 = 64.0;
        let node = Self::of(criterion);
        let loss = node.loss * (self.target_scale / node.target_scale).powi(2);
        self.is_exact
            || (node.weight * MOST_SHRINKAGE >= self.weight && loss * MOST_SHRINKAGE >= self.loss)
    }
}

/// The rows to tally, and where their bins and targets are.
#[derive(Clone, Copy)]
pub struct Tally<'a> {
    pub bins: &'a Bins,
    pub targets: &'a Targets,
    pub origin: Origin,
    pub node: NodeRows<'a>,
}

impl Tally<'_> {
    fn part(&self, span: Range<usize>) -> Self {
        let NodeRows { rows, weights } = self.node;
        let node =
            NodeRows { weights: weights.get(span.clone()).unwrap_or(&[]), rows: &rows[span] };
        Self { node, ..*self }
    }

    #[inline]
    fn weight(&self, position: usize) -> f64 {
        self.node.weights.get(position).copied().unwrap_or(1.0)
    }
}

/// What one bin holds for one class, or in regression for all its rows.
trait Cell: Copy + Default {
    /// `self + other`, or `self - other` if `IS_REMOVAL`.
    fn combined<const IS_REMOVAL: bool>(self, other: Self) -> Self;
}

/// Rows.
impl Cell for u32 {
    #[inline]
    fn combined<const IS_REMOVAL: bool>(self, other: Self) -> Self {
        if IS_REMOVAL { self.wrapping_sub(other) } else { self.wrapping_add(other) }
    }
}

/// Rows and weight and, in regression, the weighted sums of deviations and of their squares.
impl<const N: usize> Cell for [f64; N]
where
    Self: Default,
{
    #[inline]
    fn combined<const IS_REMOVAL: bool>(self, other: Self) -> Self {
        std::array::from_fn(|i| if IS_REMOVAL { self[i] - other[i] } else { self[i] + other[i] })
    }
}

/// Strips by class, then by feature.
enum Strips {
    Counts(Vec<Strip<u32>>),
    Weights(Vec<Strip<[f64; 2]>>),
    Moments(Vec<Strip<[f64; 4]>>),
}

/// The histograms of some features of one tile.
struct Tile {
    features: Range<usize>,
    strips: Strips,
}

impl Tile {
    fn new(features: Range<usize>, tally: &Tally) -> Self {
        fn zeros<C: Cell>(count: usize) -> Vec<Strip<C>> {
            vec![[C::default(); _]; count]
        }

        let strips = match tally.targets {
            Targets::Numbers { .. } => Strips::Moments(zeros(features.len())),
            Targets::Classes { n_classes, .. } => match tally.origin.is_exact {
                true => Strips::Counts(zeros(features.len() * n_classes[0] as usize)),
                false => Strips::Weights(zeros(features.len() * n_classes[0] as usize)),
            },
        };
        let mut tile = Self { features, strips };
        tile.tally::<false>(tally);
        tile
    }

    fn tally<const IS_REMOVAL: bool>(&mut self, tally: &Tally) {
        let features = self.features.clone();
        match (&mut self.strips, tally.targets) {
            (Strips::Counts(strips), Targets::Classes { labels, .. }) => {
                let labels = &labels[0][..];
                tally_rows::<_, IS_REMOVAL>(strips, features, tally, |_, row| (labels[row], 1));
            }
            (Strips::Weights(strips), Targets::Classes { labels, .. }) => {
                let labels = &labels[0][..];
                let cell = |position, row: usize| (labels[row], [1.0, tally.weight(position)]);
                tally_rows::<_, IS_REMOVAL>(strips, features, tally, cell);
            }
            (Strips::Moments(strips), Targets::Numbers { values }) => {
                let (values, Origin { target_scale, centre, .. }) = (&values[0][..], tally.origin);
                let cell = |position, row: usize| {
                    let (weight, deviation) =
                        (tally.weight(position), values[row] * target_scale - centre);
                    (0, [1.0, weight, weight * deviation, weight * deviation * deviation])
                };
                tally_rows::<_, IS_REMOVAL>(strips, features, tally, cell);
            }
            _ => unreachable!("a tile is made for its targets"),
        }
    }

    fn combine<const IS_REMOVAL: bool>(&mut self, other: &Self) {
        fn combine<C: Cell, const IS_REMOVAL: bool>(strips: &mut [Strip<C>], others: &[Strip<C>]) {
            let cells = strips.as_flattened_mut().iter_mut().zip(others.as_flattened());
            cells.for_each(|(cell, &other)| *cell = cell.combined::<IS_REMOVAL>(other));
        }

        match (&mut self.strips, &other.strips) {
            (Strips::Counts(a), Strips::Counts(b)) => combine::<_, IS_REMOVAL>(a, b),
            (Strips::Weights(a), Strips::Weights(b)) => combine::<_, IS_REMOVAL>(a, b),
            (Strips::Moments(a), Strips::Moments(b)) => combine::<_, IS_REMOVAL>(a, b),
            _ => unreachable!("a tree's tiles are all of one kind"),
        }
    }
}

/// The engine's hottest loop on large nodes. `cell_of(position, row)` is a row's class and cell.
#[inline]
fn tally_rows<C: Cell, const IS_REMOVAL: bool>(
    strips: &mut [Strip<C>],
    features: Range<usize>,
    tally: &Tally,
    cell_of: impl Fn(usize, usize) -> (u32, C),
) {
    #[inline(always)]
    fn run<C: Cell, const IS_REMOVAL: bool>(
        strips: &mut [Strip<C>],
        (first, n_lanes): (usize, usize),
        tally: &Tally,
        cell_of: impl Fn(usize, usize) -> (u32, C),
    ) {
        let tile = tally.bins.tile_of(first);
        let first_lane = if n_lanes == LANES { 0 } else { first % LANES };
        for (position, &row) in tally.node.rows.iter().enumerate() {
            let (class, added) = cell_of(position, row as usize);
            let bins = &tile[row as usize][first_lane..][..n_lanes];
            for (strip, &bin) in strips[class as usize * n_lanes..][..n_lanes].iter_mut().zip(bins)
            {
                strip[usize::from(bin)] = strip[usize::from(bin)].combined::<IS_REMOVAL>(added);
            }
        }
    }

    // Each call is compiled for its own number of lanes, so that the inner loop unrolls.
    match features.len() {
        1 => run::<_, IS_REMOVAL>(strips, (features.start, 1), tally, cell_of),
        4 => run::<_, IS_REMOVAL>(strips, (features.start, 4), tally, cell_of),
        LANES => run::<_, IS_REMOVAL>(strips, (features.start, LANES), tally, cell_of),
        n_lanes => run::<_, IS_REMOVAL>(strips, (features.start, n_lanes), tally, cell_of),
    }
}

/// The histograms of a run of features.
pub struct Histogram {
    pub origin: Origin,
    tiles: Vec<Tile>,
}

impl Histogram {
    /// `features` start a tile or lie within one.
    pub fn new(features: Range<usize>, tally: &Tally, is_large: bool) -> Self {
        let n_rows = tally.node.rows.len();
        let starts = features.clone().step_by(LANES);
        let n_parts = (n_rows / PART_ROWS).min(MOST_TASKS / starts.len()).max(1);
        let tiles = parallel::map_if(is_large, starts, |start| {
            let tally_part = |part: usize| {
                let rows = part * n_rows / n_parts..(part + 1) * n_rows / n_parts;
                Tile::new(start..features.end.min(start + LANES), &tally.part(rows))
            };
            let mut parts = parallel::map_if(is_large && n_parts > 1, 0..n_parts, tally_part);
            let mut whole = parts.swap_remove(0);
            parts.iter().for_each(|part| whole.combine::<false>(part));
            whole
        });
        Self { origin: tally.origin, tiles }
    }

    /// Takes some of the rows away.
    pub fn remove(&mut self, tally: &Tally, is_large: bool) {
        parallel::map_if(is_large, &mut self.tiles, |tile| tile.tally::<true>(tally));
    }

    /// Takes some of the rows away, and returns their own histogram.
    pub fn split_off(&mut self, tally: &Tally, is_large: bool) -> Self {
        let tiles = parallel::map_if(is_large, &mut self.tiles, |tile| {
            let part = Self::new(tile.features.clone(), tally, is_large).tiles.remove(0);
            tile.combine::<true>(&part);
            part
        });
        Self { origin: self.origin, tiles }
    }

    /// One feature's histogram, read as sums of the node that `criterion` holds.
    pub fn feature<'a>(&'a self, feature: usize, criterion: &'a Criterion) -> FeatureHistogram<'a> {
        let tile = &self.tiles[(feature - self.tiles[0].features.start) / LANES];
        let (origin, output) = (self.origin, &criterion.outputs[0]);
        let stretch = criterion.target_scale / origin.target_scale;
        let shift = (origin.centre * stretch - output.centre) - output.residual;
        FeatureHistogram { tile, lane: feature - tile.features.start, criterion, stretch, shift }
    }
}

pub struct FeatureHistogram<'a> {
    tile: &'a Tile,
    lane: usize,
    criterion: &'a Criterion,
    /// A deviation of the node is the origin's times `stretch`, plus `shift`.
    stretch: f64,
    shift: f64,
}

impl FeatureHistogram<'_> {
    pub fn has_rows(&self, bin: usize) -> bool {
        let classes = self.criterion.outputs[0].classes.iter();
        let mut of_classes = classes.map(|&k| k as usize * self.tile.features.len() + self.lane);
        match &self.tile.strips {
            Strips::Counts(strips) => of_classes.any(|strip| strips[strip][bin] > 0),
            Strips::Weights(strips) => of_classes.any(|strip| strips[strip][bin][0] > 0.0),
            Strips::Moments(strips) => strips[self.lane][bin][0] > 0.0,
        }
    }

    /// Sets `sums` to those of the `N` bins from `first`, and says whether they hold any rows.
    #[inline]
    pub fn read<const N: usize>(&self, first: usize, sums: &mut [f64]) -> bool {
        #[inline]
        fn total<C: Cell, const N: usize>(strip: &Strip<C>, first: usize) -> C {
            let cells = strip[first..][..N].iter().copied();
            cells.reduce(Cell::combined::<false>).unwrap_or_default()
        }

        let Self { tile, lane, criterion, stretch, shift } = *self;
        let (size, parts) = sums.split_at_mut(OUTPUTS);
        let classes = criterion.outputs[0].classes.iter();
        let classes =
            parts.iter_mut().zip(classes.map(|&k| k as usize * tile.features.len() + lane));
        let scale = criterion.weight_scale;
        (size[ROWS], size[WEIGHT]) = match &tile.strips {
            Strips::Counts(strips) => {
                let rows = classes.fold(0, |rows, (part, strip)| {
                    let count = total::<_, N>(&strips[strip], first);
                    *part = count.into();
                    rows + count
                });
                (rows.into(), rows.into())
            }
            Strips::Weights(strips) => classes.fold((0.0, 0.0), |(rows, weight), (part, strip)| {
                let cell = total::<_, N>(&strips[strip], first);
                // Subtraction leaves dust in a cell that has no rows.
                *part = if cell[0] > 0.0 { cell[1].max(0.0) * scale } else { 0.0 };
                (rows + cell[0], weight + *part)
            }),
            Strips::Moments(strips) => {
                let [rows, weight, sum, squares] = total::<_, N>(&strips[lane], first);
                let (weight, sum, squares) =
                    (weight * scale, sum * scale * stretch, squares * scale);
                parts[0] = sum + shift * weight;
                parts[1] = squares * stretch * stretch + shift * (sum + parts[0]);
                (rows, weight)
            }
        };
        size[ROWS] > 0.0
    }
}
