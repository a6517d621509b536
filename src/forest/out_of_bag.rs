//! Tests each tree on the training rows that its bootstrap sample left out.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::predict::{Mean, for_blocks};
use super::{Bag, Forest, TREES_AT_ONCE};
use crate::data::{Cells, Matrix, Targets, with_cells};
use crate::error::{Result, ensure};
use crate::parallel::{self, Interrupt};
use crate::predict::descend_tree;
use crate::prune::{Loss, Risk, Sample};
use crate::tree::Structure;

/// A forest, its training values, and what it takes to draw its samples again.
pub struct OutOfBag<'a, 'm> {
    pub forest: &'a Forest,
    pub matrix: &'a Matrix<'m>,
    /// One for each tree.
    pub bags: &'a [Bag<'a>],
}

/// For each feature, the mean over the trees and its standard error.
pub struct Importances {
    pub means: Vec<f64>,
    pub standard_errors: Vec<f64>,
}

impl OutOfBag<'_, '_> {
    /// For each row, the mean value of the trees that left it out; NaN if none did.
    pub fn predict(&self, interrupt: &Interrupt) -> Result<Vec<f64>> {
        self.check()?;
        let Self { forest, matrix, .. } = self;
        let (width, mean) = (forest.header().width(), Mean::of_up_to(forest.n_trees()));
        let mut sums = vec![0.0; matrix.n_rows() * width];
        let mut n_trees = vec![0; matrix.n_rows()];
        let groups = forest.members.chunks(TREES_AT_ONCE).zip(self.bags.chunks(TREES_AT_ONCE));
        for (members, bags) in groups {
            interrupt.check()?;
            let left_out: Vec<Vec<u32>> = parallel::map(bags, |bag| {
                let counts = (0..).zip(bag.bagging.counts(bag.seed));
                counts.filter(|&(_, count)| count == 0).map(|(row, _)| row).collect()
            });
            left_out.iter().flatten().for_each(|&row| n_trees[row as usize] += 1);
            for_blocks(matrix, &mut sums, width, |block, sums| {
                let trees = members.iter().zip(&left_out);
                for (member, rows) in trees.take_while(|_| !interrupt.is_raised()) {
                    let place_of = |row| rows.partition_point(|&other| (other as usize) < row);
                    let rows = &rows[place_of(block.start)..place_of(block.end)];
                    let mut leaves = vec![0; rows.len()];
                    with_cells!(matrix, |cells| {
                        let value_of =
                            |i: usize, feature| Cells::get(cells, rows[i] as usize, feature);
                        descend_tree(&member.structure, &mut leaves, value_of)
                    });
                    for (&row, leaf) in rows.iter().zip(leaves) {
                        let place = (row as usize - block.start) * width;
                        mean.add(&mut sums[place..][..width], member, leaf);
                    }
                }
            });
        }
        sums.chunks_mut(width).zip(n_trees).for_each(|(sums, n_trees)| mean.finish(sums, n_trees));
        interrupt.check().map(|()| sums)
    }

    /// By how much a tree's mean error on the rows that it left out rises when a feature is
    /// shuffled among them. Trees that left none out do not count.
    pub fn permutation_importances(
        &self,
        targets: &Targets,
        on_tree: impl Fn() + Sync,
        interrupt: &Interrupt,
    ) -> Result<Importances> {
        self.check()?;
        let n_features = self.matrix.n_features();
        let (mut means, mut squares, mut n) = (vec![0.0; n_features], vec![0.0; n_features], 0.0);
        for first in (0..self.bags.len()).step_by(TREES_AT_ONCE) {
            let count = TREES_AT_ONCE.min(self.bags.len() - first);
            let of_tree = |i| self.rises(first + i, targets, interrupt).inspect(|_| on_tree());
            for rises in parallel::try_map_in_turn(count, of_tree)? {
                n += f64::from(!rises.is_empty());
                // Welford's update.
                for ((mean, squares), rise) in means.iter_mut().zip(&mut squares).zip(rises) {
                    let shift = rise - *mean;
                    *mean += shift / n;
                    *squares += shift * (rise - *mean);
                }
            }
        }
        ensure!(n > 0.0, "no tree left a row out of its sample; lower max_samples");
        let in_caller_units = |stored: f64| self.forest.header().caller_impurity(stored);
        let standard_errors = squares.iter().map(|squares| (squares / (n - 1.0) / n).sqrt());
        Ok(Importances {
            standard_errors: standard_errors.map(in_caller_units).collect(),
            means: means.into_iter().map(in_caller_units).collect(),
        })
    }

