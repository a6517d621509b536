"""Small inputs with known answers, most of which some other tree library gets wrong."""

from math import inf, nan

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.metrics import roc_auc_score

from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier

pytestmark = [pytest.mark.usefixtures("every_engine_path"), pytest.mark.filterwarnings("error")]


def column(values):
    return np.array(values)[:, np.newaxis]


def fitting(tree, X, y):
    assert_allclose(tree.fit(X, y).predict(X), y, rtol=1e-15)
    return tree


def total_loss(tree):
    nodes = tree.tree_
    return (nodes.impurity * nodes.weighted_n_node_samples)[nodes.feature < 0].sum()


@pytest.mark.parametrize("Tree", [DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier])
@pytest.mark.parametrize(
    ("x", "y", "threshold"),
    [
        ([2e-9, 4e-9, 6e-9, 8e-9], [0, 0, 1, 1], 5e-9),
        (1_800_000_000 + np.array([0, 10, 20, 30]), [0, 0, 1, 1], 1_800_000_015),
        ([1.5e308, 1.7e308], [0, 1], 1.6e308),
        ([-inf, -2, 5, inf], [0, 1, 1, 2], -inf),
    ],
)
def test_features_of_any_scale(Tree, x, y, threshold):
    assert_allclose(fitting(Tree(), column(x), y).tree_.threshold[0], threshold, rtol=1e-15)


def test_integers_are_not_merged_in_silence():
    with pytest.raises(ValueError, match="column 'x0'"):
        DecisionTreeClassifier().fit(column(2**60 + np.arange(4)), [0, 0, 1, 1])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_value_on_the_threshold_is_compared_in_float64(dtype):
    tree = DecisionTreeClassifier().fit(column([0.1, 0.5]), [0, 1])
    x = np.array([[0.3]], dtype)
    assert tree.predict(x)[0] == (x.item() > tree.tree_.threshold[0].item())


@pytest.mark.parametrize("scale", [1e-9, 1e180])
def test_targets_of_any_scale(scale):
    tree = fitting(DecisionTreeRegressor(), column([1, 2, 3, 4]), np.array([1, 1, 5, 5]) * scale)
    assert tree.get_n_leaves() == 2


def test_targets_far_from_zero():
    y = 1e8 + np.array([0, 0, 0, 0, 0, 1, 1, 1])
    tree = fitting(DecisionTreeRegressor(), column(range(8)), y)
    assert tree.tree_.impurity[0] == pytest.approx(15 / 64, rel=1e-12)


def test_a_constant_target():
    tree = fitting(DecisionTreeRegressor(), column(range(7)), [1234.56] * 7)
    assert tree.tree_.impurity.tolist() == [0]


@pytest.mark.parametrize("weight", [None, 0.1, 1e-170, 1e170])
def test_ties_do_not_depend_on_the_scale_of_weights(weight):
    tree = DecisionTreeClassifier(max_depth=1).fit(column(range(6)), [0, 0, 1, 0, 1, 1], weight)
    assert tree.tree_.threshold[0] == 1.5


def test_a_tiny_weight():
    tree = DecisionTreeRegressor(max_depth=1)
    tree.fit(column([4, 3, 2, 1, 0]), [0.3, 0.1, 0.1, 0.5, 0.6], [1e-20, 1, 1, 1, 1])
    assert tree.tree_.threshold[0] == 1.5
    assert np.isfinite([*tree.tree_.impurity, *tree.tree_.value.ravel()]).all()


def test_a_row_of_weight_zero_places_no_threshold():
    tree = DecisionTreeRegressor().fit(column([0, 1, 9, 10]), [2, 2, 99, 8], [1, 1, 0, 1])
    assert tree.tree_.threshold[0] == 5.5


def test_weighted_absolute_error():
    tree = DecisionTreeRegressor(criterion="absolute_error", max_depth=1)
    tree.fit(column(range(6)), [4, 4, 9, 4, 7, 7], [5, 2, 3, 1, 2, 2])
    assert (tree.tree_.threshold[0], total_loss(tree)) == (1.5, pytest.approx(9))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.csc_matrix])
def test_missing_against_present(container):
    fitting(DecisionTreeClassifier(), container(column([7, nan, 7, nan])), [0, 1, 0, 1])


@pytest.mark.parametrize("label", [0, 1])
def test_missing_values_go_where_they_score_best(label):
    tree = fitting(DecisionTreeClassifier(), column([1, 2, 8, 9, nan]), [0, 0, 1, 1, label])
    assert tree.tree_.missing_go_to_left.tolist() == [1 - label, 0, 0]


