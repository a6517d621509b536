//! Each feature's own best split, with the numbers by which a node compares them.

use super::{Choice, Features, Offer, Search};
use crate::columns::Sorter;
use crate::criterion::WEIGHT;
use crate::parallel;
use crate::params::Algorithm;

/// One feature's best split. Gains are in the units of the node's criterion.
pub struct Standing {
    pub choice: Choice,
    /// What C4.5 has taken from the gain for the choice of a threshold.
    pub penalty: f64,
    /// Meaningless for ID3's test of a category, which has no use for it.
    pub split_information: f64,
    /// Why it is not compared with the others at all.
    pub bar: Option<Bar>,
}

#[derive(Clone, Copy)]
pub enum Bar {
    Penalty,
    BelowAverage,
}

pub struct Standings {
    /// For each of the features asked for; `None` if it has no allowed split.
    pub features: Vec<Option<Standing>>,
    /// Present where only splits of at least average gain compete.
    pub average_gain: Option<f64>,
}

impl Search<'_> {
    /// Unlike [`Search::best`], this lets no feature's gain cut another's search short.
    pub fn standings(&self, features: &[u32]) -> Standings {
        let n_tasks = self.n_tasks(Features { first_rank: 0, list: features }).max(1);
        let parts = features.chunks(features.len().div_ceil(n_tasks).max(1));
        let offers = parallel::map_if(n_tasks > 1, parts, |part| -> Vec<_> {
            let search = |sorter: &mut Sorter| {
                part.iter().map(|&feature| self.offer_of(feature, sorter)).collect()
            };
            self.dataset.sorters.with(search)
        });
        let offers = || offers.iter().flatten();
        let average_gain = match self.cases {
            Some(cases) => self.c45_average(cases, offers().flatten()),
            None if self.params.algorithm == Algorithm::GainRatioCart => {
                self.average_gain(offers().flatten())
            }
            None => None,
        };
        let standing = |offer: &Offer| Standing {
            choice: self.resolve(offer.candidate.clone()),
            penalty: offer.penalty.unwrap_or(0.0),
            split_information: offer.split_information,
            bar: self.bar(offer, average_gain),
        };
        let features = parallel::map_if(n_tasks > 1, offers(), |o| o.as_ref().map(standing));
        Standings { features, average_gain }
    }

    fn offer_of(&self, feature: u32, sorter: &mut Sorter) -> Option<Offer> {
        let mut findings = self.no_findings();
        self.search(Features { first_rank: 0, list: &[feature] }, &mut findings, sorter);
        findings.offers.pop().or_else(|| findings.record.winner().map(|best| self.two_way(best)))
    }

    fn bar(&self, offer: &Offer, average_gain: Option<f64>) -> Option<Bar> {
        match self.cases {
            Some(_) => self.c45_bar(offer, average_gain),
            None => (offer.candidate.gain < average_gain?).then_some(Bar::BelowAverage),
        }
    }

    /// How far below a `gain`, or a gain ratio in the same units, another may be and tie with it.
    pub fn tie_margin(&self, gain: f64) -> f64 {
        match self.cases {
            Some(_) => super::c45::EPSILON * self.criterion.totals[WEIGHT],
            None => 2.0 * self.criterion.error_of(gain),
        }
    }
}
