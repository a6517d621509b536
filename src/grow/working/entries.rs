//! Each feature's entry in a node's contest: its best split, that split's scores, and the verdict.

use serde::Serialize;

use super::Group;
use crate::criterion::{WEIGHT, impurity_of};
use crate::grow::Grower;
use crate::grow::describe::Describer;
use crate::parallel;
use crate::params::{Algorithm, Impurity};
use crate::splitter::{Bar, Choice, Search, Standing};
use crate::tree::{Missing, Route, Split, Test};

#[derive(Serialize)]
pub struct Entry {
    feature: u32,
    verdict: Verdict,
    trial: Option<Trial>,
}

/// How a feature's split compares with the node's or, at a leaf, with the best there is.
#[derive(Serialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Chosen,
    Better,
    Tied,
    Worse,
    BelowAverage,
    Penalised,
    /// The node finds none of its splits worth taking.
    Declined,
    NotAllowed,
    Constant,
    NotSearched,
}

/// A split and its scores. With neither a threshold nor subsets it has a branch for each level.
#[derive(Serialize)]
struct Trial {
    threshold: Option<f64>,
    margin: f32,
    subsets: Option<[Vec<u32>; 2]>,
    /// The branch that missing values take whole, if the split had to choose one.
    missing_branch: Option<u32>,
    /// Before the penalty.
    gain: f64,
    penalty: f64,
    split_information: f64,
    parts: Option<Parts>,
}

/// Where a split sends the rows. Those that C4.5 divides are in no branch, and are not `known`.
#[derive(Serialize)]
struct Parts {
    /// Only those that have rows, each with its number.
    branches: Vec<(u32, Group)>,
    known: Group,
}

impl Entry {
    pub fn not_searched(feature: u32) -> Self {
        Self { feature, verdict: Verdict::NotSearched, trial: None }
    }
}

