//! Error-based pruning with subtree raising.
//!
//! Once a node's children are pruned, it has three choices: to stay, to become a leaf, or to be
//! replaced by its heaviest child's subtree. The last is judged by a *trial*, which sends the node's
//! cases through that subtree; if it wins, the raised subtree is pruned again with its new cases.
//!
//! Nothing is moved while pruning. Each node of the grown tree is a [`Slot`] that names the node
//! whose test now stands there. Cases go down the slots in tasks, and the last child to finish
//! decides its parent, so subtrees are pruned in parallel and nothing recurses.
//!
//! Trials are most of the work. The heaviest child's own cases have been through its subtree
//! already, so unless some were divided there, only its siblings' cases are sent.

use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Sample;
use super::cases::{Branches, Case, partition, total_weight};
use super::error_based::{EPSILON, Estimator, prefers_smaller};
use super::risk::error_rate;
use crate::data::{Cells, Targets, with_cells};
use crate::error::{Error, Result};
use crate::grow::describe::Describer;
use crate::parallel::{self, Interrupt};
use crate::tree::{Builder, NodeStats, Split, Test, Tree};

/// The cases that are worth a task of their own in a trial.
const TASK_CASES: usize = 4096;

pub(super) fn prune(
    tree: &Tree,
    training: Sample,
    estimator: Estimator,
    interrupt: &Interrupt,
) -> Result<Tree> {
    training.check(tree)?;
    let Sample { matrix, targets, rows } = training;
    let labels = match targets {
        Targets::Classes { labels, n_classes } if *n_classes == tree.header.output_widths => labels,
        _ => return Err(Error::Invalid("y does not hold the tree's classes".into())),
    };
    let unit = rows.unit / tree.header.weight_unit;
    let case = |(position, &row)| Case { row, weight: rows.weight(position) * unit };
    let cases: Vec<Case> = rows.indices.iter().enumerate().map(case).collect();

    let splits: Vec<_> = (0..tree.n_nodes()).map(|node| tree.structure.split(node)).collect();
    let slot = |node| Mutex::new(Slot { node: Some(node), ..Slot::default() });
    let slots: Vec<_> = (0..tree.n_nodes()).map(slot).collect();
    with_cells!(matrix, |cells| {
        let (splits, slots) = (&splits, &slots);
        let pruner = Pruner { tree, splits, slots, cells, labels, estimator, interrupt };
        parallel::run_tasks((0, cases.clone()), |(slot, cases), spawn| {
            pruner.descend(slot, cases, spawn);
        });
        pruner.rebuild(targets, cases)
    })
}

/// A place in the tree, and what is known of the pruned subtree that stands there.
#[derive(Default)]
struct Slot {
    /// The node whose test and children stand here. `None` once this is cut to a leaf.
    node: Option<usize>,
    parent: Option<usize>,
    unfinished_children: usize,
    /// Held until the parent takes them. On the way down they are kept only if some are divided
    /// here; otherwise the children hand them back, so a deep tree holds each case once.
    cases: Vec<Case>,
    weight: f64,
    class_weights: Vec<f64>,
    estimate: f64,
    /// Whether a test in the subtree divides a case.
    has_divided: bool,
}

struct Pruner<'a, C> {
    tree: &'a Tree,
    splits: &'a [Option<Split>],
    slots: &'a [Mutex<Slot>],
    cells: &'a C,
    labels: &'a [Vec<u32>],
    estimator: Estimator,
    interrupt: &'a Interrupt,
}

/// A slot, and the cases that reach it.
type Task = (usize, Vec<Case>);

