"""What a fitted model remembers about its columns and its target."""

from collections.abc import Callable, Sequence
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

    @property
    def is_categorical(self) -> bool:
        """Whether its values are levels, ordered or not."""
        return self.kind in ("category", "ordered")


class NumberedFeatures(Sequence[Feature]):
    """Features x0, x1, ... of one kind, made when asked for: a sparse matrix may have millions."""

    def __init__(self, count: int, kind: Kind = "number", levels: tuple[Level, ...] = ()) -> None:
        self._positions, self._kind, self._levels = range(count), kind, levels

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(map(self.__getitem__, self._positions[index]))
        return Feature(f"x{self._positions[index]}", self._kind, self._levels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


@dataclass(frozen=True, slots=True)
class Schema:
    """The columns in order. Without names from a frame they are called x0, x1, ..."""

    features: Sequence[Feature]
    has_names: bool

    def is_all(self, test: Callable[[Feature], bool]) -> bool:
        """Whether every feature passes a test that does not look at its name."""
        features = self.features
        return all(map(test, features[:1] if type(features) is NumberedFeatures else features))


@dataclass(frozen=True, slots=True)
class Output:
    """One target: its name, and for classification its sorted classes."""

    name: str
    classes: NDArray[Any] | None = None
