"""Our trees as scikit-learn estimators: its checks, its trees, and its meta-estimators."""

import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import RFE
from sklearn.impute import SimpleImputer
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import rtree.tree
from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier

CLASSIFIERS = [DecisionTreeClassifier, ID3Classifier, C45Classifier]
every_classifier = pytest.mark.parametrize("Tree", CLASSIFIERS)
X_IRIS, Y_IRIS = datasets.load_iris(return_X_y=True)


@parametrize_with_checks([Tree() for Tree in [*CLASSIFIERS, DecisionTreeRegressor]])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_scikit_learns_own_tree_tests():
    runner = Path(__file__).with_name("scikit_learn_suite.py")
    result = subprocess.run([sys.executable, runner], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_the_same_parameters_and_defaults(name):
    ours, theirs = (getattr(module, name)().get_params() for module in (rtree.tree, sklearn.tree))
    theirs.pop("categorical_features", None)
    assert {parameter: ours[parameter] for parameter in theirs} == theirs
    for method in ["fit", "predict", "apply", "decision_path"]:
        ours, theirs = (
            list(inspect.signature(getattr(getattr(module, name), method)).parameters)
            for module in (rtree.tree, sklearn.tree)
        )
        assert ours[: len(theirs)] == theirs


def count_matching_splits(ours, theirs):
    """Walks both trees, and asserts that they part only where two splits tie."""

    def cost(nodes, node):
        """A leaf ties with a split of no gain, which scikit-learn takes or not by rounding."""
        is_leaf = nodes.feature[node] < 0
        parts = [node] if is_leaf else [nodes.children_left[node], nodes.children_right[node]]
        return nodes.impurity[parts] @ nodes.weighted_n_node_samples[parts]

    count, pending = 0, [(0, 0)]
    while pending:
        a, b = pending.pop()
        assert ours.n_node_samples[a] == theirs.n_node_samples[b]
        assert_allclose(ours.value[a], theirs.value[b], atol=1e-9)
        assert_allclose(ours.impurity[a], theirs.impurity[b], atol=1e-7)
        assert_allclose(cost(ours, a), cost(theirs, b), atol=1e-6)
        is_same = (ours.feature[a], ours.threshold[a]) == (theirs.feature[b], theirs.threshold[b])
        if is_same and ours.feature[a] >= 0:
            count += 1
            pending.append((ours.children_left[a], theirs.children_left[b]))
            pending.append((ours.children_right[a], theirs.children_right[b]))
    return count


@pytest.mark.parametrize(
    ("name", "load", "criterion"),
    [
        ("DecisionTreeClassifier", datasets.load_breast_cancer, "gini"),
        ("DecisionTreeClassifier", datasets.load_digits, "gini"),
        ("DecisionTreeClassifier", datasets.load_digits, "entropy"),
        ("DecisionTreeRegressor", datasets.load_diabetes, "squared_error"),
        ("DecisionTreeRegressor", datasets.load_diabetes, "absolute_error"),
        ("DecisionTreeRegressor", datasets.load_diabetes, "poisson"),
    ],
)
@pytest.mark.parametrize(
    "options",
    [{}, {"min_samples_leaf": 5, "max_depth": 6}, {"min_weight_fraction_leaf": 0.01}],
    ids=str,
)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_same_tree_where_no_tie_decides(name, load, criterion, options, is_weighted):
    X, y = load(return_X_y=True)
    X = X.astype(np.float32)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y)) if is_weighted else None
    ours, theirs = (
        getattr(module, name)(criterion=criterion, random_state=0, **options).fit(X, y, weights)
        for module in (rtree.tree, sklearn.tree)
    )
    assert count_matching_splits(ours.tree_, theirs.tree_) >= 3


