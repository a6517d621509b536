"""Hands a SciPy sparse matrix to the core, in time and memory that follow its stored values."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .columns import as_floats, may_merge, refuse_merging

if TYPE_CHECKING:
    from rtree._native import Sparse


def compress(matrix: Any, *, by_rows: bool) -> "Sparse":
    """CSR for prediction, or CSC for growth. The caller's matrix is not changed."""
    if matrix.dtype.kind == "c":
        raise ValueError("Complex data not supported: X is complex, so it has no order")
    if matrix.format in ("csr", "csc"):
        # SciPy's conversions trust the indices. The check may rebind arrays, so it gets a twin.
        matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
        matrix.check_format(full_check=True)
    compressed = matrix.tocsr() if by_rows else matrix.tocsc()
    if not compressed.has_canonical_format:
        compressed = compressed.copy()
        compressed.sum_duplicates()
    starts, data = compressed.indptr, compressed.data
    if not by_rows and may_merge(data):
        for column in np.flatnonzero(np.diff(starts) > 1):
            refuse_merging(data[starts[column] : starts[column + 1]], f"column 'x{column}'")
    return (
        compressed.shape,
        by_rows,
        np.require(starts, np.int64, ["C", "A"]),
        np.require(compressed.indices, np.int32, ["C", "A"]),
        np.require(as_floats(data), np.float64, ["C", "A"]),
    )
