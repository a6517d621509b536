"""Hypothesis strategies for small problems that are full of ties and awkward values.

Hypothesis picks the kind of each column and a seed; NumPy fills in the cells, which is far quicker
and more varied than drawing them one by one.
"""

import os
from dataclasses import replace

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from differential import LAYOUTS, Problem

CLASS_IMPURITIES = ["gini", "entropy", "classification_error"]
NUMBER_IMPURITIES = ["squared_error", "absolute_error", "poisson"]

EXTREMES = [-np.inf, -3e38, -1.0, -0.0, 0.0, 1e-30, 1.0, np.nextafter(1.0, 2.0), 2e38, 3e38, np.inf]

COLUMNS = {
    "discrete": lambda rng, n: rng.integers(0, 4, n),
    "continuous": lambda rng, n: rng.normal(size=n),
    "decimal": lambda rng, n: rng.integers(-10, 11, n) / 10,
    "skewed": lambda rng, n: rng.lognormal(0, 4, n),
    "mostly zero": lambda rng, n: rng.integers(-2, 6, n) * (rng.random(n) < 0.25),
    "extreme": lambda rng, n: rng.choice(EXTREMES, n),
    "constant": lambda rng, n: np.full(n, 7),
}

WEIGHTS = {
    "none": lambda rng, n: None,
    "equal": lambda rng, n: np.full(n, 0.1),
    "whole": lambda rng, n: np.r_[1.0, rng.integers(0, 4, n - 1)],
    "decimal": lambda rng, n: rng.integers(1, 6, n) / 10,
    "continuous": lambda rng, n: rng.uniform(0.2, 5, n),
    "wide": lambda rng, n: 0.3 * 4.0 ** rng.integers(-3, 5, n),
}

HUGE = 2**40

# RTREE_TEST_EFFORT=100 tries a hundred times as many examples.
EFFORT = int(os.environ.get("RTREE_TEST_EFFORT", 1))

seeds = st.integers(0, 2**32)

tunings = st.fixed_dictionaries(
    {
        "min_histogram_rows": st.sampled_from([HUGE, 0, 8]),
        "max_bins": st.sampled_from([255, 1, 2, 3, 5, 16]),
        "max_presorted_cells": st.sampled_from([HUGE, 0, 30]),
        "task_cells": st.sampled_from([HUGE, 1]),
    }
)


def examples(count):
    """Settings that give the same examples on every run."""
    return settings(
        max_examples=count * EFFORT,
        derandomize=True,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )


def _often(usual, *others):
    """The usual value half of the time."""
    return st.just(usual) | st.sampled_from(others)


@st.composite
def _column(draw, n_rows, level_counts):
    rng = np.random.default_rng(draw(seeds))
    n_levels = draw(st.sampled_from(level_counts))
    if n_levels:
        column = rng.integers(0, n_levels, n_rows)
    else:
        column = COLUMNS[draw(st.sampled_from(list(COLUMNS)))](rng, n_rows)
    missing = rng.random(n_rows) < draw(st.sampled_from([0, 0, 0, 0.1, 0.1, 0.4, 0.95]))
    return np.where(missing, np.nan, column), n_levels


@st.composite
def _output(draw, X, impurity, n_values):
    """Codes below `n_values` that partly follow a column, or in regression numbers made of them."""
    rng = np.random.default_rng(draw(seeds))
    ranks = np.unique(X[:, draw(st.integers(0, X.shape[1] - 1))], return_inverse=True)[1]
    signal = ranks * draw(st.integers(1, 2)) * n_values // (ranks.max() + 1) % n_values
    is_noise = rng.random(len(X)) < draw(st.sampled_from([1, 0.4, 0.1]))
    codes = np.where(is_noise, rng.integers(0, n_values, len(X)), signal)
    if impurity in CLASS_IMPURITIES:
        return codes
    # Tenths far from zero are unevenly spaced in binary, by about the margin of a tie. The
    # documented rule does not say which way such gains go.
    step, offset = draw(
        st.sampled_from([(1, 0), (0.1, 0), (1, 1), (0.1, 1), (1, 100), (0.125, 100)])
    )
    y = codes * step + rng.random(len(X)) * draw(_often(0, 1))
    return y if impurity == "poisson" else y - offset


@st.composite
def problems(
    draw,
    impurity,
    algorithm="cart",
    *,
    rows=(1, 40),
    max_columns=4,
    level_counts=(0, 0, 0, 0, 1, 2, 3, 6),
    class_counts=(2, 3, 5),
    output_counts=(1,),
    weight_kinds=tuple(WEIGHTS),
):
    """Data in any layout and for any tuning, with no limits on growth."""
    n_rows = rows[1] - draw(st.integers(0, rows[1] - rows[0]))
    pairs = draw(st.lists(_column(n_rows, level_counts), min_size=1, max_size=max_columns))
    columns, n_levels = map(list, zip(*pairs, strict=True))
    if draw(_often(False, False, True)):
        # A copy ties with its original at every node.
        columns, n_levels = [*columns, columns[0]], [*n_levels, n_levels[0]]
    X = np.column_stack(columns).astype(draw(st.sampled_from([np.float64, np.float32])))
    counts = [
        draw(st.sampled_from(class_counts)) for _ in range(draw(st.sampled_from(output_counts)))
    ]
    y = np.column_stack([draw(_output(X, impurity, count)) for count in counts])
    if impurity == "poisson":
        y[0] += 1
    weigh = WEIGHTS[draw(st.sampled_from(weight_kinds))]
    return Problem(
        X,
        n_levels,
        y,
        n_classes=counts if impurity in CLASS_IMPURITIES else [],
        weights=weigh(np.random.default_rng(draw(seeds)), n_rows),
        params={"algorithm": algorithm, "impurity": impurity, "tuning": draw(tunings)},
        layout=draw(st.sampled_from(LAYOUTS)),
    )


@st.composite
def limited(draw, problems):
    """Adds some of CART's stopping rules."""
    limits = {
        "max_depth": st.integers(1, 4),
        "min_samples_split": st.integers(3, 10),
        "min_samples_leaf": st.integers(2, 6),
        "min_weight_fraction_leaf": st.sampled_from([0.05, 0.1, 0.25, 0.5]),
        "min_impurity_decrease": st.sampled_from([0.001, 0.01, 0.05, 0.125]),
        "max_leaf_nodes": st.integers(2, 12),
    }
    names = draw(st.lists(st.sampled_from(list(limits)), max_size=3, unique=True))
    return draw(problems).with_params(**{name: draw(limits[name]) for name in names})


@st.composite
def sampled(draw, problems):
    """Adds a seed and, mostly, a number of features to draw at each node."""
    problem = draw(problems)
    max_features = draw(st.sampled_from([*range(1, len(problem.n_levels) + 1), None]))
    return problem.with_params(seed=draw(seeds), max_features=max_features)


@st.composite
def constrained(draw, problems):
    """Adds monotonic constraints to the ordered features."""
    problem = draw(problems)
    monotonic = [0 if n else draw(st.sampled_from([1, -1, 0])) for n in problem.n_levels]
    return problem.with_params(monotonic=monotonic)


@st.composite
def c45_problems(draw, **options):
    problem = draw(problems("entropy", "c45", **options))
    if problem.weights is not None:
        # The least weight of a side grows with the node's weight, and then reaches a cap.
        problem = replace(problem, weights=problem.weights * draw(_often(1, 4, 32)))
    return problem.with_params(
        min_samples_leaf=draw(_often(2, 1, 4, 30)), max_depth=draw(_often(None, None, 2))
    )
