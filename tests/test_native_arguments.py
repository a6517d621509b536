"""The core's entry points, given damaged arguments, raise an ordinary error or work; none panics.

A panic is a `BaseException`, so it passes `suppress` and fails the test.
"""

from contextlib import suppress
from math import inf, nan
from random import Random

import numpy as np
import pytest
from scipy import sparse

from problems import EFFORT
from rtree import _native
from rtree._input.sparse import compress

N_CALLS = 300 * EFFORT
N_ROWS = 24
WHOLE = [-1, 0, 1, 2, 3, N_ROWS - 1, N_ROWS, 255, 256, 2**16]
REAL = [nan, inf, -inf, -1.0, 0.0, -0.0, 0.5, 5e-324, 1e-30, 1e30, 1.7e308, -1.7e308]
WORDS = ["cart", "random_cart", "gain_ratio_cart", "id3", "c45", "error", "impurity", "gini"]
WORDS += ["entropy", "classification_error", "squared_error", "absolute_error", "poisson"]


def damaged(value, random):
    """A value like this one, with one fault somewhere inside."""
    if random.random() < 0.03:
        return random.choice([None, "", [], (), {}, 2**64, np.zeros(0), np.zeros((0, 0))])
    if isinstance(value, np.ndarray):
        return damaged_array(value, random)
    if isinstance(value, dict) and value:
        key = random.choice(list(value))
        return {**value, key: damaged(value[key], random)}
    if isinstance(value, list | tuple):
        if not value or (isinstance(value, list) and random.random() < 0.3):
            return random.choice([value[1:], value * 2, [1], [0, 1, -1], [0, 1, 2]])
        index = random.randrange(len(value))
        return type(value)([*value[:index], damaged(value[index], random), *value[index + 1 :]])
    if callable(value):
        return lambda *_: random.choice([0, 1, 3, None])
    return random.choice({float: REAL, str: WORDS, bool: [False, True]}.get(type(value), WHOLE))


def damaged_array(array, random):
    if array.size == 0 or random.random() < 0.3:
        shapes = [array[1:], array[:1], array[:0], array[..., :0], array[..., 1:], array[::-1]]
        return random.choice([*shapes, array.T, array.ravel(), np.concatenate([array, array])])
    array, values = array.copy(), REAL if array.dtype.kind == "f" else [*WHOLE, 2**31 - 1]
    for _ in range(random.choice([1, 2, 5])):
        cells = slice(random.randrange(array.size), None, random.choice([1, 3, array.size]))
        array.flat[cells] = np.array(random.choice(values)).astype(array.dtype)
    return array


def problem(random):
    """Sound arguments for `grow`, and the same values as prediction takes them."""
    numbers = np.random.default_rng(random.getrandbits(32))
    X = numbers.integers(4, size=(N_ROWS, 3)).astype(float)
    X[numbers.random(X.shape) < 0.1] = nan
    algorithm = random.choice(WORDS[:5])
    impurity = random.choice(WORDS[7:]) if algorithm in WORDS[:2] else "entropy"
    targets = numbers.integers(3, size=(N_ROWS, 1))
    targets = (targets.astype(np.uint32), [3]) if impurity in WORDS[7:10] else targets + 0.5
    values = rows = random.choice([X, X.astype(np.float32), list(X.T)])
    n_levels = random.choice([[], [4, 0, 4]])
    if random.random() < 0.25:
        values, rows = (compress(sparse.csr_array(X), by_rows=each) for each in (False, True))
        n_levels = []
    params = {
        "algorithm": algorithm,
        "impurity": impurity,
        "tuning": random.choice([{}, {"min_histogram_rows": 2, "max_bins": 3, "task_cells": 1}]),
        **dict.fromkeys(["max_depth", "max_leaf_nodes", "max_features", "declared_classes"]),
        **dict.fromkeys(["min_weight_fraction_leaf", "min_impurity_decrease"], 0.0),
        **dict.fromkeys(["min_samples_split", "min_samples_leaf"], 1),
        **{"monotonic": [], "tie_order": []},
    }
    weights = random.choice([None, numbers.random(N_ROWS)])
    return values, rows, n_levels, targets, weights, params


