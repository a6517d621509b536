//! A one-byte, order-preserving bin for every value of a dense matrix.

use std::sync::OnceLock;

use super::Sorter;
use super::binning::{Binning, MISSING_BIN, Seen};
use super::encode::Encoder;
use crate::data::Matrix;
use crate::error::Result;
use crate::parallel::{self, Interrupt};

/// The features in a *tile*. One load brings a row's bins for all of them.
pub const LANES: usize = 16;

/// Rows that are encoded together: few enough that a C-order block stays in the cache.
const BLOCK_ROWS: usize = 128;

pub struct Bins {
    /// By tile, then by row.
    tiles: Vec<Vec<[u8; LANES]>>,
    /// A feature's own copy of its bins, made when a large node first reads that feature alone.
    columns: Vec<OnceLock<Box<[u8]>>>,
    /// `None` for a category with more levels than there are bins.
    binnings: Vec<Option<Binning>>,
}

impl Bins {
    pub fn encode(
        matrix: &Matrix,
        n_levels: &[u32],
        max_bins: usize,
        interrupt: &Interrupt,
    ) -> Result<Self> {
        let (n_rows, n_features) = matrix.shape();
        let mut binnings = choose_binnings(matrix, n_levels, max_bins, interrupt);
        interrupt.check()?;

        let mut tiles: Vec<_> =
            (0..n_features.div_ceil(LANES)).map(|_| vec![[0; LANES]; n_rows]).collect();
        let n_tasks = parallel::n_tasks(n_rows.div_ceil(8 * BLOCK_ROWS));
        let task_rows = n_rows.div_ceil(n_tasks);
        let mut parts: Vec<_> = tiles.iter_mut().map(|tile| tile.chunks_mut(task_rows)).collect();
        let tasks = (0..n_rows).step_by(task_rows).map(|first_row| {
            (first_row, parts.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>())
        });
        let seen = parallel::map(tasks, |(first_row, mut tiles)| {
            encode_rows(matrix, &binnings, first_row, &mut tiles, interrupt)
        });
        interrupt.check()?;
        parallel::map(binnings.chunks_mut(LANES).enumerate(), |(tile, binnings)| {
            for (lane, binning) in binnings.iter_mut().enumerate() {
                if let Some(binning) = binning {
                    seen.iter().for_each(|of_task| binning.learn(&of_task[tile][lane]));
                }
            }
        });
        Ok(Self { tiles, columns: vec![OnceLock::new(); n_features], binnings })
    }

    pub fn n_features(&self) -> usize {
        self.binnings.len()
    }

    #[inline]
    pub fn binning(&self, feature: usize) -> Option<&Binning> {
        self.binnings[feature].as_ref()
    }

    /// The rows of the tile that holds `feature`.
    #[inline]
    pub fn tile_of(&self, feature: usize) -> &[[u8; LANES]] {
        &self.tiles[feature / LANES]
    }

