"""Changes to the input, or to how the core works, that must leave the tree as it is."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from differential import LAYOUTS, Problem, as_nodes, assert_same_tree
from problems import (
    CLASS_IMPURITIES,
    COLUMNS,
    EFFORT,
    HUGE,
    NUMBER_IMPURITIES,
    WEIGHTS,
    examples,
    limited,
    problems,
    sampled,
    seeds,
)
from rtree import _native

TUNINGS = [
    {},
    {"min_histogram_rows": 0},
    {"min_histogram_rows": 64, "max_bins": 7, "task_cells": 1},
    {"min_histogram_rows": 500, "max_bins": 40, "max_presorted_cells": 1000},
    {"min_histogram_rows": HUGE, "max_presorted_cells": 0},
]

# Algorithm, impurity, classes (0 in regression), outputs, and any other parameters.
TASKS = [
    ("cart", "gini", 2, 1),
    ("cart", "gini", 5, 1),
    ("cart", "gini", 30, 1),
    ("cart", "gini", 3, 2),
    ("cart", "entropy", 2, 1),
    ("cart", "entropy", 11, 1),
    ("cart", "classification_error", 3, 1),
    ("cart", "squared_error", 0, 1),
    ("cart", "squared_error", 0, 3),
    ("cart", "poisson", 0, 1),
    ("cart", "absolute_error", 0, 1),
    ("cart", "gini", 3, 1, ("max_leaf_nodes", 60)),
    ("cart", "squared_error", 0, 1, ("max_leaf_nodes", 60), ("max_features", 4)),
    ("cart", "entropy", 2, 1, ("max_features", 2)),
    ("cart", "gini", 2, 1, ("monotonic", (1, -1, 1, 0, -1, 1, 0, 0, 0))),
    ("cart", "squared_error", 0, 1, ("monotonic", (-1, 1, 0, 1, 1, -1, 0, 0, 0))),
    ("cart", "squared_error", 0, 1, ("min_weight_fraction_leaf", 0.02)),
    ("random_cart", "gini", 3, 1),
    ("gain_ratio_cart", "entropy", 3, 1),
    ("id3", "entropy", 4, 1),
    ("c45", "entropy", 3, 1),
]


def cart_problems(algorithms=("cart", "random_cart"), impurities=None, **options):
    def of_kind(kind):
        return sampled(problems(*kind, rows=(2, 120), output_counts=(1, 1, 2), **options))

    impurities = st.sampled_from(impurities or CLASS_IMPURITIES + NUMBER_IMPURITIES)
    return st.tuples(impurities, st.sampled_from(algorithms)).flatmap(of_kind)


def multiway_problems(algorithms=("id3", "c45"), **options):
    return st.one_of(problems("entropy", name, rows=(2, 120), **options) for name in algorithms)


def mid_sized(task, seed, n_rows):
    """A column of every kind and two categories, some with gaps, and a target that follows them."""
    algorithm, impurity, n_classes, n_outputs, *others = task
    rng = np.random.default_rng([seed, TASKS.index(task)])
    n_levels = [0] * len(COLUMNS) + [5, 300 if algorithm == "cart" else 20]
    columns = [make(rng, n_rows) for make in COLUMNS.values()]
    X = np.column_stack(columns + [rng.integers(0, n, n_rows) for n in n_levels[-2:]])
    ranks = np.column_stack([np.searchsorted(np.sort(x), x) for x in X.T]) / n_rows
    X[rng.random(X.shape) < rng.choice([0, 0, 0.1], len(n_levels))] = np.nan
    y = ranks @ rng.normal(size=(len(n_levels), n_outputs))
    y += rng.normal(0, rng.choice([0.05, 0.5]), y.shape)
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.sort(rng.random(n_classes - 1))), y)
    elif impurity == "poisson":
        y = rng.poisson(np.exp(y - y.mean()))
    elif rng.random() < 0.5:
        y = np.round(y * 3)
    params = {"algorithm": algorithm, "impurity": impurity, "max_depth": 12, **dict(others)}
    return Problem(
        X.astype(rng.choice([np.float32, np.float64])),
        n_levels,
        y,
        n_classes=[n_classes] * n_outputs if n_classes else [],
        weights=WEIGHTS[rng.choice(["none", "none", *WEIGHTS])](rng, n_rows),
        params=params | {"min_samples_leaf": int(rng.choice([1, 2, 20]))},
        layout=rng.choice(LAYOUTS),
    )


def nodes(problem):
    return as_nodes(problem.core_tree())


def without_row_counts(tree):
    for node in tree.walk():
        node.n_rows = 0
    return tree


@pytest.mark.parametrize("seed", range(EFFORT))
@pytest.mark.parametrize("task", TASKS, ids=str)
def test_tuning(task, seed):
    problem = mid_sized(task, seed, n_rows=2500)
    presorted = {"min_histogram_rows": HUGE, "max_presorted_cells": HUGE}
    expected = nodes(problem.with_params(tuning=presorted))
    for tuning in TUNINGS:
        assert_same_tree(nodes(problem.with_params(tuning=tuning)), expected)


@pytest.mark.parametrize("seed", range(EFFORT))
@pytest.mark.parametrize("task", TASKS, ids=str)
def test_thread_count(task, seed):
    problem = mid_sized(task, seed, n_rows=6000)
    problem = problem.with_params(tuning={"min_histogram_rows": 1000, "task_cells": 500})
    arguments = problem.values(), problem.n_levels, problem.targets(), problem.weights
    counts = [1, 2, 5]
    trees = [_native.grow(*arguments, problem.params, counts.pop).arrays() for _ in range(3)]
    assert not counts, "the problem is too small to be grown in parallel"
    subsets = [arrays.pop("subsets") for arrays in trees]
    contents = [{name: array.tobytes() for name, array in arrays.items()} for arrays in trees]
    assert subsets[0] == subsets[1] == subsets[2]
    assert contents[0] == contents[1] == contents[2]


@examples(60)
@given(limited(cart_problems()) | multiway_problems(), seeds)
def test_row_order(problem, seed):
    order = np.random.default_rng(seed).permutation(len(problem.y))
    assert_same_tree(nodes(problem.take(order)), nodes(problem))


@examples(60)
@given(
    limited(cart_problems()) | multiway_problems(["id3"]),
    st.sampled_from([0.1, 3, 1e-170, 1e170]),
)
def test_weight_scale(problem, scale):
    weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
    scaled, plain = nodes(replace(problem, weights=weights * scale)), nodes(problem)
    assert_same_tree(scaled, plain)
    assert scaled.weight / scale == pytest.approx(weights.sum())


@examples(20)
@given(multiway_problems(["c45"], weight_kinds=["decimal"]), st.sampled_from([0.3, 1e-170]))
def test_c45_ignores_the_scale_of_light_weights(problem, scale):
    assert_same_tree(nodes(replace(problem, weights=problem.weights * scale)), nodes(problem))


@examples(60)
@given(cart_problems(weight_kinds=["whole"]) | multiway_problems(weight_kinds=["whole"]))
def test_whole_weights_are_repeated_rows(problem):
    repeated = problem.take(np.repeat(np.arange(len(problem.y)), problem.weights.astype(int)))
    actual, expected = nodes(problem), nodes(replace(repeated, weights=None))
    assert_same_tree(without_row_counts(actual), without_row_counts(expected))


@examples(60)
@given(
    limited(cart_problems(["cart"])) | multiway_problems(["id3"]),
    st.sampled_from([lambda r: r, lambda r: r * 1e-300, lambda r: 1e15 + r, lambda r: -(9.0**-r)]),
)
def test_only_the_order_of_values_matters(problem, rescale):
    X = problem.X.astype(np.float64)
    for column, n_levels in zip(X.T, problem.n_levels, strict=True):
        if not n_levels:
            known = ~np.isnan(column)
            column[known] = rescale(np.unique(column[known], return_inverse=True)[1])
    actual, expected = replace(problem, X=X).core_tree(), problem.core_tree()
    for name in ["feature", "children", "missing_branch", "n_rows"]:
        np.testing.assert_array_equal(actual.arrays()[name], expected.arrays()[name])
    rows = np.flatnonzero(np.ones(len(X)) if problem.weights is None else problem.weights)
    leaves = actual.apply(X[rows], lambda: 1), expected.apply(problem.X[rows], lambda: 1)
    np.testing.assert_array_equal(*leaves)


@examples(30)
@given(multiway_problems(["c45"]), st.sampled_from([2.0**-500, 2.0**-20, 2.0**40]))
def test_c45_ignores_the_units_of_features(problem, scale):
    X = problem.X * np.where(problem.n_levels, 1, scale)
    expected = nodes(problem)
    for node in expected.walk():
        if node.split and node.split.threshold is not None:
            node.split = replace(node.split, threshold=node.split.threshold * scale)
    assert_same_tree(nodes(replace(problem, X=X)), expected)


@examples(40)
@given(cart_problems(impurities=NUMBER_IMPURITIES), st.sampled_from([1e-200, 1e-9, 7, 1e180]))
def test_target_scale(problem, scale):
    actual, expected = nodes(replace(problem, y=problem.y * scale)), nodes(problem)
    assert [node.split for node in actual.walk()] == [node.split for node in expected.walk()]


@examples(40)
@given(cart_problems(impurities=["squared_error", "absolute_error"]), st.sampled_from([1e8, -1e12]))
def test_target_offset(problem, offset):
    y = np.round(problem.y * 8)
    actual, expected = nodes(replace(problem, y=y + offset)), nodes(replace(problem, y=y))
    assert [node.split for node in actual.walk()] == [node.split for node in expected.walk()]
