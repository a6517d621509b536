"""The impurity of one column of labels, and what parting it by another column gains."""

from typing import TYPE_CHECKING, Any

import numpy as np

from rtree import _native
from rtree._input import count_threads
from rtree._input.columns import Coded, Column, Numbers, factorise
from rtree._input.limits import MAX_ROWS, check_limit
from rtree._input.sources import open_vectors
from rtree._input.weights import read_weights
from rtree._table.scores import ratio_of

if TYPE_CHECKING:
    from rtree._native import Codes, Measures


def entropy(y: Any, sample_weight: Any = None, *, n_jobs: int | None = None) -> float:
    """`-sum(p * log2(p))` over the classes' shares `p`: at most `log2(k)` bits for `k` classes.

    Parameters
    ----------
    y : list, array or series
        A label for each row, of which none is missing. For counts or probabilities, pass a label
        for each class and those as the weights.
    sample_weight : array-like of shape (n_rows,), optional
    n_jobs : int, optional
        Threads for a large input, as in the estimators.
    """
    return _measure(None, _classes(y), sample_weight, "entropy", n_jobs)["impurity"]


def gini(y: Any, sample_weight: Any = None, *, n_jobs: int | None = None) -> float:
    """`1 - sum(p**2)`: at most `1 - 1/k` for `k` classes. The arguments are as in `entropy`."""
    return _measure(None, _classes(y), sample_weight, "gini", n_jobs)["impurity"]


def classification_error(y: Any, sample_weight: Any = None, *, n_jobs: int | None = None) -> float:
    """`1 - max(p)`: the share outside the largest class. The arguments are as in `entropy`."""
    return _measure(None, _classes(y), sample_weight, "classification_error", n_jobs)["impurity"]


def information_gain(
    x: Any, y: Any, sample_weight: Any = None, *, n_jobs: int | None = None
) -> float:
    """The entropy of `y` less its mean entropy within each value of `x`: their mutual information.

    Parameters
    ----------
    x : list, array or series
        Each distinct value is a branch, and missing values are one more. To cut numbers at a
        threshold, pass `x <= threshold`; `split_table` finds the best one.
    y, sample_weight, n_jobs
        As in `entropy`.
    """
    return _measure(_branches(x), _classes(y), sample_weight, "entropy", n_jobs)["gain"]


def split_information(
    x: Any, y: Any = None, sample_weight: Any = None, *, n_jobs: int | None = None
) -> float:
    """The entropy of the branches' sizes. `y` has no effect on it, and may be left out.

    The arguments are as in `information_gain`.
    """
    branches = _branches(x)
    classes = (np.zeros_like(branches[0]), 1) if y is None else _classes(y)
    return _measure(branches, classes, sample_weight, "entropy", n_jobs)["split_information"]


def gain_ratio(x: Any, y: Any, sample_weight: Any = None, *, n_jobs: int | None = None) -> float:
    """`information_gain` over `split_information`, with their arguments; 0 for a single branch."""
    measures = _measure(_branches(x), _classes(y), sample_weight, "entropy", n_jobs)
    return float(ratio_of(measures["gain"], measures["split_information"]))


def weighted_gini(x: Any, y: Any, sample_weight: Any = None, *, n_jobs: int | None = None) -> float:
    """The branches' Gini impurities, averaged by size. Arguments are as in `information_gain`."""
    return _measure(_branches(x), _classes(y), sample_weight, "gini", n_jobs)["weighted_impurity"]


def _measure(
    branches: "Codes | None",
    classes: "Codes",
    sample_weight: Any,
    impurity: str,
    n_jobs: int | None,
) -> "Measures":
    n_rows = len(classes[0])
    if branches is not None and len(branches[0]) != n_rows:
        raise ValueError(f"x has {len(branches[0])} rows, but y has {n_rows}")
    weights, n_threads = read_weights(sample_weight, n_rows), count_threads(n_jobs)
    return _native.measure(branches, classes, weights, impurity, lambda: n_threads)


def _branches(x: Any) -> "Codes":
    return _as_codes(_read_column(x, "x"))


def _classes(y: Any) -> "Codes":
    column = _read_column(y, "y")
    if not (present := column.present()).all():
        raise ValueError(f"y is missing in row {present.argmin()}; drop such rows, or label them")
    if isinstance(column, Numbers) and column.values.dtype.kind not in "iu":
        values = column.floats()
        if (is_fraction := np.floor(values) != values).any():
            raise ValueError(
                f"y must hold a class for each row, but has {values[is_fraction.argmax()]}. For "
                "probabilities p, pass y=range(len(p)) and sample_weight=p; if the values really "
                "are classes, convert them to text"
            )
    return _as_codes(column)


def _read_column(data: Any, what: str) -> Column:
    source = open_vectors(data, what)
    if source.n_columns != 1:
        raise ValueError(
            f"{what} must be one column, but has {source.n_columns}; for a table, use split_table"
        )
    if source.n_rows == 0:
        raise ValueError(f"{what} is empty; impurity needs at least one row")
    check_limit(source.n_rows, MAX_ROWS, what, "rows", "pass a sample")
    return source.read(0, what)


def _as_codes(column: Column) -> "Codes":
    """Missing values share a code of their own."""
    if isinstance(column, Coded):
        return np.add(column.codes, 1, dtype=np.uint32, casting="unsafe"), len(column.levels) + 1
    if (present := column.present()).all():
        distinct, codes = factorise(column.values)
        return codes, len(distinct)
    distinct, known = factorise(column.values[present])
    codes = np.full(len(present), len(distinct), np.uint32)
    codes[present] = known
    return codes, len(distinct) + 1
