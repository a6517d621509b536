//! Finds the best split of one node.
//!
//! A [`Search`] puts each feature to the routine for its kind, and all of them offer *candidates*
//! to a [`Record`], which holds the tie rule. Ordered features all go through one [`scan`]; on large
//! nodes, [`bounded`] first rules out most of the rows that it would visit.

mod bounded;
mod c45;
mod candidate;
mod categories;
mod draws;
mod groups;
mod limits;
mod multiway;
mod random;
mod record;
mod scan;
mod standings;
mod subset;
mod walk;

pub use c45::Cases;
pub use candidate::{Candidate, Choice};
pub use draws::{FeatureOrder, child_seed, feature_seed, uniform_draws};
pub use limits::{Bounds, Limits};
pub use standings::{Bar, Standing, Standings};

use crate::columns::{Column, Dataset, Histogram, NodeRows, Shard, Sorted, Sorter};
use crate::criterion::{Criterion, Sweep, WEIGHT, impurity_of, with_sweep};
use crate::parallel::{self, Interrupt};
use crate::params::{Algorithm, Impurity, Params};
use groups::Groups;
use record::Record;
use scan::Pass;
use walk::Opening;

/// What a search reads the node's features from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The matrix itself: each feature is sorted when its turn comes.
    Matrix,
    Sorted(&'a Sorted),
    /// The bins, with the node's histogram if it keeps one.
    Bins(Option<&'a Histogram>),
}

/// The search of one node.
pub struct Search<'a> {
    pub dataset: &'a Dataset<'a>,
    pub params: &'a Params,
    pub node: NodeRows<'a>,
    pub criterion: &'a Criterion,
    pub source: Source<'a>,
    pub limits: Limits,
    /// Present for C4.5.
    pub cases: Option<&'a Cases<'a>>,
    pub seed: u64,
    /// Once this is raised, the search hurries to an answer that means nothing.
    pub interrupt: &'a Interrupt,
}

/// What some of the features have offered.
struct Findings {
    record: Record<Candidate>,
    /// Each feature's best, in order, for the algorithms that choose among those by gain ratio.
    offers: Vec<Offer>,
    openings: Vec<Opening>,
}

struct Offer {
    candidate: Candidate,
    /// The entropy of the branches' weights.
    split_information: f64,
    /// What C4.5 has taken from the gain of a threshold.
    penalty: Option<f64>,
}

/// Features to search. The first has this place in the order that settles ties.
#[derive(Clone, Copy)]
struct Features<'a> {
    first_rank: u32,
    list: &'a [u32],
}

impl<'a> Features<'a> {
    fn ranked(self) -> impl Iterator<Item = (u32, u32)> + 'a {
        (self.first_rank..).zip(self.list.iter().copied())
    }

    fn chunks(self, length: usize) -> impl Iterator<Item = Self> {
        let first_ranks = (self.first_rank..).step_by(length);
        first_ranks
            .zip(self.list.chunks(length))
            .map(|(first_rank, list)| Self { first_rank, list })
    }
}

