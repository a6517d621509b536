"""Every measure for every feature of a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtree import _native
from rtree._export.words import code_text
from rtree._input import CategoryRules, Feature, count_threads, read_training
from rtree._table import Table
from rtree._table.scores import ascending, left_after, ratio_of

# The measures that a table can be sorted by, with -1 where more is better.
_DIRECTIONS = {"information_gain": -1, "gain_ratio": -1, "weighted_gini": 1, "weighted_error": 1}


def split_table(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    sort_by: str | None = "information_gain",
    categorical_features: Any = "from_dtype",
    n_jobs: int | None = None,
) -> Table:
    """How well one split on each feature parts the classes, by every measure.

    A category has a branch for each level, and one for missing values. A number, date or time is
    cut where each measure is best, with its missing values on the better side.

    Parameters
    ----------
    X, y, sample_weight, categorical_features, n_jobs
        As for a classifier.
    sort_by : str or None, default="information_gain"
        The measure whose best feature comes first: this, "gain_ratio", "weighted_gini" or
        "weighted_error". None keeps the order of the columns, as ties do.

    Returns
    -------
    Table
        A row for each `feature`: `information_gain`, `split_information` and `gain_ratio` at
        `threshold`; `weighted_gini` at `gini_threshold`; and the classification error
        `weighted_error` at `error_threshold`. A threshold is NaN for a category or where there is
        no cut, infinity where it parts present from missing values, and text for dates and times.
    """
    if sort_by not in (*_DIRECTIONS, None):
        raise ValueError(f"sort_by must be one of {[*_DIRECTIONS]} or None, but got {sort_by!r}")
    n_threads = count_threads(n_jobs)
    rules = CategoryRules(categorical_features, is_multiway=True)
    data = read_training(X, y, sample_weight, is_classification=True, rules=rules)
    if len(data.outputs) > 1:
        raise ValueError(f"y has {len(data.outputs)} outputs; make a table for each")
    entropy, gini, error = _native.rank_features(
        (data.values, data.targets, data.weights),
        data.n_levels,
        ["entropy", "gini", "classification_error"],
        lambda: n_threads,
    )
    features = list(data.schema.features)
    gain, information = np.array(entropy["gain"]), np.array(entropy["split_information"])
    columns = {
        "feature": np.array([feature.name for feature in features]),
        "threshold": _thresholds(entropy["threshold"], features),
        "information_gain": gain,
        "split_information": information,
        "gain_ratio": ratio_of(gain, information),
        "gini_threshold": _thresholds(gini["threshold"], features),
        "weighted_gini": left_after(gini["impurity"], gini["gain"]),
        "error_threshold": _thresholds(error["threshold"], features),
        "weighted_error": left_after(error["impurity"], error["gain"]),
    }
    if sort_by is None:
        return Table(columns)
    order = ascending(columns[sort_by] * _DIRECTIONS[sort_by])
    return Table({name: column[order] for name, column in columns.items()})


def _thresholds(codes: list[float], features: Sequence[Feature]) -> NDArray[Any]:
    shown = [
        code if feature.kind == "number" or not np.isfinite(code) else code_text(feature, code)
        for code, feature in zip(codes, features, strict=True)
    ]
    return np.array(shown, object if str in map(type, shown) else np.float64)
