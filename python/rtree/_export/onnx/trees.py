"""The operators that give one tree's value for each row."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
from onnx import TensorProto

from rtree._export.onnx.graph import ML, Graph
from rtree._export.outline import Branch, Condition, Interval, Levels, Outline

if TYPE_CHECKING:
    from rtree._native import Arrays, Floats, Integers

_AT_MOST, _MEMBER = 0, 6
# onnxruntime recurses as it loads a tree, and crashes on one of three times this depth.
_MAX_DEPTH = 10_000
# The attributes of TreeEnsemble that have an entry for each test, less their prefix.
_TEST = np.dtype(
    [
        ("featureids", np.int64),
        ("modes", np.uint8),
        ("splits", np.float64),
        ("missing_value_tracks_true", np.int64),
        ("trueleafs", np.int64),
        ("truenodeids", np.int64),
        ("falseleafs", np.int64),
        ("falsenodeids", np.int64),
    ]
)


def tree_values(graph: Graph, outline: Outline, codes: str, scale: float) -> str:
    """Rows by the entries of a node's value, times `scale`."""
    if outline.tree.depth > _MAX_DEPTH:
        raise ValueError(
            f"to_onnx cannot write a tree {outline.tree.depth:,} deep; the limit is "
            f"{_MAX_DEPTH:,}. Prune it, or set max_depth"
        )
    values = outline.arrays["value"] * scale
    if outline.divides_rows:
        return _blend_leaves(graph, outline, codes, values)
    # The operator finds only the leaf, whose value is then looked up. So one copy of the tree
    # serves every class, and no two leaves are equal: onnxruntime merges tests that lead to equal
    # leaves, and then misroutes missing values.
    found = graph.apply("TreeEnsemble", codes, domain=ML, **_Tests(outline).attributes())
    leaves = graph.apply("Cast", graph.columns(found, 0), to=TensorProto.INT64)
    return graph.apply("Gather", graph.constant(values[outline.leaves]), leaves)


class _Tests:
    """The tree as two-way tests. A node of `k` branches becomes a search of `k - 1` of them."""

    def __init__(self, outline: Outline) -> None:
        arrays = outline.arrays
        self.n_leaves = len(outline.leaves)
        n_tests = np.maximum(np.diff(arrays["child_starts"]) - 1, 0)
        self.is_leaf = n_tests == 0
        # Each node's number among the leaves, or that of its first test.
        self.places = np.where(self.is_leaf, self.is_leaf.cumsum() - 1, n_tests.cumsum() - n_tests)
        # The operator needs a test, so both sides of a spare one lead to a tree's only leaf.
        self.tests = np.array([(0, _AT_MOST, 0, 0, 1, 0, 1, 0)], _TEST).repeat(n_tests.sum() or 1)
        self.members: list[float] = []

        has_threshold = ~np.isnan(arrays["threshold"])
        self._add_thresholds(arrays, np.flatnonzero(has_threshold))
        for node in np.flatnonzero(~has_threshold & ~self.is_leaf).tolist():
            self._add_levels(self.places[node], outline.branches(node))

    def _link(self, node: Any) -> tuple[Any, Any]:
        return self.is_leaf[node], self.places[node]

    def _add_thresholds(self, arrays: Arrays, nodes: Integers) -> None:
        left, right = (arrays["children"][arrays["child_starts"][nodes] + side] for side in (0, 1))
        test = arrays["feature"][nodes], _AT_MOST, arrays["threshold"][nodes]
        columns = *test, arrays["missing_branch"][nodes] == 0, *self._link(left), *self._link(right)
        for name, column in zip(_TEST.names or (), columns, strict=True):
            self.tests[name][self.places[nodes]] = column

    def _add_levels(self, first_test: int, branches: list[Branch]) -> None:
        listed, other = sorted(branches[:2], key=lambda branch: branch.condition.missing)
        if isinstance(other.condition, Levels) and other.condition.excluded:
            # No code is -1; it stands in for a set that is empty.
            self.members += [*(sorted(other.condition.codes) or [-1]), math.nan]
            sides = *self._link(listed.child), *self._link(other.child)
            self.tests[first_test] = (listed.feature, _MEMBER, 0, 0, *sides)
            return
        missing = next(code for code, branch in enumerate(branches) if branch.condition.missing)
        searches = [(first_test, 0, len(branches))]
        while searches:
            test, start, end = searches.pop()
            middle = (start + end) // 2
            links: list[Any] = []
            for next_test, low, high in (
                (test + 1, start, middle),
                (test + middle - start, middle, end),
            ):
                if high - low == 1:
                    links += self._link(branches[low].child)
                else:
                    links += False, next_test
                    searches.append((next_test, low, high))
            self.tests[test] = (listed.feature, _AT_MOST, middle - 1, missing < middle, *links)

    def attributes(self) -> dict[str, Any]:
        columns = {name: self.tests[name] for name in _TEST.names or ()}
        return {
            "n_targets": 1,
            "tree_roots": [0],
            # Integers are lists; the rest are tensors.
            **{f"nodes_{n}": c.tolist() if c.dtype == np.int64 else c for n, c in columns.items()},
            "membership_values": np.array(self.members, np.float64) if self.members else None,
            "leaf_targetids": [0] * self.n_leaves,
            "leaf_weights": np.arange(self.n_leaves, dtype=np.float64),
        }


def _bounds(condition: Condition) -> tuple[float, float]:
    """The least and greatest code of an interval, or of a single level."""
    if not isinstance(condition, Interval):
        (code,) = condition.codes
        return code, code
    if condition.is_empty:
        return math.inf, -math.inf
    low = math.nextafter(condition.above.value, math.inf) if condition.above else -math.inf
    return low, condition.up_to.value if condition.up_to else math.inf


def _blend_leaves(graph: Graph, outline: Outline, codes: str, values: Floats) -> str:
    """Passes each row's shares down the tree, a whole level at a time, and sums over the leaves."""
    levels = defaultdict(list)
    for _, depth, branch, _ in outline.walk():
        if branch is not None:
            levels[depth].append(branch)
    shares, places, parts = None, {0: 0}, []
    for branches in levels.values():
        x = graph.columns(codes, [branch.feature for branch in branches])
        lows, highs = zip(*(_bounds(branch.condition) for branch in branches), strict=True)
        meets = graph.apply(
            "And",
            graph.apply("GreaterOrEqual", x, graph.constant(lows)),
            graph.apply("LessOrEqual", x, graph.constant(highs)),
        )
        factors = graph.apply(
            "Where",
            graph.apply("IsNaN", x),
            graph.constant([branch.missing_share for branch in branches]),
            graph.apply("Cast", meets, to=TensorProto.DOUBLE),
        )
        if shares is not None:
            above = graph.columns(shares, [places[branch.parent] for branch in branches])
            factors = graph.apply("Mul", above, factors)
        shares, places = factors, {branch.child: place for place, branch in enumerate(branches)}
        if leaves := list(filter(outline.is_leaf, places)):
            reached = graph.columns(shares, [places[leaf] for leaf in leaves])
            parts.append(graph.apply("MatMul", reached, graph.constant(values[leaves])))
    return graph.total(parts)
