//! Turns a list of nodes in preorder into a linked, checked tree.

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

    /// The nodes of `runs`, one run after another.
    pub fn concat(mut runs: Vec<Self>) -> Self {
        fn join<T: Copy>(runs: &[Builder], field: impl Fn(&Builder) -> &[T]) -> Vec<T> {
            runs.iter().map(field).collect::<Vec<_>>().concat()
        }

        let mut whole = Self::new(runs.first().map_or(0, |run| run.stats.width));
        let Self { structure, stats } = &mut whole;
        structure.general = runs.iter_mut().flat_map(|r| r.structure.general.drain(..)).collect();
        let copies: [&mut (dyn FnMut() + Send); 6] = [
            &mut || stats.value = join(&runs, |run| &run.stats.value),
            &mut || stats.n_rows = join(&runs, |run| &run.stats.n_rows),
            &mut || stats.weight = join(&runs, |run| &run.stats.weight),
            &mut || structure.nodes = join(&runs, |run| &run.structure.nodes),
            &mut || stats.margin = join(&runs, |run| &run.stats.margin),
            &mut || stats.impurity = join(&runs, |run| &run.stats.impurity),
        ];
        parallel::map(copies, |copy| copy());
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
