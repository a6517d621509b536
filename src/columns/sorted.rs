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

    /// Appends one heir's columns to `copy`, and then leaves only the other's here.
    fn divide(&mut self, heirs: &Heirs, copy: &mut Self) {
        let Self { spans, entries } = self;
        let entries = Cell::from_mut(&mut entries[..]).as_slice_of_cells();
        let (mut start, mut ends, mut n_kept) = (0, [copy.n_entries(), 0], 0);
        for index in 0..spans.len() {
            let span = spans[index];
            let column = &entries[std::mem::replace(&mut start, span.end)..span.end];
            let wants = [heirs.wants_more(0, copy.spans.len()), heirs.wants_more(1, n_kept)];
            let needed = ends[0] + column.len().min(heirs.n_rows[0]) + 1;
            if wants[0] && copy.entries.len() < needed {
                copy.entries.resize(needed.max(copy.entries.capacity()), Entry::default());
            }
            let room = Cell::from_mut(&mut copy.entries[ends[0]..]).as_slice_of_cells();
            let rooms = [room, &entries[ends[1]..]];
            let [copied, kept] = match wants {
                [true, true] => divide_column::<true, true>(column, heirs, rooms),
                [true, false] => divide_column::<true, false>(column, heirs, rooms),
                [false, true] => divide_column::<false, true>(column, heirs, rooms),
                [false, false] => break,
            };
            ends = [ends[0] + copied, ends[1] + kept];
            if copied > 0 {
                copy.spans.push(Span { end: ends[0], ..span });
            }
            if kept > 0 {
                spans[n_kept] = Span { end: ends[1], ..span };
                n_kept += 1;
            }
        }
        if heirs.n_rows[1] > 0 {
            spans.truncate(n_kept);
        }
    }
}

/// Two children of a node: one gets a copy of its columns, and one gets the columns themselves.
pub struct Heirs<'a> {
    /// For each of the node's positions, the position in each heir or [`DROPPED`].
    pub positions: &'a [[u32; 2]],
    /// Zero for an heir that is absent.
    pub n_rows: [usize; 2],
    /// Whether a node of two rows is sure to split on the first column that varies.
    pub pairs_take_first: bool,
}

impl Heirs<'_> {
    #[inline]
    fn wants_more(&self, heir: usize, n_columns: usize) -> bool {
        self.n_rows[heir] > if self.pairs_take_first && n_columns > 0 { 2 } else { 0 }
    }
}

/// Copies and renumbers the entries that each heir keeps, and counts them unless they are constant.
/// Every entry is written, and the dropped ones are overwritten, because a branch would be a guess.
#[inline(always)]
fn divide_column<const FIRST: bool, const SECOND: bool>(
    column: &[Cell<Entry>],
    heirs: &Heirs,
    rooms: [&[Cell<Entry>]; 2],
) -> [usize; 2] {
    let (positions, mut lengths) = (heirs.positions, [0, 0]);
    for entry in column.iter().map(Cell::get) {
        let places = positions[entry.position()];
        for heir in usize::from(!FIRST)..1 + usize::from(SECOND) {
            rooms[heir][lengths[heir]].set(Entry::new(entry.key(), places[heir]));
            lengths[heir] += usize::from(places[heir] != DROPPED);
        }
    }
    let count = |heir: usize| {
        let kept = &rooms[heir][..lengths[heir]];
        if varies(kept, heirs.n_rows[heir], |entry| entry.get().key()) { kept.len() } else { 0 }
    };
    [count(0), count(1)]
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

    /// `None` if the feature is constant.
    #[inline]
    pub fn find(&self, feature: u32) -> Option<Column<'_>> {
        let may_hold = |shard: &&Shard| shard.spans.last().is_some_and(|s| s.feature >= feature);
        let shard = self.shards.iter().find(may_hold)?;
        let index = shard.spans.binary_search_by_key(&feature, |span| span.feature).ok()?;
        Some(shard.column(index))
    }

    /// Returns the first heir's columns, and becomes the second's. They are in one shard, made of
    /// the `spare` buffers, unless the job `is_large`.
    #[inline]
    pub fn divide(&mut self, heirs: &Heirs, mut spare: Self, is_large: bool) -> Self {
        let divide = |shards: &mut [Shard], copy: &mut Shard| {
            let n_columns: usize = shards.iter().map(|shard| shard.spans.len()).sum();
            let n_entries: usize = shards.iter().map(Shard::n_entries).sum();
            // A guess, with a margin, for columns that do not list every row.
            let n_rows = heirs.n_rows[0];
            let likely = (n_entries + n_entries / 4) / heirs.positions.len() * n_rows + 2 * n_rows;
            let n_entries = likely.min(n_columns * n_rows);
            copy.spans.clear();
            copy.spans.reserve(n_columns.min(n_entries));
            if copy.entries.len() <= n_entries && n_rows > 0 {
                copy.entries = Vec::with_capacity(n_entries + 1);
            }
            shards.iter_mut().for_each(|shard| shard.divide(heirs, copy));
        };
        if is_large {
            let shards = parallel::map(self.shards.chunks_mut(1), |shard| {
                let mut copy = Shard::default();
                divide(shard, &mut copy);
                copy
            });
            return Self { shards };
        }
        spare.shards.resize_with(1, Shard::default);
        divide(&mut self.shards, &mut spare.shards[0]);
        spare
    }

    /// Whether its buffers are few and small enough to keep for another node.
    #[inline]
    pub fn is_worth_keeping(&self) -> bool {
        matches!(&self.shards[..], [shard] if shard.entries.capacity() <= 1 << 14)
    }
}