def test_the_same_results_from_the_same_tree():
    X, y = datasets.load_diabetes(return_X_y=True)
    X, y = X.astype(np.float32), np.column_stack([y, np.log(y)])
    ours, theirs = (
        module.DecisionTreeRegressor(min_samples_leaf=30).fit(X, y)
        for module in (rtree.tree, sklearn.tree)
    )
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert_array_equal(ours.apply(X), theirs.apply(X))
    assert_array_equal(ours.decision_path(X).toarray(), theirs.decision_path(X).toarray())
    assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    for method, arguments in [
        ("compute_feature_importances", [False]),
        ("compute_node_depths", []),
    ]:
        assert_allclose(*(getattr(each.tree_, method)(*arguments) for each in (ours, theirs)))
    for name in [
        "children_left",
        "children_right",
        "feature",
        "threshold",
        "n_classes",
        "max_depth",
    ]:
        assert_array_equal(getattr(ours.tree_, name), getattr(theirs.tree_, name), strict=True)


@pytest.fixture(scope="module")
def table():
    """Only the colour, which is sometimes missing, decides the class."""
    random = np.random.default_rng(0)
    colour = random.choice(np.array(["red", "green", "blue", None]), 200, p=[0.4, 0.3, 0.28, 0.02])
    return pd.DataFrame({"colour": colour, "noise": random.normal(size=200)}), colour == "red"


@every_classifier
def test_grid_search_over_a_pipeline(Tree):
    name = f"{Tree.__name__.lower()}__max_depth"
    search = GridSearchCV(make_pipeline(SimpleImputer(), Tree()), {name: [1, 3]}, cv=3)
    assert search.fit(X_IRIS, Y_IRIS).best_params_ == {name: 3}


@every_classifier
def test_inspection_of_a_frame(Tree, table):
    X, y = table
    tree = Tree(max_depth=1).fit(X, y)
    importances = permutation_importance(tree, X, y, n_repeats=2, random_state=0).importances_mean
    assert importances[0] > 0.3
    assert importances[1] == 0
    found = partial_dependence(tree, X.dropna(), ["colour"], categorical_features=["colour"])
    assert found["grid_values"][0].tolist() == ["blue", "green", "red"]
    assert_allclose(found["average"], [[0, 0, 1]], atol=0.05)


@every_classifier
@pytest.mark.parametrize(
    "wrap",
    [
        lambda tree: CalibratedClassifierCV(tree, cv=2),
        lambda tree: ensemble.VotingClassifier([("a", tree), ("b", tree)], voting="soft"),
        lambda tree: ensemble.StackingClassifier([("a", tree)], cv=2),
    ],
    ids=["calibration", "voting", "stacking"],
)
def test_meta_estimators_that_pass_frames_on(Tree, wrap, table):
    assert wrap(Tree()).fit(*table).score(*table) > 0.95


@every_classifier
@pytest.mark.parametrize("Ensemble", [ensemble.AdaBoostClassifier, ensemble.BaggingClassifier])
def test_ensembles_beat_their_stump(Tree, Ensemble):
    X, y = datasets.load_wine(return_X_y=True)
    model = Ensemble(Tree(max_depth=1), n_estimators=20, random_state=0).fit(X, y)
    assert model.score(X, y) > Tree(max_depth=1).fit(X, y).score(X, y) + 0.1


@pytest.mark.parametrize("Ensemble", [ensemble.AdaBoostRegressor, ensemble.BaggingRegressor])
def test_regression_ensembles_are_as_good_as_over_scikit_learns_trees(Ensemble):
    X, y = datasets.load_diabetes(return_X_y=True)
    ours, theirs = (
        Ensemble(module.DecisionTreeRegressor(max_depth=2), random_state=0).fit(X, y).score(X, y)
        for module in (rtree.tree, sklearn.tree)
    )
    assert ours == pytest.approx(theirs, abs=0.02)


@every_classifier
def test_feature_elimination(Tree):
    assert RFE(Tree(), n_features_to_select=1).fit(X_IRIS, Y_IRIS).get_support(True)[0] in (2, 3)


@every_classifier
def test_metadata_routing(Tree):
    with sklearn.config_context(enable_metadata_routing=True):
        tree = Tree().set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        assert "check_input" not in tree.get_metadata_routing().fit.requests
        weights = {"sample_weight": np.where(Y_IRIS == 2, 0, 1)}
        found = cross_validate(tree, X_IRIS, Y_IRIS, cv=2, params=weights, return_estimator=True)
    assert [each.tree_.n_node_samples[0] for each in found["estimator"]] == [50, 50]