    /// Other rows would give plausible but wrong figures, so one tree of each fit is retraced.
    fn check(&self) -> Result<()> {
        let Self { forest, matrix, bags } = self;
        ensure!(bags.len() == forest.n_trees(), "each tree needs its sample");
        forest.header().check_features(matrix)?;
        let is_first = |&i: &usize| i == 0 || !std::ptr::eq(bags[i].bagging, bags[i - 1].bagging);
        let retrace = |index: usize| {
            let (tree, Bag { bagging, seed }) = (forest.members[index].unpack(), bags[index]);
            bagging.check(matrix)?;
            let mut found = vec![0; tree.n_nodes()];
            for &row in &bagging.bag(&bagging.counts(seed)).indices {
                tree.visit_path(*matrix, row as usize, |node, _| found[node] += 1);
            }
            ensure!(
                found == tree.stats.n_rows,
                "out-of-bag results need the rows that every tree was fitted on, in their order, \
                 but tree {index} had others"
            );
            Ok(())
        };
        parallel::map((0..bags.len()).filter(is_first), retrace).into_iter().collect()
    }

    /// One tree's rise in error for each feature, in the first tree's stored units; empty if it
    /// left no row out.
    fn rises(&self, index: usize, targets: &Targets, interrupt: &Interrupt) -> Result<Vec<f64>> {
        let (mut tree, matrix) = (self.forest.members[index].unpack(), self.matrix);
        tree.header.target_unit = self.forest.header().target_unit;
        let Bag { bagging, seed } = self.bags[index];
        let rows = &bagging.left_out(&bagging.counts(seed));
        let loss = Loss::new(&tree, Risk::Error, Sample { matrix, targets, rows })?;
        if rows.is_empty() {
            return Ok(Vec::new());
        }

        let mut donors = rows.indices.clone();
        donors.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ 1));
        let mut rises = vec![0.0; matrix.n_features()];
        let mut detours = Detours::new(&tree.structure, matrix.n_features());
        for (&row, donor) in rows.indices.iter().zip(donors) {
            interrupt.check()?;
            let (row, donor) = (row as usize, donor as usize);
            let own_leaf = with_cells!(matrix, |cells| detours.find(cells, row, donor));
            let own_loss = loss.at_node(own_leaf, row);
            for &(feature, leaf) in &detours.found {
                rises[feature] += loss.at_node(leaf, row) - own_loss;
            }
        }
        Ok(rises.iter().map(|rise| rise / rows.len() as f64).collect())
    }
}

/// Finds where a row ends when one feature takes a donor row's value. Only the features on its own
/// path can move it, so the work does not grow with the number of features.
struct Detours<'a> {
    structure: &'a Structure,
    /// Each feature that moves the last row, and to which leaf.
    found: Vec<(usize, usize)>,
    is_found: Vec<bool>,
}

impl<'a> Detours<'a> {
    fn new(structure: &'a Structure, n_features: usize) -> Self {
        Self { structure, found: Vec::new(), is_found: vec![false; n_features] }
    }

    /// Returns the row's own leaf.
    fn find(&mut self, cells: &impl Cells, row: usize, donor: usize) -> usize {
        let structure = self.structure;
        let step = |node, swapped: Option<usize>| {
            let value_of = |f| cells.get(if swapped == Some(f) { donor } else { row }, f);
            structure.step(node, value_of).expect("a forest's trees route rows whole")
        };
        self.found.drain(..).for_each(|(feature, _)| self.is_found[feature] = false);
        let mut node = 0;
        while let Some(feature) = structure.feature(node) {
            let feature = feature as usize;
            let (next, mut detour) = (step(node, None), step(node, Some(feature)));
            if detour != next && !self.is_found[feature] {
                while !structure.is_leaf(detour) {
                    detour = step(detour, Some(feature));
                }
                self.is_found[feature] = true;
                self.found.push((feature, detour));
            }
            node = next;
        }
        node
    }
}
