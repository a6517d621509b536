"""`competitors` and `steps` show the figures that decided a tree, and the true reasons."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import NotFittedError

import oracles
import textbook
from problems import (
    CLASS_IMPURITIES,
    NUMBER_IMPURITIES,
    c45_problems,
    constrained,
    examples,
    limited,
    problems,
)
from rtree import _native
from rtree.io import load
from rtree.pruning import CostComplexity, ErrorBased
from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier


def competitors(model, X, y, node=0, **options):
    table = model.fit(X, y, **options).competitors(X, y, node, **options)
    return pd.DataFrame(table).set_index("feature")


def printed(figures):
    return pytest.approx(figures, abs=5.1e-5)


def retrace(problem):
    tree = problem.core_tree()
    sample, nodes = (problem.values(), problem.targets(), problem.weights), range(tree.n_nodes)
    return _native.retrace(tree, sample, problem.n_levels, problem.params, nodes, False, lambda: 1)


def test_id3_on_play_tennis():
    table = competitors(ID3Classifier(), *textbook.tennis())
    assert list(table.index) == ["outlook", "humidity", "windy", "temperature"]
    assert list(table.gain) == printed([0.2467, 0.1518, 0.0481, 0.0292])
    assert list(table.outcome) == ["chosen", "less gain", "less gain", "less gain"]


def test_c45_on_play_tennis():
    table = competitors(C45Classifier(), *textbook.tennis())
    assert list(table.split_information) == printed([1.5774, 1, 0.9852, 1.5567])
    assert list(table.gain_ratio) == printed([0.1564, 0.1518, 0.0488, 0.0188])
    below = "gain is below the average of 0.119"
    assert list(table.outcome) == ["chosen", "lower gain ratio", below, below]


def test_c45_discounts_missing_values_and_penalises_thresholds():
    X, y = textbook.tennis(numeric=True)
    X.loc[11, "outlook"] = None
    table = competitors(C45Classifier(), X, y)
    outlook, humidity = table.loc["outlook"], table.loc["humidity"]
    assert (outlook.gain, outlook.split_information) == printed((0.1990, 1.8092))
    # Seven cuts leave two cases on each side.
    assert (humidity.gain, humidity.penalty) == printed((0.1518, np.log2(7) / 14))
    assert humidity.outcome == "gain does not cover the penalty"
    step = C45Classifier().fit(X, y).steps(X, y)[0]
    assert "gain = 13/14 * (0.9612 - 0.7469) = 0.199\n" in str(step)


def test_cart_on_the_credit_table():
    table = competitors(DecisionTreeClassifier(), *textbook.credit())
    assert list(table.index) == ["savings", "salary", "assets"]
    assert list(table.weighted_impurity) == printed([0.2143, 0.4286, 0.4762])
    assert list(table.split) == ["= hi", "<= 22.5", "= hi"]
    assert table.threshold["salary"] == 22.5


def check_against_the_reference(problem):
    """Each feature's entry is the split of a stump that has only that feature and those rows."""
    expected = problem.reference_tree()
    rows = {expected: [row for row in problem.rows() if row.weight > 0]}
    for working, node in zip(retrace(problem), expected.walk(), strict=True):
        if node.split:
            rows.update(zip(node.children, node.split.partition(rows[node]), strict=True))
        if working["is_pure"]:
            continue
        X, y, weights = map(np.array, zip(*rows[node], strict=True))
        here = replace(problem, X=X, y=y, weights=weights)
        for feature, entry in enumerate(working["entries"][: X.shape[1]]):
            stump, trial = here.only(feature).best_stump(), entry["trial"]
            left = sum(child.weight * child.impurity for child in stump.children or [stump])
            gain = trial["gain"] if trial else 0
            # ID3 declines the smallest gains.
            slack = 1e-6 if problem.params["algorithm"] == "id3" else 1e-11
            assert gain == pytest.approx(stump.impurity - left / stump.weight, abs=slack)
            if stump.split:
                assert trial["threshold"] == stump.split.threshold


@pytest.mark.parametrize("impurity", CLASS_IMPURITIES + NUMBER_IMPURITIES)
@examples(10)
@given(data=st.data(), min_samples_leaf=st.sampled_from([1, 3]))
def test_cart_entries_are_each_features_best(impurity, data, min_samples_leaf):
    problem = data.draw(problems(impurity, rows=(1, 25), output_counts=(1, 2)))
    check_against_the_reference(problem.with_params(min_samples_leaf=min_samples_leaf))


@examples(20)
@given(problems("entropy", "id3", rows=(1, 25)))
def test_id3_entries_are_each_features_best(problem):
    check_against_the_reference(problem)


