//! Retraces a fitted tree's growth on its training rows, to show why each split won.
//!
//! Rows follow the tree's own splits, so this holds for a pruned tree too. Weights are in the
//! caller's units, and gains are decreases in the node's impurity.

mod entries;

use serde::Serialize;

use super::describe::Describer;
use super::{Dataset, Grower, Node, Workspace};
use crate::criterion::Criterion;
use crate::data::Rows;
use crate::error::{Result, ensure};
use crate::parallel::Interrupt;
use crate::params::Params;
use crate::splitter::{Bounds, Choice, Search, Standings};
use crate::tree::{NodeStats, Tree};
use entries::Entry;

/// Far above rounding, and above the slivers of divided rows that C4.5 drops.
const STATS_TOLERANCE: f64 = 1e-5;

/// What happened at one node.
#[derive(Serialize)]
pub struct Working {
    node: usize,
    depth: u32,
    rows: Group,
    is_pure: bool,
    /// Whether C4.5 has too few cases here, or too few errors.
    has_few_cases: bool,
    /// Whether growth splits these rows when it searches every feature, and has leaves to spare.
    would_split: bool,
    average_gain: Option<f64>,
    /// One for each feature, and one more if the tree's split is not its feature's best.
    entries: Vec<Entry>,
}

#[derive(Serialize, Default)]
struct Group {
    n_rows: u32,
    weight: f64,
    impurity: f64,
    value: Vec<f64>,
}

/// The working at these ascending `nodes`; `None` if the tree was not grown on these rows.
///
/// With `in_full`, it follows the growth: each split comes with its branches, and nodes that growth
/// did not search are not searched. `params` must draw nothing at random.
pub fn retrace(
    dataset: &Dataset,
    rows: &Rows,
    params: &Params,
    tree: &Tree,
    nodes: &[usize],
    in_full: bool,
    interrupt: &Interrupt,
) -> Result<Option<Vec<Working>>> {
    // Every feature is shown, even where the first is sure to win.
    let grower =
        Grower { pairs_take_first: false, ..Grower::new(dataset, rows, params, interrupt)? };
    ensure!(
        (grower.header.n_features, &grower.header.output_widths)
            == (tree.header.n_features, &tree.header.output_widths)
            && nodes.is_sorted_by(|a, b| a < b)
            && nodes.last().is_none_or(|&last| last < tree.n_nodes()),
        "the data and the nodes must be those of the tree"
    );
    let (ends, mut workspace) = (tree.structure.subtree_ends(), grower.workspace());
    let (mut pending, mut workings) = (vec![(0, grower.root(rows))], Vec::new());
    while let Some((number, mut node)) = pending.pop() {
        interrupt.check()?;
        let group = grower.group(&node.rows, &node.weights, &mut workspace.describer);
        if !group.agrees_with(tree.stats.node(number), tree, node.bounds == Bounds::NONE) {
            return Ok(None);
        }
        let Some(&next) = nodes.get(workings.len()).filter(|&&next| next < ends[number] as usize)
        else {
            continue;
        };
        let taken = tree.structure.split(number).map(|split| Choice {
            split,
            has_missing_rule: true,
            margin: tree.stats.margin[number],
            gain: 0.0,
        });
        if next == number {
            let taken = taken.as_ref();
            workings.push(grower.work(number, group, &mut node, taken, in_full, &mut workspace));
        }
        if let Some(taken) = taken {
            let mut children = Vec::new();
            if grower.divide(&mut node, taken, &mut workspace, &mut children).is_none() {
                return Ok(None);
            }
            pending.extend(tree.structure.children(number).rev().zip(children.into_iter().rev()));
        }
    }
    interrupt.check()?;
    Ok(Some(workings))
}

impl Group {
    /// Only a node that `is_unbounded` by monotonic constraints stores its rows' own value.
    fn agrees_with(&self, stored: NodeStats, tree: &Tree, is_unbounded: bool) -> bool {
        let is_near = |a: f64, b: f64, size: f64| a == b || (a - b).abs() <= STATS_TOLERANCE * size;
        let weight = |stats: NodeStats| stats.weight * tree.header.weight_unit;
        let impurity = |stats: NodeStats| tree.header.caller_impurity(stats.impurity);
        let root = tree.stats.node(0);
        let size = root.value.iter().chain(&self.value).fold(0.0, |most, x| x.abs().max(most));
        let mut values = self.value.iter().zip(stored.value);
        is_near(self.weight, weight(stored), weight(stored))
            && is_near(self.impurity, impurity(stored), impurity(root).max(self.impurity))
            && (!is_unbounded || values.all(|(&a, &b)| is_near(a, b, size)))
    }
}

impl Grower<'_> {
    /// Passes the node's search to `look`. The workspace must hold the node.
    pub fn survey<T>(
        &self,
        node: &mut Node,
        workspace: &mut Workspace,
        look: impl FnOnce(&Search) -> T,
    ) -> T {
        let criterion = &mut workspace.describer.criterion;
        let uses_bins = self.update_index(node, criterion, &mut workspace.sorter);
        look(&self.search(node, criterion, node.index.source(uses_bins)))
    }

    fn work(
        &self,
        number: usize,
        rows: Group,
        node: &mut Node,
        taken: Option<&Choice>,
        in_full: bool,
        workspace: &mut Workspace,
    ) -> Working {
        let features: Vec<u32> = (0..self.header.n_features).collect();
        let mut working = Working {
            node: number,
            depth: node.depth,
            rows,
            is_pure: node.rows.is_empty() || self.dataset.targets.are_equal(&node.rows),
            has_few_cases: false,
            would_split: taken.is_some(),
            average_gain: None,
            entries: Vec::new(),
        };
        if working.is_pure || (in_full && !node.may_split && taken.is_none()) {
            if !in_full {
                working.entries.extend(features.into_iter().map(Entry::not_searched));
            }
            return working;
        }
        let (may_split, mut own) = (node.may_split, self.workspace());
        self.survey(node, workspace, |search| {
            let criterion = search.criterion;
            working.has_few_cases = search.cases.is_some_and(|cases| search.is_c45_leaf(cases));
            let best = taken.cloned().or_else(|| {
                let best = search.best(&mut own.order, &mut own.sorter)?;
                working.would_split = may_split && self.is_worthwhile(best.gain, criterion);
                Some(best)
            });
            let Standings { features, average_gain } = search.standings(&features);
            working.average_gain = average_gain.map(|gain| self.as_decrease(gain, criterion));
            working.entries = self.entries(search, features, best, in_full);
        });
        working
    }

    fn group(&self, rows: &[u32], weights: &[f64], describer: &mut Describer) -> Group {
        if rows.is_empty() {
            return Group::default();
        }
        let NodeStats { n_rows, weight, impurity, value, .. } = describer.describe(rows, weights);
        Group {
            n_rows,
            weight: weight * self.header.weight_unit,
            impurity: self.header.caller_impurity(impurity),
            value: value.to_vec(),
        }
    }

    /// What a gain takes from its node's impurity; nothing if it is only rounding.
    pub fn net_decrease(&self, gain: f64, criterion: &Criterion) -> f64 {
        if gain > criterion.error_of(gain) { self.as_decrease(gain, criterion) } else { 0.0 }
    }

    fn as_decrease(&self, gain: f64, criterion: &Criterion) -> f64 {
        self.header.caller_impurity(criterion.as_impurity(gain, self.header.target_unit))
    }
}
