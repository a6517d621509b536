//! Sorts a few values by counting, for each, those below it.
//!
//! That is quadratic, but it vectorises and has no branch to guess, which is what a short sort costs.

use multiversion::multiversion;

use super::Entry;

/// The most values that this sorts.
pub const FEW: usize = 64;
const LANES: usize = 8;

/// Replaces `entries` with those of the `values`, which are at these `positions`.
/// A key is one more than twice the number of values below its own.
#[inline]
pub fn sort(values: &[f64], positions: &[u32], entries: &mut Vec<Entry>) {
    let (below, n_present) = count_below(values);
    let mut n_placed = [0_u8; FEW];
    entries.resize(values.len(), Entry::default());
    for ((value, &position), n_below) in values.iter().zip(positions).zip(below) {
        let (first, key) = match value.is_nan() {
            true => (n_present, Entry::MISSING_KEY),
            false => (usize::from(n_below), 2 * u32::from(n_below) + 1),
        };
        entries[first + usize::from(n_placed[first])] = Entry::new(key, position);
        n_placed[first] += 1;
    }
}

/// For each value, how many are below it; and how many are not NaN.
#[multiversion(targets = "simd")]
fn count_below(values: &[f64]) -> ([u8; FEW], usize) {
    let mut below = [0; FEW];
    for (first, below) in (0..values.len()).step_by(LANES).zip(below.as_chunks_mut::<LANES>().0) {
        let group: [f64; LANES] =
            std::array::from_fn(|i| values[(first + i).min(values.len() - 1)]);
        let mut counts = [0_u64; LANES];
        for &other in values {
            (0..LANES).for_each(|lane| counts[lane] += u64::from(other < group[lane]));
        }
        *below = counts.map(|count| count as u8);
    }
    (below, values.iter().filter(|value| !value.is_nan()).count())
}
