"""Which rows are held out: the folds of cross-validation, and a single hold-out."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from rtree._input.columns import Coded
from rtree._input.rules import is_int
from rtree._input.sources import open_vectors

from ._base import Data

if TYPE_CHECKING:
    from rtree._native import Fold


def make_folds(cv: Any, data: Data, seed: int) -> list["Fold"]:
    """The folds that a number, a splitter or a list of index pairs stands for."""
    if not is_int(cv):
        splits = check_cv(cv).split(data.X, data.y, data.groups)
        folds = [_as_fold(train, test, data.encoded.n_rows) for train, test in splits]
        if not folds:
            raise ValueError(f"cv={cv!r} gives no folds; if it is a spent generator, pass a list")
        return folds
    rows, places = _line_up(data, seed)
    n_folds = min(int(cv), int(places.max()) + 1)
    fold_of = places % n_folds
    return [(None, rows[fold_of == fold]) for fold in range(n_folds)] if n_folds > 1 else []


def hold_out(share: float, data: Data, seed: int) -> NDArray[np.bool_]:
    """Marks about this share of the rows, or of their groups; at least one, and never all."""
    rows, places = _line_up(data, seed)
    n_places = int(places.max()) + 1
    n_held = min(max(round(share * n_places), 1), n_places - 1)
    held_places = (2 * np.arange(n_held) + 1) * n_places // max(2 * n_held, 1)
    is_held = np.zeros(data.encoded.n_rows, bool)
    is_held[rows] = np.isin(places, held_places)
    return is_held


def _line_up(data: Data, seed: int) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """The rows of positive weight, each with a place in a line; a group's rows share one.

    Without groups the line is ordered by target, and at random among equals, so evenly spaced
    places hold every class, and every size of target, in proportion.
    """
    encoded = data.encoded
    rows = np.arange(encoded.n_rows, dtype=np.uint32)
    if encoded.weights is not None:
        rows = rows[encoded.weights > 0]
    # NumPy promises that this generator's numbers never change.
    random = np.random.RandomState(seed)
    if data.groups is not None:
        found, group_of = np.unique(_group_codes(data)[rows], return_inverse=True)
        if len(found) < 2:
            raise ValueError("groups has a single group, so none can be held out")
        return rows, random.permutation(len(found))[group_of]
    rows = random.permutation(rows)
    targets = encoded.targets[0] if isinstance(encoded.targets, tuple) else encoded.targets
    return rows[np.argsort(targets[rows, 0], kind="stable")], np.arange(len(rows))


def _group_codes(data: Data) -> NDArray[Any]:
    source, n_rows = open_vectors(data.groups, "groups"), data.encoded.n_rows
    if (source.n_rows, source.n_columns) != (n_rows, 1):
        raise ValueError(
            f"groups must have one label for each of the {n_rows} rows of X, but has "
            f"{source.n_rows} rows of {source.n_columns}"
        )
    column = source.read(0, "groups")
    if not (present := column.present()).all():
        raise ValueError(f"groups is missing in row {present.argmin()}; give every row a group")
    return column.codes if isinstance(column, Coded) else column.values


def _as_fold(train: Any, test: Any, n_rows: int) -> "Fold":
    rows = np.arange(n_rows, dtype=np.uint32)
    try:
        train, test = rows[train].ravel(), rows[test].ravel()
    except IndexError as error:
        raise ValueError(f"cv must give pairs of row numbers below {n_rows}: {error}") from None
    # Leaving out "all the other rows" keeps leave-one-out's folds from growing with the square.
    is_the_rest = (np.bincount(np.concatenate([train, test]), minlength=n_rows) == 1).all()
    return None if is_the_rest else train, test
