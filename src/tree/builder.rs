//! Turns a list of nodes in preorder into a linked, checked tree.

use std::ops::Range;

use super::structure::{General, Kind, Node};
use super::{Header, Missing, NodeStats, Split, Stats, Structure, Test, Tree};
use crate::error::{Result, ensure};
use crate::parallel;

/// A run of nodes in preorder, not yet linked.
#[derive(Debug, Clone, Default)]
pub struct Builder {
    structure: Structure,
    stats: Stats,
}

/// A place between two of a [`Builder`]'s nodes.
#[derive(Debug, Clone, Copy)]
pub struct Mark {
    nodes: usize,
    general: usize,
}

impl Builder {
    /// For nodes whose values have `width` numbers.
    pub fn new(width: usize) -> Self {
        Self { structure: Structure::default(), stats: Stats { width, ..Stats::default() } }
    }

    /// Adds the next node; a leaf has no split.
    #[inline]
    pub fn push(&mut self, split: Option<Split>, mut stats: NodeStats) {
        let node = match split {
            None => {
                stats.margin = 0.0;
                Node::new(Kind::Leaf, 0, f64::NAN)
            }
            Some(Split {
                feature,
                test: Test::Threshold(threshold),
                missing: Missing::Branch(branch @ (0 | 1)),
            }) => {
                let kind = if branch == 0 { Kind::MissingLeft } else { Kind::MissingRight };
                Node::new(kind, feature, threshold)
            }
            Some(split) => {
                let node = Node::new(Kind::General, split.feature, f64::NAN);
                self.structure.general.push(General::new(split));
                node
            }
        };
        self.structure.nodes.push(node);
        self.stats.push(stats);
    }

    /// Where the next node will go.
    pub fn mark(&self) -> Mark {
        Mark { nodes: self.structure.nodes.len(), general: self.structure.general.len() }
    }

    /// The nodes of `runs`, one after another. Each is one of the `sources` and a part of it.
    pub fn concat(sources: Vec<Self>, runs: &[(usize, Range<Mark>)]) -> Self {
        let width = sources.first().map_or(0, |source| source.stats.width);
        let mut whole = Self::new(width);
        let Self { structure, stats } = &mut whole;
        let (mut structures, mut all): (Vec<_>, Vec<_>) =
            sources.into_iter().map(|source| (source.structure, source.stats)).unzip();

        let mut general: Vec<Vec<_>> =
            structures.iter_mut().map(|own| own.general.drain(..).map(Some).collect()).collect();
        for (source, Range { start, end }) in runs {
            let splits = &mut general[*source][start.general..end.general];
            structure.general.extend(splits.iter_mut().filter_map(Option::take));
        }

        // Each field is freed once it is copied, so only half of the tree ever stands twice.
        let first_half = [
            mover(&mut structures, |own| &mut own.nodes, 1, runs, &mut structure.nodes),
            mover(&mut all, |own| &mut own.n_rows, 1, runs, &mut stats.n_rows),
            mover(&mut all, |own| &mut own.margin, 1, runs, &mut stats.margin),
        ];
        let second_half = [
            mover(&mut all, |own| &mut own.value, width, runs, &mut stats.value),
            mover(&mut all, |own| &mut own.weight, 1, runs, &mut stats.weight),
            mover(&mut all, |own| &mut own.impurity, 1, runs, &mut stats.impurity),
        ];
        for half in [first_half, second_half] {
            parallel::map(half, |job| job());
        }
        whole
    }

    /// Links the nodes. Fails unless they spell exactly one tree that can route any row.
    pub fn finish(self, header: Header) -> Result<Tree> {
        let Self { mut structure, stats } = self;
        let Structure { nodes, general } = &mut structure;
        let limit = Structure::MAX_NODES;
        ensure!(nodes.len() <= limit, "the tree has {} nodes; the limit is {limit}", nodes.len());
        ensure!(
            stats.width == header.width() && stats.value.len() == nodes.len() * stats.width,
            "the nodes' values do not match the tree's outputs"
        );

        // Going backwards, a node's children are the subtrees that were completed last.
        let mut subtrees: Vec<u32> = Vec::new();
        let mut n_general = general.len();
        for (index, node) in nodes.iter_mut().enumerate().rev() {
            ensure!(node.feature() < header.n_features, "node {index} tests an unknown feature");
            let n_branches = match node.kind() {
                Kind::Leaf => 0,
                Kind::General => general[n_general - 1].split.n_branches(),
                Kind::MissingLeft | Kind::MissingRight => 2,
            };
            ensure!(n_branches <= subtrees.len(), "node {index} lacks some of its children");
            let last_child = subtrees.len() - n_branches;
            node.link = match node.kind() {
                Kind::Leaf => index as u32,
                Kind::MissingLeft | Kind::MissingRight => subtrees[last_child],
                Kind::General => {
                    n_general -= 1;
                    let General { split, children, .. } = &mut general[n_general];
                    ensure!(is_routable(split), "node {index} has a test that cannot route rows");
                    children.extend(subtrees[last_child..].iter().rev());
                    n_general as u32
                }
            };
            subtrees.truncate(last_child);
            subtrees.push(index as u32);
        }
        ensure!(subtrees.len() == 1, "the nodes form {} trees, not one", subtrees.len());
        Ok(Tree { header, structure, stats })
    }
}

/// Takes a `field` of `width` items a node from the `sources`, for a job that moves it to `whole`.
fn mover<'a, S, T: Copy + Send + 'a>(
    sources: &mut [S],
    field: impl Fn(&mut S) -> &mut Vec<T>,
    width: usize,
    runs: &'a [(usize, Range<Mark>)],
    whole: &'a mut Vec<T>,
) -> Box<dyn FnOnce() + Send + 'a> {
    let fields: Vec<_> = sources.iter_mut().map(|source| std::mem::take(field(source))).collect();
    Box::new(move || {
        let part = |(source, run): &(usize, Range<Mark>)| {
            &fields[*source][run.start.nodes * width..run.end.nodes * width]
        };
        *whole = runs.iter().map(part).collect::<Vec<_>>().concat();
    })
}

fn is_routable(split: &Split) -> bool {
    let has_missing_branch = match split.missing {
        Missing::Branch(branch) => (branch as usize) < split.n_branches(),
        Missing::Divide => true,
    };
    let is_sound_test = match &split.test {
        Test::Threshold(threshold) => !threshold.is_nan(),
        Test::Levels(count) => *count >= 2,
        Test::Subsets(subsets) => {
            subsets.iter().all(|codes| codes.is_sorted_by(|a, b| a < b))
                && subsets[0].iter().all(|code| subsets[1].binary_search(code).is_err())
        }
    };
    has_missing_branch && is_sound_test
}
