//! The tie rule: of the candidates within rounding of the greatest gain, the first wins.
//!
//! The winner does not depend on the order of the offers, so threads and searches may make them in
//! any order, and skip any that are below the [`Record::floor`].

use crate::criterion::Tolerance;

/// A feature's rank, and then a candidate's place among that feature's.
pub type Order = (u32, u64);

struct Rival<T> {
    gain: f64,
    side_weight: f64,
    order: Order,
    item: T,
}

impl<T> Rival<T> {
    #[inline]
    fn excludes(&self, gain: f64, order: Order) -> bool {
        self.gain >= gain && self.order <= order
    }
}

pub struct Record<T> {
    tolerance: Tolerance,
    /// No lower gain can win.
    pub floor: f64,
    greatest: Option<Rival<T>>,
    /// Candidates that gain slightly less but come earlier. There are seldom any.
    earlier: Vec<Rival<T>>,
}

impl<T> Record<T> {
    #[inline]
    pub fn new(tolerance: Tolerance) -> Self {
        Self { tolerance, floor: f64::MIN, greatest: None, earlier: Vec::new() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.greatest.is_none()
    }

    /// Whether a candidate removes all of `loss`, so that no later one can win.
    #[inline]
    pub fn is_perfect(&self, loss: f64) -> bool {
        let least = loss - self.tolerance.of_formula / 2.0;
        self.greatest.as_ref().is_some_and(|greatest| greatest.gain >= least)
    }

    /// What a candidate must gain to win if it comes after all the offers so far.
    #[inline]
    pub fn to_beat(&self) -> Option<f64> {
        self.greatest.as_ref().map(|greatest| greatest.gain + self.tolerance.of_formula / 2.0)
    }

    /// False if such a candidate cannot win.
    #[inline]
    pub fn wants(&self, gain: f64, order: Order) -> bool {
        gain >= self.floor && !self.greatest.as_ref().is_some_and(|g| g.excludes(gain, order))
    }

    #[inline]
    pub fn offer(&mut self, gain: f64, order: Order, side_weight: f64, item: T) {
        if !self.wants(gain, order) {
            return;
        }
        let mut rival = Rival { gain, side_weight, order, item };
        let Some(greatest) = &mut self.greatest else {
            self.floor = self.floor.max(self.tolerance.floor(gain));
            return self.greatest = Some(rival);
        };
        if gain >= greatest.gain {
            self.floor = self.floor.max(self.tolerance.floor(gain));
            std::mem::swap(greatest, &mut rival);
        }
        if self.wants(rival.gain, rival.order) {
            self.keep(rival);
        }
    }

    #[cold]
    fn keep(&mut self, rival: Rival<T>) {
        if !self.earlier.iter().any(|other| other.excludes(rival.gain, rival.order)) {
            let floor = self.floor;
            self.earlier.retain(|o| o.gain >= floor && !rival.excludes(o.gain, o.order));
            self.earlier.push(rival);
        }
    }

    pub fn merge(&mut self, other: Self) {
        for Rival { gain, side_weight, order, item } in
            other.earlier.into_iter().chain(other.greatest)
        {
            self.offer(gain, order, side_weight, item);
        }
    }

    #[inline]
    pub fn winner(self) -> Option<T> {
        let greatest = self.greatest?;
        if self.earlier.is_empty() {
            return Some(greatest.item);
        }
        let least = greatest.gain - self.tolerance.around(greatest.gain, greatest.side_weight);
        let tied = self.earlier.into_iter().filter(|rival| rival.gain >= least);
        tied.chain([greatest]).min_by_key(|rival| rival.order).map(|rival| rival.item)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::criterion::Criterion;
    use crate::data::Targets;
    use crate::params::Impurity;

    #[test]
    fn the_first_of_the_tied_wins_in_any_order_of_offers() {
        let mut criterion = Criterion::new(Impurity::Gini, 1);
        let targets = Targets::Classes { labels: vec![vec![0, 1]], n_classes: vec![2] };
        criterion.load(&targets, &[0, 1], &[]);
        let step = criterion.tolerance().of_formula * 0.6;
        let gains = [0.1, 0.5 - 2.0 * step, 0.5 - step, 0.5, 0.5];
        for first in 0..gains.len() {
            for stride in 1..gains.len() {
                let mut record = Record::new(criterion.tolerance());
                for place in (0..gains.len()).map(|i| (first + i * stride) % gains.len()) {
                    record.offer(gains[place], (0, place as u64), 1.0, place);
                }
                assert_eq!(record.winner(), Some(2));
            }
        }
    }
}
