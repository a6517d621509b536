"""The operators that give one tree's value for each row."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from onnx import TensorProto

from rtree._export.onnx.graph import ML, Graph
from rtree._export.outline import Branch, Condition, Interval, Levels, Outline

_AT_MOST, _MEMBER = 0, 6


def tree_values(graph: Graph, outline: Outline, codes: str) -> str:
    """Rows by the entries of a node's value."""
    if outline.divides_rows:
        return _blend_leaves(graph, outline, codes)
    # The operator finds only the leaf, whose value is then looked up. So one copy of the tree
    # serves every class, and no two leaves are equal: onnxruntime merges tests that lead to equal
    # leaves, and then misroutes missing values.
    found = graph.apply("TreeEnsemble", codes, domain=ML, **_Tests(outline).attributes())
    leaves = graph.apply("Cast", graph.columns(found, 0), to=TensorProto.INT64)
    return graph.apply("Gather", graph.constant(outline.arrays["value"][outline.leaves]), leaves)


class _Tests:
    """The tree as two-way tests. A node of `k` branches becomes a search of `k - 1` of them."""

    def __init__(self, outline: Outline) -> None:
        self.n_leaves = outline.tree.n_leaves
        n_tests = np.maximum(np.diff(outline.arrays["child_starts"]) - 1, 0)
        is_leaf = n_tests == 0
        places = np.where(is_leaf, np.cumsum(is_leaf) - 1, np.cumsum(n_tests) - n_tests)
        # For each node, whether it is a leaf, and its number among leaves or its first test.
        self.targets = list(zip(is_leaf.tolist(), places.tolist(), strict=True))
        self.rows: list[tuple[Any, ...]] = []
        self.members: list[float] = []
        for node in np.flatnonzero(n_tests).tolist():
            self._add_node(outline.branches(node))
        if not self.rows:
            # The operator needs a test, so both sides of one lead to the only leaf.
            self.rows.append((0, _AT_MOST, 0.0, False, *self.targets[0], *self.targets[0]))

    def _add_node(self, branches: list[Branch]) -> None:
        listed, other = sorted(branches[:2], key=lambda branch: branch.condition.missing)
        if isinstance(other.condition, Levels) and other.condition.excluded:
            # No code is -1; it stands in for a set that is empty.
            self.members += [*(sorted(other.condition.codes) or [-1]), math.nan]
            sides = *self.targets[listed.child], *self.targets[other.child]
            self.rows.append((listed.feature, _MEMBER, 0.0, False, *sides))
            return
        missing = next(place for place, branch in enumerate(branches) if branch.condition.missing)
        spans = [(0, len(branches))]
        while spans:
            start, end = spans.pop()
            middle = (start + end) // 2
            sides, next_test = (), len(self.rows) + 1
            for low, high in ((start, middle), (middle, end)):
                sides += (
                    self.targets[branches[low].child] if high - low == 1 else (False, next_test)
                )
                next_test += high - low - 1
            spans += [
                (low, high) for low, high in ((middle, end), (start, middle)) if high - low > 1
            ]
            _, threshold = _bounds(branches[middle - 1].condition)
            self.rows.append((listed.feature, _AT_MOST, threshold, missing < middle, *sides))

    def attributes(self) -> dict[str, Any]:
        features, modes, thresholds, *flags_and_links = zip(*self.rows, strict=True)
        names = (
            "missing_value_tracks_true",
            "trueleafs",
            "truenodeids",
            "falseleafs",
            "falsenodeids",
        )
        return {
            "n_targets": 1,
            "tree_roots": [0],
            "nodes_featureids": features,
            "nodes_modes": np.array(modes, np.uint8),
            "nodes_splits": np.array(thresholds, np.float64),
            **{
                f"nodes_{n}": list(map(int, c)) for n, c in zip(names, flags_and_links, strict=True)
            },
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


def _blend_leaves(graph: Graph, outline: Outline, codes: str) -> str:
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
            values = graph.constant(outline.arrays["value"][leaves])
            parts.append(graph.apply("MatMul", reached, values))
    return graph.total(parts)
