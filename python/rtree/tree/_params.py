"""From scikit-learn's parameters for a CART tree or forest to the core's `Params`."""

import math
from typing import Any, Literal, Protocol

import numpy as np
from sklearn.utils import check_random_state

from rtree._input import CategoryRules, Training
from rtree._input.messages import some
from rtree._input.rules import is_int

_IMPURITY_ALIASES = {
    "log_loss": "entropy",
    "gain_ratio": "entropy",
    "friedman_mse": "squared_error",
}
_LARGEST_COUNT = 2**32 - 1


class CartSettings(Protocol):
    """An estimator whose parameters have passed `CART_RULES`."""

    criterion: str
    max_depth: int | None
    min_samples_split: int | float
    min_samples_leaf: int | float
    min_weight_fraction_leaf: float
    max_features: int | float | str | None
    max_leaf_nodes: int | None
    min_impurity_decrease: float
    monotonic_cst: Any
    categorical_features: Any
    min_category_count: int | Literal["auto"]


def cart_categories(settings: CartSettings) -> CategoryRules:
    """How the training data's categories are to be read."""
    return CategoryRules(
        settings.categorical_features,
        settings.min_category_count,
        orders_booleans=settings.monotonic_cst is not None,
    )


def cart_params(settings: CartSettings, training: Training, splitter: str) -> dict[str, Any]:
    """Every field but the seed. `max_features` is None unless it leaves some features out."""
    criterion = settings.criterion
    algorithm = "gain_ratio_cart" if criterion == "gain_ratio" else "cart"
    if splitter == "random":
        if criterion == "gain_ratio":
            raise ValueError(
                "criterion='gain_ratio' compares each feature's best split, so it cannot be used "
                "with random splits; use criterion='entropy'"
            )
        algorithm = "random_cart"
    if criterion == "poisson":
        _check_poisson_targets(training)
    n_features = len(training.schema.features)
    max_features = count_features(settings.max_features, n_features)
    return {
        "algorithm": algorithm,
        "impurity": _IMPURITY_ALIASES.get(criterion, criterion),
        "max_depth": as_count(settings.max_depth),
        "min_samples_split": max(2, _count_rows(settings.min_samples_split, training)),
        "min_samples_leaf": _count_rows(settings.min_samples_leaf, training),
        "min_weight_fraction_leaf": float(settings.min_weight_fraction_leaf),
        "min_impurity_decrease": float(settings.min_impurity_decrease),
        "max_leaf_nodes": as_count(settings.max_leaf_nodes),
        "max_features": max_features if max_features < n_features else None,
        "monotonic": _constraints(settings.monotonic_cst, training),
    }


def as_count(limit: int | None) -> int | None:
    """A limit that fits the core's counters; a larger one is never reached either."""
    return None if limit is None else min(int(limit), _LARGEST_COUNT)


def count_features(max_features: int | float | str | None, n_features: int) -> int:
    """How many features a node draws."""
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        return max(
            1, int(math.sqrt(n_features) if max_features == "sqrt" else math.log2(n_features))
        )
    return int(max_features) if is_int(max_features) else max(1, int(max_features * n_features))


def draw_seed(random_state: Any) -> int:
    """The core's seed. An int is used as it is: seeding NumPy takes longer than a small fit."""
    if is_int(random_state):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**32, dtype=np.uint32))


def _count_rows(size: int | float, training: Training) -> int:
    return min(math.ceil(size if is_int(size) else size * training.n_counted_rows), _LARGEST_COUNT)


def _check_poisson_targets(training: Training) -> None:
    targets = np.asarray(training.targets)
    if training.weights is not None:
        targets = targets[training.weights > 0]
    if targets.min() < 0:
        raise ValueError(
            f"Some values of y are negative, such as {targets.min()}, which Poisson regression "
            "does not allow; use another criterion"
        )
    if not targets.any(axis=0).all():
        raise ValueError(
            "The sum of y is not positive, as Poisson regression needs; use another criterion"
        )


def _constraints(monotonic_cst: Any, training: Training) -> list[int]:
    if monotonic_cst is None:
        return []
    if len(training.outputs) > 1:
        raise ValueError(
            "Monotonicity constraints are not supported with multiple outputs; set "
            "monotonic_cst=None, or fit a tree for each output"
        )
    features = training.schema.features
    signs = np.asarray(monotonic_cst)
    if signs.ndim == 1 and len(signs) != len(features):
        raise ValueError(
            f"monotonic_cst has shape {len(signs)} but the input data X has {len(features)} "
            "features."
        )
    if signs.ndim != 1 or not np.isin(signs, (-1, 0, 1)).all():
        raise ValueError(f"monotonic_cst must be None or an array-like of -1, 0 or 1, not {signs}")
    classes = training.outputs[0].classes
    if classes is not None and len(classes) > 2:
        raise ValueError(
            "Monotonicity constraints are not supported with multiclass classification; set "
            "monotonic_cst=None"
        )
    constrained = zip(features, signs, training.n_levels, strict=False)
    if categories := [feature.name for feature, sign, levels in constrained if sign and levels]:
        raise ValueError(
            f"monotonic_cst constrains {some(categories)}, whose categories have no order; make "
            "them numbers or ordered categories, or give them 0"
        )
    return [int(sign) for sign in signs]
