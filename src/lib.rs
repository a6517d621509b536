//! The core of rtree: exact decision trees on borrowed buffers.
//!
//! Data flows one way:
//!
//! 1. [`data`] borrows the features, and holds the targets and the weighted rows.
//! 2. [`columns`] encodes them once, and keeps each node's histogram or sorted columns.
//! 3. [`grow`] takes node after node to the [`splitter`], which scores splits by a [`criterion`].
//!    [`params`] shape the tree; the [`plan`] affects only speed.
//! 4. [`tree`] is the flat model, with the one rule that routes rows.
//! 5. [`prune`], [`forest`], [`predict`] and [`mod@format`] work on fitted trees.
//!
//! Only the `python` module knows of Python, so the rest builds and tests without it.

#![forbid(unsafe_code)]

pub mod columns;
pub mod criterion;
pub mod data;
pub mod error;
pub mod forest;
pub mod format;
pub mod grow;
pub mod measures;
pub mod parallel;
pub mod params;
pub mod plan;
pub mod predict;
pub mod prune;
pub mod splitter;
pub mod tree;

#[cfg(feature = "python")]
mod python;
