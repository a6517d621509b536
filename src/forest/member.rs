//! One tree of a forest, in a fraction of a [`Tree`]'s memory and with nothing lost.
//!
//! Prediction needs only the tests and the leaves' values, which are kept ready. The other
//! statistics mostly follow from those: a node's weight is the sum of its children's, and its value
//! their mean. So they are guessed from the bottom up, and only the [`residuals`](super::residuals)
//! are stored.

use std::collections::HashMap;

use super::residuals::{Coder, Reader, Writer};
use crate::criterion::impurity_of;
use crate::params::Impurity;
use crate::tree::{Header, Stats, Structure, Tree};

#[derive(Debug)]
pub(super) struct Member {
    pub header: Header,
    /// Each leaf is tagged with the place of its value.
    pub structure: Structure,
    /// Leaves with the same class fractions share them, and most leaves hold a single class.
    values: Box<[f64]>,
    residuals: Box<[u8]>,
}

impl Member {
    pub fn pack(tree: &Tree) -> Self {
        let Tree { header, mut structure, mut stats } = tree.clone();
        let (mut values, mut places, mut key) = (Vec::new(), HashMap::new(), Vec::new());
        structure.tag_leaves(|leaf| {
            let (value, place) = (stats.value(leaf), (values.len() / stats.width) as u32);
            if header.impurity.is_for_classes() {
                key.clear();
                key.extend(value.iter().map(|fraction| fraction.to_bits()));
                if let Some(&shared) = places.get(&key) {
                    return shared;
                }
                places.insert(key.clone(), place);
            }
            values.extend_from_slice(value);
            place
        });
        let mut writer = Writer::default();
        code(&mut writer, &header, &structure, &mut stats);
        Self { header, structure, values: values.into(), residuals: writer.0.into() }
    }

    pub fn unpack(&self) -> Tree {
        let (n_nodes, width) = (self.structure.n_nodes(), self.header.width());
        let mut stats = Stats {
            width,
            n_rows: vec![0; n_nodes],
            weight: vec![0.0; n_nodes],
            impurity: vec![0.0; n_nodes],
            margin: vec![0.0; n_nodes],
            value: vec![0.0; n_nodes * width],
        };
        for (node, value) in stats.value.chunks_mut(width).enumerate() {
            if self.structure.is_leaf(node) {
                value.copy_from_slice(self.value(node, width));
            }
        }
        code(&mut Reader(&self.residuals), &self.header, &self.structure, &mut stats);
        Tree { header: self.header.clone(), structure: self.structure.clone(), stats }
    }

    /// The leaf's value, which has the header's `width`.
    #[inline]
    pub fn value(&self, leaf: usize, width: usize) -> &[f64] {
        &self.values[self.structure.tag(leaf) as usize * width..][..width]
    }
}

/// Passes every statistic but the leaves' values through the coder. A guess rests only on those
/// values and on statistics that have passed before it, so reading makes the same guesses.
fn code(coder: &mut impl Coder, header: &Header, structure: &Structure, stats: &mut Stats) {
    for node in (0..structure.n_nodes()).rev() {
        let children = structure.children(node);
        let n_rows = children.clone().map(|child| u64::from(stats.n_rows[child])).sum();
        stats.n_rows[node] = coder.bits(stats.n_rows[node].into(), n_rows) as u32;

        if structure.is_leaf(node) {
            coder.float(&mut stats.weight[node], stats.n_rows[node].into());
        } else {
            let weight = children.clone().map(|child| stats.weight[child]).sum();
            coder.float(&mut stats.weight[node], weight);
            for i in 0..stats.width {
                let mean = mean_below(structure, stats, node, |child| stats.value(child)[i]);
                coder.float(&mut stats.value[node * stats.width + i], mean);
            }
            let margin = coder.bits(stats.margin[node].to_bits().into(), 0);
            stats.margin[node] = f32::from_bits(margin as u32);
        }
        let impurity = guess_impurity(header, structure, stats, node);
        coder.float(&mut stats.impurity[node], impurity);
    }
}

/// The weighted mean of `term` over the node's children; zero at a leaf.
fn mean_below(
    structure: &Structure,
    stats: &Stats,
    node: usize,
    term: impl Fn(usize) -> f64,
) -> f64 {
    let terms = structure.children(node).map(|child| stats.weight[child] * term(child));
    finite_or_zero(terms.fold(0.0, |sum, term| sum + term) / stats.weight[node])
}

fn guess_impurity(header: &Header, structure: &Structure, stats: &Stats, node: usize) -> f64 {
    let value = stats.value(node);
    let n_outputs = header.output_widths.len() as f64;
    match header.impurity {
        Impurity::SquaredError => mean_below(structure, stats, node, |child| {
            let shifts = stats.value(child).iter().zip(value).map(|(a, b)| a - b);
            let between: f64 = shifts.map(|shift| shift / header.target_unit).map(|s| s * s).sum();
            stats.impurity[child] + between / n_outputs
        }),
        impurity if impurity.is_for_classes() => {
            let impurities =
                header.outputs(value).map(|fractions| impurity_of(impurity, fractions));
            finite_or_zero(impurities.sum::<f64>() / n_outputs)
        }
        _ => 0.0,
    }
}

/// A guess must have the same bits each time that it is made, which a NaN need not.
fn finite_or_zero(guess: f64) -> f64 {
    if guess.is_finite() { guess } else { 0.0 }
}