impl Grower<'_> {
    /// `best` is the split that the others are compared with.
    pub(super) fn entries(
        &self,
        search: &Search,
        standings: Vec<Option<Standing>>,
        best: Option<Choice>,
        with_parts: bool,
    ) -> Vec<Entry> {
        let mut standings: Vec<_> = (0..).zip(standings).collect();
        let winner = best.map(|best| {
            let place = best.split.feature as usize;
            if standings[place].1.as_ref().is_some_and(|own| own.choice.is_like(&best.split)) {
                return place;
            }
            standings.push((best.split.feature, Some(self.standing_of(search, best))));
            standings.len() - 1
        });
        let score = |standing: &Standing| match self.params.algorithm {
            Algorithm::C45 | Algorithm::GainRatioCart => {
                standing.choice.gain / standing.split_information
            }
            _ => standing.choice.gain,
        };
        let to_beat = winner.and_then(|place| standings[place].1.as_ref()).map(score);
        let verdict = |standing: &Standing| match (standing.bar, to_beat) {
            (Some(Bar::Penalty), _) => Verdict::Penalised,
            (_, None) => Verdict::Declined,
            (Some(Bar::BelowAverage), _) => Verdict::BelowAverage,
            (None, Some(to_beat)) => match score(standing) - to_beat {
                lead if lead.abs() <= search.tie_margin(to_beat) => Verdict::Tied,
                lead if lead > 0.0 => Verdict::Better,
                _ => Verdict::Worse,
            },
        };
        let plan = &self.dataset.plan;
        let is_large = plan.n_tasks(plan.n_cells(search.node.rows.len(), standings.len())) > 1;
        parallel::map_if(is_large, standings.iter().enumerate(), |(place, (feature, standing))| {
            let verdict = match standing {
                _ if winner == Some(place) => Verdict::Chosen,
                Some(standing) => verdict(standing),
                None if self.is_constant(*feature, search.node.rows) => Verdict::Constant,
                None => Verdict::NotAllowed,
            };
            let trial = standing.as_ref().map(|standing| self.trial(search, standing, with_parts));
            Entry { feature: *feature, verdict, trial }
        })
    }

    /// Scores a split that the search did not offer: one drawn at random, or raised from below.
    fn standing_of(&self, search: &Search, choice: Choice) -> Standing {
        let criterion = search.criterion;
        let Parts { branches, known } = self.parts(search, &choice.split);
        let total = criterion.totals[WEIGHT] / criterion.weight_scale * self.header.weight_unit;
        let mut shares: Vec<f64> = branches.iter().map(|(_, part)| part.weight / total).collect();
        let removed = branches.iter().map(|(_, part)| known.impurity - part.impurity);
        let decrease: f64 = removed.zip(&shares).map(|(removed, share)| removed * share).sum();
        shares.push(1.0 - known.weight / total);
        Standing {
            choice: Choice { gain: decrease / self.as_decrease(1.0, criterion), ..choice },
            penalty: 0.0,
            split_information: impurity_of(Impurity::Entropy, &shares),
            bar: None,
        }
    }

    fn trial(&self, search: &Search, standing: &Standing, with_parts: bool) -> Trial {
        let Choice { split, has_missing_rule, margin, gain } = &standing.choice;
        let (threshold, subsets) = match &split.test {
            Test::Threshold(threshold) => (Some(*threshold), None),
            Test::Subsets(subsets) => (None, Some((**subsets).clone())),
            Test::Levels(_) => (None, None),
        };
        let missing_branch = match split.missing {
            Missing::Branch(branch) if *has_missing_rule => Some(branch),
            _ => None,
        };
        Trial {
            threshold,
            margin: *margin,
            subsets,
            missing_branch,
            gain: self.net_decrease(gain + standing.penalty, search.criterion),
            penalty: self.as_decrease(standing.penalty, search.criterion),
            split_information: standing.split_information,
            parts: (with_parts && !self.interrupt.is_raised()).then(|| self.parts(search, split)),
        }
    }

    fn parts(&self, search: &Search, split: &Split) -> Parts {
        let (node, mut values) = (search.node, Vec::new());
        self.dataset.matrix.gather(split.feature as usize, node.rows, &mut values);
        let routes = values.iter().map(|&value| split.route(value)).enumerate();
        let mut known: Vec<(u32, usize)> = routes
            .filter_map(|(position, route)| match route {
                Route::Branch(branch) => Some((branch, position)),
                Route::Divide => None,
            })
            .collect();
        known.sort_by_key(|&(branch, _)| branch);
        let mut describer = Describer::new(&self.dataset.targets, &self.header);
        let mut group = |part: &[(u32, usize)]| {
            let positions = || part.iter().map(|&(_, position)| position);
            let rows: Vec<u32> = positions().map(|position| node.rows[position]).collect();
            let weights = positions().filter_map(|position| node.weights.get(position).copied());
            self.group(&rows, &weights.collect::<Vec<_>>(), &mut describer)
        };
        let branches = known.chunk_by(|a, b| a.0 == b.0).map(|part| (part[0].0, group(part)));
        Parts { branches: branches.collect(), known: group(&known) }
    }

    /// Whether the rows have at most one value of the feature, apart from missing ones that the
    /// algorithm cannot split off.
    fn is_constant(&self, feature: u32, rows: &[u32]) -> bool {
        let skips_missing = matches!(self.params.algorithm, Algorithm::Id3 | Algorithm::C45);
        let (mut first, mut varies, mut n_stored) = (None, false, 0);
        let mut see = |value: f64| {
            if !(skips_missing && value.is_nan()) {
                let first: f64 = *first.get_or_insert(value);
                varies |= first != value && !(first.is_nan() && value.is_nan());
            }
        };
        self.dataset.matrix.visit_stored(feature as usize, rows, |_, value| {
            n_stored += 1;
            see(value);
        });
        if n_stored < rows.len() {
            see(0.0);
        }
        !varies
    }
}

impl Choice {
    /// Whether this becomes `split` once its rule for missing values is settled.
    fn is_like(&self, split: &Split) -> bool {
        self.split.test == split.test
            && (!self.has_missing_rule || self.split.missing == split.missing)
    }
}
