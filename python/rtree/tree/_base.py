"""What all single trees share: the steps of a fit, the fitted state, and prediction."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

from numpy.typing import NDArray
from sklearn.utils import metadata_routing

from rtree import _native
from rtree._input import Encoder, Output, Schema
from rtree.pruning._base import Data

from ._results import as_indicator, as_labels, as_logarithms, as_probabilities
from ._scores import Classifier
from ._view import TreeView
from ._working import WorkingMixin

if TYPE_CHECKING:
    from rtree._native import Floats, Integers

_NOT_METADATA = {"check_input": metadata_routing.UNUSED}


class BaseTree(WorkingMixin):
    """A decision tree. Subclasses say what their parameters are and what they ask of the core."""

    # Groups that are meant for a search's splitter must not need a word about the tree.
    __metadata_request__fit: ClassVar = {**_NOT_METADATA, "groups": False}
    __metadata_request__predict = _NOT_METADATA

    ccp_alpha: float = 0.0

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
            Rows that a pruner must hold out together, such as one patient's visits.
        """
        self._grow(Data(self._read_training(X, y, sample_weight), X, y, groups))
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

    def _set_fitted(
        self, tree: _native.Tree, schema: Schema, outputs: tuple[Output, ...], **extras: Any
    ) -> None:
        """Replaces all fitted state, with `extras` as further attributes."""
        encoder = Encoder(schema, type(self).__name__)
        view = TreeView(tree, encoder, self.n_jobs)
        self._replace_fitted(encoder, outputs, **extras, _tree=tree, _view=view)


class BaseTreeClassifier(Classifier, BaseTree):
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
