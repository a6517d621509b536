//! What a prediction costs on one row, and what each node costs on many.

use serde::Deserialize;

use crate::data::{Matrix, Rows, Targets, with_cells};
use crate::error::{Result, ensure};
use crate::parallel::{self, Interrupt};
use crate::params::Impurity;
use crate::predict::BLOCK_ROWS;
use crate::tree::{Header, Tree};

/// Weighted rows with their targets.
#[derive(Clone, Copy)]
pub struct Sample<'a, 'm> {
    pub matrix: &'a Matrix<'m>,
    pub targets: &'a Targets,
    pub rows: &'a Rows,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    /// Breiman's: misclassified weight, whatever grew the tree. In regression, the impurity.
    Error,
    /// scikit-learn's: the impurity that grew the tree.
    Impurity,
}

impl Risk {
    /// The impurity that is this risk's mean over a leaf's own training rows.
    fn impurity(self, header: &Header) -> Impurity {
        match self {
            Self::Error if header.impurity.is_for_classes() => Impurity::ClassificationError,
            _ => header.impurity,
        }
    }

    /// Each node's risk on its training rows, read from the tree's statistics.
    ///
    /// Monotonic constraints clip a node's value, and then it no longer tells how many rows the
    /// node gets wrong. For such a tree, pass the training rows as `recount`.
    pub fn in_training(
        self,
        tree: &Tree,
        recount: Option<Sample>,
        interrupt: &Interrupt,
    ) -> Result<Vec<f64>> {
        if let Some(sample) = recount.filter(|_| self == Self::Error) {
            let unit = sample.rows.unit / tree.header.weight_unit;
            let risks = self.on_sample(tree, sample, interrupt)?;
            return Ok(risks.into_iter().map(|risk| risk * unit).collect());
        }
        let is_error_rate = self.impurity(&tree.header) == Impurity::ClassificationError;
        let nodes = (0..tree.n_nodes()).map(|node| tree.stats.node(node));
        let risks = nodes.map(|node| match is_error_rate {
            true => node.weight * error_rate(&tree.header, node.value),
            false => node.weight * node.impurity,
        });
        Ok(risks.collect())
    }

    /// Each node's risk on the parts of the sample's rows that reach it.
    pub fn on_sample(self, tree: &Tree, sample: Sample, interrupt: &Interrupt) -> Result<Vec<f64>> {
        let loss = Loss::new(tree, self, sample)?;
        sample.sum_by_node(tree, interrupt, |node, row| loss.at_node(node, row))
    }
}

/// The share of a node's weight outside its heaviest class, averaged over the outputs.
pub(super) fn error_rate(header: &Header, fractions: &[f64]) -> f64 {
    // Adding up the lighter classes keeps the digits that `1 - heaviest` would cancel.
    let outside_heaviest = |fractions: &[f64]| {
        let step = |(rest, top): (f64, f64), &next: &f64| (rest + top.min(next), top.max(next));
        fractions.iter().fold((0.0, 0.0), step).0
    };
    header.outputs(fractions).map(outside_heaviest).sum::<f64>() / header.output_widths.len() as f64
}

impl Sample<'_, '_> {
    /// Fails unless the tree can route these rows and be scored on their targets.
    pub(super) fn check(&self, tree: &Tree) -> Result<()> {
        tree.header.check_features(self.matrix)?;
        let (given, expected) = (self.targets.n_outputs(), tree.header.output_widths.len());
        ensure!(given == expected, "y has {given} outputs, but the tree predicts {expected}");
        let has_classes = matches!(self.targets, Targets::Classes { .. });
        ensure!(has_classes == tree.header.impurity.is_for_classes(), "y does not suit the tree");
        Ok(())
    }

    /// Whether these rows leave at every node the weight that the tree's training rows left and,
    /// unless constraints have clipped its values, their error.
    pub fn is_training_set(
        &self,
        tree: &Tree,
        is_clipped: bool,
        interrupt: &Interrupt,
    ) -> Result<bool> {
        // Above the slivers of divided rows that C4.5 drops, and the rounding of a rounded mean.
        const WEIGHT_TOLERANCE: f64 = 1e-5;
        const ERROR_TOLERANCE: f64 = 1e-2;
        let agree = |found: &[f64], stored: &[f64], tolerance: f64| {
            found.iter().zip(stored).all(|(a, b)| (a - b).abs() <= tolerance * stored[0])
        };
        self.check(tree)?;
        let unit = self.rows.unit / tree.header.weight_unit;
        let weights = self.sum_by_node(tree, interrupt, |_, _| unit)?;
        let errors = |recount| Risk::Error.in_training(tree, recount, interrupt);
        Ok(agree(&weights, &tree.stats.weight, WEIGHT_TOLERANCE)
            && (is_clipped || agree(&errors(Some(*self))?, &errors(None)?, ERROR_TOLERANCE)))
    }

