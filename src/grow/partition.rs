//! Sends a node's rows to its children.

use std::hint::select_unpredictable;
use std::mem::take;
use std::sync::Arc;

use super::describe::Describer;
use super::{Grower, Node, Workspace};
use crate::columns::{DROPPED, Dataset};
use crate::data::Cells;
use crate::parallel;
use crate::splitter::Choice;
use crate::tree::{Missing, Route, Split, Test, goes_left};

/// The branch of a row that goes down all of them.
const DIVIDED: u32 = u32::MAX;

/// In a table of each bin's branch, a bin whose values go different ways.
const MIXED: u32 = u32::MAX - 1;

/// Below this many rows, a table of each bin's branch does not pay.
const MIN_TABLE_ROWS: usize = 256;

/// A branch that gets no more than this share of a divided row gets none of it.
const LEAST_SHARE: f64 = 1e-6;

/// Where the rows of the node that was divided last went.
#[derive(Default)]
pub struct Routes {
    /// By position.
    branches: Vec<u32>,
    /// Each branch's share of a divided row. Empty if there are no such rows.
    shares: Vec<f64>,
    positions: Vec<[u32; 2]>,
    values: Vec<f64>,
}

#[inline]
fn branch_of(route: Route) -> u32 {
    match route {
        Route::Branch(branch) => branch,
        Route::Divide => DIVIDED,
    }
}

impl Routes {
    #[inline]
    fn find(&mut self, dataset: &Dataset, split: &Split, rows: &[u32]) {
        let feature = split.feature as usize;
        self.branches.clear();
        self.shares.clear();
        if let Some((bins, binning)) =
            dataset.binned(feature).filter(|_| rows.len() >= MIN_TABLE_ROWS)
        {
            // Bins are a quarter of the size, and lie together.
            let mut table = binning.tops().map(|top| branch_of(split.route(top)));
            if let Test::Threshold(threshold) = split.test {
                let bin = binning.bin_of(threshold);
                table[..bin.into()].fill(0);
                if binning.only_value(bin).is_none() {
                    table[usize::from(bin)] = MIXED;
                }
                table[usize::from(bin) + 1..].fill(1);
            }
            table[255] = branch_of(split.missing);
            let (bins, stride) = bins.of_feature(feature, rows.len());
            return parallel::gather(rows, &mut self.branches, |row| {
                match table[usize::from(bins[row * stride])] {
                    MIXED => branch_of(split.route(dataset.matrix.get(row, feature))),
                    branch => branch,
                }
            });
        }
        dataset.matrix.gather(feature, rows, &mut self.values);
        let values = self.values.iter().copied();
        match (&split.test, split.missing) {
            (&Test::Threshold(threshold), Missing::Branch(missing)) => {
                self.branches
                    .extend(values.map(|x| u32::from(!goes_left(x, threshold, missing == 0))));
            }
            _ => self.branches.extend(values.map(|value| branch_of(split.route(value)))),
        }
    }

    /// For each of the parent's positions, its position down each of two branches, or [`DROPPED`].
    #[inline]
    pub(super) fn positions_in(&mut self, branches: [usize; 2]) -> &[[u32; 2]] {
        let has_share = |branch| self.shares.get(branch).is_some_and(|&share| share > LEAST_SHARE);
        let own = branches.map(|branch| branch as u32);
        let shared = branches.map(|branch| if has_share(branch) { DIVIDED } else { branch as u32 });
        let mut counts = [0, 0];
        self.positions.clear();
        self.positions.extend(self.branches.iter().map(|&branch| {
            std::array::from_fn(|heir| {
                let is_kept = (branch == own[heir]) | (branch == shared[heir]);
                let position = select_unpredictable(is_kept, counts[heir], DROPPED);
                counts[heir] += u32::from(is_kept);
                position
            })
        }));
        &self.positions
    }
}

/// The `items` whose branch is 0, and the `n_right` whose branch is 1. Neither part is empty unless
/// both are. The longer stays in place.
#[inline]
fn part_in_two<T: Copy>(mut items: Vec<T>, branches: &[u32], n_right: usize) -> [Vec<T>; 2] {
    if items.is_empty() {
        return Default::default();
    }
    let is_right_shorter = 2 * n_right < items.len();
    let length = n_right.min(items.len() - n_right);
    let (mut shorter, mut n_moved) = (items[..=length].to_vec(), 0);
    // Each item is written to both parts, because a branch would be a guess.
    for (position, &branch) in branches[..items.len()].iter().enumerate() {
        let item = items[position];
        (items[position - n_moved], shorter[n_moved]) = (item, item);
        n_moved += usize::from(branch == u32::from(is_right_shorter));
    }
    items.truncate(items.len() - length);
    shorter.pop();
    if is_right_shorter { [items, shorter] } else { [shorter, items] }
}

