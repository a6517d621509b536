"""CART: two-way trees for classification and regression."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

from sklearn.base import MultiOutputMixin
from sklearn.utils import Tags

from rtree._input import CategoryRules, Output, Schema, Training
from rtree._input.rules import Rule

from ._base import BaseTree, BaseTreeClassifier
from ._checks import (
    CART_RULES,
    CLASSIFICATION_CRITERION,
    REGRESSION_CRITERION,
    SPLITTER,
    warn_if_deprecated,
)
from ._params import cart_categories, cart_params, count_features, draw_seed
from ._results import as_numbers
from ._scores import Regressor

if TYPE_CHECKING:
    from rtree._native import Floats

_SHARED_DOC = """splitter : {"best", "random"}, default="best"
        The best of all splits, or the best of one random split for each feature.
    max_depth : int, optional
        The most tests on any path.
    min_samples_split : int or float, default=2
        The fewest rows, or the least fraction of them, in a node that is split.
    min_samples_leaf : int or float, default=1
        The fewest rows, or the least fraction of them, in a leaf.
    min_weight_fraction_leaf : float, default=0.0
        The least fraction of the total weight in a leaf.
    max_features : int, float, "sqrt" or "log2", optional
        How many features each node draws at random. By default it tries them all.
    random_state : int or numpy.random.RandomState, optional
        Seeds `max_features` and `splitter="random"`. Growth is otherwise not random.
    max_leaf_nodes : int, optional
        Splits the best leaf first, until there are this many.
    min_impurity_decrease : float, default=0.0
        The least decrease in the whole tree's weighted impurity for which a node is split.
    ccp_alpha : float, default=0.0
        Prunes by cost-complexity with impurity as the risk, as scikit-learn does.
    monotonic_cst : array-like of 1, 0 and -1, optional
        For each feature, whether the prediction (of the second of two classes) may only rise with
        it, is free, or may only fall.
    categorical_features : "from_dtype", None, or list of names, positions or booleans
        By default text, categoricals and booleans are categories. A list picks the columns that
        are, besides those of text. None allows no categories.
    min_category_count : int or "auto", default="auto"
        Levels with fewer rows are pooled into one. "auto" is 5 in a column of over 100 levels.
    pruning : pruner or str, optional
        One of `rtree.pruning`, or "cost_complexity", "reduced_error", "pessimistic" or
        "error_based".
    n_jobs : int, optional
        The number of threads, which never changes the tree. By default, all usable cores.
    verbose : int, default=0
        Shows the progress of cross-validated pruning.

    Attributes
    ----------
    tree_ : TreeView
        The nodes, as read-only arrays.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the total decrease in impurity.
    n_features_in_, n_outputs_, max_features_ : int
        The numbers of features, of outputs, and of features that a node draws.
    feature_names_in_ : ndarray of str
        The column names, if `X` had any.
    is_categorical_ : ndarray of bool, or None
        Which features are categories, if any are."""


class _Cart(MultiOutputMixin, BaseTree):
    criterion: str
    splitter: str
    max_depth: int | None
    min_samples_split: int | float
    min_samples_leaf: int | float
    min_weight_fraction_leaf: float
    max_features: int | float | str | None
    random_state: Any
    max_leaf_nodes: int | None
    min_impurity_decrease: float
    monotonic_cst: Any
    min_category_count: int | Literal["auto"]

    max_features_: int

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{shared}", _SHARED_DOC)

    def _category_rules(self) -> CategoryRules:
        return cart_categories(self)

    def _algorithm_params(self, training: Training) -> dict[str, Any]:
        params = cart_params(self, training, self.splitter)
        if self.splitter == "random" or params["max_features"] is not None:
            params["seed"] = draw_seed(self.random_state)
        return params

    def _fitted_attributes(self, schema: Schema, outputs: tuple[Output, ...]) -> dict[str, Any]:
        attributes = super()._fitted_attributes(schema, outputs)
        attributes["max_features_"] = count_features(self.max_features, len(schema.features))
        return attributes


class DecisionTreeClassifier(BaseTreeClassifier, _Cart):
    """A CART tree for classes, with scikit-learn's parameters, on tables as they are.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss", "gain_ratio", "classification_error"}
        How splits are scored; "gini" by default. "log_loss" is another name for "entropy".
    class_weight : dict, list of dicts or "balanced", optional
        Multiplies each row's weight by that of its class; a list has a dict for each output.
    {shared}
    classes_, n_classes_ : ndarray and int, or one of each for every output
        The sorted classes, and their number.

    Examples
    --------
    >>> from rtree.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([["red", 1], ["blue", 2], ["red", 3]], [1, 0, 1])
    >>> tree.predict([["blue", 9]])
    array([0])
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "criterion": CLASSIFICATION_CRITERION,
        "splitter": SPLITTER,
        **CART_RULES,
    }

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
        min_category_count: int | Literal["auto"] = "auto",
        pruning: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.criterion = criterion
        self.splitter = splitter
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.random_state = random_state
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.class_weight = class_weight
        self.ccp_alpha = ccp_alpha
        self.monotonic_cst = monotonic_cst
        self.categorical_features = categorical_features
        self.min_category_count = min_category_count
        self.pruning = pruning
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class DecisionTreeRegressor(Regressor, _Cart):
    """A CART tree for numbers, with scikit-learn's parameters, on tables as they are.

    Parameters
    ----------
    criterion : {"squared_error", "absolute_error", "poisson"}, default="squared_error"
        How splits are scored. Leaves predict the median for "absolute_error", or else the mean.
        "friedman_mse" is a deprecated name for "squared_error".
    {shared}

    Examples
    --------
    >>> from rtree.tree import DecisionTreeRegressor
    >>> tree = DecisionTreeRegressor(max_depth=1).fit([[1], [2], [8], [9]], [1, 2, 10, 11])
    >>> tree.predict([[0]])
    array([1.5])
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "criterion": REGRESSION_CRITERION,
        "splitter": SPLITTER,
        **CART_RULES,
    }

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "from_dtype",
        min_category_count: int | Literal["auto"] = "auto",
        pruning: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        warn_if_deprecated(criterion)
        self.criterion = criterion
        self.splitter = splitter
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.random_state = random_state
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.ccp_alpha = ccp_alpha
        self.monotonic_cst = monotonic_cst
        self.categorical_features = categorical_features
        self.min_category_count = min_category_count
        self.pruning = pruning
        self.n_jobs = n_jobs
        self.verbose = verbose

    def predict(self, X: Any, check_input: bool = True) -> "Floats":
        """The value at each row's leaf; rows by outputs if there are several."""
        values = self._encode(X)
        return as_numbers(self._tree.predict(values, self._threads))