def test_a_split_of_no_gain_has_no_importance():
    tree = DecisionTreeClassifier().fit(column([0] * 5 + [1] * 10), [0, 0, 1, 1, 1] * 3)
    assert (tree.get_n_leaves(), tree.feature_importances_.tolist()) == (2, [0])


def test_exclusive_or():
    fitting(DecisionTreeClassifier(), [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])


def test_awkward_levels():
    levels = ["p,q", "", "it's", 'a"b\\c', "<b>$x$", "naïve"]
    fitting(DecisionTreeClassifier(), pd.DataFrame({"x": levels}), range(6))


def test_codes_in_another_order():
    X = pd.DataFrame({"x": pd.Categorical(["a", "b", "c"])})
    tree = DecisionTreeClassifier().fit(X, [0, 1, 2])
    X["x"] = X["x"].cat.reorder_categories(["c", "a", "b"])
    assert tree.predict(X).tolist() == [0, 1, 2]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_three_hundred_levels(n_classes):
    level = np.repeat(np.arange(300), 8)
    X = pd.DataFrame({"x": [f"level {each}" for each in level]})
    assert fitting(DecisionTreeClassifier(), X, level % n_classes).get_n_leaves() == n_classes


def test_categories_that_ordering_by_mean_would_split_wrongly():
    tree = DecisionTreeRegressor(criterion="absolute_error", max_depth=1)
    tree.fit(column(list("aaabbbccc")), [0, 0, 90, 10, 10, 10, 0, 0, 0])
    assert tree.tree_.categories(0) == [("a", "c"), ("b",)]
    assert total_loss(tree) == pytest.approx(90)


def test_an_identifier_does_not_wreck_the_tree():
    random = np.random.default_rng(0)
    identifiers = [f"id{each}" for each in random.integers(5000, size=12_500)]
    X = pd.DataFrame({"x": random.normal(size=12_500), "id": identifiers})
    y = X["x"] + random.normal(size=12_500) / 2 > 0

    def accuracy(X):
        return DecisionTreeClassifier().fit(X[:7500], y[:7500]).score(X[7500:], y[7500:])

    with pytest.warns(UserWarning, match="identifier|not seen in fit"):
        assert accuracy(X) == pytest.approx(accuracy(X[["x"]]), abs=0.02)


@pytest.mark.parametrize("Tree", [DecisionTreeClassifier, ID3Classifier, C45Classifier])
def test_declared_classes_are_sorted(Tree):
    X, y = column(range(20)), pd.Series(pd.Categorical(["yes"] * 10 + ["no"] * 10, ["yes", "no"]))
    tree = Tree().fit(X, y)
    assert tree.classes_.tolist() == ["no", "yes"]
    assert roc_auc_score(y, tree.predict_proba(X)[:, 1]) == 1


def test_c45_with_weights_that_sum_to_one():
    X, y = load_iris(return_X_y=True)
    plain, weighted = C45Classifier().fit(X, y), C45Classifier().fit(X, y, np.full(150, 1 / 150))
    assert plain.get_n_leaves() == 5
    assert_array_equal(weighted.tree_.threshold, plain.tree_.threshold)


@pytest.mark.parametrize(
    "Tree", [DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier, C45Classifier]
)
def test_nothing_to_split(Tree):
    assert fitting(Tree(), [[1.0]], [3]).get_n_leaves() == 1
    assert fitting(Tree(), column(range(9)), [3] * 9).get_n_leaves() == 1
    X = pd.DataFrame({"floats": nan, "objects": None, "x": range(20)})
    assert fitting(Tree(), X, [0] * 10 + [1] * 10).feature_importances_.tolist() == [0, 0, 1]


def test_textbook_binary_features():
    X = pd.DataFrame({"X": [1, 1, 0, 1], "Y": [1, 1, 0, 0], "Z": [1, 0, 1, 0]})
    assert ID3Classifier().fit(X, ["I", "I", "II", "II"]).tree_.feature.tolist() == [1, -2, -2]


def test_textbook_credit_table():
    savings, assets = ["hi", "lo", "hi", "lo", "hi", "lo", "lo"], ["hi"] * 3 + ["lo"] * 4
    X = pd.DataFrame({"salary": range(20, 55, 5), "assets": assets, "savings": savings})
    tree = DecisionTreeClassifier(max_depth=1).fit(X, list("GBGBGBG"))
    assert tree.tree_.feature[0] == 2
    assert_allclose([tree.tree_.impurity[0], total_loss(tree) / 7], [0.4898, 0.2143], atol=5e-5)


def test_classification_error_does_not_cut_off_one_row_at_a_time():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 5))
    y = X[:, 0] * X[:, 1] + rng.normal(size=3000) > 1
    tree = DecisionTreeClassifier(criterion="classification_error").fit(X, y)
    assert tree.score(X, y) == 1
    assert tree.get_depth() < 100
