//! Tries the edges between one feature's bins, and finds the bins that may hold a better cut.
//!
//! The bins form sixteen blocks of sixteen. A block is looked into only if its ceiling can win.

use std::sync::atomic::{AtomicU64, Ordering};

use super::candidate::{Candidate, Cut, Neighbour};
use super::record::Record;
use super::scan::Pass;
use super::{Findings, Search};
use crate::columns::{Binning, FeatureHistogram, MISSING_BIN};
use crate::criterion::{Batch, GeneralSweep, Lanes, ROWS, ceilings, lanes_in, sums_in};

const BLOCK: usize = Lanes::COUNT;

/// A bin that may hold the best cut.
pub struct Opening {
    pub pass: Pass,
    pub ceiling: f64,
    /// The sums of the side that its rows join.
    pub before: Vec<f64>,
}

/// The highest floor that any thread has reached. Floors below zero say nothing.
#[derive(Default)]
pub struct SharedFloor(AtomicU64);

impl SharedFloor {
    /// Positive floats are ordered as their bits are.
    #[inline]
    pub fn raise(&self, floor: f64) {
        if floor > self.get() {
            self.0.fetch_max(floor.to_bits(), Ordering::Relaxed);
        }
    }

    #[inline]
    pub fn get(&self) -> f64 {
        f64::from_bits(self.0.load(Ordering::Relaxed))
    }
}

/// Buffers for one feature after another.
pub struct Walk<'a> {
    judge: EdgeJudge<'a>,
    blocks: Batch,
    bins: Batch,
    /// The sums of the missing values, and of the side that a batch follows.
    missing: Vec<f64>,
    start: Vec<f64>,
}

struct EdgeJudge<'a> {
    search: &'a Search<'a>,
    floor: &'a SharedFloor,
    side: GeneralSweep<'a>,
    error: f64,
}

fn copy_lane(lanes: &[Lanes], lane: usize, sums: &mut [f64]) {
    sums.iter_mut().zip(sums_in(lanes, lane)).for_each(|(sum, value)| *sum = value);
}

impl<'a> Walk<'a> {
    pub fn new(search: &'a Search<'a>, floor: &'a SharedFloor) -> Self {
        let (criterion, width) = (search.criterion, search.criterion.width());
        let (side, error) = (GeneralSweep::new(criterion), criterion.ceiling_error());
        Self {
            judge: EdgeJudge { search, floor, side, error },
            blocks: Batch::new(width),
            bins: Batch::new(width),
            missing: vec![0.0; width],
            start: vec![0.0; width],
        }
    }

    pub fn run(
        &mut self,
        pass: Pass,
        histogram: &FeatureHistogram,
        binning: &Binning,
        findings: &mut Findings,
    ) {
        let Self { judge, blocks, bins, missing, start } = self;
        let filled_blocks = histogram.read::<BLOCK>(0, &mut blocks.groups);
        let has_missing = filled_blocks != 0
            && binning.has_missing
            && histogram.read::<1>(MISSING_BIN.into(), &mut bins.groups) != 0;
        if has_missing {
            copy_lane(&bins.groups, 0, missing);
            judge.side.sums.copy_from_slice(missing);
            judge.search.judge_apart(&mut judge.side, pass, &mut findings.record);
        }
        for &branch in Pass::missing_branches(has_missing) {
            let pass = Pass { missing: branch, ..pass };
            match pass.has_missing_on_side() {
                true => start.copy_from_slice(missing),
                false => start.fill(0.0),
            }
            blocks.follow(start);
            let of_blocks = judge.edges(
                pass,
                histogram,
                blocks,
                filled_blocks,
                |lane| lane * BLOCK,
                &mut findings.record,
            );
            for block in lanes_in(filled_blocks & of_blocks.reaching(judge.least())) {
                if of_blocks.0[block] < judge.least() {
                    continue;
                }
                let first = block * BLOCK;
                let filled = histogram.read::<1>(first, &mut bins.groups);
                copy_lane(&blocks.before, block, start);
                bins.follow(start);
                let of_bins = judge.edges(
                    pass,
                    histogram,
                    bins,
                    filled,
                    |lane| first + lane,
                    &mut findings.record,
                );
                for lane in lanes_in(filled & of_bins.reaching(judge.least())) {
                    let bin = (first + lane) as u8;
                    if bins.groups[ROWS].0[lane] > 1.0 && binning.only_value(bin).is_none() {
                        let (ceiling, before) =
                            (of_bins.0[lane] + judge.error, sums_in(&bins.before, lane).collect());
                        findings.openings.push(Opening {
                            pass: Pass { bin, ..pass },
                            ceiling,
                            before,
                        });
                    }
                }
            }
        }
    }
}

impl EdgeJudge<'_> {
    /// The lowest ceiling that can win.
    #[inline]
    fn least(&self) -> f64 {
        self.floor.get() - self.error
    }

    /// Offers the cuts between the `filled` groups of a batch, and returns the groups' ceilings.
    #[inline]
    fn edges(
        &mut self,
        pass: Pass,
        histogram: &FeatureHistogram,
        batch: &Batch,
        filled: u16,
        first_bin_of: impl Fn(usize) -> usize,
        record: &mut Record<Candidate>,
    ) -> Lanes {
        let ceilings = ceilings(self.search.criterion, batch);
        let (gains, mut left) = (ceilings.edges, filled & filled.wrapping_sub(1));
        // The best comes first, as it usually rules out the rest.
        loop {
            left &= gains.reaching(self.least());
            let Some(lane) = lanes_in(left).max_by(|&a, &b| gains.0[a].total_cmp(&gains.0[b]))
            else {
                return ceilings.insides;
            };
            left &= !(1 << lane);
            let bin = first_bin_of(lane);
            let cut = || {
                let low = (0..bin).rfind(|&bin| histogram.has_rows(bin));
                let high = (bin..MISSING_BIN.into()).find(|&bin| histogram.has_rows(bin));
                let [low, high] = [low, high].map(|bin| Neighbour::Bin(bin.unwrap_or(0) as u8));
                Cut::Between(low, high)
            };
            copy_lane(&batch.before, lane, &mut self.side.sums);
            self.search.judge(&mut self.side, Pass { bin: bin as u8, ..pass }, 0, cut, record);
            self.floor.raise(record.floor);
        }
    }
}
