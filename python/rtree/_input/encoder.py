"""Turns new data into the floats that a fitted model was grown on."""

from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from .columns import Coded, Column, FloatArray, Numbers, as_floats
from .limits import MAX_ROWS, check_limit
from .messages import some, warn
from .schema import Feature, Level, Schema
from .sources import Source, open_features, refuse_duplicates
from .sparse import compress
from .text import fold, spellings

if TYPE_CHECKING:
    from rtree._native import Values

_NATIVE_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def level_codes(feature: Feature) -> dict[Level, int]:
    """The code of each level that the feature knows."""
    return dict(zip(feature.levels, count())) | dict.fromkeys(feature.pooled, len(feature.levels))


class Encoder:
    """Applies a schema. `owner` is what errors call the model."""

    def __init__(self, schema: Schema, owner: str = "the model") -> None:
        self.schema = schema
        self._owner = owner
        self._level_codes: dict[int, dict[Level, int]] = {}

    def encode(self, X: Any, *, by_rows: bool = True) -> "Values":
        """The values of `X`. A sparse matrix becomes CSR, or CSC if not `by_rows`."""
        # One row is predicted in microseconds, so an array that is ready skips everything else.
        if (
            type(X) is np.ndarray
            and X.shape[1:] == self._ready_row_shape
            and X.dtype in _NATIVE_FLOATS
            and X.flags.aligned
        ):
            return X
        return self.encode_source(open_features(X), by_rows=by_rows)

    def encode_source(self, source: Source, *, by_rows: bool = True) -> "Values":
        """Like `encode`, for a table that is already open."""
        check_limit(source.n_rows, MAX_ROWS, "X", "rows", "pass it in parts")
        positions = self._find_columns(source)
        matrix = source.matrix if positions == range(source.n_columns) else None
        if matrix is not None and (self._is_numeric or (matrix.dtype == bool and self._is_boolean)):
            is_dense = isinstance(matrix, np.ndarray)
            return as_floats(matrix) if is_dense else compress(matrix, by_rows=by_rows)

        columns = []
        notes: list[str] = []
        for index, feature in enumerate(self.schema.features):
            what = f"column {feature.name!r}"
            column = source.read(positions[index], what)
            if feature.is_categorical:
                columns.append(self._encode_categories(column, index, what, notes))
            else:
                columns.append(_encode_numbers(column, feature, what))
        if notes:
            warn(f"X has levels that were not seen in fit: {'; '.join(notes)}")
        return columns

    @cached_property
    def _is_numeric(self) -> bool:
        return self.schema.is_all(lambda feature: feature.kind == "number")

    @cached_property
    def _is_boolean(self) -> bool:
        return self.schema.is_all(lambda feature: feature.levels == (False, True))

    @cached_property
    def _ready_row_shape(self) -> tuple[int] | None:
        is_plain = self._is_numeric and not self.schema.has_names
        return (len(self.schema.features),) if is_plain else None

    def _find_columns(self, source: Source) -> list[int] | range:
        """Each feature's position in the source: by name if both have names, or else in order."""
        features = self.schema.features
        if self.schema.has_names and source.labels is not None:
            position_of = dict(zip(source.labels, count()))
            absent = [feature.name for feature in features if feature.name not in position_of]
            if not absent:
                if len(position_of) < source.n_columns:
                    needed = {feature.name for feature in features}
                    refuse_duplicates([label for label in source.labels if label in needed])
                positions = [position_of[feature.name] for feature in features]
                in_order = range(len(features))
                return in_order if positions == list(in_order) else positions
            if source.has_names:
                wanted = set(map(fold, absent))
                near = [label for label in source.labels if fold(label) in wanted]
                hint = f" (is {some(near)} meant?)" if near else ""
                raise ValueError(
                    f"X lacks the columns {some(absent)}, which {self._owner} was fitted with; "
                    f"it has {some(source.labels)}{hint}. Add or rename them"
                )
        if source.n_columns != len(features):
            raise ValueError(
                f"X has {source.n_columns} features, but {self._owner} is expecting "
                f"{len(features)} features as input."
            )
        # These are scikit-learn's words, which existing warning filters match.
        if source.has_names:
            warn(f"X has feature names, but {self._owner} was fitted without feature names")
        elif self.schema.has_names:
            warn(
                f"X does not have valid feature names, but {self._owner} was fitted with feature "
                "names"
            )
        return range(len(features))

    def _encode_categories(
        self, column: Column, index: int, what: str, notes: list[str]
    ) -> FloatArray:
        """Adds a line to `notes` if there are unseen levels."""
        feature = self.schema.features[index]
        if index not in self._level_codes:
            self._level_codes[index] = level_codes(feature)
        code_of = self._level_codes[index]
        if not code_of or (isinstance(column, Numbers) and column.kind != "number"):
            return _all_missing(column, feature, what, is_ignored=not code_of)
        if isinstance(column, Numbers):
            column = column.coded()
        if not all(map(code_of.__contains__, column.levels)):
            counted = zip(column.levels, column.counts().tolist(), strict=True)
            if unseen := [level for level, n_rows in counted if n_rows and level not in code_of]:
                _refuse_lookalikes(unseen, feature, what)
                fate = "pooled with the rare levels" if feature.pooled else "treated as missing"
                notes.append(f"{what} has {some(unseen)}, {fate}")
        return column.recode(code_of, unseen=len(feature.levels) if feature.pooled else np.nan)


