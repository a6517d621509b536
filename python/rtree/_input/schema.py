"""What a fitted model remembers about its columns and its target."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

Level: TypeAlias = str | bool | int | float

Kind: TypeAlias = Literal["number", "category", "ordered", "datetime", "date", "time", "duration"]


@dataclass(frozen=True, slots=True)
class Feature:
    """One column, and how its values become the floats that the core sees.

    A category or ordered category becomes its index in `levels`. A datetime or date becomes
    microseconds since 1970 (in UTC if there is a `time_zone`), a time microseconds since midnight,
    and a duration microseconds. A missing value becomes NaN.

    The rare levels in `pooled` share the code `len(levels)`. A level never seen joins them, or is
    missing if there are none.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[Level, ...] = ()
    pooled: tuple[Level, ...] = ()
    time_zone: str | None = None


@dataclass(frozen=True, slots=True)
class Schema:
    """The columns in order. Without names from a frame they are called x0, x1, ..."""

    features: tuple[Feature, ...]
    has_names: bool


@dataclass(frozen=True, slots=True)
class Output:
    """One target: its name, and for classification its sorted classes."""

    name: str
    classes: NDArray[Any] | None = None
