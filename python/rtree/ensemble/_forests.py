"""The four forests: their parameters and defaults."""

from collections.abc import Callable
from typing import Any, Literal

from ._tasks import ForestClassifier, ForestRegressor


class RandomForestClassifier(ForestClassifier):
    """CART trees for classes, each grown on a bootstrap sample, with features drawn at each node.

    Parameters that are not listed are those of `rtree.tree.DecisionTreeClassifier`.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : int, float, "sqrt", "log2" or None, default="sqrt"
        How many features each node draws at random.
    bootstrap : bool, default=True
        Whether each tree draws its rows with replacement, by their weights, or takes them all.
    max_samples : int or float, optional
        The draws in a bootstrap sample, or their ratio to the rows (to the total weight, if that is
        more). By default, one for each row.
    oob_score : bool or callable, default=False
        Scores each training row with the trees that left it out: by accuracy, or by
        `metric(y_true, y_pred)`, which as in scikit-learn gets positions in `classes_`.
    warm_start : bool, default=False
        Whether `fit` keeps the trees it has, and adds more up to `n_estimators`.
    class_weight : dict, list of dicts, "balanced" or "balanced_subsample", optional
        Multiplies the rows' weights. The last balances each bootstrap sample after it is drawn.
    random_state : int or numpy.random.RandomState, optional
        With an int, the forest is the same on every run, for any `n_jobs`.
    verbose : int, default=0
        Shows a progress bar.

    Attributes
    ----------
    estimators_ : sequence of DecisionTreeClassifier
        The trees.
    oob_score_ : float
        With `oob_score`. Rows that no tree left out do not count.
    oob_decision_function_ : ndarray of shape (n_rows, n_classes) or (n_rows, n_classes, n_outputs)
        With `oob_score`: out-of-bag probabilities, or NaN for a row that no tree left out.
    classes_, n_classes_, n_features_in_, feature_names_in_, n_outputs_, feature_importances_
        As for a single tree.

    Examples
    --------
    >>> from rtree.ensemble import RandomForestClassifier
    >>> X, y = [["red", 1], ["blue", 2]] * 10, ["warm", "cold"] * 10
    >>> RandomForestClassifier(random_state=0).fit(X, y).predict([["blue", 2]]).tolist()
    ['cold']
    """

    _splitter = "best"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[..., Any] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: int | float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
        min_category_count: int | Literal["auto"] = "auto",
    ) -> None:
        self._store(locals())


class RandomForestRegressor(ForestRegressor):
    """CART trees for numbers, each grown on a bootstrap sample.

    The parameters are those of `RandomForestClassifier` and `rtree.tree.DecisionTreeRegressor`, but
    by default a node tries every feature, and `oob_score` is R².

    Attributes
    ----------
    oob_prediction_ : ndarray of shape (n_rows,) or (n_rows, n_outputs)
        With `oob_score`: out-of-bag predictions, or NaN for a row that no tree left out.
    """

    _splitter = "best"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[..., Any] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: int | float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
        min_category_count: int | Literal["auto"] = "auto",
    ) -> None:
        self._store(locals())


class ExtraTreesClassifier(ForestClassifier):
    """Trees for classes whose nodes take the best of one random split for each feature drawn.

    The parameters are those of `RandomForestClassifier`, but by default every tree has every row.
    """

    _splitter = "random"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Callable[..., Any] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: int | float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
        min_category_count: int | Literal["auto"] = "auto",
    ) -> None:
        self._store(locals())


class ExtraTreesRegressor(ForestRegressor):
    """Trees for numbers whose nodes take the best of one random split for each feature drawn.

    The parameters are those of `RandomForestRegressor`, but by default every tree has every row.
    """

    _splitter = "random"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Callable[..., Any] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: int | float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
        min_category_count: int | Literal["auto"] = "auto",
    ) -> None:
        self._store(locals())
