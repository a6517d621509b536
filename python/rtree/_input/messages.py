"""Pieces of errors and warnings about the caller's data."""

import inspect
import reprlib
import warnings
from collections.abc import Sequence

import numpy as np

_VALUES_SHOWN = 5

_short = reprlib.Repr()
_short.maxstring = _short.maxother = 60


def some(values: Sequence[object]) -> str:
    """The first few values, and how many more there are."""
    first = values[:_VALUES_SHOWN]
    plain = (v.item() if isinstance(v, np.float64 | np.str_ | np.bool_) else v for v in first)
    shown = ", ".join(map(_short.repr, plain))
    rest = len(values) - _VALUES_SHOWN
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns, pointing at the line that called into this library."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("rtree."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
