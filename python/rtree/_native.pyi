from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict, final

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

# Shape, whether it is CSR, indptr, sorted indices without repeats, and data; all contiguous.
Sparse: TypeAlias = tuple[tuple[int, int], bool, Integers, NDArray[np.int32], Floats]

# A 2-D array, a list of 1-D columns, or a sparse matrix (CSC to grow, CSR to predict). Arrays are
# aligned float32 or float64 with any strides. NaN is missing; categories are codes 0, 1, 2, ...
Values: TypeAlias = NDArray[np.floating[Any]] | list[NDArray[np.floating[Any]]] | Sparse

# Rows by outputs: class codes with each output's class count, or numbers.
Targets: TypeAlias = tuple[NDArray[np.uint32], Sequence[int]] | Floats

# Values, targets and weights.
Sample: TypeAlias = tuple[Values, Targets, Floats | None]

# The rows to train on (None for all that are not tested) and those to test.
Fold: TypeAlias = tuple[NDArray[np.uint32] | None, NDArray[np.uint32]]

# Is told, now and then, how many more parts of a job are done.
Progress: TypeAlias = Callable[[int], object] | None

# Returns the number of workers. It is called only for a job that is large enough to use them.
Threads: TypeAlias = Callable[[], int]

class Arrays(TypedDict):
    """A tree's nodes in preorder, in the caller's units."""

    feature: Integers  # -2 at a leaf
    threshold: Floats  # NaN unless the test is `x <= threshold`
    margin: NDArray[np.float32]  # no training value of the node is nearer to the threshold
    # Level codes of each branch, by node. A test with neither has a branch for each level code.
    subsets: dict[int, tuple[list[int], list[int]]]
    missing_branch: Integers  # also for unlisted levels; -1 divides the row; -2 at a leaf
    child_starts: Integers  # node i has children[child_starts[i] : child_starts[i + 1]]
    children: Integers
    n_rows: Integers
    weight: Floats
    weight_share: Floats  # of the root's weight; finite even where `weight` overflows
    impurity: Floats
    value: Floats  # each output's class fractions or number; an empty leaf has its parent's

@final
class Tree:
    @property
    def n_nodes(self) -> int: ...
    @property
    def n_leaves(self) -> int: ...
    @property
    def n_features(self) -> int: ...
    @property
    def depth(self) -> int: ...
    @property
    def output_widths(self) -> list[int]: ...
    @property
    def is_classifier(self) -> bool: ...
    @property
    def tie_order(self) -> list[int]: ...
    def feature_importances(self) -> Floats: ...
    def branch_shares(self, node: int) -> list[float]: ...  # of a row that is divided there
    def node_classes(self) -> Integers: ...  # nodes by outputs: the class that each predicts
    def arrays(self) -> Arrays: ...
    def apply(self, values: Values, threads: Threads) -> Integers: ...
    def predict(self, values: Values, threads: Threads) -> Floats: ...
    def predict_classes(self, values: Values, threads: Threads) -> Integers: ...
    def decision_paths(
        self, values: Values, threads: Threads
    ) -> tuple[Floats, NDArray[np.uint32], Integers]: ...

def grow(
    values: Values,
    n_levels: Sequence[int],  # for each feature; 0 splits by order. Empty if all do
    targets: Targets,
    weights: Floats | None,
    params: Mapping[str, Any],  # the fields of the core's `Params`
    threads: Threads,
) -> Tree: ...
def node_draws(seed: int, path: Sequence[int], n_features: int) -> tuple[list[int], list[int]]:
    """The feature order and each feature's seed at the node that these branches lead to."""

def uniform_draws(seed: int, count: int) -> list[float]:
    """The numbers in [0, 1) that a feature's seed gives to the random splitter."""

def write_document(model: str, trees: Sequence[Tree]) -> bytes:
    """The saved form of the trees and of `model`, which is JSON."""

def read_document(document: bytes) -> tuple[str, list[Tree]]:
    """The inverse of `write_document`. Raises `ValueError` unless every tree is sound."""

# `recount` is the training rows, for a tree whose values monotonic constraints have clipped.
# `level` is C4.5's confidence, and `z` the standard normal quantile at `1 - level`.
def is_training_set(tree: Tree, sample: Sample, is_clipped: bool, threads: Threads) -> bool: ...
def prune_reduced_error(tree: Tree, validation: Sample, threads: Threads) -> Tree: ...
def prune_pessimistic(tree: Tree, recount: Sample | None, threads: Threads) -> Tree: ...
def prune_error_based(
    tree: Tree, level: float, z: float, recount: Sample | None, threads: Threads
) -> Tree: ...
def prune_with_raising(
    tree: Tree, level: float, z: float, training: Sample, threads: Threads
) -> Tree: ...

