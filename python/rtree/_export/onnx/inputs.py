"""The inputs of an ONNX model, and the operators that turn them into the core's codes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rtree._export.onnx.graph import ML, Graph
from rtree._input.schema import Feature

if TYPE_CHECKING:
    from rtree._native import Floats

MATRIX = "X"
# ONNX has no null for text.
MISSING_TEXT = "<missing>"


def read_codes(graph: Graph, features: Sequence[Feature]) -> str:
    """Declares the inputs, and returns their codes as rows by features."""
    if _takes_matrix(features):
        return graph.input(MATRIX, np.float64, len(features))
    for feature in features:
        if not feature.name:
            raise ValueError("ONNX cannot name an input after a column whose name is empty")
        graph.input(feature.name, object if _is_text(feature) else np.float64)
    second_axis = graph.integers([1])
    columns = [graph.apply("Unsqueeze", _codes(graph, f), second_axis) for f in features]
    return graph.apply("Concat", *columns, axis=1)


def feed(features: Sequence[Feature], codes: Floats) -> dict[str, NDArray[Any]]:
    """The inputs that `read_codes` turns into `codes`."""
    if _takes_matrix(features):
        return {MATRIX: np.ascontiguousarray(codes)}
    inputs = {}
    for feature, column in zip(features, codes.T, strict=True):
        if feature.kind in ("category", "ordered"):
            values = _keys(feature)
            column = values[np.nan_to_num(column, nan=-1).astype(np.int64)]
        inputs[feature.name] = np.ascontiguousarray(column)
    return inputs


def _takes_matrix(features: Sequence[Feature]) -> bool:
    return all(feature.kind == "number" for feature in features)


def _is_text(feature: Feature) -> bool:
    return any(isinstance(level, str) for level in feature.levels + feature.pooled[:1])


def _keys(feature: Feature) -> NDArray[Any]:
    """An input value for each code, and last the one for a missing value."""
    levels = feature.levels + feature.pooled
    is_text = _is_text(feature)
    for level in levels:
        if level == MISSING_TEXT or (
            not isinstance(level, str) if is_text else float(level) != level
        ):
            raise ValueError(
                f"ONNX cannot tell the level {level!r} of {feature.name!r} from other values; "
                "rename it and fit again"
            )
    keys = [*feature.levels, *feature.pooled[:1], MISSING_TEXT if is_text else np.nan]
    return np.array(keys, dtype=object if is_text else np.float64)


def _codes(graph: Graph, feature: Feature) -> str:
    if feature.kind not in ("category", "ordered"):
        return feature.name
    keys = _keys(feature)
    n_codes, is_text = len(keys) - 1, _is_text(feature)
    # Position -1 of the codes is NaN.
    positions = graph.apply(
        "LabelEncoder",
        feature.name,
        domain=ML,
        values_int64s=[*range(n_codes), -1],
        default_int64=n_codes - 1 if feature.pooled else -1,
        **({"keys_strings": keys.tolist()} if is_text else {"keys_tensor": keys}),
    )
    return graph.apply("Gather", graph.constant([*range(n_codes), np.nan]), positions)
