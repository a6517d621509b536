"""Reads NumPy arrays and whatever converts to one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .columns import EXACT_IN_FLOAT64, Coded, Column, Numbers
from .objects import read_booleans, read_numpy_times, read_objects

_ROWS_SAMPLED = 2048
_FEW_WORDS = 32


def as_array(data: Any, what: str) -> NDArray[Any]:
    """An array, masked only if it hides a value, in which nothing has lost its type."""
    if isinstance(data, np.ndarray):
        return data if np.ma.is_masked(data) else np.asarray(data)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{what} must have rows of one length: {error}") from None
    # NumPy turns numbers beside text or durations into those, and large integers into floats.
    kind = array.dtype.kind
    if isinstance(data, Sequence) and (
        kind in "SUm" or (kind == "f" and (np.abs(array) >= EXACT_IN_FLOAT64).any())
    ):
        return np.array(data, dtype=object)
    return array


def read_array(values: NDArray[Any], what: str) -> Column:
    """One column, from a 1-D array."""
    kind = values.dtype.kind
    if kind == "U" and (column := _read_few_words(values)):
        return column
    if kind in "OSUT":
        return read_objects(values.tolist(), what)
    missing = None
    if isinstance(values, np.ma.MaskedArray):
        missing = np.ma.getmaskarray(values)
        values = values.data.copy()
        values[missing] = "NaT" if kind in "mM" else 0
    if kind in "fiu":
        return Numbers(values, missing)
    if kind == "b":
        return read_booleans(values, missing)
    if kind in "mM":
        return read_numpy_times(values, what)
    if kind == "c":
        raise ValueError(f"Complex data not supported: {what} is complex, so it has no order")
    raise TypeError(f"{what} has the unsupported dtype {values.dtype}; convert it to a data frame")


def _read_few_words(values: NDArray[np.str_]) -> Coded | None:
    """Long text whose few levels a sample finds, such as labels, read with no object per row."""
    if len(values) < 4 * _ROWS_SAMPLED or isinstance(values, np.ma.MaskedArray):
        return None
    words = np.unique(values[:: len(values) // _ROWS_SAMPLED])
    if len(words) > _FEW_WORDS:
        return None
    codes = words[:-1].searchsorted(values)
    return Coded(codes, words.tolist()) if (words.take(codes) == values).all() else None
