//! Sums of a node's targets for each bin of each feature.
//!
//! Only the smaller child's rows are tallied: the larger child's histogram is what remains of its
//! parent's. That is exact for counts. For float sums, [`Origin`] says when it no longer will do.

use std::ops::Range;

use super::tile::{FeatureHistogram, Tile};
use super::{Bins, LANES, NodeRows};
use crate::criterion::{Criterion, WEIGHT};
use crate::data::Targets;
use crate::parallel;

/// A large node is tallied in parts of at least this many cells, so that a narrow table has work for
/// many threads. The parts never depend on the threads, and so neither do the sums.
const PART_CELLS: usize = 1 << 18;
const MOST_TASKS: usize = 32;

/// The node that a histogram was first made for. Its cells stay in that node's units.
#[derive(Debug, Clone)]
pub struct Origin {
    pub(super) is_exact: bool,
    pub(super) target_scale: f64,
    pub(super) centre: f64,
    /// The number of its classes, and each class's place among them.
    pub n_classes: usize,
    pub(super) places: Vec<u32>,
    /// In the units of the root's weights.
    weight: f64,
    loss: f64,
}

impl Origin {
    pub fn of(criterion: &Criterion) -> Self {
        let output = &criterion.outputs[0];
        Self {
            is_exact: criterion.impurity.is_for_classes() && !criterion.is_weighted(),
            target_scale: criterion.target_scale,
            centre: output.centre,
            n_classes: output.classes.len(),
            places: output.places(),
            weight: criterion.totals[WEIGHT] / criterion.weight_scale,
            loss: criterion.loss / criterion.weight_scale,
        }
    }

    /// Whether the rounding that the origin's sums carry is still small beside this descendant's.
    pub fn serves(&self, criterion: &Criterion) -> bool {
        const MOST_SHRINKAGE: f64 = 64.0;
        let Criterion { totals, loss, weight_scale, target_scale, .. } = criterion;
        let loss = loss * (self.target_scale / target_scale).powi(2);
        let allowance = MOST_SHRINKAGE / weight_scale;
        self.is_exact
            || (totals[WEIGHT] * allowance >= self.weight && loss * allowance >= self.loss)
    }
}

/// The rows to tally, and where their bins and targets are.
#[derive(Clone, Copy)]
pub struct Tally<'a> {
    pub bins: &'a Bins,
    pub targets: &'a Targets,
    pub origin: &'a Origin,
    pub node: NodeRows<'a>,
    /// By position, the class's place among the origin's, if that is at hand; else empty.
    pub places: &'a [u32],
}

impl Tally<'_> {
    fn part(&self, span: Range<usize>) -> Self {
        let NodeRows { rows, weights } = self.node;
        let places = self.places.get(span.clone()).unwrap_or(&[]);
        let node =
            NodeRows { weights: weights.get(span.clone()).unwrap_or(&[]), rows: &rows[span] };
        Self { node, places, ..*self }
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
        let n_parts =
            (n_rows * features.len().min(LANES) / PART_CELLS).min(MOST_TASKS / starts.len()).max(1);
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
        Self { origin: tally.origin.clone(), tiles }
    }

    /// Takes some of the rows away.
    pub fn remove(&mut self, tally: &Tally, is_large: bool) {
        parallel::map_if(is_large, &mut self.tiles, |tile| tile.remove(tally));
    }

    /// Takes some of the rows away, and returns their own histogram.
    pub fn split_off(&mut self, tally: &Tally, is_large: bool) -> Self {
        let tiles = parallel::map_if(is_large, &mut self.tiles, |tile| {
            let part = Self::new(tile.features.clone(), tally, is_large).tiles.remove(0);
            tile.combine::<true>(&part);
            part
        });
        Self { origin: self.origin.clone(), tiles }
    }

    /// One feature's histogram, read as sums of the node that `criterion` holds.
    pub fn feature<'a>(&'a self, feature: usize, criterion: &'a Criterion) -> FeatureHistogram<'a> {
        let tile = &self.tiles[(feature - self.tiles[0].features.start) / LANES];
        let (origin, output) = (&self.origin, &criterion.outputs[0]);
        let stretch = criterion.target_scale / origin.target_scale;
        let shift = (origin.centre * stretch - output.centre) - output.residual;
        FeatureHistogram { tile, feature, criterion, places: &origin.places, stretch, shift }
    }
}