impl Search<'_> {
    /// The split that the algorithm takes, if any is allowed.
    pub fn best(&self, order: &mut FeatureOrder, sorter: &mut Sorter) -> Option<Choice> {
        if self.cases.is_some_and(|cases| self.is_c45_leaf(cases)) {
            return None;
        }
        let mut findings = self.no_findings();
        match self.params.max_features {
            None => self.search_all(order.unshuffled(), &mut findings, sorter),
            Some(count) => {
                let (mut draws, mut count) = (order.shuffled(self.seed), count as usize);
                while findings.record.is_empty() && findings.offers.is_empty() {
                    let (first_rank, list) = draws.next(count)?;
                    self.search(Features { first_rank, list }, &mut findings, sorter);
                    count = 1;
                }
            }
        }
        let winner = match self.params.algorithm {
            Algorithm::Cart | Algorithm::RandomCart => findings.record.winner(),
            Algorithm::GainRatioCart => self.greatest_gain_ratio(findings.offers),
            Algorithm::Id3 => {
                findings.record.winner().filter(|best| self.is_worth_an_id3_split(best))
            }
            Algorithm::C45 => self.choose_c45(self.cases?, findings.offers),
        };
        winner.map(|candidate| self.resolve(candidate))
    }

    #[inline]
    fn no_findings(&self) -> Findings {
        let record = Record::new(self.criterion.tolerance());
        Findings { record, offers: Vec::new(), openings: Vec::new() }
    }

    fn search_all(&self, list: &[u32], findings: &mut Findings, sorter: &mut Sorter) {
        let Source::Sorted(sorted) = self.source else {
            return self.search(Features { first_rank: 0, list }, findings, sorter);
        };
        let is_large = sorted.shards.len() > 1 && self.dataset.plan.n_tasks(sorted.n_entries()) > 1;
        self.share(
            is_large,
            sorted.shards.iter(),
            findings,
            sorter,
            |shard: &Shard, findings, _| {
                with_sweep!(self.criterion, |sweep| {
                    for column in shard.columns() {
                        if self.is_done(findings) {
                            break;
                        }
                        self.search_column(sweep, column, column.feature, findings);
                    }
                })
            },
        );
    }

    fn search(&self, features: Features, findings: &mut Findings, sorter: &mut Sorter) {
        if let Source::Bins(histogram) = self.source {
            return self.search_bins(features, histogram, findings, sorter);
        }
        let n_tasks = self.n_tasks(features);
        let parts = features.chunks(features.list.len().div_ceil(n_tasks));
        self.share(n_tasks > 1, parts, findings, sorter, |features, findings, sorter| {
            with_sweep!(self.criterion, |sweep| {
                for (rank, feature) in features.ranked() {
                    if self.is_done(findings) {
                        break;
                    }
                    self.search_feature(sweep, feature, rank, findings, sorter);
                }
            })
        });
    }

    #[inline]
    fn n_tasks(&self, features: Features) -> usize {
        let (plan, n_features) = (&self.dataset.plan, features.list.len());
        plan.n_tasks(plan.n_cells(self.node.rows.len(), n_features)).min(n_features)
    }

    /// Does `work` on each part, in parallel if the job `is_large`, and gathers what it finds.
    #[inline]
    fn share<P: Send>(
        &self,
        is_large: bool,
        parts: impl Iterator<Item = P>,
        findings: &mut Findings,
        sorter: &mut Sorter,
        work: impl Fn(P, &mut Findings, &mut Sorter) + Sync,
    ) {
        if !is_large {
            return parts.for_each(|part| work(part, findings, sorter));
        }
        let search = |part| {
            let mut own = self.no_findings();
            self.dataset.sorters.with(|sorter| work(part, &mut own, sorter));
            own
        };
        for own in parallel::map(parts, search) {
            findings.record.merge(own.record);
            findings.offers.extend(own.offers);
            findings.openings.extend(own.openings);
        }
    }

    /// A split that leaves no loss cannot be beaten by a later feature.
    #[inline]
    fn is_done(&self, findings: &Findings) -> bool {
        findings.record.is_perfect(self.criterion.loss) || self.interrupt.is_raised()
    }

    #[inline]
    fn search_feature<S: Sweep>(
        &self,
        sweep: &mut S,
        feature: u32,
        rank: u32,
        findings: &mut Findings,
        sorter: &mut Sorter,
    ) {
        let is_ordered = self.dataset.n_levels(feature as usize).is_none();
        if self.params.algorithm == Algorithm::RandomCart && is_ordered {
            return self.cut_at_random(
                sweep,
                Pass::new(feature, rank),
                &mut findings.record,
                sorter,
            );
        }
        let column = match self.source {
            Source::Sorted(sorted) => sorted.find(feature),
            _ => Some(self.sort(feature, sorter)),
        };
        if let Some(column) = column {
            self.search_column(sweep, column, rank, findings);
        }
    }

    /// The node's column of a feature.
    pub fn sort<'s>(&self, feature: u32, sorter: &'s mut Sorter) -> Column<'s> {
        // C4.5 must meet its cuts in order, and unlisted rows keep a scan from choosing its side.
        let lists_every_row = self.cases.is_some()
            || (self.criterion.has_wide_weights() && !self.dataset.matrix.is_sparse());
        let common = self.dataset.common_value(feature as usize).filter(|_| !lists_every_row);
        sorter.column(self.dataset, feature as usize, self.node.rows, common)
    }

    /// Columns come in the order of their ranks. On small nodes most are dismissed here, for less
    /// than the full search takes to set out.
    #[inline(always)]
    fn search_column<S: Sweep>(
        &self,
        sweep: &mut S,
        column: Column,
        rank: u32,
        found: &mut Findings,
    ) {
        if found.record.to_beat().is_none_or(|gain| self.may_reach(sweep, column, gain)) {
            self.search_column_fully(sweep, column, rank, found);
        }
    }

    #[inline(never)]
    fn search_column_fully<S: Sweep>(
        &self,
        sweep: &mut S,
        column: Column,
        rank: u32,
        found: &mut Findings,
    ) {
        if self.dataset.n_levels(column.feature as usize).is_some() {
            self.search_groups(&Groups::of_column(column, self.criterion), rank, found);
        } else if let Some(cases) = self.cases {
            found.offers.extend(self.c45_cut(cases, column));
        } else {
            self.cut_column(sweep, column, rank, &mut found.record);
        }
        if self.params.algorithm == Algorithm::GainRatioCart {
            let own = std::mem::replace(&mut found.record, Record::new(self.criterion.tolerance()));
            found.offers.extend(own.winner().map(|candidate| self.two_way(candidate)));
        }
    }

    fn search_groups(&self, groups: &Groups, rank: u32, findings: &mut Findings) {
        if groups.len() < 2 {
            return;
        }
        let candidate = match (self.cases, self.params.algorithm) {
            (Some(cases), _) => return findings.offers.extend(self.c45_levels(cases, groups)),
            (_, Algorithm::Id3) => self.branch_per_level(groups),
            (_, Algorithm::RandomCart) => self.random_subset(groups, findings.record.floor),
            _ => self.best_subset(groups, findings.record.floor),
        };
        if let Some(candidate) = candidate {
            findings.record.offer(candidate.gain, (rank, 0), candidate.side_weight, candidate);
        }
    }

    fn two_way(&self, candidate: Candidate) -> Offer {
        let weights =
            [candidate.side_weight, self.criterion.totals[WEIGHT] - candidate.side_weight];
        let split_information = impurity_of(Impurity::Entropy, &weights).max(f64::EPSILON);
        Offer { candidate, split_information, penalty: None }
    }

    /// An offer's gain, less all that rounding may have added.
    fn least_gain(&self, Offer { candidate, .. }: &Offer) -> f64 {
        candidate.gain - self.criterion.tolerance().around(candidate.gain, candidate.side_weight)
    }

    fn average_gain<'o>(&self, offers: impl Iterator<Item = &'o Offer>) -> Option<f64> {
        mean(offers.map(|offer| self.least_gain(offer)))
    }

    /// A lopsided split has a small divisor, so only offers of at least average gain compete.
    fn greatest_gain_ratio(&self, mut offers: Vec<Offer>) -> Option<Candidate> {
        let average = self.average_gain(offers.iter())?;
        offers.retain(|offer| offer.candidate.gain >= average);
        let ratios = offers.iter().map(|offer| self.least_gain(offer) / offer.split_information);
        let greatest = ratios.fold(f64::NEG_INFINITY, f64::max);
        let is_tied = |offer: &Offer| offer.candidate.gain / offer.split_information >= greatest;
        offers.into_iter().find(is_tied).map(|offer| offer.candidate)
    }
}

fn mean(numbers: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = numbers.fold((0.0, 0.0), |(count, sum), x| (count + 1.0, sum + x));
    (count > 0.0).then(|| sum / count)
}