impl<C: Cells> Pruner<'_, C> {
    fn slot(&self, slot: usize) -> MutexGuard<'_, Slot> {
        self.slots[slot].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The test that stands in the slot, and its children's slots.
    fn test(&self, slot: usize) -> Option<(&Split, Vec<usize>)> {
        let node = self.slot(slot).node?;
        Some((self.splits[node].as_ref()?, self.tree.structure.children(node).collect()))
    }

    /// Hands the cases on to the slot's children or, from a leaf, starts back up.
    fn descend(&self, slot: usize, cases: Vec<Case>, spawn: &mut dyn FnMut(Task)) {
        if self.interrupt.is_raised() {
            return;
        }
        let Some((split, children)) = self.test(slot) else {
            let mut class_weights = vec![0.0; self.tree.stats.width];
            self.tally(&cases, &mut class_weights);
            let (weight, parent) = (total_weight(&cases), self.slot(slot).parent);
            let estimate = self.estimate(weight, &class_weights);
            *self.slot(slot) =
                Slot { parent, cases, weight, class_weights, estimate, ..Slot::default() };
            return self.ascend(slot, spawn);
        };
        let Branches { cases: branches, has_divided } =
            partition(split, self.cells, &cases, |_| 0.0);
        let mut state = self.slot(slot);
        state.unfinished_children = children.len();
        state.has_divided = has_divided;
        state.cases = if has_divided { cases } else { Vec::new() };
        drop(state);
        for (child, cases) in children.into_iter().zip(branches) {
            self.slot(child).parent = Some(slot);
            spawn((child, cases));
        }
    }

    /// Decides each ancestor of a finished slot for which it was the last to finish.
    fn ascend(&self, mut slot: usize, spawn: &mut dyn FnMut(Task)) {
        while !self.interrupt.is_raised() {
            let Some(parent) = self.slot(slot).parent else { return };
            let mut state = self.slot(parent);
            state.unfinished_children -= 1;
            if state.unfinished_children > 0 {
                return;
            }
            drop(state);
            if let Some(cases) = self.decide(parent) {
                return spawn((parent, cases));
            }
            slot = parent;
        }
    }

    /// Settles a slot whose children are pruned. Returns its cases if it must be pruned again.
    fn decide(&self, slot: usize) -> Option<Vec<Case>> {
        let (_, children) = self.test(slot)?;
        let heaviest = self.heaviest(&children);
        let mut own = take(&mut *self.slot(slot));
        let is_whole_here = !own.has_divided;
        let mut cases = take(&mut self.slot(heaviest).cases);
        let n_heaviest = cases.len();
        (own.weight, own.estimate) = (0.0, 0.0);
        own.class_weights = vec![0.0; self.tree.stats.width];
        for &child in &children {
            let mut child = self.slot(child);
            own.weight += child.weight;
            own.class_weights.iter_mut().zip(&child.class_weights).for_each(|(sum, w)| *sum += w);
            own.estimate += child.estimate;
            own.has_divided |= child.has_divided;
            cases.extend(Some(take(&mut child.cases)).filter(|_| is_whole_here).iter().flatten());
        }
        if is_whole_here {
            own.cases = cases;
        }

        let (as_leaf, as_tree) = (self.estimate(own.weight, &own.class_weights), own.estimate);
        let is_settled = is_whole_here && !self.slot(heaviest).has_divided;
        let as_branch = match self.test(heaviest) {
            None => as_leaf,
            Some(_) if is_settled => self.trial(heaviest, &own.cases[n_heaviest..], true),
            Some(_) => self.trial(heaviest, &own.cases, false),
        };
        let mut again = None;
        if prefers_smaller(as_leaf, as_tree) && prefers_smaller(as_leaf, as_branch) {
            (own.node, own.estimate, own.has_divided) = (None, as_leaf, false);
        } else if prefers_smaller(as_branch, as_tree) {
            own.node = self.slot(heaviest).node;
            again = Some(take(&mut own.cases));
        }
        *self.slot(slot) = own;
        again
    }

    /// The last of the heaviest children.
    fn heaviest(&self, children: &[usize]) -> usize {
        let mut record = (children[0], 0.0);
        for &child in children {
            let weight = self.slot(child).weight * self.estimator.count_unit;
            if record.1 - weight < EPSILON {
                record = (child, weight);
            }
        }
        record.0
    }

    /// The estimate of the subtree in `top` for these cases, `on_top` of its own or instead of them.
    fn trial(&self, top: usize, cases: &[Case], on_top: bool) -> f64 {
        let changes = Mutex::new(Vec::new());
        let run = |(start, cases): Task, spawn: &mut dyn FnMut(Task)| {
            let mut change = 0.0;
            let mut pending = vec![(start, cases)];
            while let Some((slot, cases)) = pending.pop().filter(|_| !self.interrupt.is_raised()) {
                let Some((split, children)) = self.test(slot) else {
                    change += self.leaf_change(slot, &cases, on_top);
                    continue;
                };
                let earlier = |b: usize| if on_top { self.slot(children[b]).weight } else { 0.0 };
                let branches = partition(split, self.cells, &cases, earlier).cases;
                for task in children.into_iter().zip(branches) {
                    match task.1.len() {
                        0 => {}
                        1..TASK_CASES => pending.push(task),
                        _ => spawn(task),
                    }
                }
            }
            changes.lock().unwrap_or_else(PoisonError::into_inner).push((start, change));
        };
        if cases.len() < TASK_CASES {
            run((top, cases.to_vec()), &mut |_| unreachable!("no branch has more than its node"));
        } else {
            parallel::run_tasks((top, cases.to_vec()), run);
        }
        // Summed in a fixed order, so that the number of threads cannot tip a decision.
        let mut changes = changes.into_inner().unwrap_or_else(PoisonError::into_inner);
        changes.sort_unstable_by_key(|&(slot, _)| slot);
        let before = if on_top { self.slot(top).estimate } else { 0.0 };
        before + changes.iter().map(|(_, change)| change).sum::<f64>()
    }

    /// What the cases add to a leaf's estimate.
    fn leaf_change(&self, slot: usize, cases: &[Case], on_top: bool) -> f64 {
        let (weight, mut class_weights, before) = if on_top {
            let leaf = self.slot(slot);
            (leaf.weight, leaf.class_weights.clone(), leaf.estimate)
        } else {
            (0.0, vec![0.0; self.tree.stats.width], 0.0)
        };
        self.tally(cases, &mut class_weights);
        self.estimate(weight + total_weight(cases), &class_weights) - before
    }

    fn tally(&self, cases: &[Case], mut class_weights: &mut [f64]) {
        for (labels, &width) in self.labels.iter().zip(&self.tree.header.output_widths) {
            let output;
            (output, class_weights) = class_weights.split_at_mut(width as usize);
            cases.iter().for_each(|case| output[labels[case.row as usize] as usize] += case.weight);
        }
    }

    fn estimate(&self, weight: f64, class_weights: &[f64]) -> f64 {
        self.estimator.leaf(weight, error_rate(&self.tree.header, class_weights))
    }

    /// The tree that stands in the slots, with the statistics of the cases that now reach them.
    fn rebuild(&self, targets: &Targets, cases: Vec<Case>) -> Result<Tree> {
        let mut describer = Describer::new(targets, &self.tree.header);
        let mut builder = Builder::new(self.tree.stats.width);
        let mut pending = vec![(0, cases, Vec::new())];
        while let Some((slot, cases, parent_value)) = pending.pop() {
            self.interrupt.check()?;
            let (rows, weights): (Vec<u32>, Vec<f64>) =
                cases.iter().map(|case| (case.row, case.weight)).unzip();
            let mut stats = match cases.is_empty() {
                true => NodeStats {
                    n_rows: 0,
                    weight: 0.0,
                    impurity: 0.0,
                    margin: 0.0,
                    value: &parent_value,
                },
                false => describer.describe(&rows, &weights),
            };
            let test = self.test(slot);
            if let Some((split, children)) = &test {
                stats.margin = self.margin(slot, split, &rows);
                let branches = partition(split, self.cells, &cases, |_| 0.0).cases;
                let tasks = children.iter().zip(branches).rev();
                pending.extend(tasks.map(|(&child, cases)| (child, cases, stats.value.to_vec())));
            }
            builder.push(test.map(|(split, _)| split.clone()), stats);
        }
        builder.finish(self.tree.header.clone())
    }

    /// A raised threshold meets new values, which may lie nearer to it than its own did.
    fn margin(&self, slot: usize, split: &Split, rows: &[u32]) -> f32 {
        let grown = self.slot(slot).node.map_or(0.0, |node| self.tree.stats.margin[node]);
        match split.test {
            Test::Threshold(threshold) if grown > 0.0 => {
                let values =
                    rows.iter().map(|&r| self.cells.get(r as usize, split.feature as usize));
                let nearest = values.map(|v| (v - threshold).abs()).fold(f64::INFINITY, f64::min);
                if nearest < grown.into() { (nearest as f32).next_down().max(0.0) } else { grown }
            }
            _ => grown,
        }
    }
}
