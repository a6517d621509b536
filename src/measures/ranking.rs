//! Every feature's best split of a whole table, by each impurity.

use serde::Serialize;

use super::Partition;
use crate::criterion::Criterion;
use crate::data::{Matrix, Rows, Targets};
use crate::error::{Error, Result};
use crate::grow::{Dataset, Grower};
use crate::parallel::{self, Interrupt};
use crate::params::{Impurity, Params};
use crate::tree::Test;

/// By one impurity, an item for each feature. One that cannot be split gains nothing.
#[derive(Serialize)]
pub struct Ranking {
    impurity: f64,
    gain: Vec<f64>,
    split_information: Vec<f64>,
    /// NaN for a category, or where there is no split.
    threshold: Vec<f64>,
}

/// A [`Ranking`] for each of the `impurities`. An ordered feature is cut as CART cuts it; a
/// category has a branch for each level, and one for missing values.
pub fn rank_features(
    matrix: &Matrix,
    n_levels: &[u32],
    targets: &Targets,
    rows: &Rows,
    impurities: &[Impurity],
    interrupt: &Interrupt,
) -> Result<Vec<Ranking>> {
    let is_category = |feature: &u32| n_levels.get(*feature as usize).is_some_and(|&n| n > 0);
    let (categories, ordered): (Vec<u32>, Vec<u32>) =
        (0..matrix.n_features() as u32).partition(is_category);
    let mut rankings = Vec::new();
    // Impurities that are searched in the same way share one encoding of the features.
    let is_bounded = |impurity: &Impurity| Criterion::has_ceiling(*impurity, 1);
    for alike in impurities.chunk_by(|a, b| is_bounded(a) == is_bounded(b)) {
        let params = |impurity| Params { impurity, max_depth: Some(1), ..Params::default() };
        let (matrix, n_levels, targets) = (matrix.clone(), n_levels.to_vec(), targets.clone());
        let dataset = Dataset::new(matrix, n_levels, targets, &params(alike[0]), interrupt)?;
        for &impurity in alike {
            rankings.push(cut(&dataset, rows, &params(impurity), &ordered, interrupt)?);
        }
    }

    let Targets::Classes { labels, n_classes } = targets else {
        return Err(Error::Invalid("features are ranked by classes, but y holds numbers".into()));
    };
    let measures = parallel::try_map_in_turn(categories.len(), |place| {
        interrupt.check()?;
        let (feature, mut values) = (categories[place] as usize, Vec::new());
        matrix.gather(feature, &rows.indices, &mut values);
        let missing = n_levels[feature];
        let partition = Partition::new(rows, missing as usize + 1, n_classes[0] as usize, |i| {
            // `min` passes over NaN, so missing values get the last branch.
            (values[i].min(missing.into()) as u32, labels[0][rows.indices[i] as usize])
        });
        let gains: Vec<f64> = impurities.iter().map(|&impurity| partition.gain(impurity)).collect();
        Ok((gains, partition.split_information()))
    })?;
    for (feature, (gains, split_information)) in categories.into_iter().zip(measures) {
        for (ranking, gain) in rankings.iter_mut().zip(gains) {
            ranking.gain[feature as usize] = gain;
            ranking.split_information[feature as usize] = split_information;
        }
    }
    Ok(rankings)
}

/// The ranking of the `ordered` features alone.
fn cut(
    dataset: &Dataset,
    rows: &Rows,
    params: &Params,
    ordered: &[u32],
    interrupt: &Interrupt,
) -> Result<Ranking> {
    let grower = Grower::new(dataset, rows, params, interrupt)?;
    let (mut root, mut workspace) = (grower.root(rows), grower.workspace());
    let n_features = dataset.matrix.n_features();
    let mut ranking = Ranking {
        impurity: workspace.describer.describe(&root.rows, &root.weights).impurity,
        gain: vec![0.0; n_features],
        split_information: vec![0.0; n_features],
        threshold: vec![f64::NAN; n_features],
    };
    if root.may_split && !ordered.is_empty() {
        grower.survey(&mut root, &mut workspace, |search| {
            for standing in search.standings(ordered).features.into_iter().flatten() {
                let feature = standing.choice.split.feature as usize;
                ranking.gain[feature] = grower.net_decrease(standing.choice.gain, search.criterion);
                ranking.split_information[feature] = standing.split_information;
                if let Test::Threshold(threshold) = standing.choice.split.test {
                    ranking.threshold[feature] = threshold;
                }
            }
        });
    }
    interrupt.check()?;
    Ok(ranking)
}
