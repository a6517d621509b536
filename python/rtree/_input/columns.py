"""The two forms in which every column is read, whatever library it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .messages import some
from .schema import Kind, Level
from .text import words_first

FloatArray: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]

_EXACT_IN_FLOAT32 = 2**24
EXACT_IN_FLOAT64 = 2**53
_WIDEST_LOOKUP = 2**16


@dataclass(slots=True)
class Numbers:
    """Ordered values, not yet rounded to floats. Dates and times are in microseconds.

    A value is missing if it is NaN or is marked in `missing`, where `values` holds a filler.
    """

    values: NDArray[Any]
    missing: Mask | None = None
    kind: Kind = "number"
    time_zone: str | None = None

    def present(self) -> Mask:
        """Which rows have a value."""
        values = self.values
        is_number = np.ones(len(values), bool) if values.dtype.kind in "iu" else values == values
        return is_number if self.missing is None else is_number & ~self.missing

    def floats(self) -> FloatArray:
        """The values as the core reads them, with NaN for the missing ones."""
        floats = as_floats(self.values)
        return floats if self.missing is None else np.where(self.missing, np.nan, floats)

    def coded(self) -> "Coded":
        """The same values as categories."""
        present = self.present()
        distinct, inverse = factorise(self.values[present])
        codes = np.full(len(present), -1)
        codes[present] = inverse
        return Coded(codes, [as_level(value) for value in distinct.tolist()])


@dataclass(slots=True)
class Coded:
    """Categories: each row's index in `levels`, or -1 if it is missing.

    Declared levels keep their order and count even if no row has them.
    """

    codes: NDArray[np.signedinteger[Any]]
    levels: list[Level]
    is_declared: bool = False
    is_ordered: bool = False
    # Some levels were of a type that is not plain, and are known by their text.
    is_renamed: bool = False

    @property
    def is_boolean(self) -> bool:
        """Whether the levels are False and True, which count even if no row has one of them."""
        return len(self.levels) == 2 and self.levels[0] is False and self.levels[1] is True

    def present(self) -> Mask:
        """Which rows have a value."""
        return self.codes >= 0

    def counts(self, rows: Mask | None = None) -> NDArray[np.intp]:
        """How many of the rows have each level."""
        codes = self.codes if rows is None else self.codes[rows]
        return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=len(self.levels) + 1)[1:]

    def recode(self, code_of: Mapping[Level, int], unseen: float) -> FloatArray:
        """Each row's code in `code_of`, or else `unseen`; NaN if it is missing."""
        codes = map(code_of.get, self.levels, repeat(unseen))
        return np.array([*codes, np.nan], np.float32).take(self.codes)

    def text(self) -> list[str]:
        """The levels that are text."""
        return [level for level in self.levels if isinstance(level, str)]

    def numbers(self, what: str, fix: str) -> Numbers:
        """The same values as numbers; `fix` says what to do if some are text."""
        if text := self.text():
            found = some(words_first(text))
            raise ValueError(f"{what} must hold numbers, but has the text {found}; {fix}")
        return Numbers(np.array([*self.levels, 0])[self.codes], missing=self.codes < 0)


Column: TypeAlias = Numbers | Coded


def as_level(value: object) -> Level:
    """A category's value as a plain type that any file format holds, with 2.0 as 2."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return int(value) if value % 1 == 0 else float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    # A subclass of str, such as an enumeration's member, may print as something else.
    return str.__str__(value) if isinstance(value, str) else str(value)


def factorise(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """`np.unique` with its inverse, but without sorting if the values are close whole numbers."""
    kind = values.dtype.kind
    if len(values) and (kind in "iu" or (kind == "f" and (np.floor(values) == values).all())):
        low, high = values.min().item(), values.max().item()
        if high - low < _WIDEST_LOOKUP and max(high, -low) <= EXACT_IN_FLOAT64:
            offsets = values.astype(np.intp) - int(low) if low or kind == "f" else values
            # The two ends are known to occur, so two classes need no look at the rows.
            is_seen = np.full(int(high - low) + 1, high - low < 2)
            if not is_seen[0]:
                is_seen[offsets] = True
            distinct = (is_seen.nonzero()[0] + low).astype(values.dtype.newbyteorder("="))
            if len(distinct) == len(is_seen):
                return distinct, offsets.astype(np.uint32)
            return distinct, (is_seen.cumsum() - 1).astype(np.uint32).take(offsets.astype(np.intp))
    distinct, inverse = np.unique(values, return_inverse=True)
    return distinct, inverse.astype(np.uint32)


def as_floats(values: NDArray[Any]) -> FloatArray:
    """Aligned float32 or float64 in native byte order: the array itself, if it is that already.

    What float64 cannot hold is rounded up, so `x <= threshold` stays true to the exact value.
    """
    kind, size = values.dtype.kind, values.dtype.itemsize
    if kind == "f" and size <= 8:
        floats: FloatArray = values.astype(np.float64 if size == 8 else np.float32, copy=False)
        return floats if floats.flags.aligned else floats.copy()
    if kind == "O":
        return values.astype(np.float64)
    largest = 0 if size <= 2 else _magnitude(values)
    if kind != "f" and largest <= EXACT_IN_FLOAT64:
        is_narrow = largest <= _EXACT_IN_FLOAT32
        return values.astype(np.float32) if is_narrow else values.astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        floats = values.astype(np.float64)
        is_low = floats.astype(values.dtype) < values
    if kind != "f":
        is_low &= floats < float(np.iinfo(values.dtype).max)
    floats[is_low] = np.nextafter(floats[is_low], np.inf)
    return floats


def may_merge(values: NDArray[Any]) -> bool:
    """Whether `as_floats` could make two different values equal."""
    kind, size = values.dtype.kind, values.dtype.itemsize
    if kind in "iu":
        return size == 8 and _magnitude(values) > EXACT_IN_FLOAT64
    return kind == "O" or size > 8


def refuse_merging(values: NDArray[Any], what: str) -> None:
    """Refuses 1-D values of which two differ, but would be equal as floats."""
    distinct = np.unique(values)
    floats = as_floats(distinct)
    merged = np.flatnonzero(floats[1:] == floats[:-1])
    if len(merged):
        low, high = distinct[merged[0] : merged[0] + 2]
        raise ValueError(
            f"{what} holds {low!s} and {high!s}, which float64 cannot tell apart; subtract an "
            "offset, round the values or, if they are identifiers, name the column in "
            "categorical_features"
        )


def _magnitude(values: NDArray[Any]) -> Any:
    return max(values.max(initial=0).item(), -values.min(initial=0).item())