    /// The feature's bin in each of `rows`.
    #[inline]
    pub fn of_rows<'a>(
        &'a self,
        feature: usize,
        rows: &'a [u32],
    ) -> impl ExactSizeIterator<Item = u8> + Clone + 'a {
        let (bins, stride) = self.of_feature(feature, rows.len());
        rows.iter().map(move |&row| bins[row as usize * stride])
    }

    /// The feature's bins and the step between rows, laid out for a node of `n_rows`. A column has
    /// many of a large node's rows in a cache line; a small node's tiles are in the cache already.
    #[inline]
    pub fn of_feature(&self, feature: usize, n_rows: usize) -> (&[u8], usize) {
        let (tile, column, lane) = (self.tile_of(feature), &self.columns[feature], feature % LANES);
        match column.get() {
            Some(bins) if n_rows >= tile.len() / 256 => (bins, 1),
            None if n_rows >= tile.len() / 8 => {
                (column.get_or_init(|| tile.iter().map(|bins| bins[lane]).collect()), 1)
            }
            _ => (&tile.as_flattened()[lane..], LANES),
        }
    }

    /// Finds the `rows` that lie in the `wanted` bins of a feature.
    pub fn positions_in(
        &self,
        feature: usize,
        rows: &[u32],
        wanted: impl Iterator<Item = u8>,
    ) -> BinPositions {
        let mut is_wanted = [false; 256];
        wanted.for_each(|bin| is_wanted[usize::from(bin)] = true);
        let (bins, stride) = self.of_feature(feature, rows.len());
        let mut found: Vec<u32> = Vec::new();
        for (first, rows) in (0..).step_by(64).zip(rows.chunks(64)) {
            let is_found = |&row: &u32| is_wanted[usize::from(bins[row as usize * stride])];
            let mut bits =
                rows.iter().rfold(0_u64, |bits, row| 2 * bits + u64::from(is_found(row)));
            while bits != 0 {
                found.push(first + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
        let bin_at = |position: u32| usize::from(bins[rows[position as usize] as usize * stride]);
        let mut starts = [0; 257];
        found.iter().for_each(|&position| starts[bin_at(position)] += 1);
        (1..starts.len()).for_each(|bin| starts[bin] += starts[bin - 1]);
        let mut positions = vec![0; found.len()];
        for &position in found.iter().rev() {
            let start = &mut starts[bin_at(position)];
            *start -= 1;
            positions[*start as usize] = position;
        }
        BinPositions { positions, starts }
    }
}

/// Some of a node's positions, by bin.
pub struct BinPositions {
    positions: Vec<u32>,
    starts: [u32; 257],
}

impl BinPositions {
    /// Ascending.
    pub fn of(&self, bin: u8) -> &[u32] {
        let bin = usize::from(bin);
        &self.positions[self.starts[bin] as usize..self.starts[bin + 1] as usize]
    }
}

fn choose_binnings(
    matrix: &Matrix,
    n_levels: &[u32],
    max_bins: usize,
    interrupt: &Interrupt,
) -> Vec<Option<Binning>> {
    let (n_rows, n_features) = matrix.shape();
    let n_sampled = (n_rows / 128).clamp(384, 2048).min(n_rows);
    let sampled: Vec<u32> = (0..n_sampled).map(|i| (i * n_rows / n_sampled) as u32).collect();
    let for_tile = |first: usize| {
        let mut sorter = Sorter::default();
        let features =
            (first..n_features.min(first + LANES)).take_while(|_| !interrupt.is_raised());
        let choose = |feature: usize| match n_levels.get(feature) {
            None | Some(0) => Some(Binning::for_sample(
                &sorter.present_values(matrix, feature, &sampled),
                max_bins,
            )),
            Some(&count) => (count <= MISSING_BIN.into()).then(Binning::for_levels),
        };
        features.map(choose).collect::<Vec<_>>()
    };
    parallel::map((0..n_features).step_by(LANES), for_tile).into_iter().flatten().collect()
}

/// Fills these parts of the tiles, which start at `first_row`, and tells what each feature saw.
fn encode_rows(
    matrix: &Matrix,
    binnings: &[Option<Binning>],
    first_row: usize,
    tiles: &mut [&mut [[u8; LANES]]],
    interrupt: &Interrupt,
) -> Vec<Vec<Seen>> {
    let mut encoders: Vec<_> = binnings.chunks(LANES).map(Encoder::new).collect();
    let (n_rows, mut values) = (tiles[0].len(), [[0.0; LANES]; BLOCK_ROWS]);
    for start in (0..n_rows).step_by(BLOCK_ROWS).take_while(|_| !interrupt.is_raised()) {
        let values = &mut values[..BLOCK_ROWS.min(n_rows - start)];
        for (tile, (encoder, bins)) in encoders.iter_mut().zip(&mut *tiles).enumerate() {
            matrix.copy_block(first_row + start, tile * LANES, values);
            encoder.encode(values, &mut bins[start..][..values.len()]);
        }
    }
    encoders.into_iter().map(Encoder::finish).collect()
}
