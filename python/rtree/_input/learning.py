"""Decides what each training column is: its kind, its levels and which of them are pooled."""

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .columns import Coded, Column, FloatArray, Mask, Numbers, as_floats, may_merge, refuse_merging
from .encoder import level_codes
from .limits import MAX_BRANCHES, MAX_LEVELS, check_limit
from .messages import some, warn
from .schema import Feature, Kind, NumberedFeatures, Schema
from .sources import Source, refuse_duplicates
from .sparse import compress as compress_sparse
from .text import check_is_categorical, find_twins

if TYPE_CHECKING:
    from rtree._native import Values

_MANY_LEVELS = 100
_RARE_LEVEL_ROWS = 5
# Fewer names than this are a textbook's table, whose identifier is there to be seen.
_FEW_NAMES = 30


@dataclass(frozen=True, slots=True)
class CategoryRules:
    """Which columns are categories, and how they will be split."""

    categorical_features: Any = "from_dtype"
    min_category_count: int | Literal["auto"] = "auto"
    # A branch for each level, as in ID3 and C4.5. Nothing is pooled, and order is not used.
    is_multiway: bool = False
    # False comes before True, so that a monotonic constraint can apply.
    orders_booleans: bool = False

    def n_levels(self, schema: Schema) -> list[int]:
        """Each feature's number of codes, or 0 if it is split by order; empty if all are."""
        unordered = ("category", "ordered") if self.is_multiway else ("category",)
        if schema.is_all(lambda feature: feature.kind not in unordered):
            return []
        return [
            len(feature.levels) + bool(feature.pooled) if feature.kind in unordered else 0
            for feature in schema.features
        ]


def learn_features(
    source: Source, rules: CategoryRules, counted: Mask | None = None
) -> tuple["Values", Schema, list[int]]:
    """The values for the grower, the schema, and `n_levels`. Only `counted` rows have a say."""
    chosen = _chosen_columns(rules.categorical_features, source)
    matrix = source.matrix
    if matrix is not None and not chosen:
        if not isinstance(matrix, np.ndarray):
            return compress_sparse(matrix, by_rows=False), _uniform_schema(source), []
        if matrix.dtype.kind == "b" and chosen is None:
            kind: Kind = "ordered" if rules.orders_booleans else "category"
            schema = _uniform_schema(source, kind, (False, True))
            return as_floats(matrix), schema, rules.n_levels(schema)
        if not may_merge(matrix):
            return as_floats(matrix), _uniform_schema(source), []

    features, columns = [], []
    for position, name in enumerate(_names(source)):
        what = f"column {name!r}"
        is_chosen = None if chosen is None else position in chosen
        column = _cast(source.read(position, what), is_chosen, rules, what)
        if isinstance(column, Numbers):
            feature, values = _learn_numbers(column, name, counted)
        else:
            feature, values = _learn_categories(column, name, counted, rules, bool(is_chosen))
        features.append(feature)
        columns.append(values)
    schema = Schema(tuple(features), source.has_names)
    return columns, schema, rules.n_levels(schema)


def _names(source: Source) -> list[str]:
    if source.has_names and source.labels:
        refuse_duplicates(source.labels)
        return source.labels
    return [feature.name for feature in _uniform_schema(source).features]


def _uniform_schema(source: Source, kind: Kind = "number", levels: tuple[bool, ...] = ()) -> Schema:
    if source.has_names:
        return Schema(tuple(Feature(name, kind, levels) for name in _names(source)), has_names=True)
    return Schema(NumberedFeatures(source.n_columns, kind, levels), has_names=False)


def _chosen_columns(choice: Any, source: Source) -> set[int] | None:
    """The positions that `categorical_features` picks, or None if the dtypes decide."""
    if choice is None:
        return set()
    if isinstance(choice, str) and choice == "from_dtype":
        return None
    items = np.asarray(choice, dtype=object)
    kinds = {np.asarray(item).dtype.kind for item in items.flat}
    if items.ndim != 1 or not (kinds <= {"i", "u"} or kinds in ({"b"}, {"U"})):
        raise ValueError(
            "categorical_features must be 'from_dtype', None, or a list of column names, of "
            f"positions or of one boolean for each column, but got {some([choice])}"
        )
    if kinds == {"b"}:
        if len(items) != source.n_columns:
            raise ValueError(
                f"categorical_features is a mask of {len(items)} booleans, but X has "
                f"{source.n_columns} features"
            )
        return set(np.flatnonzero(items).tolist())
    known = _names(source) if kinds == {"U"} else range(source.n_columns)
    position_of = {key: position for position, key in enumerate(known)}
    if absent := [item for item in items if item not in position_of]:
        raise ValueError(
            f"categorical_features has {some(absent)}, but the columns of X are {some(known)}"
        )
    return {position_of[item] for item in items}


