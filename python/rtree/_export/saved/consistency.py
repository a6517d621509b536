"""Checks that trees fit the columns and targets that were saved with them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rtree._export.outline import n_codes
from rtree._input.schema import Feature, Output, Schema
from rtree._native import Tree

if TYPE_CHECKING:
    from rtree._native import Arrays


def check_consistency(trees: Sequence[Tree], schema: Schema, outputs: Sequence[Output]) -> None:
    features = schema.features
    widths = [1 if output.classes is None else len(output.classes) for output in outputs]
    has_classes = {output.classes is not None for output in outputs}
    for index, tree in enumerate(trees):
        if tree.n_features != len(features):
            raise ValueError(f"tree {index} does not have the model's number of features")
        if tree.output_widths != widths or has_classes != {tree.is_classifier}:
            raise ValueError(f"tree {index} does not have the model's outputs and classes")
        misfits = np.flatnonzero(_misfits(tree.arrays(), features))
        if len(misfits):
            raise ValueError(
                f"in tree {index}, the test of node {misfits[0]} does not suit its feature"
            )


def _misfits(arrays: Arrays, features: Sequence[Feature]) -> NDArray[np.bool_]:
    """For each node, whether it has a test that could not have been made for its feature."""
    tested, place = np.unique(arrays["feature"].clip(0), return_inverse=True)
    columns = [features[index] for index in tested.tolist()]
    count = np.array([n_codes(column) for column in columns])[place]
    is_number, is_category = (
        np.array([column.kind == kind for column in columns])[place]
        for kind in ("number", "category")
    )
    threshold = arrays["threshold"]

    levels_fit = np.diff(arrays["child_starts"]) == count
    for node, (left, right) in arrays["subsets"].items():
        levels_fit[node] = max(left + right, default=0) < count[node]

    # Only a number's threshold can be anywhere. Infinity parts present values from missing ones.
    is_in_range = np.where(
        count > 0, (threshold >= 0) & (threshold < count), np.abs(threshold) <= 2.0**63
    )
    cut_fits = is_number | (~is_category & (is_in_range | (threshold == np.inf)))
    fits: NDArray[np.bool_] = np.where(np.isnan(threshold), levels_fit, cut_fits)
    return (arrays["feature"] >= 0) & ~fits
