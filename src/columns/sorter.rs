//! Sorts a feature's values in a node into a [`Column`].
//!
//! Entries are radix-sorted by a short, coarse key that keeps the order: the value's bin, or its
//! place between the least and the greatest value. Only rows that share a coarse key are compared.

use super::few::{self, FEW};
use super::{Binning, Bins, Column, Dataset, Entry, MISSING_BIN};
use crate::data::{Cells, Matrix, finite_extremes};

/// Below this many entries, comparing is quicker than counting.
const MIN_RADIX_LENGTH: usize = 48;

/// The bits of a key that tell apart the values of one bin.
const BITS_IN_BIN: u32 = 24;

/// Buffers that serve one sort after another.
#[derive(Debug, Default)]
pub struct Sorter {
    /// The values to sort, and the position of each. Both may be longer than the job.
    values: Vec<f64>,
    positions: Vec<u32>,
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    counts: Vec<u32>,
    bins: Vec<u8>,
}

impl Sorter {
    /// The feature's column for these rows. Those that have the `common` value are not listed.
    pub fn column(
        &mut self,
        dataset: &Dataset,
        feature: usize,
        rows: &[u32],
        common: Option<f64>,
    ) -> Column<'_> {
        let matrix = &dataset.matrix;
        let common_key = match (dataset.binned(feature), dataset.n_levels(feature)) {
            (Some((bins, binning)), None)
                if binning.is_discrete
                    && (binning.is_lossless || rows.len() > FEW)
                    && rows.len() < 1 << BITS_IN_BIN =>
            {
                self.sort_by_bin(matrix, bins, binning, feature, rows, common)
            }
            (_, None) => {
                let length = self.gather(matrix, feature, rows, common);
                self.sort_by_value(length, common)
            }
            (_, Some(n_levels)) => {
                self.sort_by_level(matrix, feature, rows, n_levels);
                Entry::MISSING_KEY
            }
        };
        Column { feature: feature as u32, entries: &self.entries, common_key }
    }

    /// The entries of the rows at these `positions` only.
    pub fn part_of_column(
        &mut self,
        matrix: &Matrix,
        feature: usize,
        rows: &[u32],
        positions: &[u32],
    ) -> &[Entry] {
        let chosen: Vec<u32> = positions.iter().map(|&position| rows[position as usize]).collect();
        self.gather(matrix, feature, &chosen, None);
        self.positions[..positions.len()].copy_from_slice(positions);
        self.sort_by_value(positions.len(), None);
        &self.entries
    }

    /// The feature's values in these rows, ascending, less the missing ones.
    pub fn present_values(&mut self, matrix: &Matrix, feature: usize, rows: &[u32]) -> Vec<f64> {
        self.gather(matrix, feature, rows, None);
        self.sort_by_value(rows.len(), None);
        let present = self.entries.iter().take_while(|entry| entry.key() != Entry::MISSING_KEY);
        present.map(|entry| self.values[entry.position()]).collect()
    }

    /// The values in no order, less a sparse matrix's zeros, and the position of each.
    #[inline]
    pub fn stored_values(
        &mut self,
        matrix: &Matrix,
        feature: usize,
        rows: &[u32],
    ) -> (&[f64], &mut [u32]) {
        let length = self.gather(matrix, feature, rows, matrix.is_sparse().then_some(0.0));
        (&self.values[..length], &mut self.positions[..length])
    }

    /// Collects the values other than `common`, which for a sparse matrix must be zero or none.
    fn gather(
        &mut self,
        matrix: &Matrix,
        feature: usize,
        rows: &[u32],
        common: Option<f64>,
    ) -> usize {
        if !matrix.is_sparse() || common.is_none() {
            matrix.gather(feature, rows, &mut self.values);
            return self.number_values(common);
        }
        let Self { values, positions, .. } = self;
        values.clear();
        positions.clear();
        matrix.visit_stored(feature, rows, |position, value| {
            if value != 0.0 && values.len() < rows.len() {
                values.push(value);
                positions.push(position as u32);
            }
        });
        values.len()
    }

    /// Gives the values of all rows their positions, drops the `common` ones, and counts the rest.
    #[inline]
    fn number_values(&mut self, common: Option<f64>) -> usize {
        let Self { values, positions, .. } = self;
        positions.clear();
        positions.extend(0..values.len() as u32);
        let Some(common) = common else { return values.len() };
        let mut length = 0;
        for position in 0..values.len() {
            let value = values[position];
            (values[length], positions[length]) = (value, position as u32);
            length += usize::from(value != common);
        }
        length
    }

    /// Sorts the first `length` gathered values, and returns the key that it left free for `common`.
    fn sort_by_value(&mut self, length: usize, common: Option<f64>) -> u32 {
        let values = &self.values[..length];
        if length <= FEW {
            few::sort(values, &self.positions, &mut self.entries);
            return common
                .map_or(0, |common| 2 * values.iter().filter(|&&x| x < common).count() as u32);
        }
        let (low, high) = finite_extremes(values);
        let (low, high) = if low <= high { (low, high) } else { (0.0, 0.0) };
        let bits = (length.ilog2() + 6).min(30);
        let top = f64::from((1 << bits) - 1);
        // Halves cannot overflow. NaN and infinity come out at the top.
        let scale = ((top - 1.0) / (high / 2.0 - low / 2.0).abs()).min(f64::MAX);
        let coarse_key = |value: f64| ((value / 2.0 - low / 2.0) * scale).min(top) as u32;
        self.entries.clear();
        self.entries.extend((0..).zip(values).map(|(i, &value)| Entry::new(coarse_key(value), i)));
        self.sort_entries(bits);

        let Self { values, positions, entries, .. } = self;
        // Keys are odd, so there is always a free one between two.
        let mut key = 1;
        for run in entries.chunk_by_mut(|a, b| a.key() == b.key()) {
            key = rank(run, key, 2, values) + 2;
        }
        let value_of = |entry: &Entry| values[entry.position()];
        let n_below = common.map_or(0, |common| entries.partition_point(|e| value_of(e) < common));
        let n_missing = entries.iter().rev().take_while(|entry| value_of(entry).is_nan()).count();
        mark_missing(&mut entries[length - n_missing..]);
        restore_positions(entries, positions);
        n_below.checked_sub(1).map_or(0, |last| entries[last].key() + 1)
    }

    fn sort_by_bin(
        &mut self,
        matrix: &Matrix,
        bins: &Bins,
        binning: &Binning,
        feature: usize,
        rows: &[u32],
        common: Option<f64>,
    ) -> u32 {
        let common_bin = common.map(|value| binning.bin_of(value));
        let common_bin = common_bin.filter(|&bin| binning.only_value(bin) == common);
        let skipped = common_bin.map_or(u32::MAX, u32::from);
        // A loop that only fetches overlaps the most cache misses.
        self.bins.clear();
        self.bins.extend(bins.of_rows(feature, rows));
        if rows.len() <= FEW {
            // Bins that lose nothing stand for the values, and are nearer to hand.
            let as_value = |&bin: &u8| if bin == MISSING_BIN { f64::NAN } else { bin.into() };
            self.values.clear();
            self.values.extend(self.bins.iter().map(as_value));
            let common = common_bin.map(f64::from);
            let length = self.number_values(common);
            return self.sort_by_value(length, common);
        }
        let Self { entries, spare, bins, .. } = self;
        spare.resize(spare.len().max(rows.len() + 1), Entry::default());
        let (listed, mut length) = (&mut spare[..=rows.len()], 0);
        for (position, &bin) in (0..).zip(&*bins) {
            listed[length] = Entry::new(u32::from(bin) << BITS_IN_BIN, position);
            length += usize::from(u32::from(bin) != skipped);
        }
        entries.resize(length, Entry::default());
        let mut ends = [0; 256];
        sort_by_digit(&listed[..length], entries, &mut ends, BITS_IN_BIN);

        let run =
            |bin: usize| bin.checked_sub(1).map_or(0, |b| ends[b] as usize)..ends[bin] as usize;
        let searched = if binning.is_lossless { 0..0 } else { binning.used.clone() };
        for bin in searched.filter(|&bin| binning.only_value(bin as u8).is_none()) {
            let run = &mut entries[run(bin)];
            if run.len() > 1 {
                // Values are read once, since another thread may be changing them.
                let value = |entry: &Entry| matrix.get(rows[entry.position()] as usize, feature);
                self.values.clear();
                self.values.extend(run.iter().map(value));
                self.positions.clear();
                self.positions.extend(run.iter().map(|entry| entry.position() as u32));
                (0..).zip(&mut *run).for_each(|(i, entry)| *entry = Entry::new(0, i));
                rank(run, (bin as u32) << BITS_IN_BIN, 1, &self.values);
                restore_positions(run, &self.positions);
            }
        }
        mark_missing(&mut entries[run(MISSING_BIN.into())]);
        common_bin.map_or(0, |bin| u32::from(bin) << BITS_IN_BIN)
    }

    fn sort_by_level(&mut self, matrix: &Matrix, feature: usize, rows: &[u32], n_levels: u32) {
        matrix.gather(feature, rows, &mut self.values);
        let code = |value: f64| value.min(n_levels.into()) as u32;
        self.entries.clear();
        self.entries.extend((0..).zip(&self.values).map(|(i, &value)| Entry::new(code(value), i)));
        self.sort_entries(n_levels.ilog2() + 1);
        let n_present = self.entries.partition_point(|entry| entry.key() < n_levels);
        mark_missing(&mut self.entries[n_present..]);
    }

    /// Sorts entries, whose positions ascend, by their keys of so many `bits`.
    fn sort_entries(&mut self, bits: u32) {
        let Self { entries, spare, counts, .. } = self;
        if entries.len() < MIN_RADIX_LENGTH {
            return entries.sort_unstable();
        }
        let n_passes = bits.div_ceil(entries.len().ilog2().clamp(7, 11));
        let digit_bits = bits.div_ceil(n_passes);
        spare.resize(entries.len(), Entry::default());
        for pass in 0..n_passes {
            counts.clear();
            counts.resize(1 << digit_bits, 0);
            sort_by_digit(entries, spare, counts, pass * digit_bits);
            std::mem::swap(entries, spare);
        }
    }
}

