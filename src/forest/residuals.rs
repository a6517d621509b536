//! Stores numbers without loss, in few bytes if they can nearly be guessed.
//!
//! What is stored is the exclusive-or of a number's bits and its guess's, less the zero bytes at
//! either end. A right guess then takes one byte, and one that is off by rounding, or by a small
//! whole number, two or three.

/// One direction of the coding, so that the guesses are written once for both.
pub(super) trait Coder {
    /// Writes `bits`, or ignores them and reads. Either way returns the true bits.
    fn bits(&mut self, bits: u64, guess: u64) -> u64;

    #[inline]
    fn float(&mut self, number: &mut f64, guess: f64) {
        *number = f64::from_bits(self.bits(number.to_bits(), guess.to_bits()));
    }
}

#[derive(Default)]
pub(super) struct Writer(pub Vec<u8>);

pub(super) struct Reader<'a>(pub &'a [u8]);

impl Coder for Writer {
    #[inline]
    fn bits(&mut self, bits: u64, guess: u64) -> u64 {
        let residual = bits ^ guess;
        let end = 8 - residual.leading_zeros() as usize / 8;
        let start = end.min(residual.trailing_zeros() as usize / 8);
        self.0.push((start << 4 | end) as u8);
        self.0.extend(residual.to_le_bytes().into_iter().take(end).skip(start));
        bits
    }
}

impl Coder for Reader<'_> {
    #[inline]
    fn bits(&mut self, _: u64, guess: u64) -> u64 {
        let (start, end) = (usize::from(self.0[0] >> 4), usize::from(self.0[0] & 15));
        let stored;
        (stored, self.0) = self.0[1..].split_at(end - start);
        let mut residual = [0; 8];
        residual[start..end].copy_from_slice(stored);
        u64::from_le_bytes(residual) ^ guess
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bits_come_back_whatever_the_guess() {
        let patterns: Vec<u64> = (0..64)
            .flat_map(|shift| [1 << shift, u64::MAX << shift, u64::MAX >> shift, 0x101 << shift])
            .chain([0])
            .collect();
        let pairs = || patterns.iter().flat_map(|&a| patterns.iter().map(move |&b| (a, b)));
        let mut writer = Writer::default();
        pairs().for_each(|(bits, guess)| _ = writer.bits(bits, guess));
        let mut reader = Reader(&writer.0);
        assert!(pairs().all(|(bits, guess)| reader.bits(0, guess) == bits));
        assert!(reader.0.is_empty());
    }

    #[test]
    fn good_guesses_take_few_bytes() {
        for (mut number, guess, length) in [(0.3, 0.3, 1), (0.3, 0.1 + 0.2, 2), (3.0, 2.0, 2)] {
            let mut writer = Writer::default();
            writer.float(&mut number, guess);
            assert_eq!(writer.0.len(), length);
        }
    }
}