    /// For each node, the sum of `term(node, row)` over the rows, by the weight that reaches it.
    fn sum_by_node(
        &self,
        tree: &Tree,
        interrupt: &Interrupt,
        term: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<Vec<f64>> {
        // Each block has a sum for every node, so a larger tree takes longer blocks.
        let block_rows = BLOCK_ROWS.max(tree.n_nodes() / 4);
        let blocks =
            parallel::map(self.rows.indices.chunks(block_rows).enumerate(), |(b, rows)| {
                let mut sums = vec![0.0; tree.n_nodes()];
                for (i, &row) in rows.iter().enumerate().take_while(|_| !interrupt.is_raised()) {
                    let (row, weight) = (row as usize, self.rows.weight(b * block_rows + i));
                    let add = |node, share| sums[node] += weight * share * term(node, row);
                    with_cells!(self.matrix, |cells| tree.visit_path(cells, row, add));
                }
                sums
            });
        let mut totals = vec![0.0; tree.n_nodes()];
        for sums in blocks {
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        }
        interrupt.check().map(|()| totals)
    }
}

/// Scores a tree's predictions against targets, in the units of its stored impurities.
pub(crate) struct Loss<'a> {
    tree: &'a Tree,
    targets: &'a Targets,
    impurity: Impurity,
    /// Each node's class for each output, if that is all the loss looks at.
    classes: Vec<u32>,
    /// A leaf that never saw a class gives it no chance, which would make the log loss infinite.
    least_probability: f64,
}

impl<'a> Loss<'a> {
    pub fn new(tree: &'a Tree, risk: Risk, sample: Sample<'a, '_>) -> Result<Self> {
        sample.check(tree)?;
        let Tree { header, stats, .. } = tree;
        let impurity = risk.impurity(header);
        let mut classes = Vec::new();
        if impurity == Impurity::ClassificationError {
            let outputs = (0..tree.n_nodes()).flat_map(|node| header.outputs(stats.value(node)));
            classes.extend(outputs.map(|fractions| header.predicted_class(fractions)));
        }
        let least_probability = 1.0 / (f64::from(stats.n_rows[0]) + 1.0);
        Ok(Self { tree, targets: sample.targets, impurity, classes, least_probability })
    }

    /// The loss of the node's own prediction.
    #[inline]
    pub fn at_node(&self, node: usize, row: usize) -> f64 {
        match self.targets {
            Targets::Classes { labels, .. } if !self.classes.is_empty() => {
                let predicted = labels.iter().zip(&self.classes[node * labels.len()..]);
                let n_wrong = predicted.filter(|&(labels, &class)| labels[row] != class).count();
                n_wrong as f64 / labels.len() as f64
            }
            _ => self.of_value(self.tree.stats.value(node), row),
        }
    }

    /// The loss of predicting `value`, averaged over the outputs.
    #[inline]
    pub fn of_value(&self, value: &[f64], row: usize) -> f64 {
        let outputs = self.tree.header.outputs(value).enumerate();
        let losses = outputs.map(|(output, value)| match self.targets {
            Targets::Classes { labels, .. } => self.of_probabilities(value, labels[output][row]),
            Targets::Numbers { values } => self.of_number(value[0], values[output][row]),
        });
        losses.sum::<f64>() / self.targets.n_outputs() as f64
    }

    fn of_probabilities(&self, probabilities: &[f64], label: u32) -> f64 {
        // Validation rows may hold a class that training never saw.
        let right = probabilities.get(label as usize).copied().unwrap_or(0.0);
        match self.impurity {
            Impurity::Gini => 1.0 - 2.0 * right + probabilities.iter().map(|p| p * p).sum::<f64>(),
            Impurity::Entropy => -right.max(self.least_probability).log2(),
            _ => f64::from(self.tree.header.predicted_class(probabilities) != label),
        }
    }

    #[inline]
    fn of_number(&self, predicted: f64, target: f64) -> f64 {
        let unit = self.tree.header.target_unit;
        let (predicted, target) = (predicted / unit, target / unit);
        match self.impurity {
            Impurity::AbsoluteError => (target - predicted).abs(),
            Impurity::Poisson if target > 0.0 => {
                // A fold whose targets are all zero predicts zero.
                target * (target.ln() - predicted.max(f64::MIN_POSITIVE).ln()) - target + predicted
            }
            Impurity::Poisson => predicted,
            _ => (target - predicted).powi(2),
        }
    }
}