@examples(150)
@given(
    c45_problems(rows=(1, 70))
    | problems("entropy", "id3")
    | limited(problems("entropy", "gain_ratio_cart"))
    | constrained(limited(problems("gini", class_counts=(2,)) | problems("absolute_error")))
)
def test_the_trees_split_is_the_first_of_the_best(problem):
    features = problem.core_tree().arrays()["feature"]
    may_cut_back = problem.params["algorithm"] == "c45" or "max_leaf_nodes" in problem.params
    for working, feature in zip(retrace(problem), features, strict=True):
        verdicts = [entry["verdict"] for entry in working["entries"]]
        assert len(verdicts) == problem.X.shape[1]
        assert "better" not in verdicts
        if feature >= 0:
            assert verdicts.index("chosen") == feature
            assert "tied" not in verdicts[:feature]
        else:
            assert may_cut_back or not working["would_split"]


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (DecisionTreeClassifier(), "the node is pure"),
        (DecisionTreeClassifier(max_depth=2), "at max_depth"),
        (DecisionTreeClassifier(min_samples_split=60), "fewer rows than min_samples_split"),
        (DecisionTreeClassifier(min_samples_leaf=30), "too small for two children"),
        (DecisionTreeClassifier(min_weight_fraction_leaf=0.3), "no feature can split"),
        (DecisionTreeClassifier(min_impurity_decrease=0.1), "below min_impurity_decrease"),
        (DecisionTreeClassifier(max_leaf_nodes=3), "reached max_leaf_nodes"),
        (DecisionTreeClassifier(ccp_alpha=0.1), "was pruned"),
        (DecisionTreeClassifier(pruning="reduced_error"), "was pruned"),
        (DecisionTreeClassifier(pruning="cost_complexity", class_weight={2: 3}), "was pruned"),
        (ID3Classifier(pruning="pessimistic"), "was pruned"),
        (C45Classifier(pruning=None), "was collapsed"),
        (C45Classifier(min_samples_leaf=30), "too small for two children"),
    ],
    ids=str,
)
def test_why_a_leaf_stopped(model, reason):
    X, y = load_iris(return_X_y=True)
    steps = model.fit(X, y).steps(X, y)
    assert [step.node for step in steps] == list(range(model.tree_.node_count))
    assert [step.impurity for step in steps] == pytest.approx(model.tree_.impurity)
    leaves = [step.decision for step in steps if step.decision.startswith("Leaf")]
    assert len(leaves) == model.get_n_leaves()
    assert any(reason in decision for decision in leaves)
    assert "other parameters" not in str(steps)


def test_id3_stops_at_no_gain_and_at_an_empty_branch():
    X, y = [["a", "p"], ["a", "q"], ["b", "p"], ["b", "q"]], [0, 1, 1, 0]
    (step,) = ID3Classifier().fit(X, y).steps(X, y)
    assert step.decision.endswith("no split gains enough")
    X = pd.DataFrame({"x": pd.Categorical(["a", "a", "c"], list("abc"))})
    step = ID3Classifier().fit(X, [0, 0, 1]).steps(X, [0, 0, 1])[2]
    assert (step.condition, step.competitors.n_rows) == ("x = b", 0)
    assert "no row comes here" in step.decision


def test_why_a_feature_lost():
    x, y = np.arange(8.0), [0, 0, 0, 0, 1, 1, 1, 1]
    X = pd.DataFrame({"flat": 1, "gone": np.nan, "rare": x == 0, "wrong": -x, "x": x, "twin": x})
    model = DecisionTreeClassifier(min_samples_leaf=2, monotonic_cst=[0, 0, 0, 1, 0, 0])
    assert competitors(model, X, y).outcome.to_dict() == {
        "x": "chosen",
        "twin": "tied, and the earlier column wins",
        "flat": "does not vary here",
        "gone": "does not vary here",
        "rare": "no split meets min_samples_leaf",
        "wrong": "no split meets min_samples_leaf and monotonic_cst",
    }


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"max_features": 1}, "not drawn"), ({"splitter": "random"}, "only random splits were tried")],
)
def test_random_trees_show_what_they_passed_over(options, reason):
    X, y = load_diabetes(return_X_y=True)
    generator = np.random.RandomState(0)
    model = DecisionTreeRegressor(max_depth=3, random_state=generator, **options).fit(X, y)
    state, tree = generator.get_state()[2], model.tree_
    steps = model.steps(X, y)
    assert generator.get_state()[2] == state
    assert f"better, but {reason}" in str(steps)
    for step in steps:
        if tree.feature[step.node] >= 0:
            children = [tree.children_left[step.node], tree.children_right[step.node]]
            left = np.average(tree.impurity[children], weights=tree.n_node_samples[children])
            table = pd.DataFrame(step.competitors)
            assert (table.outcome[0], table.threshold[0]) == ("chosen", tree.threshold[step.node])
            assert table.weighted_impurity[0] == pytest.approx(left)
            is_better = (table.gain > table.gain[0]) & ~np.isclose(table.gain, table.gain[0], 1e-12)
            assert list(table.outcome.str.startswith("better")) == list(is_better)


