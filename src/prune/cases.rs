//! Sends training rows through a test, dividing those that miss its value as C4.5 does.

use super::error_based::EPSILON;
use crate::data::Cells;
use crate::tree::{Route, Split};

/// A training row, or the part of one that has come this far.
#[derive(Debug, Clone, Copy)]
pub(super) struct Case {
    pub row: u32,
    pub weight: f64,
}

pub(super) struct Branches {
    pub cases: Vec<Vec<Case>>,
    pub has_divided: bool,
}

pub(super) fn total_weight(cases: &[Case]) -> f64 {
    cases.iter().map(|case| case.weight).sum()
}

/// The cases of each branch. A divided case follows the others in proportion, counting for each
/// branch the `earlier` weight that took it before.
pub(super) fn partition(
    split: &Split,
    cells: &impl Cells,
    cases: &[Case],
    earlier: impl Fn(usize) -> f64,
) -> Branches {
    let n_branches = split.n_branches();
    // Counting first lets each branch be allocated once. The last count is of the divided.
    let mut counts = vec![0; n_branches + 1];
    let route = |case: &Case| {
        let branch = match split.route(cells.get(case.row as usize, split.feature as usize)) {
            Route::Branch(branch) => branch,
            Route::Divide => n_branches as u32,
        };
        counts[branch as usize] += 1;
        branch
    };
    let routes: Vec<u32> = cases.iter().map(route).collect();
    let n_divided = counts[n_branches];
    let room = |&count: &usize| Vec::with_capacity(if count > 0 { count + n_divided } else { 0 });
    let mut branches: Vec<Vec<Case>> = counts.iter().map(room).collect();
    routes.iter().zip(cases).for_each(|(&branch, &case)| branches[branch as usize].push(case));

    let divided = branches.pop().unwrap_or_default();
    if !divided.is_empty() {
        let weigh = |(branch, cases): (usize, &Vec<Case>)| earlier(branch) + total_weight(cases);
        let weights: Vec<f64> = branches.iter().enumerate().map(weigh).collect();
        let known: f64 = weights.iter().sum();
        for (cases, weight) in branches.iter_mut().zip(weights) {
            let share = if known > 0.0 { weight / known } else { 1.0 / n_branches as f64 };
            if share > EPSILON {
                cases.extend(
                    divided.iter().map(|&case| Case { weight: case.weight * share, ..case }),
                );
            }
        }
    }
    Branches { cases: branches, has_divided: !divided.is_empty() }
}
