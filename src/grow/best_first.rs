//! Splits the leaf of greatest gain, until there are enough leaves.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Grower, Node, Workspace};
use crate::splitter::Choice;
use crate::tree::{Builder, Split, Stats};

/// A leaf that can be split, with the rounding in its decrease of impurity.
struct Waiting {
    node: Node,
    choice: Choice,
    error: f64,
}

/// By decrease, whose bits are ordered as it is, and then the oldest last.
type Frontier = BTreeMap<(u64, Reverse<usize>), Waiting>;

/// The nodes in the order of their making, in which siblings are neighbours.
struct Growth<'a> {
    grower: &'a Grower<'a>,
    workspace: Workspace<'a>,
    stats: Stats,
    /// With the first child.
    splits: Vec<Option<(Split, usize)>>,
    frontier: Frontier,
}

pub fn grow<'a>(grower: &'a Grower<'a>, root: Node, max_leaves: u32) -> Builder {
    let (workspace, width) = (grower.workspace(), grower.header.width());
    let stats = Stats { width, ..Stats::default() };
    let mut growth =
        Growth { grower, workspace, stats, splits: Vec::new(), frontier: Frontier::new() };
    growth.add(root);
    let (mut n_leaves, mut children) = (1, Vec::new());
    while n_leaves < max_leaves
        && !grower.interrupt.is_raised()
        && let Some((parent, Waiting { mut node, choice, .. })) = take_best(&mut growth.frontier)
    {
        let split = grower.divide(&mut node, choice, &mut growth.workspace, &mut children);
        n_leaves += u32::from(split.is_some());
        growth.splits[parent] = split.map(|split| (split, growth.splits.len()));
        for child in children.drain(..) {
            growth.add(Node { may_split: child.may_split && n_leaves < max_leaves, ..child });
        }
    }

    let (mut builder, mut pending) = (Builder::new(width), vec![0]);
    while let Some(node) = pending.pop() {
        let (split, first_child) = growth.splits[node].take().unzip();
        pending.extend(first_child.into_iter().flat_map(|first| [first + 1, first]));
        builder.push(split, growth.stats.node(node));
    }
    builder
}

impl Growth<'_> {
    fn add(&mut self, mut node: Node) {
        let Self { grower, workspace, .. } = self;
        let choice = grower.examine(&mut node, workspace);
        let margin = choice.as_ref().map_or(0.0, |choice| choice.margin);
        self.stats.push(grower.stats(&node, margin, workspace));
        if let Some(choice) = choice {
            let criterion = &workspace.describer.criterion;
            let decrease = grower.decrease(choice.gain, criterion).max(0.0).abs();
            let error = grower.decrease(criterion.error_of(choice.gain), criterion);
            let key = (decrease.to_bits(), Reverse(self.splits.len()));
            self.frontier.insert(key, Waiting { node, choice, error });
        }
        self.splits.push(None);
    }
}

/// The oldest of the leaves that tie for the greatest decrease.
fn take_best(frontier: &mut Frontier) -> Option<(usize, Waiting)> {
    let (&greatest, waiting) = frontier.last_key_value()?;
    let least = f64::from_bits(greatest.0) - waiting.error;
    let (mut best, mut last_tied) = (greatest, greatest);
    // Only the oldest of each distinct decrease is looked at.
    while let Some((&key, waiting)) =
        frontier.range(..(last_tied.0, Reverse(usize::MAX))).next_back()
        && f64::from_bits(key.0) + waiting.error >= least
    {
        (best, last_tied) = (if key.1 > best.1 { key } else { best }, key);
    }
    frontier.remove(&best).map(|waiting| (best.1.0, waiting))
}
