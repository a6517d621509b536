"""Reads the one row that is to be explained or highlighted, in any form that people have it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from narwhals.dependencies import is_pandas_like_series
from scipy.sparse import issparse

from rtree._export.outline import n_codes
from rtree._input import Encoder, Schema
from rtree._input.columns import Coded
from rtree._input.messages import some
from rtree._input.sources import Source, open_features
from rtree._native import Tree

if TYPE_CHECKING:
    from rtree._native import Floats, Integers


class Row(NamedTuple):
    """Each feature's code, and the levels as given where the code does not tell them."""

    codes: Floats
    unlisted: dict[int, Any]

    def reach(self, tree: Tree) -> dict[int, float]:
        """The share of the row at each node that it visits, in preorder."""
        shares, nodes, _ = tree.decision_paths(self.codes[np.newaxis], lambda: 1)
        return dict(zip(nodes.tolist(), shares.tolist(), strict=True))

    def value(self, tree: Tree) -> Floats:
        return tree.predict(self.codes[np.newaxis], lambda: 1).ravel()

    def classes(self, tree: Tree) -> Integers:
        return tree.predict_classes(self.codes[np.newaxis], lambda: 1).ravel()


def dense_codes(encoder: Encoder, source: Source) -> Floats:
    """The codes of a table, as rows by features."""
    if issparse(source.matrix):
        source = open_features(source.matrix.toarray())
    values = encoder.encode_source(source)
    return np.asarray(np.column_stack(values) if isinstance(values, list) else values, np.float64)


def read_row(encoder: Encoder, row: Any) -> Row:
    source = _open_row(row, encoder.schema)
    if source.n_rows != 1:
        raise ValueError(f"one row is needed, but got {source.n_rows}; pick one, as in X[:1]")
    codes = dense_codes(encoder, source)[0]
    unlisted = {}
    # A sparse matrix holds no levels, and may have millions of features.
    for index, feature in enumerate([] if issparse(source.matrix) else encoder.schema.features):
        if n_codes(feature) and not codes[index] < len(feature.levels):
            labels = (source.labels or []) if encoder.schema.has_names else []
            position = labels.index(feature.name) if feature.name in labels else index
            column = source.read(position, f"column {feature.name!r}")
            column = column if isinstance(column, Coded) else column.coded()
            if column.present()[0]:
                unlisted[index] = column.levels[column.codes[0]]
    return Row(codes, unlisted)


def _open_row(row: Any, schema: Schema) -> Source:
    if np.isscalar(row):
        raise TypeError(
            f"a row's values are needed, but got {some([row])}; a tree keeps no rows, so pass one "
            "such as X[:1], a list or a dict"
        )
    labels = None
    if hasattr(row, "_asdict"):
        row = row._asdict()
    if isinstance(row, Mapping) or is_pandas_like_series(row):
        keys = list(row.keys())
        labels = None if keys == list(range(len(keys))) else list(map(str, keys))
        row = [value for _, value in row.items()]
    if issparse(row):
        return open_features(row.reshape(1, -1) if row.ndim == 1 else row)
    if not _is_flat(row):
        return open_features(row)
    # As objects, each value keeps its own type.
    source = open_features(np.fromiter(row, object)[np.newaxis])
    if labels is None and source.n_columns == len(schema.features):
        source.labels, source.has_names = [f.name for f in schema.features], schema.has_names
    else:
        source.labels, source.has_names = labels, labels is not None
    return source


def _is_flat(row: Any) -> bool:
    if isinstance(row, list | tuple):
        return all(np.ndim(value) == 0 for value in row)
    return len(getattr(row, "shape", ())) == 1
