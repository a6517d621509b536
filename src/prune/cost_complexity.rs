//! Cost-complexity pruning: the subtrees that minimise `risk + alpha * leaves`, for every alpha.
//!
//! A *link* is a connected set of splits that are removed together. Its alpha is the risk that it
//! saves for each leaf that it adds. Every split starts as a link of its own. A link cannot outlast
//! the one above it, so from the bottom up each absorbs the strongest link below it for as long as
//! that is at least as strong. The links that remain, from the weakest up, are Breiman's sequence,
//! found with one heap a subtree instead of a search of the tree for each step.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::ROUNDING;
use crate::parallel;
use crate::tree::{Structure, Tree};

/// The nested subtrees, from the largest to the root alone.
#[derive(Debug, Clone)]
pub struct Path {
    pub steps: Vec<Step>,
    /// For each node, the first step at which it is a leaf or gone. Never above its parent's.
    cut_at: Vec<u32>,
}

/// One subtree. Alpha and risk are per unit of weight, in the units of stored impurities.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    /// The least alpha at which this is the smallest optimal subtree.
    pub alpha: f64,
    pub n_leaves: u32,
    pub risk: f64,
    /// How far rounding may have moved `alpha`.
    slack: f64,
}

#[derive(Debug, Clone, Copy)]
struct Link {
    alpha: f64,
    saved_risk: f64,
    added_leaves: u32,
    top: u32,
}

impl Path {
    /// `risks` holds each node's training risk.
    pub fn new(tree: &Tree, risks: &[f64]) -> Self {
        let structure = &tree.structure;
        let mut links = find_links(structure, risks).into_vec();
        links.sort_unstable();

        let total = tree.stats.weight[0];
        let leaves = (0..tree.n_nodes()).filter(|&node| structure.is_leaf(node));
        let risk = leaves.map(|leaf| risks[leaf]).sum::<f64>() / total;
        let mut step = Step { alpha: 0.0, n_leaves: structure.n_leaves() as u32, risk, slack: 0.0 };
        let mut steps = Vec::new();
        let mut cut_at: Vec<u32> =
            (0..tree.n_nodes()).map(|n| if structure.is_leaf(n) { 0 } else { u32::MAX }).collect();
        for link in links {
            let (alpha, slack) = (link.alpha / total, link.slack(risks) / total);
            if alpha - step.alpha > slack + step.slack {
                steps.push(step);
                step = Step { alpha, slack, ..step };
            }
            step.n_leaves -= link.added_leaves;
            step.risk += link.saved_risk / total;
            cut_at[link.top as usize] = steps.len() as u32;
        }
        steps.push(step);
        for node in 0..tree.n_nodes() {
            for child in structure.children(node) {
                cut_at[child] = cut_at[child].min(cut_at[node]);
            }
        }
        Self { steps, cut_at }
    }

    /// The step of the smallest subtree that is optimal at `alpha`.
    pub fn step_at(&self, alpha: f64) -> usize {
        self.steps[1..].partition_point(|step| step.alpha - step.slack <= alpha)
    }

    /// The first step with at most this many leaves, or else the last.
    pub fn step_within(&self, max_leaves: usize) -> usize {
        self.steps.partition_point(|step| step.n_leaves as usize > max_leaves.max(1))
    }

    /// The first step at which the node is a leaf or gone.
    pub fn cut_at(&self, node: usize) -> usize {
        self.cut_at[node] as usize
    }

    /// The subtree at `step` of the tree that this path was made from.
    pub fn subtree(&self, tree: &Tree, step: usize) -> Tree {
        tree.collapsed(|node| self.cut_at(node) <= step)
    }
}

type Links = BinaryHeap<Link>;

/// The tree's links. Small subtrees are worked out in parallel, and then the nodes above them.
fn find_links(structure: &Structure, risks: &[f64]) -> Links {
    const TASK_NODES: usize = 1 << 13;
    let ends = structure.subtree_ends();
    let mut pieces: Vec<Range<usize>> = Vec::new();
    let mut node = 0;
    while node < structure.n_nodes() {
        let end = ends[node] as usize;
        let next = if end - node <= TASK_NODES { end } else { node + 1 };
        pieces.push(node..next);
        node = next;
    }
    let finished = parallel::map(pieces.iter().cloned(), |nodes| {
        let is_whole = nodes.end == ends[nodes.start] as usize;
        let mut subtrees = Vec::new();
        nodes.rev().filter(|_| is_whole).for_each(|n| climb(structure, risks, n, &mut subtrees));
        subtrees.pop()
    });
    let mut subtrees = Vec::new();
    for (nodes, links) in pieces.iter().zip(finished).rev() {
        match links {
            Some(links) => subtrees.push(links),
            None => climb(structure, risks, nodes.start, &mut subtrees),
        }
    }
    subtrees.pop().unwrap_or_default()
}

/// Replaces the links of the node's children, which are last in `subtrees`, by its whole subtree's.
fn climb(structure: &Structure, risks: &[f64], node: usize, subtrees: &mut Vec<Links>) {
    let mut links = Links::new();
    let n_children = structure.children(node).count();
    if n_children > 0 {
        subtrees
            .drain(subtrees.len() - n_children..)
            .for_each(|mut below| links.append(&mut below));
        let saved = risks[node] - structure.children(node).map(|child| risks[child]).sum::<f64>();
        let mut link = Link::new(node as u32, saved, n_children as u32 - 1, risks);
        while let Some(&below) = links.peek().filter(|below| below.alpha >= link.alpha) {
            links.pop();
            let saved = link.saved_risk + below.saved_risk;
            link = Link::new(link.top, saved, link.added_leaves + below.added_leaves, risks);
        }
        links.push(link);
    }
    subtrees.push(links);
}

impl Link {
    fn new(top: u32, saved_risk: f64, added_leaves: u32, risks: &[f64]) -> Self {
        let link =
            Self { alpha: saved_risk / f64::from(added_leaves), saved_risk, added_leaves, top };
        if link.alpha > link.slack(risks) { link } else { Self { alpha: 0.0, ..link } }
    }

    /// The saved risk is a difference, so its rounding follows the size of the top node's risk.
    fn slack(&self, risks: &[f64]) -> f64 {
        ROUNDING * risks[self.top as usize].abs() / f64::from(self.added_leaves)
    }
}

impl Ord for Link {
    fn cmp(&self, other: &Self) -> Ordering {
        // Alphas are never negative, so their bits are in their order.
        (self.alpha.to_bits(), self.top).cmp(&(other.alpha.to_bits(), other.top))
    }
}

impl PartialOrd for Link {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Link {}
