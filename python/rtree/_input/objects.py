"""Reads a column of Python objects. Rows are visited only by built-in functions."""

import datetime as dt
from collections import defaultdict
from decimal import Decimal
from functools import lru_cache
from itertools import compress, count
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .columns import EXACT_IN_FLOAT64, Coded, Column, Mask, Numbers, as_level
from .messages import some

_MISSING_TYPES = {"NoneType", "NAType", "NaTType"}
# A subclass comes before its base: bool is an int, datetime a date, and timedelta64 an integer.
_SORTS: dict[str, tuple[type, ...]] = {
    "text": (str, bytes),
    "boolean": (bool, np.bool_),
    "datetime": (dt.datetime, np.datetime64),
    "date": (dt.date,),
    "time": (dt.time,),
    "duration": (dt.timedelta, np.timedelta64),
    "number": (Real, Decimal),
}
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


def read_objects(items: list[Any], what: str) -> Column:
    """Numbers, categories or times, as the types of the items that are not missing say."""
    if items and not isinstance(items[0], str):
        types = set(map(type, items))
        if "number" in (sorts := set(map(_sort_of, types))) and sorts <= {"number", "missing"}:
            return _read_numbers(items, types, what)
    code_of: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(code_of.__getitem__, items), np.intp, len(items))
    except TypeError:
        raise _unsupported(items, what) from None
    distinct = list(code_of)
    present = [type(item) is str or not _is_missing(item) for item in distinct]
    sorts = set(map(_sort_of, set(map(type, compress(distinct, present)))))
    if None in sorts:
        raise _unsupported(distinct, what)
    if not all(present):
        codes = np.where(present, np.cumsum(present) - 1, -1)[codes]
        distinct = list(compress(distinct, present))
    if sorts <= {"text"}:
        return read_levels(codes, distinct)
    if sorts == {"boolean"}:
        return read_booleans(np.array(distinct)[codes], codes < 0)
    if sorts <= {"number", "boolean"}:
        column = _read_numbers(distinct, set(map(type, distinct)), what)
    elif len(sorts) == 1 or sorts == {"date", "datetime"}:
        column = _read_times(distinct, sorts, what)
    else:
        examples = {_sort_of(item.__class__): item for item in reversed(distinct)}
        found = " and ".join(f"{sort} ({some([item])})" for sort, item in examples.items())
        raise ValueError(
            f"{what} mixes {found}; convert it to one type, with None or NaN for missing values"
        )
    return Numbers(column.values[codes], codes < 0, column.kind, column.time_zone)


def read_levels(
    codes: NDArray[Any], distinct: list[Any], *, is_declared: bool = False, is_ordered: bool = False
) -> Coded:
    """Categories from codes into any distinct objects, which may include missing values."""
    if set(map(type, distinct)) <= {str}:
        return Coded(codes, distinct, is_declared, is_ordered)
    code_of: defaultdict[Any, int] = defaultdict(count().__next__)
    recode = [-1 if _is_missing(item) else code_of[as_level(item)] for item in distinct]
    is_renamed = any(isinstance(level, str) for level in code_of.keys() - set(distinct))
    return Coded(np.array([*recode, -1])[codes], list(code_of), is_declared, is_ordered, is_renamed)


def read_booleans(values: Mask, missing: Mask | None = None) -> Coded:
    """Categories whose levels are False and True."""
    codes = values.astype(np.int8)
    if missing is not None:
        codes[missing] = -1
    return Coded(codes, [False, True])


def _too_long(what: str, time: object) -> ValueError:
    return ValueError(f"{what} holds {time}, which is over 290,000 years; check its unit")


def read_numpy_times(values: NDArray[Any], what: str, time_zone: str | None = None) -> Numbers:
    """An array of datetime64 or timedelta64."""
    missing = np.isnat(values)
    try:
        converted = values.astype(f"{values.dtype.kind}8[us]")
    except OverflowError:  # Older releases of NumPy wrap around instead.
        present = values[~missing]
        raise _too_long(what, present[np.abs(present.astype(np.int64)).argmax()]) from None
    is_coarser = np.can_cast(values.dtype, converted.dtype) and values.dtype != converted.dtype
    if is_coarser and (wrapped := (converted.astype(values.dtype) != values) & ~missing).any():
        raise _too_long(what, values[wrapped][0])
    microseconds = converted.view(np.int64)
    microseconds[missing] = 0
    column = Numbers(microseconds, missing if missing.any() else None, "duration", time_zone)
    if values.dtype.kind == "M":
        is_date = np.datetime_data(values.dtype)[0] in {"Y", "M", "W", "D"}
        column.kind = "date" if is_date else "datetime"
    return column


@lru_cache(maxsize=64)
def _sort_of(item_type: Any) -> str | None:
    # pandas's missing values are known by name, because pandas may not be installed.
    if item_type.__name__ in _MISSING_TYPES:
        return "missing"
    return next((sort for sort, types in _SORTS.items() if issubclass(item_type, types)), None)


def _is_missing(item: Any) -> bool:
    return _sort_of(item.__class__) == "missing" or bool(item != item)


def _read_numbers(items: list[Any], types: set[type], what: str) -> Numbers:
    values = np.fromiter(items, object, len(items))
    missing = np.zeros(len(items), bool)
    if absent := {item_type for item_type in types if _sort_of(item_type) == "missing"}:
        missing = np.fromiter(map(absent.__contains__, map(type, items)), bool, len(items))
        values[missing] = 0
    try:
        floats = values.astype(np.float64)
    except OverflowError:
        raise ValueError(f"{what} holds a number too large for float64; rescale it") from None
    types = types - absent
    largest = np.fmax.reduce(np.abs(floats), initial=0)
    if largest < 2**63 and all(issubclass(item_type, int | np.integer) for item_type in types):
        return Numbers(values.astype(np.int64), missing)
    if types == {float} or (largest < EXACT_IN_FLOAT64 and Decimal not in types):
        return Numbers(floats, missing)
    return Numbers(values, missing)


def _read_times(items: list[Any], sorts: set[str | None], what: str) -> Numbers:
    if sorts == {"duration"}:
        return read_numpy_times(np.array(items, "m8[us]"), what)
    zones = [getattr(item, "tzinfo", None) for item in items]
    if any(zones) and (not all(zones) or sorts == {"time"}):
        raise ValueError(
            f"{what} has time zones on only some values, or on times with no date; give every "
            "value a date and a time zone, or none a time zone"
        )
    if sorts == {"time"}:
        moments = np.array([dt.datetime.combine(_EPOCH, item) for item in items], "M8[us]")
        return Numbers(moments.view(np.int64), kind="time")
    if any(zones):
        moments = np.array([item - _EPOCH for item in items], "m8[us]").view("M8[us]")
        names = set(map(str, zones))
        return read_numpy_times(moments, what, names.pop() if len(names) == 1 else "UTC")
    return read_numpy_times(np.array(items, "M8[D]" if sorts == {"date"} else "M8[us]"), what)


def _unsupported(items: list[Any], what: str) -> TypeError:
    stranger = next((item for item in items if _sort_of(item.__class__) is None), items[0])
    return TypeError(
        f"{what} holds {some([stranger])}, but the argument must be made of strings, numbers, "
        "booleans, dates or times; convert or drop it"
    )
