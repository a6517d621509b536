//! The saved model: one versioned JSON document, described in `docs/format.md`.
//!
//! The core reads and writes the trees. The rest of the model (parameters, columns and labels) is
//! the caller's JSON, which passes through untouched.

mod check;
mod columns;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, Result, ensure};
use crate::tree::Tree;
use columns::SavedTree;

const NAME: &str = "rtree";
pub const VERSION: u64 = 1;

/// The part that no version may change, so that any release can tell that a file is too new.
#[derive(Deserialize)]
#[serde(expecting = "an object with a format and a version")]
struct Envelope {
    format: String,
    version: u64,
}

/// Trees stay as text until their turn, so that only one at a time is held in both its forms.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<'a, T> {
    format: String,
    version: u64,
    #[serde(borrow)]
    model: &'a RawValue,
    trees: Vec<T>,
}

/// One tree's part of a document. Refuses what [`read`] would.
pub fn write_tree(tree: &Tree) -> Result<Box<RawValue>> {
    check::check(tree)?;
    Ok(serde_json::value::to_raw_value(&SavedTree::from(tree))?)
}

/// The document that holds `model`, which is JSON, and the trees from [`write_tree`].
pub fn write(model: &str, trees: Vec<Box<RawValue>>) -> Result<Vec<u8>> {
    let model = serde_json::from_str(model)?;
    Ok(serde_json::to_vec(&Document { format: NAME.into(), version: VERSION, model, trees })?)
}

/// A document's model, as JSON, and its trees. Each is read and checked only when it is asked for,
/// so that the caller can stop between them. Memory grows with the length of `bytes`, never with a
/// size that they declare.
pub fn read(bytes: &[u8]) -> Result<(&str, impl Iterator<Item = Result<Tree>>)> {
    let document: Document<&RawValue> = serde_json::from_slice(bytes).or_else(|error| {
        // Another format or a later version is a better reason than the field that did not fit.
        let Envelope { format, version } = serde_json::from_slice(bytes)?;
        check_version(&format, version).and(Err(error.into()))
    })?;
    check_version(&document.format, document.version)?;
    let trees = document.trees.into_iter().enumerate().map(|(index, text)| {
        read_tree(text).map_err(|error| Error::Invalid(format!("in tree {index}, {error}")))
    });
    Ok((document.model.get(), trees))
}

fn check_version(format: &str, version: u64) -> Result<()> {
    ensure!(format == NAME, "its format is not {NAME:?}");
    ensure!(
        version <= VERSION,
        "its format version {version} is newer than this release reads ({VERSION}); \
         upgrade rtree-learn"
    );
    ensure!(version > 0, "there is no format version 0");
    Ok(())
}

fn read_tree(text: &RawValue) -> Result<Tree> {
    let tree = serde_json::from_str::<SavedTree>(text.get())?.try_into()?;
    check::check(&tree).map(|()| tree)
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Invalid(format!("the JSON is damaged or is not a saved model: {error}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::params::Impurity;
    use crate::tree::{Builder, Header, Missing, NodeStats, Split, Test};

    fn stump(threshold: f64, value: f64) -> Tree {
        let value = [value];
        let stats = |n_rows: u32| NodeStats {
            n_rows,
            weight: n_rows.into(),
            impurity: 0.1,
            margin: threshold.abs() as f32,
            value: &value,
        };
        let split =
            Split { feature: 0, test: Test::Threshold(threshold), missing: Missing::Branch(1) };
        let mut builder = Builder::new(1);
        builder.push(Some(split), stats(2));
        builder.push(None, stats(1));
        builder.push(None, stats(1));
        let header = Header {
            n_features: 1,
            output_widths: vec![1],
            impurity: Impurity::SquaredError,
            weight_unit: 1.0,
            target_unit: 0.5,
            tie_order: Vec::new(),
        };
        builder.finish(header).unwrap()
    }

    #[test]
    fn every_float_comes_back_exactly() {
        let spread = (1..2000u64).map(|i| f64::from_bits(i.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let edges = [f64::INFINITY, f64::NEG_INFINITY, f64::MAX, 5e-324, -0.0];
        for number in spread.chain(edges).filter(|number| !number.is_nan()) {
            let tree = stump(number, number.clamp(f64::MIN, f64::MAX));
            let bytes = write("[1]", vec![write_tree(&tree).unwrap()]).unwrap();
            let (model, trees) = read(&bytes).unwrap();
            let trees: Vec<_> = trees.map(Result::unwrap).collect();
            assert_eq!(model, "[1]");
            assert_eq!(trees[0].header, tree.header);
            assert_eq!(trees[0].stats, tree.stats);
            assert_eq!(trees[0].structure.split(0), tree.structure.split(0));
        }
    }

    #[test]
    fn every_truncation_is_refused() {
        let bytes = write("{}", vec![write_tree(&stump(0.5, 1.0)).unwrap()]).unwrap();
        assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_err()));
    }

    #[test]
    fn a_newer_version_is_named_whatever_else_it_holds() {
        let error = read(br#"{"forest": 3, "format": "rtree", "version": 2}"#).err().unwrap();
        assert!(error.to_string().contains("version 2 is newer"));
    }

    #[test]
    fn a_tree_that_could_not_be_read_is_not_written() {
        assert!(write_tree(&stump(0.5, f64::NAN)).is_err());
    }
}
