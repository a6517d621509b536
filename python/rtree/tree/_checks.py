"""What each parameter of a tree may be."""

import numpy as np

from rtree._input.messages import warn
from rtree._input.rules import (
    FRACTION,
    NOT_NEGATIVE,
    Rule,
    either,
    int_from,
    is_int,
    one_of,
    optional,
    real_in,
)

_SEED = Rule(
    lambda value: 0 <= value < 2**32 if is_int(value) else isinstance(value, np.random.RandomState),
    "an int in the range [0, 2**32 - 1], a numpy.random.RandomState",
)

# Parameters that depend on the data, such as class_weight, are checked where they are used.
COMMON_RULES = {
    "max_depth": optional(int_from(1)),
    "n_jobs": optional(Rule(lambda value: is_int(value) and value != 0, "a nonzero int")),
    "verbose": int_from(0),
}
CART_RULES = {
    **COMMON_RULES,
    "min_samples_split": either(int_from(2), FRACTION),
    "min_samples_leaf": either(int_from(1), real_in("(0.0, 1.0)", lambda value: 0 < value < 1)),
    "min_weight_fraction_leaf": real_in("[0.0, 0.5]", lambda value: 0 <= value <= 0.5),
    "max_features": optional(either(either(int_from(1), FRACTION), one_of("sqrt", "log2"))),
    "random_state": optional(_SEED),
    "max_leaf_nodes": optional(int_from(2)),
    "min_impurity_decrease": NOT_NEGATIVE,
    "ccp_alpha": NOT_NEGATIVE,
    "min_category_count": either(one_of("auto"), int_from(1)),
}
SPLITTER = one_of("best", "random")
CLASSIFICATION_CRITERION = one_of(
    "gini", "entropy", "log_loss", "gain_ratio", "classification_error"
)
REGRESSION_CRITERION = one_of("squared_error", "friedman_mse", "absolute_error", "poisson")


def warn_if_deprecated(criterion: object) -> None:
    """Warns in a constructor, as scikit-learn does."""
    if isinstance(criterion, str) and criterion == "friedman_mse":
        warn(
            "criterion='friedman_mse' is deprecated in scikit-learn; use 'squared_error', "
            "which grows the same tree",
            FutureWarning,
        )
