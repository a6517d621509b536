//! How CART divides the levels of a category into two sets.

use std::cmp::Reverse;

use super::Search;
use super::candidate::{Candidate, Cut};
use super::draws::{feature_seed, uniform_draws};
use super::groups::Groups;
use super::record::Record;
use super::subset::Subset;
use crate::criterion::{Output, Side, WEIGHT};
use crate::params::Impurity;
use crate::tree::{Missing, Test};

const MAX_EXHAUSTIVE_GROUPS: usize = 12;
const MAX_EXHAUSTIVE_MEDIAN_GROUPS: usize = 10;
const MAX_ORDERING_CLASSES: usize = 16;
const MAX_REFINING_PASSES: usize = 8;

impl Search<'_> {
    /// The best allowed split or, where there are too many to try, a good one.
    /// `None` also if it gains less than `floor`.
    pub(super) fn best_subset(&self, groups: &Groups, floor: f64) -> Option<Candidate> {
        let subset = &mut Subset::empty(groups, self.criterion);
        if let Some(order) = self.optimal_order(groups) {
            self.take_best_prefix(subset, &[order], |_| true)?;
            if self.limits.allow(subset, 0) {
                return self.candidate_of(groups, subset, floor);
            }
            subset.clear();
        }
        let most_groups = match self.criterion.impurity {
            Impurity::AbsoluteError => MAX_EXHAUSTIVE_MEDIAN_GROUPS,
            _ => MAX_EXHAUSTIVE_GROUPS,
        };
        if groups.len() <= most_groups {
            self.take_best_of_all(subset, groups.len())?;
        } else {
            let orders = self.promising_orders(groups, subset);
            self.take_best_prefix(subset, &orders, |subset| self.limits.allow(subset, 0))?;
            self.refine(subset, groups.len());
        }
        self.candidate_of(groups, subset, floor)
    }

    pub(super) fn random_subset(&self, groups: &Groups, floor: f64) -> Option<Candidate> {
        let draws = uniform_draws(feature_seed(self.seed, groups.feature));
        let mut is_member: Vec<bool> = draws.take(groups.len()).map(|u| u < 0.5).collect();
        is_member[groups.len() - 1] ^= is_member.iter().all(|&other| other == is_member[0]);
        let subset = &mut Subset::empty(groups, self.criterion);
        (0..groups.len()).filter(|&group| is_member[group]).for_each(|group| subset.flip(group));
        self.candidate_of(groups, subset, floor).filter(|_| self.limits.allow(subset, 0))
    }

    fn candidate_of(&self, groups: &Groups, subset: &mut Subset, floor: f64) -> Option<Candidate> {
        let gain = Some(subset.gain()).filter(|&gain| gain >= floor)?;
        let branch_of = |group: usize| u32::from(subset.is_member[group] != subset.is_member[0]);
        let levels = [0, 1].map(|branch| {
            let members = (0..groups.n_levels()).filter(|&group| branch_of(group) == branch);
            members.map(|group| groups.level(group)).collect()
        });
        Some(Candidate {
            feature: groups.feature,
            cut: Cut::Test(Test::Subsets(Box::new(levels))),
            missing: groups.of_missing().map(|_| Missing::Branch(branch_of(groups.len() - 1))),
            gain,
            side_weight: subset.size().1,
        })
    }

    /// Makes the empty `subset` the best allowed start of any of the `orders`.
    fn take_best_prefix(
        &self,
        subset: &mut Subset,
        orders: &[Vec<usize>],
        is_allowed: impl Fn(&Subset) -> bool,
    ) -> Option<()> {
        let mut record = Record::new(self.criterion.tolerance());
        for (rank, order) in (0..).zip(orders).take_while(|_| !self.interrupt.is_raised()) {
            subset.clear();
            for length in 1..order.len() {
                subset.flip(order[length - 1]);
                if is_allowed(subset) {
                    let prefix = (rank as usize, length);
                    record.offer(subset.gain(), (rank, length as u64), subset.size().1, prefix);
                }
            }
        }
        let (best, length) = record.winner()?;
        subset.clear();
        orders[best][..length].iter().for_each(|&group| subset.flip(group));
        Some(())
    }

    /// Makes the empty `subset` the best allowed one, counting through them all in binary.
    fn take_best_of_all(&self, subset: &mut Subset, n_groups: usize) -> Option<()> {
        let mut record = Record::new(self.criterion.tolerance());
        // The first group is always a member, and bit i stands for group i + 1.
        for others in (0_u64..(1 << (n_groups - 1)) - 1).take_while(|_| !self.interrupt.is_raised())
        {
            let carried = if others == 0 { 0 } else { others.trailing_zeros() as usize };
            subset.undo(carried);
            subset.flip(if others == 0 { 0 } else { carried + 1 });
            if self.limits.allow(subset, 0) {
                record.offer(subset.gain(), (0, others), subset.size().1, others << 1 | 1);
            }
        }
        let bits = record.winner()?;
        subset.clear();
        (0..n_groups).filter(|group| bits >> group & 1 == 1).for_each(|group| subset.flip(group));
        Some(())
    }

    /// Moves one group at a time to the other side, while that raises the gain.
    fn refine(&self, subset: &mut Subset, n_groups: usize) {
        let (tolerance, mut best) = (self.criterion.tolerance(), subset.gain());
        for _ in (0..MAX_REFINING_PASSES).take_while(|_| !self.interrupt.is_raised()) {
            let before = best;
            for group in 0..n_groups {
                subset.flip(group);
                let gain = if self.limits.allow(subset, 0) { subset.gain() } else { f64::MIN };
                match gain - tolerance.around(gain, subset.size().1) > best {
                    true => best = gain,
                    false => subset.undo(1),
                }
            }
            if best == before {
                break;
            }
        }
    }

    /// An order of the groups that is known to have the best subset among its cuts.
    fn optimal_order(&self, groups: &Groups) -> Option<Vec<usize>> {
        let [output] = &self.criterion.outputs[..] else { return None };
        match self.criterion.impurity {
            Impurity::AbsoluteError => None,
            Impurity::SquaredError | Impurity::Poisson => {
                Some(self.order_by(groups, output.span.start))
            }
            _ => (output.classes.len() == 2).then(|| self.order_by(groups, output.span.start + 1)),
        }
    }

    fn promising_orders(&self, groups: &Groups, empty: &mut Subset) -> Vec<Vec<usize>> {
        let mut orders = Vec::new();
        for (index, output) in self.criterion.outputs.iter().enumerate() {
            if self.criterion.impurity.is_for_classes() {
                orders.extend(self.heaviest_classes(output).map(|sum| self.order_by(groups, sum)));
                continue;
            }
            orders.push(self.order_by(groups, output.span.start));
            let median_of = |group| {
                empty.flip(group);
                let median = empty.median(index);
                empty.undo(1);
                median
            };
            let medians: Option<Vec<f64>> = (0..groups.len()).map(median_of).collect();
            orders.extend(medians.map(|medians| self.ascending(medians.into_iter())));
        }
        orders
    }

    /// Their places in the sums, in class order.
    fn heaviest_classes(&self, output: &Output) -> impl Iterator<Item = usize> {
        let totals = &self.criterion.totals;
        let mut places: Vec<usize> = output.span.clone().collect();
        places.sort_by_key(|&place| Reverse(quantised(totals[place] / totals[WEIGHT])));
        places.truncate(MAX_ORDERING_CLASSES);
        places.sort_unstable();
        places.into_iter()
    }

    /// The groups by one of their sums per unit of weight: a class's fraction, or the mean.
    fn order_by(&self, groups: &Groups, sum: usize) -> Vec<usize> {
        self.ascending((0..groups.len()).map(|g| groups.sums(g)[sum] / groups.sums(g)[WEIGHT]))
    }

    /// Keys that differ only by rounding stay in their order.
    fn ascending(&self, keys: impl Iterator<Item = f64>) -> Vec<usize> {
        let per_spread = 1.0 / self.criterion.spread();
        let mut keyed: Vec<_> = keys.map(|key| quantised(key * per_spread)).zip(0..).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, group)| group).collect()
    }
}

/// A number in steps of about 1e-9. The odd factor keeps simple fractions off the steps' edges.
fn quantised(number: f64) -> i64 {
    (number * 1.000_000_123_456_789e9).round() as i64
}