def _cast(column: Column, is_chosen: bool | None, rules: CategoryRules, what: str) -> Column:
    """The column as `categorical_features` wants it. Text needs no naming: it has no other use."""
    if is_chosen and isinstance(column, Numbers):
        if column.kind != "number":
            raise ValueError(
                f"{what} holds dates or times, which are ordered; convert it to text, or take it "
                "out of categorical_features"
            )
        return column.coded()
    if is_chosen is not False or isinstance(column, Numbers):
        return column
    if rules.categorical_features is not None and column.text():
        return column
    return column.numbers(what, "convert it, or use categorical_features='from_dtype'")


def _learn_numbers(column: Numbers, name: str, counted: Mask | None) -> tuple[Feature, FloatArray]:
    if may_merge(column.values):
        rows = column.present() if counted is None else column.present() & counted
        refuse_merging(column.values[rows], f"column {name!r}")
    return Feature(name, column.kind, time_zone=column.time_zone), column.floats()


def _learn_categories(
    column: Coded, name: str, counted: Mask | None, rules: CategoryRules, is_chosen: bool
) -> tuple[Feature, FloatArray]:
    what = f"column {name!r}"
    counts = column.counts(counted)
    levels = column.levels
    if not column.is_declared and not column.is_boolean:
        order = sorted(np.flatnonzero(counts).tolist(), key=levels.__getitem__)
        levels, counts = list(map(levels.__getitem__, order)), counts[order]
    is_bare_text = not (is_chosen or column.is_declared) and levels and isinstance(levels[0], str)
    if is_bare_text:
        check_is_categorical(list(map(str, levels)), what)

    is_rare = np.zeros(len(levels), bool)
    if not (rules.is_multiway or column.is_ordered or column.is_boolean):
        is_rare = _rare_levels(counts, rules.min_category_count, what)
    kept, pooled = tuple(compress(levels, ~is_rare)), tuple(compress(levels, is_rare))
    limit = MAX_BRANCHES if rules.is_multiway else MAX_LEVELS
    check_limit(len(kept), limit, what, "levels", "group its levels, or drop it")
    if is_bare_text and not pooled and rules.min_category_count == "auto":
        _warn_of_identifier(counts, what)
    if is_bare_text and (twins := find_twins(kept)):
        warn(
            f"{what} has levels that differ only in case or spaces, such as {some(twins)}; "
            "they are kept apart. Clean the text, or name the column in categorical_features"
        )

    is_ordered = column.is_ordered or (column.is_boolean and rules.orders_booleans)
    feature = Feature(name, "ordered" if is_ordered else "category", kept, pooled)
    return feature, column.recode(level_codes(feature), unseen=np.nan)


def _warn_of_identifier(counts: Any, what: str) -> None:
    """For a column that nothing pools: one of a small table, or any in ID3 and C4.5."""
    n_single, n_rows = np.count_nonzero(counts == 1), counts.sum()
    if n_single > _FEW_NAMES and 2 * n_single > n_rows:
        warn(
            f"{what} looks like an identifier: {n_single:,} of its {n_rows:,} values occur once, "
            "so a tree can memorise the rows by it. Drop the column or, to keep it, name it in "
            "categorical_features"
        )


def _rare_levels(counts: Any, min_count: int | Literal["auto"], what: str) -> Mask:
    if min_count == "auto":
        min_count = _RARE_LEVEL_ROWS if np.count_nonzero(counts) > _MANY_LEVELS else 1
    is_rare: Mask = counts < min_count
    n_pooled_rows, n_rows = counts[is_rare].sum(), counts.sum()
    if 2 * n_pooled_rows > n_rows:
        warn(
            f"{what} looks like an identifier: {n_pooled_rows:,} of its {n_rows:,} values are in "
            f"levels of under {min_count} rows, which are pooled into one. Drop the column, or "
            "set min_category_count=1 to keep every level"
        )
    # A pool with no rows would only take unseen levels away from the missing values' branch.
    return is_rare if n_pooled_rows else np.zeros_like(is_rare)
