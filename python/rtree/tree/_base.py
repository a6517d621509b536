"""What all single trees share: the steps of a fit, the fitted state, and prediction."""

from abc import ABCMeta, abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, metadata_routing

from rtree import _native
from rtree._input import (
    CategoryRules,
    Encoder,
    Output,
    Schema,
    Training,
    count_threads,
    match_training,
    read_training,
)
from rtree._input.rules import Rule, check_parameters

from ._results import as_indicator, as_labels, as_logarithms, as_probabilities, data_attributes
from ._view import TreeView

if TYPE_CHECKING:
    from rtree._native import Floats, Integers, Values

_NOT_METADATA = {"check_input": metadata_routing.UNUSED}
_SET_BY_SOME_FITS = ("feature_names_in_", "pruning_table_")


class BaseTree(BaseEstimator, metaclass=ABCMeta):
    """A decision tree. Subclasses say what their parameters are and what they ask of the core."""

    __metadata_request__fit = _NOT_METADATA
    __metadata_request__predict = _NOT_METADATA

    _rules: ClassVar[Mapping[str, Rule]]
    # The core's `Tuning`. Tests set it, so that small inputs take every path of the engine.
    _tuning: ClassVar[Mapping[str, int]] = {}

    categorical_features: Any
    class_weight: Any = None
    pruning: Any
    ccp_alpha: float = 0.0
    n_jobs: int | None
    verbose: int

    n_features_in_: int
    n_outputs_: int
    feature_names_in_: NDArray[Any]
    _tree: _native.Tree
    _schema: Schema
    _outputs: tuple[Output, ...]
    _encoder: Encoder
    _view: TreeView

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        groups: Any = None,
    ) -> Self:
        """Grows the tree, and prunes it if asked to. A fit that fails changes nothing.

        Parameters
        ----------
        X : array, list of rows, sparse matrix or data frame of shape (n_rows, n_features)
            Numbers, categories, dates and times, with or without missing values.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
            Classes or numbers, of which none is missing.
        sample_weight : array-like of shape (n_rows,), optional
            Rows of weight zero are left out.
        check_input : bool
            Taken as in scikit-learn, and ignored: the checks cost next to nothing.
        groups : array-like of shape (n_rows,), optional
            For a pruner that cross-validates with a splitter that needs groups.
        """
        training = self._read_training(X, y, sample_weight)
        self._grow(training, self._params(training), groups)
        return self

    def apply(self, X: Any, check_input: bool = True) -> "Integers":
        """The number of the leaf that each row reaches, or that takes most of a divided row."""
        values = self._encode(X)
        return self._tree.apply(values, self._threads)

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        """A sparse matrix of rows by nodes, with 1 at every node that the row reaches."""
        values = self._encode(X)
        return as_indicator(self._tree.decision_paths(values, self._threads), self._tree.n_nodes)

    def get_depth(self) -> int:
        """The number of tests on the longest path."""
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self.tree_.n_leaves

    @property
    def tree_(self) -> TreeView:
        """The nodes, as read-only arrays with scikit-learn's names."""
        self._check_fitted()
        return self._view

    @property
    def feature_importances_(self) -> "Floats":
        """Each feature's share of the total decrease in impurity."""
        return self.tree_.compute_feature_importances()

    def __sklearn_is_fitted__(self) -> bool:
        return "_tree" in self.__dict__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @classmethod
    @cache
    def _get_param_names(cls) -> Any:
        """Ensembles clone a tree for each round, and reading a signature takes as long as a fit."""
        return super()._get_param_names()

    @abstractmethod
    def _category_rules(self) -> CategoryRules:
        """Which columns are categories, and how this algorithm splits them."""

    @abstractmethod
    def _algorithm_params(self, training: Training) -> dict[str, Any]:
        """The fields of the core's `Params` that this algorithm sets."""

    def _params(self, training: Training) -> dict[str, Any]:
        params = self._algorithm_params(training)
        if self._tuning:
            params["tuning"] = dict(self._tuning)
        return params

    def _read_training(self, X: Any, y: Any, sample_weight: Any) -> Training:
        """Checks the parameters, and reads data for a new fit."""
        check_parameters(self, self._rules)
        return read_training(
            X,
            y,
            sample_weight,
            is_classification=isinstance(self, ClassifierMixin),
            class_weight=self.class_weight,
            rules=self._category_rules(),
        )

    def _match_training(self, X: Any, y: Any, sample_weight: Any, **options: bool) -> Training:
        """Reads labelled data in the fitted tree's terms; `options` are `match_training`'s."""
        self._check_fitted()
        return match_training(
            X,
            y,
            sample_weight,
            self._encoder,
            self._outputs,
            class_weight=self.class_weight,
            rules=self._category_rules(),
            **options,
        )

    def _grow(self, training: Training, params: dict[str, Any], groups: Any) -> None:
        """Grows the tree and, as its last step, makes it the fitted state."""
        tree = _native.grow(
            training.values,
            training.n_levels,
            training.targets,
            training.weights,
            params,
            self._threads,
        )
        self._set_fitted(tree, training.schema, training.outputs)

    def _set_fitted(
        self, tree: _native.Tree, schema: Schema, outputs: tuple[Output, ...], **extras: Any
    ) -> None:
        """Replaces all fitted state, with `extras` as further attributes.

        It takes one assignment, which Ctrl-C cannot cut in two.
        """
        kept = {name: value for name, value in vars(self).items() if name not in _SET_BY_SOME_FITS}
        encoder = Encoder(schema, type(self).__name__)
        self.__dict__ = {
            **kept,
            **self._fitted_attributes(schema, outputs),
            **extras,
            "_tree": tree,
            "_schema": schema,
            "_outputs": outputs,
            "_encoder": encoder,
            "_view": TreeView(tree, encoder, self.n_jobs),
        }

    def _fitted_attributes(self, schema: Schema, outputs: tuple[Output, ...]) -> dict[str, Any]:
        return data_attributes(schema, outputs)

    def _check_fitted(self) -> None:
        if "_tree" not in self.__dict__:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            )

    def _encode(self, X: Any) -> "Values":
        self._check_fitted()
        return self._encoder.encode(X)

    def _threads(self) -> int:
        return count_threads(self.n_jobs)


class BaseTreeClassifier(ClassifierMixin, BaseTree):
    """A tree that predicts classes."""

    __metadata_request__predict_proba = _NOT_METADATA

    classes_: Any
    n_classes_: Any

    def predict(self, X: Any, check_input: bool = True) -> NDArray[Any]:
        """The most probable class of each row; rows by outputs if there are several."""
        values = self._encode(X)
        return as_labels(self._tree.predict_classes(values, self._threads), self._outputs)

    def predict_proba(self, X: Any, check_input: bool = True) -> "Floats | list[Floats]":
        """The class fractions at each row's leaf, by `classes_`; a list for several outputs."""
        values = self._encode(X)
        return as_probabilities(self._tree.predict(values, self._threads), self._outputs)

    def predict_log_proba(self, X: Any) -> "Floats | list[Floats]":
        """The natural logarithm of `predict_proba`."""
        return as_logarithms(self.predict_proba(X))