/// A stable counting sort by the digit of the keys above `shift`. `ends` comes zeroed, with a place
/// for each digit, and is left with where each digit's entries end.
#[inline]
fn sort_by_digit(entries: &[Entry], sorted: &mut [Entry], ends: &mut [u32], shift: u32) {
    let mask = ends.len() - 1;
    let digit = |entry: &Entry| (entry.key() >> shift) as usize & mask;
    entries.iter().for_each(|entry| ends[digit(entry)] += 1);
    let mut start = 0;
    for end in ends.iter_mut() {
        start += std::mem::replace(end, start);
    }
    for entry in entries {
        let end = &mut ends[digit(entry)];
        sorted[*end as usize] = *entry;
        *end += 1;
    }
}

/// Sorts a run by value, and gives it keys that rise from `key` by `step`. Returns the last.
#[inline]
fn rank(run: &mut [Entry], mut key: u32, step: u32, values: &[f64]) -> u32 {
    if let [only] = run {
        *only = Entry::new(key, only.position() as u32);
        return key;
    }
    let ordinal = |entry: &Entry| ordinal(values[entry.position()]);
    let mut previous = ordinal(&run[0]);
    if run.iter().any(|entry| ordinal(entry) != previous) {
        run.sort_unstable_by_key(|entry| (ordinal(entry), entry.position()));
        previous = ordinal(&run[0]);
    }
    for entry in run {
        let current = ordinal(entry);
        key += step * u32::from(std::mem::replace(&mut previous, current) != current);
        *entry = Entry::new(key, entry.position() as u32);
    }
    key
}

/// Turns each entry's place among the gathered values into its row's position.
#[inline]
fn restore_positions(entries: &mut [Entry], positions: &[u32]) {
    entries
        .iter_mut()
        .for_each(|entry| *entry = Entry::new(entry.key(), positions[entry.position()]));
}

#[inline]
fn mark_missing(entries: &mut [Entry]) {
    entries.iter_mut().for_each(|e| *e = Entry::new(Entry::MISSING_KEY, e.position() as u32));
}

/// An integer that is ordered and equal as the value is, with every NaN last.
#[inline]
fn ordinal(value: f64) -> i64 {
    // Adding zero turns -0 into 0.
    let bits = (value + 0.0).to_bits() as i64;
    if value.is_nan() { i64::MAX } else { bits ^ ((bits >> 63) as u64 >> 1) as i64 }
}