def threads():
    return 2


def grow_forest(*arguments):
    *leading, bagging, balances_samples, ccp_alpha = arguments
    options = {"balances_samples": balances_samples, "ccp_alpha": ccp_alpha, "progress": None}
    return _native.grow_forest(
        *leading, bagging=_native.Bagging(*bagging), threads=threads, **options
    )


def calls(random):
    """Each entry point, with sound arguments."""
    values, rows, n_levels, targets, weights, params = problem(random)
    growth, sample = (values, n_levels, targets, weights, params), (values, targets, weights)
    tree = _native.grow(*growth, threads)
    path = _native.Path(tree, "impurity", None, threads)
    bagging = N_ROWS, weights, N_ROWS
    forestry = sample, n_levels, {**params, "algorithm": "cart"}, [1, 2], bagging, False, 0.0
    forest = grow_forest(*forestry)
    bags = [(_native.Bagging(*bagging), seed) for seed in (1, 2)]
    first, second = np.arange(N_ROWS, dtype=np.uint32).reshape(2, -1)

    def cross_validate(*arguments):
        *leading, max_leaves, n_errors = arguments
        options = {"max_leaves": max_leaves, "n_errors": n_errors, "progress": None}
        return path.cross_validate(*leading, threads=threads, **options)

    codes = np.arange(N_ROWS, dtype=np.uint32) % 3, 3
    folds = [(first, second), (None, first)]
    return {
        "grow": (_native.grow, *growth, threads),
        "apply": (tree.apply, rows, threads),
        "predict": (tree.predict, rows, threads),
        "predict_classes": (tree.predict_classes, rows, threads),
        "decision_paths": (tree.decision_paths, rows, threads),
        "is_training_set": (_native.is_training_set, tree, sample, False, threads),
        "reduced_error": (_native.prune_reduced_error, tree, (rows, targets, weights), threads),
        "pessimistic": (_native.prune_pessimistic, tree, sample, threads),
        "error_based": (_native.prune_error_based, tree, 0.25, 0.67, sample, threads),
        "raising": (_native.prune_with_raising, tree, 0.25, 0.67, sample, threads),
        "path": (_native.Path, tree, "error", sample, threads),
        "branch_shares": (tree.branch_shares, 0),
        "measure": (_native.measure, codes, codes, weights, "entropy", threads),
        "rank": (_native.rank_features, sample, n_levels, [params["impurity"]], threads),
        "retrace": (_native.retrace, tree, sample, n_levels, params, [0, 1], True, threads),
        "subtree": (path.subtree, 0),
        "step_at": (path.step_at, 0.1),
        "step_within": (path.step_within, 2),
        "cross_validate": (cross_validate, sample, n_levels, params, folds, None, 1.0),
        "grow_forest": (grow_forest, *forestry),
        "forest": (_native.Forest, [forest.tree(0), forest.tree(1)], threads),
        "forest_tree": (forest.tree, 0),
        "forest_apply": (forest.apply, rows, threads),
        "forest_predict": (forest.predict, rows, threads),
        "forest_classes": (forest.predict_classes, rows, threads),
        "out_of_bag": (forest.predict_out_of_bag, rows, bags, threads),
        "permutation": (forest.permutation_importances, rows, targets, bags, threads, None),
    }


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize("name", calls(Random(0)))
def test_no_panic(name):
    n_results = 0
    for seed in range(N_CALLS * (10 if name == "grow" else 1)):
        random = Random(seed)
        function, *arguments = calls(random)[name]
        arguments = tuple(arguments)
        for _ in range(random.choice([1, 1, 2, 3])):
            arguments = damaged(arguments, random) if type(arguments) is tuple else arguments
        result = None
        with suppress(Exception):
            result = function(*arguments)
            n_results += 1
        if isinstance(result, _native.Tree):
            assert result.arrays()["feature"].shape == (result.n_nodes,)
            assert result.feature_importances().shape == (result.n_features,)
    assert n_results > 0, "every call was refused, so none got past the checks"
