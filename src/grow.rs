//! Grows a tree: which nodes are split, and in what order.
//!
//! A [`Grower`] takes one node at a time: it describes it, has the splitter choose a split, and
//! parts its rows. [`depth_first`] and [`best_first`] decide whose turn it is.

mod best_first;
mod collapse;
mod depth_first;
pub mod describe;
mod index;
mod node;
mod partition;
pub mod working;

pub use node::Node;

pub use crate::columns::Dataset;
use crate::columns::{Sorted, Sorter};
use crate::criterion::{Criterion, WEIGHT};
use crate::data::Rows;
use crate::error::{Result, ensure};
use crate::parallel::Interrupt;
use crate::params::{Algorithm, Impurity, Params};
use crate::splitter::{Cases, Choice, FeatureOrder, Limits, Search, Source};
use crate::tree::{Header, NodeStats, Tree};
use describe::Describer;

/// The tree of these rows. `params` must be those that the data set was made with, but for the seed.
/// It is grown in parallel when this is called on a pool.
pub fn grow(
    dataset: &Dataset,
    rows: &Rows,
    params: &Params,
    interrupt: &Interrupt,
) -> Result<Tree> {
    let grower = Grower::new(dataset, rows, params, interrupt)?;
    let root = grower.root(rows);
    let nodes = match params.max_leaf_nodes {
        None => depth_first::grow(&grower, root),
        Some(max_leaves) => best_first::grow(&grower, root, max_leaves),
    };
    interrupt.check()?;
    let tree = nodes.finish(grower.header)?;
    Ok(if grower.cases.is_some() { collapse::collapsed(&tree) } else { tree })
}

/// What holds for all the nodes of one tree.
pub struct Grower<'a> {
    dataset: &'a Dataset<'a>,
    params: &'a Params,
    interrupt: &'a Interrupt,
    pub header: Header,
    root_weight: f64,
    cases: Option<Cases<'a>>,
    /// See [`crate::columns::Heirs::pairs_take_first`].
    pairs_take_first: bool,
}

/// One task's buffers, and the node that it is working on.
pub struct Workspace<'a> {
    pub describer: Describer<'a>,
    order: FeatureOrder,
    sorter: Sorter,
    routes: partition::Routes,
    /// The buffers of sorted columns that no node needs any more.
    spares: Vec<Sorted>,
}

impl<'a> Grower<'a> {
    pub fn new(
        dataset: &'a Dataset<'a>,
        rows: &'a Rows,
        params: &'a Params,
        interrupt: &'a Interrupt,
    ) -> Result<Self> {
        ensure!(!rows.is_empty(), "a tree needs at least one row of positive weight");
        let header = Header {
            n_features: dataset.matrix.n_features() as u32,
            output_widths: dataset.targets.widths(),
            impurity: params.impurity,
            weight_unit: rows.unit,
            target_unit: dataset.target_unit,
            tie_order: params.tie_order.clone(),
        };
        let cases = (params.algorithm == Algorithm::C45).then(|| Cases::new(dataset, rows));
        let pairs_take_first = params.algorithm == Algorithm::Cart
            && params.max_features.is_none()
            && params.monotonic.is_empty();
        let root_weight = rows.total_weight();
        Ok(Self { dataset, params, interrupt, header, root_weight, cases, pairs_take_first })
    }

    pub fn workspace(&self) -> Workspace<'a> {
        Workspace {
            describer: Describer::new(&self.dataset.targets, &self.header),
            order: FeatureOrder::new(self.dataset.matrix.n_features()),
            sorter: Sorter::default(),
            routes: partition::Routes::default(),
            spares: Vec::new(),
        }
    }

    /// Makes `node` the workspace's node, and returns the split that it should take.
    pub fn examine(&self, node: &mut Node, workspace: &mut Workspace) -> Option<Choice> {
        let Workspace { describer, order, sorter, .. } = workspace;
        if !node.rows.is_empty() {
            describer.load(&node.rows, &node.weights);
        }
        if !node.may_split || self.interrupt.is_raised() {
            return None;
        }
        let uses_bins = self.update_index(node, &mut describer.criterion, sorter);
        let criterion = &describer.criterion;
        let source = node.index.source(uses_bins);
        let choice = self.search(node, criterion, source).best(order, sorter)?;
        if !self.is_worthwhile(choice.gain, criterion) {
            return None;
        }
        if criterion.impurity == Impurity::ClassificationError
            && choice.gain <= criterion.error_of(choice.gain)
        {
            // All splits tie, as at most nodes. The first cuts off one row, which would make the
            // tree as deep as it has rows, so Gini decides.
            let mut gini = Criterion::new(Impurity::Gini, criterion.outputs.len());
            gini.load(&self.dataset.targets, &node.rows, &node.weights);
            gini.prepare_search(true);
            let by_gini = self.search(node, &gini, source).best(order, sorter)?;
            return Some(Choice { gain: 0.0, ..by_gini });
        }
        Some(choice)
    }

    /// The search of a node whose targets `criterion` holds, prepared for it.
    pub fn search<'s>(
        &'s self,
        node: &'s Node,
        criterion: &'s Criterion,
        source: Source<'s>,
    ) -> Search<'s> {
        Search {
            dataset: self.dataset,
            params: self.params,
            node: node.view(),
            criterion,
            source,
            limits: Limits::new(self.params, criterion, self.root_weight, node.bounds),
            cases: self.cases.as_ref(),
            seed: node.seed,
            interrupt: self.interrupt,
        }
    }

    /// What a gain takes from the impurity of the whole tree, in the tree's stored units.
    pub fn decrease(&self, gain: f64, criterion: &Criterion) -> f64 {
        let share = criterion.totals[WEIGHT] / criterion.weight_scale / self.root_weight;
        criterion.as_impurity(gain, self.header.target_unit) * share
    }

    #[inline]
    fn is_worthwhile(&self, gain: f64, criterion: &Criterion) -> bool {
        let least = self.params.min_impurity_decrease;
        least <= 0.0 || {
            let gain = gain + criterion.error_of(gain);
            self.header.caller_impurity(self.decrease(gain, criterion)) >= least
        }
    }

    /// The statistics of the workspace's node, with its value brought within its bounds.
    #[inline]
    fn stats<'w>(
        &self,
        node: &'w Node,
        margin: f32,
        workspace: &'w mut Workspace,
    ) -> NodeStats<'w> {
        if let Some(value) = &node.parent_value {
            return NodeStats { n_rows: 0, weight: 0.0, impurity: 0.0, margin, value };
        }
        if !self.params.monotonic.is_empty() {
            node.clip(&mut workspace.describer.criterion.value);
        }
        NodeStats { margin, ..workspace.describer.stats() }
    }
}
