"""The `tree_` attribute."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rtree._input import Encoder, count_threads
from rtree._input.schema import Level

from ._results import as_indicator

if TYPE_CHECKING:
    from rtree._native import Arrays, Floats, Integers, Threads, Tree

_NO_CHILD = -1
_UNDEFINED = -2


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


class TreeView:
    """A fitted tree as read-only arrays with scikit-learn's names, made when first asked for.

    Nodes are numbered in preorder, so the root is 0 and a child comes after its parent.
    """

    _tree: "Tree"
    _encoder: Encoder
    _threads: "Threads"

    def __init__(self, tree: "Tree", encoder: Encoder, n_jobs: int | None) -> None:
        vars(self).update(_tree=tree, _encoder=encoder, _threads=partial(count_threads, n_jobs))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"tree_ is read-only, so {name} cannot be set; use prune() or fit()")

    def __repr__(self) -> str:
        return f"<tree of {self.node_count} nodes, {self.n_leaves} leaves, depth {self.max_depth}>"

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return self._tree.n_nodes

    capacity = node_count

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return self._tree.n_leaves

    @cached_property
    def max_depth(self) -> int:
        """The number of tests on the longest path."""
        return self._tree.depth

    @property
    def n_features(self) -> int:
        """The number of features in the training data."""
        return self._tree.n_features

    @property
    def n_outputs(self) -> int:
        """The number of outputs."""
        return len(self.n_classes)

    @cached_property
    def n_classes(self) -> "Integers":
        """Each output's number of classes, or 1 in regression."""
        return _read_only(np.array(self._tree.output_widths, np.intp))

    @property
    def max_n_classes(self) -> int:
        """The largest of `n_classes`."""
        return int(self.n_classes.max())

    @cached_property
    def children_left(self) -> "Integers":
        """Each node's first child, or -1 at a leaf."""
        return self._child(0)

    @cached_property
    def children_right(self) -> "Integers":
        """Each node's second child, or -1 at a leaf."""
        return self._child(1)

    @property
    def feature(self) -> "Integers":
        """The feature that each node tests, or -2 at a leaf."""
        return _read_only(self._arrays["feature"])

    @cached_property
    def threshold(self) -> "Floats":
        """Values up to this go left. It is -2 at a leaf, and NaN at a test of categories.

        Dates and times are in microseconds, ordered categories are positions among their levels,
        and booleans are 0 and 1 wherever a threshold can express their test.
        """
        threshold = np.where(self.feature < 0, _UNDEFINED, self._arrays["threshold"])
        for node in np.flatnonzero(np.isnan(threshold)).tolist():
            feature = self._encoder.schema.features[self.feature[node]]
            if feature.levels == (False, True) and not feature.pooled:
                left, right = self._branch_codes(node)
                misses_left = self.missing_go_to_left[node]
                false_left, true_left = (
                    code in left or (code not in right and misses_left) for code in (0, 1)
                )
                if false_left:
                    threshold[node] = np.inf if true_left else 0.5
        return _read_only(threshold)

    @cached_property
    def missing_go_to_left(self) -> NDArray[np.uint8]:
        """1 where missing values go, whole, to the first child."""
        return _read_only((self._arrays["missing_branch"] == 0).astype(np.uint8))

    @property
    def impurity(self) -> "Floats":
        """The impurity of each node's training rows."""
        return _read_only(self._arrays["impurity"])

    @property
    def n_node_samples(self) -> "Integers":
        """How many training rows reached each node, whole or in part."""
        return _read_only(self._arrays["n_rows"])

    @property
    def weighted_n_node_samples(self) -> "Floats":
        """The training weight that reached each node."""
        return _read_only(self._arrays["weight"])

    @cached_property
    def value(self) -> "Floats":
        """Class fractions or predictions, as nodes by outputs by `max_n_classes`."""
        return _read_only(self._by_output(self._arrays["value"]))

    def children(self, node: int) -> "Integers":
        """All children of a node, in the order of its branches."""
        node = range(self.node_count)[node]
        start, end = self._arrays["child_starts"][node : node + 2]
        return _read_only(self._arrays["children"][start:end])

    def categories(self, node: int) -> list[tuple[Level, ...]] | None:
        """The levels of each branch of a test of categories, or None at any other node."""
        node = range(self.node_count)[node]
        if self.feature[node] < 0 or not np.isnan(self._arrays["threshold"][node]):
            return None
        feature = self._encoder.schema.features[self.feature[node]]
        by_code = [*((level,) for level in feature.levels), feature.pooled]
        return [
            tuple(level for code in codes for level in by_code[code])
            for codes in self._branch_codes(node)
        ]

    def apply(self, X: Any) -> "Integers":
        """The leaf that each row reaches."""
        return self._tree.apply(self._encoder.encode(X), self._threads)

    def predict(self, X: Any) -> "Floats":
        """Each row's `value`, without the axis of outputs if there is only one."""
        values = self._by_output(self._tree.predict(self._encoder.encode(X), self._threads))
        return values[:, 0] if self.n_outputs == 1 else values

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of rows by nodes, with 1 at every node that the row reaches."""
        paths = self._tree.decision_paths(self._encoder.encode(X), self._threads)
        return as_indicator(paths, self.node_count)

    def compute_node_depths(self) -> "Integers":
        """The number of nodes on the path to each node, so 1 at the root."""
        depths = np.ones(self.node_count, np.int64)
        for node in np.flatnonzero(self.feature >= 0).tolist():
            depths[self.children(node)] = depths[node] + 1
        return depths

    def compute_feature_importances(self, normalize: bool = True) -> "Floats":
        """Each feature's decrease in impurity: as a share, or per unit of the root's weight."""
        shares = self._tree.feature_importances()
        if normalize:
            return shares
        cost = self._arrays["weight_share"] * self.impurity
        return shares * float(cost[0] - cost[self.feature < 0].sum())

    @cached_property
    def _arrays(self) -> "Arrays":
        return self._tree.arrays()

    def _by_output(self, values: "Floats") -> "Floats":
        is_class = np.arange(self.max_n_classes) < self.n_classes[:, np.newaxis]
        if is_class.all():
            return values.reshape(len(values), *is_class.shape)
        padded = np.zeros((len(values), *is_class.shape))
        padded[:, is_class] = values
        return padded

    def _branch_codes(self, node: int) -> list[list[int]]:
        if subsets := self._arrays["subsets"].get(node):
            return list(subsets)
        return [[code] for code in range(len(self.children(node)))]

    def _child(self, branch: int) -> "Integers":
        starts = self._arrays["child_starts"]
        n_children = np.diff(starts)
        if n_children.max() > 2:
            raise AttributeError(
                "this tree has nodes with more than two children, so it has no children_left or "
                "children_right; use tree_.children(node)"
            )
        child = np.full(self.node_count, _NO_CHILD)
        child[n_children > 0] = self._arrays["children"][branch::2]
        return _read_only(child)
