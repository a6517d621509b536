"""What a pruner is, and what a tree estimator hands to it."""

from abc import ABCMeta, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from sklearn.base import BaseEstimator

from rtree import _native
from rtree._input import Training
from rtree._input.rules import Rule, check_parameters
from rtree._table import Table

if TYPE_CHECKING:
    from rtree._native import Floats, Sample, Threads


@dataclass(frozen=True, slots=True)
class Data:
    """Labelled rows: as the core takes them, and as the caller gave them, for a splitter."""

    encoded: Training
    X: Any
    y: Any
    groups: Any

    @property
    def sample(self) -> "Sample":
        """Values, targets and weights."""
        return self.encoded.values, self.encoded.targets, self.encoded.weights


@dataclass(frozen=True, slots=True)
class Context:
    """What a pruner must know of the estimator."""

    is_classification: bool
    # Monotonic constraints clip the nodes' values, so errors must be counted on the rows.
    is_constrained: bool
    # Whether the tree to prune has been cut back once already.
    was_pruned: bool
    seed: int
    threads: "Threads"
    verbose: int


@dataclass(frozen=True, slots=True)
class Growth:
    """The training rows, and how a tree is grown on them."""

    data: Data
    params: Mapping[str, Any]
    ccp_alpha: float

    def grow(self, weights: "Floats | None", threads: "Threads") -> _native.Tree:
        """The tree for these weights of the rows, after scikit-learn's pruning."""
        rows = self.data.encoded
        tree = _native.grow(rows.values, rows.n_levels, rows.targets, weights, self.params, threads)
        if self.ccp_alpha == 0:
            return tree
        path = _native.Path(tree, "impurity", None, threads)
        return path.subtree(path.step_at(self.ccp_alpha))


class Pruned(NamedTuple):
    """A pruned tree and, from cost-complexity pruning, the table that it was chosen from."""

    tree: _native.Tree
    table: Table | None = None


class Need(NamedTuple):
    """The rows that a pruner cannot do without, and what for."""

    rows: Literal["training", "validation"]
    reason: str


RECOUNT = Need("training", "to count errors where monotonic_cst has clipped the tree's values")


class Pruner(BaseEstimator, metaclass=ABCMeta):
    """The base of all pruners. A pruner holds parameters only, so trees can share one."""

    _rules: ClassVar[Mapping[str, Rule]] = {}

    def _check(self, context: Context) -> None:
        """Refuses, before anything is grown, what this pruner cannot do."""
        check_parameters(self, self._rules)

    @abstractmethod
    def _need(self, context: Context) -> Need | None:
        """The rows that it takes to prune a fitted tree."""

    @abstractmethod
    def _prune(self, tree: _native.Tree, rows: Any, context: Context) -> Pruned:
        """`rows` is what `_need` asks for: a `Growth`, validation `Data`, or None."""

    def _fit(self, growth: Growth, context: Context) -> Pruned:
        """Grows a tree and prunes it."""
        tree = growth.grow(growth.data.encoded.weights, context.threads)
        return self._prune(tree, growth if self._need(context) else None, context)