impl Grower<'_> {
    /// Appends the children that `choice` makes of `node`, and returns the finished split. `None`
    /// if it does not part the rows, which happens only when another thread is changing them.
    ///
    /// The node may be left without its rows. An empty child takes the value of the workspace's node.
    #[inline]
    pub fn divide(
        &self,
        node: &mut Node,
        choice: Choice,
        workspace: &mut Workspace,
        children: &mut Vec<Node>,
    ) -> Option<Split> {
        let Choice { mut split, has_missing_rule, .. } = choice;
        // Only a code beyond its feature's level count can have won the missing values this way.
        if matches!(split.missing, Missing::Branch(branch) if branch as usize >= split.n_branches())
        {
            return None;
        }
        let (routes, first) = (&mut workspace.routes, children.len());
        routes.find(self.dataset, &split, &node.rows);
        let is_two_way = split.n_branches() == 2
            && (split.missing != Missing::Divide || !routes.branches.contains(&DIVIDED));
        if is_two_way {
            let n_right = routes.branches.iter().sum::<u32>() as usize;
            if n_right == 0 || n_right == node.rows.len() {
                return None;
            }
            let [left, right] = part_in_two(take(&mut node.rows), &routes.branches, n_right);
            let [left_weights, right_weights] =
                part_in_two(take(&mut node.weights), &routes.branches, n_right);
            children.push(self.child(node, 0, left, left_weights));
            children.push(self.child(node, 1, right, right_weights));
        } else {
            let value = &workspace.describer.criterion.value;
            children.extend(self.part_in_many(node, split.n_branches(), routes, value)?);
        }

        let children = &mut children[first..];
        if !has_missing_rule {
            split.missing = Missing::Branch(last_of_heaviest(children));
        }
        if let direction @ (1 | -1) = self.params.direction(split.feature) {
            self.bound(children, direction);
        }
        self.hand_down(take(&mut node.index), children, routes, &mut workspace.spares);
        Some(split)
    }

    fn part_in_many(
        &self,
        node: &Node,
        n_branches: usize,
        routes: &mut Routes,
        value: &[f64],
    ) -> Option<impl Iterator<Item = Node>> {
        let weight_at = |position: usize| node.weights.get(position).copied().unwrap_or(1.0);
        let (mut sizes, mut n_divided) = (vec![(0, 0.0); n_branches], 0);
        for (position, &branch) in routes.branches.iter().enumerate() {
            match sizes.get_mut(branch as usize) {
                Some((rows, weight)) => {
                    (*rows, *weight) = (*rows + 1, *weight + weight_at(position))
                }
                None => n_divided += 1,
            }
        }
        sizes.iter().filter(|(rows, _)| *rows > 0).nth(1)?;
        if n_divided > 0 {
            let known: f64 = sizes.iter().map(|(_, weight)| weight).sum();
            routes.shares.extend(sizes.iter().map(|(_, weight)| weight / known));
        }
        let shares = routes.shares.iter().copied().enumerate();
        let sharers: Vec<_> = shares.filter(|&(_, share)| share > LEAST_SHARE).collect();
        sharers.iter().for_each(|&(branch, _)| sizes[branch].0 += n_divided);

        let is_weighted = n_divided > 0 || !node.weights.is_empty();
        let room = |&(rows, _): &(usize, f64)| {
            (Vec::with_capacity(rows), Vec::with_capacity(if is_weighted { rows } else { 0 }))
        };
        let mut parts: Vec<_> = sizes.iter().map(room).collect();
        for (position, (&row, &branch)) in node.rows.iter().zip(&routes.branches).enumerate() {
            let whole = [(branch as usize, 1.0)];
            for &(branch, share) in if branch == DIVIDED { &sharers[..] } else { &whole } {
                parts[branch].0.push(row);
                if is_weighted {
                    parts[branch].1.push((weight_at(position) * share).max(f64::MIN_POSITIVE));
                }
            }
        }
        let value: Arc<[f64]> = value.into();
        Some((0..).zip(parts).map(move |(branch, (rows, weights))| Node {
            parent_value: rows.is_empty().then(|| Arc::clone(&value)),
            ..self.child(node, branch, rows, weights)
        }))
    }

    /// The mean of two children's predictions bounds each subtree from its side.
    fn bound(&self, children: &mut [Node], direction: i8) {
        let mut describer = Describer::new(&self.dataset.targets, &self.header);
        let [left, right] = [0, 1].map(|branch: usize| {
            let value = describer.describe(&children[branch].rows, &children[branch].weights).value;
            value[value.len() - 1]
        });
        let (lower, bounds) = (usize::from(direction < 0), children[0].bounds);
        let middle = left.midpoint(right).max(bounds.low).min(bounds.high);
        (children[lower].bounds.high, children[1 - lower].bounds.low) = (middle, middle);
    }
}

#[inline]
fn last_of_heaviest(children: &[Node]) -> u32 {
    let (mut branch, mut heaviest) = (0, 0.0_f64);
    for (child, weight) in (0..).zip(children.iter().map(Node::weight)) {
        // Weights that differ only by rounding are equal.
        if weight >= heaviest * (1.0 - 1e-12) {
            (branch, heaviest) = (child, heaviest.max(weight));
        }
    }
    branch
}
