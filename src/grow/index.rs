//! Gives each node a histogram or sorted columns: made for it, or handed down by its parent.

use super::partition::Routes;
use super::{Grower, Node};
use crate::columns::{Heirs, Histogram, Origin, Shard, Sorted, Sorter};
use crate::criterion::Criterion;
use crate::parallel;
use crate::splitter::Source;

/// Each heir reads all of its parent's columns, so beyond this many it is quicker to sort afresh.
const MOST_HEIRS: usize = 5;
const MOST_SPARES: usize = 32;

#[derive(Default)]
pub enum Index {
    #[default]
    None,
    Histogram(Box<Histogram>),
    Sorted(Sorted),
}

impl Index {
    #[inline]
    pub fn source(&self, uses_bins: bool) -> Source<'_> {
        match self {
            Self::Sorted(sorted) => Source::Sorted(sorted),
            Self::Histogram(histogram) => Source::Bins(Some(histogram)),
            Self::None if uses_bins => Source::Bins(None),
            Self::None => Source::Matrix,
        }
    }
}

impl Grower<'_> {
    /// Readies a node and its `criterion` for the search, and says whether that reads the bins.
    #[inline]
    pub(super) fn update_index(
        &self,
        node: &mut Node,
        criterion: &mut Criterion,
        sorter: &mut Sorter,
    ) -> bool {
        let (plan, n_rows) = (&self.dataset.plan, node.rows.len());
        let n_classes = criterion.outputs[0].classes.len();
        let is_sorted = matches!(node.index, Index::Sorted(_));
        let uses_bins = !is_sorted
            && self.dataset.bins.is_some()
            && plan.suits_histogram(n_rows, node.depth, n_classes)
            && criterion.is_well_conditioned();
        criterion.prepare_search(!uses_bins);
        let is_ready = match &node.index {
            Index::Histogram(histogram) => uses_bins && histogram.origin.serves(criterion),
            _ => is_sorted,
        };
        if !is_ready {
            node.index = Index::None;
            if uses_bins && plan.makes_histogram(n_rows, node.depth, n_classes) {
                let origin = Origin::of(criterion);
                let tally = self.dataset.tally(node.view(), &origin);
                let features = 0..self.dataset.matrix.n_features();
                let histogram = Histogram::new(features, &tally, self.is_large(n_rows));
                node.index = Index::Histogram(Box::new(histogram));
            } else if !uses_bins && plan.presorts(n_rows, node.depth) {
                node.index = Index::Sorted(self.presort(node, criterion, sorter));
            }
        }
        uses_bins
    }

    fn presort(&self, node: &Node, criterion: &Criterion, sorter: &mut Sorter) -> Sorted {
        let (plan, n_rows) = (&self.dataset.plan, node.rows.len());
        let n_features = self.dataset.matrix.n_features();
        let n_shards = plan.n_tasks(plan.n_cells(n_rows, n_features)).min(n_features);
        let search = self.search(node, criterion, Source::Matrix);
        let sort = |shard: usize, sorter: &mut Sorter| {
            let features = shard * n_features / n_shards..(shard + 1) * n_features / n_shards;
            let mut shard =
                Shard::with_capacity(features.len(), plan.n_cells(n_rows, features.len()));
            for feature in features.take_while(|_| !self.interrupt.is_raised()) {
                shard.push(search.sort(feature as u32, sorter), n_rows);
            }
            shard
        };
        let shards = match n_shards {
            1 => vec![sort(0, sorter)],
            _ => parallel::map(0..n_shards, |shard| {
                self.dataset.sorters.with(|own| sort(shard, own))
            }),
        };
        Sorted { shards }
    }

    /// Gives the `children` what they can use of their parent's `index`.
    #[inline]
    pub(super) fn hand_down(
        &self,
        index: Index,
        children: &mut [Node],
        routes: &mut Routes,
        spares: &mut Vec<Sorted>,
    ) {
        let size = |child: &Node| if child.may_split { child.rows.len() } else { 0 };
        let largest = (0..children.len()).max_by_key(|&branch| size(&children[branch]));
        match (index, largest.filter(|&branch| children[branch].may_split)) {
            (Index::Histogram(histogram), Some(largest)) => {
                self.subtract(histogram, children, largest)
            }
            (Index::Sorted(sorted), Some(largest)) => {
                self.divide_columns(sorted, children, largest, routes, spares)
            }
            (Index::Sorted(sorted), None)
                if sorted.is_worth_keeping() && spares.len() < MOST_SPARES =>
            {
                spares.push(sorted)
            }
            _ => {}
        }
    }

    /// The `largest` child gets the buffers, in the same pass that copies the last of its siblings.
    #[inline]
    fn divide_columns(
        &self,
        mut sorted: Sorted,
        children: &mut [Node],
        largest: usize,
        routes: &mut Routes,
        spares: &mut Vec<Sorted>,
    ) {
        let mut n_left = children.iter().filter(|child| child.may_split).count() - 1;
        if n_left >= MOST_HEIRS {
            return;
        }
        let is_large = self.dataset.plan.n_tasks(sorted.n_entries()) > 1;
        let n_kept = children[largest].rows.len();
        let mut divide = |branch: usize, n_rows: [usize; 2], spare: Option<Sorted>| {
            let positions = routes.positions_in([branch, largest]);
            let heirs = Heirs { positions, n_rows, pairs_take_first: self.pairs_take_first };
            sorted.divide(&heirs, spare.unwrap_or_default(), is_large)
        };
        if n_left == 0 {
            let unused = divide(largest, [0, n_kept], spares.pop());
            spares.extend(Some(unused).filter(Sorted::is_worth_keeping));
        }
        for (branch, child) in children.iter_mut().enumerate() {
            if child.may_split && branch != largest {
                n_left -= 1;
                let n_rows = [child.rows.len(), if n_left == 0 { n_kept } else { 0 }];
                child.index = Index::Sorted(divide(branch, n_rows, spares.pop()));
            }
        }
        children[largest].index = Index::Sorted(sorted);
    }

    /// The `largest` child gets what is left when its siblings are taken from the histogram.
    fn subtract(&self, mut histogram: Box<Histogram>, children: &mut [Node], largest: usize) {
        let (plan, origin) = (&self.dataset.plan, histogram.origin.clone());
        let (n_classes, parent_depth) = (origin.n_classes, children[0].depth - 1);
        let n_rows: usize = children.iter().map(|child| child.rows.len()).sum();
        let Node { rows, depth, .. } = &children[largest];
        if !plan.suits_histogram(rows.len(), *depth, n_classes.min(2)) || 2 * rows.len() < n_rows {
            return;
        }
        for (branch, child) in children.iter_mut().enumerate() {
            if branch != largest && !child.rows.is_empty() {
                let tally = self.dataset.tally(child.view(), &origin);
                let is_large = self.is_large(child.rows.len());
                match child.may_split
                    && plan.makes_histogram(child.rows.len(), parent_depth, n_classes)
                {
                    true => {
                        child.index =
                            Index::Histogram(Box::new(histogram.split_off(&tally, is_large)))
                    }
                    false => histogram.remove(&tally, is_large),
                }
            }
        }
        children[largest].index = Index::Histogram(histogram);
    }

    /// Whether tallying this many rows is worth several tasks.
    fn is_large(&self, n_rows: usize) -> bool {
        self.dataset.plan.n_tasks(n_rows * self.dataset.matrix.n_features() / 4) > 1
    }
}
