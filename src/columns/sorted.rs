//! A node's rows in the order of each feature.
//!
//! A child's columns are its parent's without the other rows, so a subtree sorts only once. Columns
//! that have become constant are dropped, and a column need not list the rows that have its most
//! common value, which for a sparse matrix are the zeros.

use std::cell::Cell;

use crate::parallel;

/// In a map from a parent's positions to a child's, a row that the child does not have.
pub const DROPPED: u32 = u32::MAX;

/// A row's position in the node, below a *key* that is ordered and equal as its value is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry(u64);

impl Entry {
    pub const MISSING_KEY: u32 = u32::MAX;

    #[inline]
    pub fn new(key: u32, position: u32) -> Self {
        Self(u64::from(key) << 32 | u64::from(position))
    }

    #[inline]
    pub fn key(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    pub fn position(self) -> usize {
        self.0 as u32 as usize
    }
}

/// One feature's entries in order, with missing values last. A category's keys are its level codes.
#[derive(Debug, Clone, Copy)]
pub struct Column<'a> {
    pub feature: u32,
    pub entries: &'a [Entry],
    /// The key that the unlisted rows would have.
    pub common_key: u32,
}

impl<'a> Column<'a> {
    /// The entries of the values that are present, and of those that are missing.
    #[inline]
    pub fn split_off_missing(&self) -> (&'a [Entry], &'a [Entry]) {
        let is_present = |entry: &Entry| entry.key() != Entry::MISSING_KEY;
        match self.entries.last().is_none_or(is_present) {
            true => (self.entries, &[]),
            false => self.entries.split_at(self.entries.partition_point(is_present)),
        }
    }
}

/// Whether a column of `n_rows` that lists these keys has two values, counting missing as one.
#[inline]
fn varies<T>(entries: &[T], n_rows: usize, key: impl Fn(&T) -> u32) -> bool {
    match entries {
        [] => false,
        [first, .., last] if entries.len() == n_rows => key(first) != key(last),
        _ => entries.len() < n_rows,
    }
}

#[derive(Debug, Clone, Copy)]
struct Span {
    feature: u32,
    common_key: u32,
    end: usize,
}

/// Some of a node's columns, by ascending feature: the share of one task.
#[derive(Debug, Default)]
pub struct Shard {
    spans: Vec<Span>,
    /// The columns' entries, and then room.
    entries: Vec<Entry>,
}

impl Shard {
    pub fn with_capacity(n_columns: usize, n_entries: usize) -> Self {
        Self { spans: Vec::with_capacity(n_columns), entries: Vec::with_capacity(n_entries) }
    }

    #[inline]
    fn n_entries(&self) -> usize {
        self.spans.last().map_or(0, |span| span.end)
    }

    /// Adds a column of a node of `n_rows`, unless it is constant.
    pub fn push(&mut self, column: Column, n_rows: usize) {
        if varies(column.entries, n_rows, |entry| entry.key()) {
            self.entries.extend_from_slice(column.entries);
            let Column { feature, common_key, .. } = column;
            self.spans.push(Span { feature, common_key, end: self.entries.len() });
        }
    }

    #[inline]
    fn column(&self, index: usize) -> Column<'_> {
        let Span { feature, common_key, end } = self.spans[index];
        let start = index.checked_sub(1).map_or(0, |previous| self.spans[previous].end);
        Column { feature, common_key, entries: &self.entries[start..end] }
    }

    #[inline]
    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        (0..self.spans.len()).map(|index| self.column(index))
    }

    /// Appends the columns of the child that `positions` maps to, which has `n_rows`.
    fn copy_into(&mut self, positions: &[u32], n_rows: usize, child: &mut Self) {
        let entries = Cell::from_mut(&mut self.entries[..]).as_slice_of_cells();
        let (mut start, mut end) = (0, child.n_entries());
        for span in &self.spans {
            let column = &entries[std::mem::replace(&mut start, span.end)..span.end];
            let needed = end + column.len().min(n_rows) + 1;
            if child.entries.len() < needed {
                child.entries.resize(needed.max(child.entries.capacity()), Entry::default());
            }
            let room = Cell::from_mut(&mut child.entries[end..]).as_slice_of_cells();
            if let Some(length) = copy_column(column, positions, n_rows, room) {
                end += length;
                child.spans.push(Span { end, ..*span });
            }
        }
    }

    /// Like [`Self::copy_into`], in place.
    fn narrow(&mut self, positions: &[u32], n_rows: usize) {
        let entries = Cell::from_mut(&mut self.entries[..]).as_slice_of_cells();
        let (mut start, mut end) = (0, 0);
        self.spans.retain_mut(|span| {
            let column = &entries[std::mem::replace(&mut start, span.end)..span.end];
            let length = copy_column(column, positions, n_rows, &entries[end..]);
            end += length.unwrap_or(0);
            span.end = end;
            length.is_some()
        });
    }
}

/// Copies and renumbers the entries that a child keeps, and counts them unless they are constant.
/// Every entry is written, and the dropped ones are overwritten, because a branch would be a guess.
#[inline]
fn copy_column(
    column: &[Cell<Entry>],
    positions: &[u32],
    n_rows: usize,
    room: &[Cell<Entry>],
) -> Option<usize> {
    let mut length = 0;
    for entry in column {
        let (entry, position) = (entry.get(), positions[entry.get().position()]);
        room[length].set(Entry::new(entry.key(), position));
        length += usize::from(position != DROPPED);
    }
    varies(&room[..length], n_rows, |entry| entry.get().key()).then_some(length)
}

/// All the columns that vary in a node.
#[derive(Debug, Default)]
pub struct Sorted {
    pub shards: Vec<Shard>,
}

impl Sorted {
    pub fn n_entries(&self) -> usize {
        self.shards.iter().map(Shard::n_entries).sum()
    }

    pub fn n_columns(&self) -> usize {
        self.shards.iter().map(|shard| shard.spans.len()).sum()
    }

    /// `None` if the feature is constant.
    #[inline]
    pub fn find(&self, feature: u32) -> Option<Column<'_>> {
        let may_hold = |shard: &&Shard| shard.spans.last().is_some_and(|s| s.feature >= feature);
        let shard = self.shards.iter().find(may_hold)?;
        let index = shard.spans.binary_search_by_key(&feature, |span| span.feature).ok()?;
        Some(shard.column(index))
    }

    /// The columns of a child of `n_rows`, to whose positions `positions` maps this node's.
    /// They are in one shard unless the job `is_large`.
    pub fn select(&mut self, positions: &[u32], n_rows: usize, is_large: bool) -> Self {
        let select = |shards: &mut [Shard]| {
            let n_columns: usize = shards.iter().map(|shard| shard.spans.len()).sum();
            let n_entries: usize = shards.iter().map(Shard::n_entries).sum();
            // A guess, with a margin, for columns that do not list every row.
            let likely = (n_entries + n_entries / 4) / positions.len() * n_rows + 2 * n_rows;
            let n_entries = likely.min(n_columns * n_rows) + 1;
            let mut child = Shard::with_capacity(n_columns.min(n_entries), n_entries);
            shards.iter_mut().for_each(|shard| shard.copy_into(positions, n_rows, &mut child));
            child
        };
        let shards = match is_large {
            true => parallel::map(self.shards.chunks_mut(1), select),
            false => vec![select(&mut self.shards)],
        };
        Self { shards }
    }

    /// Like [`Self::select`], in place.
    pub fn narrow(&mut self, positions: &[u32], n_rows: usize, is_large: bool) {
        parallel::map_if(is_large, &mut self.shards, |shard| shard.narrow(positions, n_rows));
    }
}