@pytest.mark.parametrize("case", oracles.cases("*.j48-default") + oracles.cases("*.j48-unpruned"))
def test_wekas_trees_are_retraced(case):
    X, y = oracles.dataset(oracles.expected(case)["dataset"]).frame()
    model = C45Classifier(pruning=None if "unpruned" in case else ErrorBased()).fit(X, y)
    text = str(model.steps(X, y))
    assert text.count("-> chosen") == model.tree_.node_count - model.get_n_leaves()
    assert "other parameters" not in text
    assert "raised" in text or case != "labor.j48-default"


def test_c45_counts_the_declared_classes():
    # A side needs a tenth of the cases per declared class: 10 with two, and 5 with four.
    X = np.arange(200.0)[:, None]
    y = pd.Series(pd.Categorical(np.where(X[:, 0] < 6, "a", "b"), list("abcd")))
    table = competitors(C45Classifier(), X, y)
    assert (list(table.threshold), list(table.outcome)) == ([5], ["chosen"])


def test_pruned_reloaded_weighted_and_sparse(tmp_path):
    X, y = load_iris(return_X_y=True)
    X, weights = X * (X > 2), np.arange(150) % 3
    model = DecisionTreeClassifier().fit(X, y, weights).prune(CostComplexity(max_leaves=3))
    model.save(tmp_path / "tree.json")
    text = str(load(tmp_path / "tree.json").steps(sparse.csr_array(X), y, weights))
    assert text == str(model.steps(X, y, weights))
    assert "best, but its subtree was pruned" in text


def test_a_large_node_agrees_with_its_stumps():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 10))
    y = X[:, 0] + X[:, 1] + rng.normal(size=len(X))
    model = DecisionTreeRegressor(max_depth=2, n_jobs=3)
    table = competitors(model, X, y, node=1)
    rows = X[:, model.tree_.feature[0]] <= model.tree_.threshold[0]
    for feature in range(10):
        stump = DecisionTreeRegressor(max_depth=1).fit(X[rows, feature, None], y[rows])
        assert table.threshold[f"x{feature}"] == stump.tree_.threshold[0]


def test_a_chain():
    X, y = np.arange(1200.0)[:, None], np.arange(1200) % 2
    model = DecisionTreeClassifier().fit(X, y)
    steps = model.steps(X, y)
    assert len(steps) == 2399
    assert repr(steps).endswith("... and 2379 more nodes; print() shows all")
    assert list(model.competitors(X, y, 2398)["outcome"]) == ["the node is pure"]
    assert [step.node for step in model.steps(X, y, max_depth=1)] == [0, 1, 2]


def test_bad_input():
    X, y = load_iris(return_X_y=True)
    with pytest.raises(NotFittedError):
        DecisionTreeClassifier().steps(X, y)
    model = DecisionTreeClassifier().fit(X, y)
    for node in [-1, model.tree_.node_count, 0.0, "root"]:
        with pytest.raises(ValueError, match="node must be an int from 0 to 16"):
            model.competitors(X, y, node)
    for other in [(X[1:], y[1:]), (X, y[::-1]), (X, np.roll(y, 1)), (X * 2, y)]:
        for method in (model.steps, model.competitors):
            with pytest.raises(ValueError, match="not grown on these rows"):
                method(*other)
    with pytest.raises(ValueError, match="not grown on these rows"):
        model.steps(X, y, np.arange(150))
    wide = sparse.eye_array(4, 200_000, format="csr")
    with pytest.raises(ValueError, match="over 100,000 splits; pass a smaller max_depth"):
        DecisionTreeClassifier().fit(wide, [0, 1, 0, 1]).steps(wide, [0, 1, 0, 1])


@pytest.mark.filterwarnings("error")
def test_a_squared_error_that_overflows_still_names_the_winner():
    X, y = [[1, 1], [2, 2], [1, 3], [2, 4]], np.array([1, 2, 5, 6]) * 1e180
    table = DecisionTreeRegressor().fit(X, y).competitors(X, y)
    assert table["outcome"].tolist() == ["chosen", "less gain"]
    assert table["feature"].tolist() == ["x1", "x0"]
