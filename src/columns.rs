//! The two forms in which the search reads a node's features.
//!
//! Large nodes have a [`Histogram`] over the one-byte [`Bins`] that are encoded once for each data
//! set. Small nodes have [`Sorted`] columns. A child inherits either from its parent for much less
//! than it costs to make anew.

mod binning;
mod bins;
mod dataset;
mod encode;
mod few;
mod histogram;
mod sorted;
mod sorter;
mod tile;

pub use binning::{Binning, MISSING_BIN};
pub use bins::{BinPositions, Bins, LANES};
pub use dataset::Dataset;
pub use histogram::{Histogram, Origin, Tally};
pub use sorted::{Column, DROPPED, Entry, Heirs, Shard, Sorted};
pub use sorter::Sorter;
pub use tile::FeatureHistogram;

/// A node's ascending row numbers and their weights, which are empty if all are 1.
#[derive(Debug, Clone, Copy)]
pub struct NodeRows<'a> {
    pub rows: &'a [u32],
    pub weights: &'a [f64],
}