@final
class Path:
    """A tree's cost-complexity sequence. Its steps go from the largest subtree to the root."""

    def __new__(cls, tree: Tree, risk: str, recount: Sample | None, threads: Threads) -> Path: ...
    def alphas(self) -> Floats: ...
    def risks(self) -> Floats: ...
    def n_leaves(self) -> Integers: ...
    def step_at(self, alpha: float) -> int: ...
    def step_within(self, max_leaves: int) -> int: ...
    def subtree(self, step: int) -> Tree: ...
    def cross_validate(
        self,
        sample: Sample,
        n_levels: Sequence[int],
        params: Mapping[str, Any],
        folds: Sequence[Fold],
        *,
        max_leaves: int | None,  # of any fold's tree
        n_errors: float,  # how many standard errors above the least risk the choice may be
        threads: Threads,
        progress: Progress,
    ) -> tuple[Floats, Floats, int]:
        """Each step's held-out risk and its standard error, and the step chosen."""

@final
class Bagging:
    """Draws bootstrap samples, in which a row's weight is its chance of being drawn."""

    def __new__(cls, n_rows: int, weights: Floats | None, n_draws: int) -> Bagging: ...
    def counts(self, seed: int) -> NDArray[np.uint32]: ...

# One tree's bootstrap sample: what draws it, and from which seed.
Bag: TypeAlias = tuple[Bagging, int]

@final
class Forest:
    def __new__(cls, trees: Sequence[Tree], threads: Threads) -> Forest: ...
    def joined(self, other: Forest) -> Forest: ...
    def tree(self, index: int) -> Tree: ...
    def feature_importances(self, threads: Threads) -> Floats: ...
    def apply(self, values: Values, threads: Threads) -> Integers: ...
    def predict(self, values: Values, threads: Threads) -> Floats: ...
    def predict_classes(self, values: Values, threads: Threads) -> Integers: ...
    def predict_out_of_bag(
        self, values: Values, bags: Sequence[Bag], threads: Threads
    ) -> Floats: ...
    def permutation_importances(
        self,
        values: Values,
        targets: Targets,
        bags: Sequence[Bag],
        threads: Threads,
        progress: Progress,
    ) -> tuple[Floats, Floats]:
        """For each feature, the mean rise in out-of-bag error and its standard error."""

def grow_forest(
    sample: Sample,
    n_levels: Sequence[int],
    params: Mapping[str, Any],
    seeds: Sequence[int],  # one for each tree
    *,
    bagging: Bagging | None,
    balances_samples: bool,
    ccp_alpha: float,
    threads: Threads,
    progress: Progress,
) -> Forest: ...

# A code for each row, and a count that all are below.
Codes: TypeAlias = tuple[NDArray[np.uint32], int]

class Measures(TypedDict):
    impurity: float
    weighted_impurity: float
    gain: float
    split_information: float

def measure(
    branches: Codes | None, classes: Codes, weights: Floats | None, impurity: str, threads: Threads
) -> Measures: ...

class Ranking(TypedDict):
    impurity: float
    gain: list[float]
    split_information: list[float]
    threshold: list[float]

def rank_features(
    sample: Sample, n_levels: Sequence[int], impurities: Sequence[str], threads: Threads
) -> list[Ranking]: ...

# These five are the structs of the same names in src/grow/working, which explains their fields.
class Group(TypedDict):
    n_rows: int
    weight: float
    impurity: float
    value: list[float]

class Parts(TypedDict):
    branches: list[tuple[int, Group]]
    known: Group

class Trial(TypedDict):
    threshold: float | None
    margin: float
    subsets: tuple[list[int], list[int]] | None
    missing_branch: int | None
    gain: float
    penalty: float
    split_information: float
    parts: Parts | None

class Entry(TypedDict):
    feature: int
    verdict: str
    trial: Trial | None

class Working(TypedDict):
    node: int
    depth: int
    rows: Group
    is_pure: bool
    has_few_cases: bool
    would_split: bool
    average_gain: float | None
    entries: list[Entry]

def retrace(
    tree: Tree,
    sample: Sample,
    n_levels: Sequence[int],
    params: Mapping[str, Any],
    nodes: Sequence[int],
    in_full: bool,
    threads: Threads,
) -> list[Working] | None:
    """The working at these ascending nodes; None if the tree was not grown on the sample."""
