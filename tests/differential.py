"""Gives one problem to the core and to the reference, and compares their trees."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import isclose, isnan
from unittest.mock import patch

import numpy as np
from scipy import sparse

from rtree import _native, reference
from rtree.reference import Criterion, Node, Row, Settings, Split, cart

LAYOUTS = ["rows", "fortran", "strided", "columns", "sparse"]


@dataclass(frozen=True)
class Problem:
    X: np.ndarray
    n_levels: list[int]
    y: np.ndarray  # rows by outputs
    n_classes: list[int]  # empty in regression
    weights: np.ndarray | None = None
    params: dict = field(default_factory=dict)  # the fields of the core's `Params`
    layout: str = "rows"

    def with_params(self, **params):
        return replace(self, params=self.params | params)

    def take(self, rows):
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], weights=weights)

    def only(self, feature):
        return replace(self, X=self.X[:, [feature]], n_levels=[self.n_levels[feature]])

    def best_stump(self):
        """The reference's stump by the tie rule alone, even where a tree would let Gini decide."""
        with patch.object(cart, "_choose", cart._best_offer):
            return self.with_params(max_depth=1).reference_tree()

    def rows(self):
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        return list(map(Row, self.X.tolist(), self.y.tolist(), weights.tolist()))

    def values(self):
        match self.layout:
            case "rows":
                return np.ascontiguousarray(self.X)
            case "fortran":
                return np.asfortranarray(self.X)
            case "strided":
                return np.repeat(self.X[::-1], 2, axis=1)[::-1, ::2]
            case "columns":
                return [column.copy() for column in self.X.T]
            case "sparse":
                csc = sparse.csc_array(self.X.astype(np.float64))
                indptr, indices = csc.indptr.astype(np.int64), csc.indices.astype(np.int32)
                return csc.shape, False, indptr, indices, csc.data

    def targets(self):
        if self.n_classes:
            return self.y.astype(np.uint32), self.n_classes
        return self.y.astype(np.float64)

    def core_tree(self, n_threads=1):
        arguments = self.values(), self.n_levels, self.targets(), self.weights, self.params
        return _native.grow(*arguments, lambda: n_threads)

    def reference_tree(self):
        params = dict(self.params)
        params.pop("tuning", None)
        algorithm, seed = params.pop("algorithm", "cart"), params.pop("seed", 0)

        def draws(path):
            order, seeds = _native.node_draws(seed, path, len(self.n_levels))
            return {f: _native.uniform_draws(seeds[f], self.n_levels[f] + 2) for f in order}

        is_random = algorithm == "random_cart"
        settings = Settings(
            Criterion(params.pop("impurity", "gini"), self.n_classes),
            self.n_levels,
            gain_ratio=algorithm == "gain_ratio_cart",
            random_splits=is_random,
            draws=draws if is_random or params.get("max_features") else None,
            **params,
        )
        growers = {"id3": reference.grow_id3, "c45": reference.grow_c45}
        return growers.get(algorithm, reference.grow_cart)(self.rows(), settings)


def as_nodes(tree):
    """A tree of the core as the reference's nodes."""
    arrays = tree.arrays()
    ends = np.cumsum([0, *tree.output_widths])
    values = [[value[a:b] for a, b in pairwise(ends)] for value in arrays["value"].tolist()]
    stats = (arrays[name].tolist() for name in ("n_rows", "weight", "impurity"))
    nodes = list(map(Node, *stats, values))
    for i, (start, end) in enumerate(pairwise(arrays["child_starts"])):
        if start == end:
            continue
        node, threshold = nodes[i], arrays["threshold"][i].item()
        node.children = [nodes[child] for child in arrays["children"][start:end]]
        missing = arrays["missing_branch"][i].item()
        node.split = Split(arrays["feature"][i].item(), missing=None if missing < 0 else missing)
        if isnan(threshold):
            levels = arrays["subsets"].get(i, [[level] for level in range(end - start)])
            node.split = replace(node.split, levels=tuple(map(frozenset, levels)))
        else:
            node.split = replace(node.split, threshold=threshold)
    return nodes[0]


def assert_same_tree(actual, expected):
    """Tests must be equal, and statistics equal up to rounding. Weights may differ in unit."""
    for i, (a, b) in enumerate(zip(actual.walk(), expected.walk(), strict=True)):
        where = f"node {i}:\n{a}\n{b}"
        assert (a.split, a.n_rows) == (b.split, b.n_rows), where
        assert isclose(a.weight / actual.weight, b.weight / expected.weight, rel_tol=1e-9), where
        assert isclose(a.impurity, b.impurity, rel_tol=1e-9, abs_tol=1e-12), where
        for x, y in zip(a.value, b.value, strict=True):
            pairs = zip(x, y, strict=True)
            assert all(isclose(*pair, rel_tol=1e-9, abs_tol=1e-12) for pair in pairs), where
