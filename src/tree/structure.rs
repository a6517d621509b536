//! A tree's tests and links, packed for prediction.

use std::hint::select_unpredictable;

use super::split::{Missing, Route, Split, Test, goes_left};

#[derive(Debug, Clone, Default)]
pub struct Structure {
    pub(super) nodes: Vec<Node>,
    /// The splits that do not fit a [`Node`], in node order.
    pub(super) general: Vec<General>,
}

#[derive(Debug, Clone)]
pub(super) struct General {
    pub split: Split,
    pub children: Vec<u32>,
    /// For two sets of small codes, each code's branch and then that of all other values; else
    /// empty. Looking it up has no jump to guess, as a search of the sets has.
    branches: Box<[u8]>,
}

impl General {
    pub fn new(split: Split) -> Self {
        let mut branches = Box::default();
        if let (Test::Subsets(subsets), Missing::Branch(_)) = (&split.test, split.missing)
            && let Some(&highest) = subsets.iter().flatten().max()
            && highest as usize <= 128 + 8 * (subsets[0].len() + subsets[1].len())
        {
            let is_second = |code| split.route(f64::from(code)) == Route::Branch(1);
            branches = (0..=highest + 1).map(|code| is_second(code).into()).collect();
        }
        Self { split, children: Vec::new(), branches }
    }

    #[inline(always)]
    fn step(&self, value: f64) -> Option<usize> {
        let route = match self.branches.len() as u32 {
            0 => self.split.route(value),
            // `min` passes over NaN.
            length => {
                Route::Branch(self.branches[value.min((length - 1).into()) as u32 as usize].into())
            }
        };
        match route {
            Route::Branch(branch) => Some(self.children[branch as usize] as usize),
            Route::Divide => None,
        }
    }
}

/// Sixteen bytes, which hold a leaf or a threshold test that routes rows whole.
#[derive(Debug, Clone, Copy)]
pub(super) struct Node {
    /// NaN in a leaf, so that every value goes right.
    pub threshold: f64,
    /// The feature, above three bits for the [`Kind`].
    tagged_feature: u32,
    /// The right child; in a leaf, the leaf itself; for a general split, its index.
    pub link: u32,
}

/// Each has a bit of its own, so that prediction tests for it without a jump.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    MissingRight = 0,
    MissingLeft = 1,
    General = 2,
    Leaf = 4,
}

impl Node {
    pub fn new(kind: Kind, feature: u32, threshold: f64) -> Self {
        Self { threshold, tagged_feature: feature << 3 | kind as u32, link: 0 }
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match self.tagged_feature & 7 {
            0 => Kind::MissingRight,
            1 => Kind::MissingLeft,
            2 => Kind::General,
            _ => Kind::Leaf,
        }
    }

    #[inline]
    fn is(self, kind: Kind) -> bool {
        self.tagged_feature & kind as u32 != 0
    }

    #[inline]
    pub fn feature(self) -> u32 {
        self.tagged_feature >> 3
    }
}

impl Structure {
    pub const MAX_FEATURES: usize = 1 << 29;
    pub const MAX_NODES: usize = i32::MAX as usize;

    pub fn n_nodes(&self) -> usize {
        self.nodes.len()
    }

    pub fn n_leaves(&self) -> usize {
        (0..self.n_nodes()).filter(|&node| self.is_leaf(node)).count()
    }

    #[inline]
    pub fn is_leaf(&self, node: usize) -> bool {
        self.nodes[node].is(Kind::Leaf)
    }

    #[inline]
    pub fn feature(&self, node: usize) -> Option<u32> {
        (!self.is_leaf(node)).then(|| self.nodes[node].feature())
    }

    /// A copy of the node's split; `None` at a leaf.
    pub fn split(&self, node: usize) -> Option<Split> {
        let packed = self.nodes[node];
        let missing_branch = match packed.kind() {
            Kind::Leaf => return None,
            Kind::General => return Some(self.general[packed.link as usize].split.clone()),
            Kind::MissingLeft => 0,
            Kind::MissingRight => 1,
        };
        let test = Test::Threshold(packed.threshold);
        Some(Split { feature: packed.feature(), test, missing: Missing::Branch(missing_branch) })
    }

    /// The node's children in branch order; none at a leaf.
    #[inline]
    pub fn children(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> + Clone + '_ {
        let packed = self.nodes[node];
        let (n_packed, general): (usize, &[u32]) = match packed.kind() {
            Kind::Leaf => (0, &[]),
            Kind::General => (0, &self.general[packed.link as usize].children),
            Kind::MissingLeft | Kind::MissingRight => (2, &[]),
        };
        let pair = [node + 1, packed.link as usize].into_iter().take(n_packed);
        pair.chain(general.iter().map(|&child| child as usize))
    }

    /// The node that a row moves to, given its value for each feature. A leaf leads to itself.
    /// `None` if the row is divided among all the children.
    #[inline(always)]
    pub fn step(&self, node: usize, value_of: impl FnOnce(usize) -> f64) -> Option<usize> {
        self.step_as::<false>(node, value_of)
    }

    /// Whether all tests are thresholds that route rows whole.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.general.is_empty()
    }

    /// [`Self::step`], which is quicker for knowing that the tree [`Self::is_plain`].
    #[inline(always)]
    pub fn step_as<const IS_PLAIN: bool>(
        &self,
        node: usize,
        value_of: impl FnOnce(usize) -> f64,
    ) -> Option<usize> {
        let packed = &self.nodes[node];
        let value = value_of(packed.feature() as usize);
        if !IS_PLAIN && packed.is(Kind::General) {
            return self.general[packed.link as usize].step(value);
        }
        let is_left = goes_left(value, packed.threshold, packed.is(Kind::MissingLeft));
        Some(select_unpredictable(is_left, node + 1, packed.link as usize))
    }

    /// Whether the row is divided at this node.
    #[inline(always)]
    pub fn divides(&self, node: usize, value_of: impl FnOnce(usize) -> f64) -> bool {
        self.nodes[node].is(Kind::General) && self.step(node, value_of).is_none()
    }

    /// Notes `tag(leaf)` in the spare bits of each leaf's NaN, which a descent has loaded anyway.
    pub fn tag_leaves(&mut self, mut tag: impl FnMut(usize) -> u32) {
        for (index, node) in self.nodes.iter_mut().enumerate() {
            if node.kind() == Kind::Leaf {
                node.threshold = f64::from_bits(f64::NAN.to_bits() | u64::from(tag(index)));
            }
        }
    }

    /// What [`Self::tag_leaves`] noted for this leaf.
    #[inline]
    pub fn tag(&self, leaf: usize) -> u32 {
        self.nodes[leaf].threshold.to_bits() as u32
    }

    /// Whether any node divides rows among its branches.
    pub fn divides_rows(&self) -> bool {
        self.general.iter().any(|general| general.split.missing == Missing::Divide)
    }

    /// For each node, one past the last node of its subtree.
    pub fn subtree_ends(&self) -> Vec<u32> {
        let mut ends = vec![0; self.n_nodes()];
        for node in (0..self.n_nodes()).rev() {
            ends[node] = self.children(node).next_back().map_or(node as u32 + 1, |last| ends[last]);
        }
        ends
    }

    /// For each node, the number of tests above it.
    pub fn depths(&self) -> Vec<u32> {
        let mut depths = vec![0; self.n_nodes()];
        for node in 0..self.n_nodes() {
            let below = depths[node] + 1;
            self.children(node).for_each(|child| depths[child] = below);
        }
        depths
    }
}