def _encode_numbers(column: Column, feature: Feature, what: str) -> FloatArray:
    if isinstance(column, Coded) and feature.kind == "number" and column.present().any():
        column = column.numbers(what, "it had no text in fit, so convert it to numbers and NaN")
    if isinstance(column, Numbers) and _describe(column) == _describe(feature):
        return column.floats()
    return _all_missing(column, feature, what)


def _all_missing(
    column: Column, feature: Feature, what: str, is_ignored: bool = False
) -> FloatArray:
    """A column of another kind than its feature must be empty: readers guess the type of those."""
    present = column.present()
    if present.any() and not is_ignored:
        found = f"values like {some(column.levels[:3])}" if isinstance(column, Coded) else None
        raise ValueError(
            f"{what} held {_describe(feature)} in fit, but now holds {found or _describe(column)}; "
            "convert it to the same type"
        )
    return np.full(len(present), np.nan, np.float32)


def _describe(column: Any) -> str:
    """Values of one description can be compared with each other."""
    if column.kind in ("date", "datetime"):
        return f"dates {'without' if column.time_zone is None else 'with'} a time zone"
    plurals = {"number": "numbers", "time": "times of day", "duration": "durations"}
    return plurals.get(column.kind, "categories")


def _refuse_lookalikes(unseen: list[Level], feature: Feature, what: str) -> None:
    """Refuses new levels that are most likely known ones, read or written in another way."""
    known = feature.levels or feature.pooled
    known_sorts = {isinstance(level, str) for level in known}
    if strangers := [level for level in unseen if isinstance(level, str) not in known_sorts]:
        raise ValueError(
            f"{what} held levels like {some(known[:3])} in fit, but now holds {some(strangers)}; "
            "convert it to the same type"
        )
    groups = spellings(feature.levels)
    # If training told two spellings apart, case and spaces have a meaning in this column.
    if any(len(group) > 1 for group in groups.values()):
        return
    for level in unseen:
        if isinstance(level, str) and (group := groups.get(fold(level))):
            difference = "case or spaces"
            if "".join(level.casefold().split()) != "".join(group[0].casefold().split()):
                difference = f"its Unicode characters ({level!a})"
            raise ValueError(
                f"{what} has {some([level])}, which differs only in {difference} from the level "
                f"{some(group)} seen in fit; spell it as in fit or, if it is another level, "
                "declare both in a categorical column and fit again"
            )
