"""The core grows the same trees as the reference, and routes rows through them in the same way."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from differential import Problem, as_nodes, assert_same_tree
from problems import (
    CLASS_IMPURITIES,
    NUMBER_IMPURITIES,
    c45_problems,
    constrained,
    examples,
    limited,
    problems,
    sampled,
)

every_impurity = pytest.mark.parametrize("impurity", CLASS_IMPURITIES + NUMBER_IMPURITIES)


def check(problem):
    core, expected = problem.core_tree(), problem.reference_tree()
    assert_same_tree(as_nodes(core), expected)

    # Shuffled columns bring levels and missing values to nodes that never saw them.
    rng = np.random.default_rng(0)
    X = rng.permuted(problem.X.astype(np.float64), axis=0)[:30]
    X[rng.random(X.shape) < 0.2] = np.nan
    for node, row in zip(expected.walk(), X, strict=False):
        if node.split and node.split.threshold is not None:
            row[node.split.feature] = node.split.threshold
    predictions = [np.concatenate(expected.predict(x)) for x in X.tolist()]
    np.testing.assert_allclose(core.predict(X, lambda: 1), predictions, rtol=1e-9, atol=1e-12)


@every_impurity
@examples(30)
@given(data=st.data())
def test_full_trees(impurity, data):
    check(data.draw(problems(impurity)))


@every_impurity
@examples(30)
@given(data=st.data())
def test_stopping_rules(impurity, data):
    check(data.draw(limited(problems(impurity))))


@every_impurity
@examples(10)
@given(data=st.data())
def test_several_outputs(impurity, data):
    check(data.draw(limited(problems(impurity, rows=(1, 25), output_counts=(2, 3)))))


@every_impurity
@examples(4)
@given(data=st.data())
def test_too_many_levels_to_try_every_subset(impurity, data):
    wide = problems(
        impurity,
        rows=(40, 60),
        max_columns=1,
        level_counts=(15, 30),
        class_counts=(3, 2, 20),
        output_counts=(1, 2),
    )
    check(data.draw(limited(wide)).with_params(max_depth=1))


@pytest.mark.parametrize(("impurity", "n_groups"), [("gini", 12), ("absolute_error", 10)])
@pytest.mark.parametrize("extra", [0, 1])
def test_the_most_levels_for_which_every_subset_is_tried(impurity, n_groups, extra):
    levels = np.arange(4.0 * (n_groups + extra)) % (n_groups + extra)
    y = np.random.default_rng(0).integers(0, 6, (len(levels), 1))
    n_classes = [6] if impurity == "gini" else []
    params = {"impurity": impurity, "max_depth": 1}
    check(Problem(levels[:, None], [n_groups + extra], y, n_classes, params=params))


@pytest.mark.parametrize("n_rows", range(20, 200, 20))
def test_no_gain_in_classification_error_is_a_tie_in_a_nearly_pure_node(n_rows):
    # The one row of class 1 has an equally heavy twin of class 0, and only they lack a level.
    X = np.column_stack([np.arange(n_rows) // 2 % 2, np.arange(n_rows) % 2]).astype(np.float64)
    X[:2, 1] = np.nan
    y = (np.arange(n_rows) == 0)[:, None]
    weights = np.r_[1, 1, np.random.default_rng(0).integers(1, 6, n_rows - 2)] / 10
    check(Problem(X, [0, 2], y, [2], weights, {"impurity": "classification_error"}))


@pytest.mark.parametrize("impurity", ["gini", "squared_error"])
@examples(2)
@given(data=st.data())
def test_more_levels_than_a_byte_holds(impurity, data):
    wide = problems(
        impurity, rows=(400, 450), max_columns=1, level_counts=(1000,), class_counts=(2,)
    )
    check(data.draw(wide).with_params(max_depth=1))


@every_impurity
@pytest.mark.parametrize("algorithm", ["cart", "random_cart"])
@examples(15)
@given(data=st.data())
def test_random_draws(impurity, algorithm, data):
    check(data.draw(sampled(limited(problems(impurity, algorithm)))))


@every_impurity
@examples(20)
@given(data=st.data(), algorithm=st.sampled_from(["cart", "random_cart"]))
def test_monotonic_constraints(impurity, algorithm, data):
    class_counts = (2,) if impurity in CLASS_IMPURITIES else (2, 5)
    check(data.draw(constrained(limited(problems(impurity, algorithm, class_counts=class_counts)))))


@examples(40)
@given(sampled(limited(problems("entropy", "gain_ratio_cart", output_counts=(1, 2)))))
def test_gain_ratio(problem):
    check(problem)


@examples(60)
@given(problems("entropy", "id3", level_counts=(0, 0, 1, 2, 3, 6, 20)), st.sampled_from([None, 2]))
def test_id3(problem, max_depth):
    check(problem.with_params(max_depth=max_depth))


@examples(100)
@given(c45_problems(rows=(1, 70), level_counts=(0, 0, 0, 1, 2, 3, 6, 20)))
def test_c45(problem):
    check(problem)
