"""The estimators' parameters, attributes and results."""

import pickle
from math import inf, nan

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier

every_tree = pytest.mark.parametrize(
    "Tree", [DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier, C45Classifier]
)
X_IRIS, Y_IRIS = load_iris(return_X_y=True)


def shape(tree):
    return tree.tree_.feature.tolist(), tree.tree_.threshold.tolist()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("criterion", "squared_error"),
        ("criterion", ["gini"]),
        ("splitter", "worst"),
        ("max_depth", 0),
        ("max_depth", 2.0),
        ("min_samples_split", 1),
        ("min_samples_split", 1.5),
        ("min_samples_leaf", 0),
        ("min_samples_leaf", 1.0),
        ("min_weight_fraction_leaf", 0.6),
        ("max_features", 0),
        ("max_features", "auto"),
        ("random_state", -1),
        ("random_state", "seed"),
        ("max_leaf_nodes", 1),
        ("min_impurity_decrease", nan),
        ("ccp_alpha", -1),
        ("monotonic_cst", [2, 0, 0, 0]),
        ("monotonic_cst", 1),
        ("min_category_count", 0),
        ("n_jobs", 0),
        ("verbose", -1),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        DecisionTreeClassifier(**{name: value}).fit(X_IRIS, Y_IRIS)


@pytest.mark.parametrize(
    ("given", "same"),
    [
        ({"min_samples_leaf": 0.05}, {"min_samples_leaf": 8}),
        ({"min_samples_split": 0.1}, {"min_samples_split": 15}),
        ({"max_features": "sqrt"}, {"max_features": 2}),
        ({"max_features": 0.3}, {"max_features": 1}),
        ({"max_features": 1.0}, {}),
        ({"max_features": 9}, {}),
        ({"max_depth": np.int8(2)}, {"max_depth": 2}),
        ({"max_depth": 10**30}, {}),
        ({"criterion": "log_loss"}, {"criterion": "entropy"}),
    ],
)
def test_ways_to_say_the_same(given, same):
    first, second = (DecisionTreeClassifier(random_state=0, **each) for each in (given, same))
    assert shape(first.fit(X_IRIS, Y_IRIS)) == shape(second.fit(X_IRIS, Y_IRIS))


def test_fractions_of_the_rows_leave_out_those_of_weight_zero():
    is_kept = np.arange(150) % 2 == 0
    tree = DecisionTreeClassifier(min_samples_leaf=0.1)
    expected = shape(tree.fit(X_IRIS[is_kept], Y_IRIS[is_kept]))
    assert shape(tree.fit(X_IRIS, Y_IRIS, is_kept)) == expected


@pytest.mark.parametrize("options", [{"splitter": "random"}, {"max_features": 1}])
@pytest.mark.parametrize("seed", [int, np.random.RandomState])
def test_random_state(options, seed):
    trees = [DecisionTreeClassifier(random_state=seed(n), **options) for n in (0, 0, 1)]
    first, again, other = (shape(tree.fit(X_IRIS, Y_IRIS)) for tree in trees)
    assert first == again != other


def test_combinations_that_are_refused():
    with pytest.raises(ValueError, match=r"gain_ratio.*random"):
        DecisionTreeClassifier(criterion="gain_ratio", splitter="random").fit(X_IRIS, Y_IRIS)
    with pytest.raises(ValueError, match="monotonic_cst constrains 'x0'"):
        DecisionTreeRegressor(monotonic_cst=[1]).fit([["a"], ["b"]], [1, 2])
    with pytest.raises(ValueError, match="2 outputs; C45Classifier takes one"):
        C45Classifier().fit([[0], [1]], [[0, 1], [1, 0]])
    with pytest.raises(ValueError, match="negative, such as -1"):
        DecisionTreeRegressor(criterion="poisson").fit([[0], [1]], [-1, 3])


@pytest.mark.parametrize("x", [[0, 1], [False, True], pd.Categorical(["a", "b"], ordered=True)])
def test_whatever_has_an_order_can_be_constrained(x):
    X = pd.DataFrame({"x": x})
    assert DecisionTreeRegressor(monotonic_cst=[1]).fit(X, [1, 3]).predict(X).tolist() == [1, 3]
    assert DecisionTreeRegressor(monotonic_cst=[-1]).fit(X, [1, 3]).predict(X).tolist() == [2, 2]


@every_tree
def test_before_fit(Tree):
    for use in [lambda t: t.predict([[1]]), lambda t: t.tree_, Tree.get_depth, Tree.get_n_leaves]:
        with pytest.raises(NotFittedError):
            use(Tree())
    assert not hasattr(Tree(), "feature_importances_")


@every_tree
def test_a_failed_fit_changes_nothing(Tree):
    for tree in [Tree(), Tree().fit(X_IRIS, Y_IRIS)]:
        before = dict(vars(tree))
        with pytest.raises(ValueError, match="'b' mixes"):
            tree.fit(pd.DataFrame({"a": [1, 2], "b": [1, "x"]}), [7, 8])
        assert vars(tree).keys() == before.keys()
        assert all(vars(tree)[name] is value for name, value in before.items())


@every_tree
def test_a_new_fit_forgets_the_old(Tree):
    tree = Tree().fit(pd.DataFrame({"a": ["x", "y"]}), [7, 8])
    assert tree.feature_names_in_.tolist() == ["a"]
    assert tree.is_categorical_.tolist() == [True]
    tree.fit(X_IRIS, Y_IRIS)
    assert tree.is_categorical_ is None
    assert not hasattr(tree, "feature_names_in_")
    assert tree.n_features_in_ == tree.tree_.n_features == 4


@every_tree
def test_no_rows_to_predict(Tree):
    tree = Tree().fit(X_IRIS, Y_IRIS)
    assert tree.predict(X_IRIS[:0]).shape == tree.apply(X_IRIS[:0]).shape == (0,)
    assert tree.decision_path(X_IRIS[:0]).shape == (0, tree.tree_.node_count)


def test_several_outputs_of_different_types():
    y = pd.DataFrame({"n": [1, 2, 3], "word": ["a", "b", "a"]})
    tree = DecisionTreeClassifier().fit([[0], [1], [2]], y)
    assert tree.predict([[1]]).tolist() == [[2, "b"]]
    assert [each.tolist() for each in tree.predict_proba([[1]])] == [[[0, 1, 0]], [[0, 1]]]
    assert tree.predict_log_proba([[1]])[1].tolist() == [[-inf, 0]]
    assert_allclose(tree.tree_.value[0], [[1 / 3, 1 / 3, 1 / 3], [2 / 3, 1 / 3, 0]])


def test_the_arrays_route_rows_as_apply_does():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(300, 3)) > 0, dtype=object).mask(
        random.random((300, 3)) < 0.2
    )
    X[3] = np.where(random.random(300) < 0.2, nan, random.normal(size=300))
    tree = DecisionTreeClassifier().fit(X, random.integers(3, size=300))
    nodes, leaves = tree.tree_, []
    for row in X.to_numpy(float):
        node = 0
        while nodes.children_left[node] != -1:
            value = row[nodes.feature[node]]
            if np.isnan(value):
                left = nodes.missing_go_to_left[node]
            elif np.isnan(nodes.threshold[node]):
                left = value in nodes.categories(node)[0]
            else:
                left = value <= nodes.threshold[node]
            node = nodes.children_left[node] if left else nodes.children_right[node]
        leaves.append(node)
    assert_array_equal(tree.apply(X), leaves)
    assert_array_equal(tree.decision_path(X).sum(axis=1).flat, nodes.compute_node_depths()[leaves])


def test_the_arrays_are_read_only():
    nodes = DecisionTreeClassifier().fit(X_IRIS, Y_IRIS).tree_
    for name in ["children_left", "feature", "threshold", "value", "impurity", "n_node_samples"]:
        with pytest.raises(ValueError, match="read-only"):
            getattr(nodes, name)[0] = 0
        with pytest.raises(AttributeError, match="read-only"):
            setattr(nodes, name, None)


def test_the_arrays_of_a_multiway_tree():
    nodes = ID3Classifier().fit([["a"], ["b"], ["c"]], [0, 1, 0]).tree_
    assert nodes.children(0).tolist() == [1, 2, 3]
    assert (nodes.categories(0), nodes.categories(1)) == ([("a",), ("b",), ("c",)], None)
    with pytest.raises(AttributeError, match=r"children\(node\)"):
        _ = nodes.children_left


@pytest.mark.parametrize("levels", [["a", "b"], ["b", "a"]])
def test_c45_breaks_ties_in_the_declared_order(levels):
    y = pd.Categorical(["a", "b"], levels)
    assert C45Classifier().fit([[0], [0]], y).predict([[0]]).tolist() == levels[:1]


@pytest.mark.parametrize("Tree", [DecisionTreeClassifier, ID3Classifier, C45Classifier])
def test_an_unseen_level_goes_where_missing_values_go(Tree):
    tree = Tree().fit([["a"]] * 5 + [["b"]] * 9 + [[None]] * 2, [0] * 5 + [1] * 9 + [0] * 2)
    with pytest.warns(UserWarning, match="'x0' has 'z'") as caught:
        assert_array_equal(tree.predict_proba([["z"]]), tree.predict_proba([[None]]))
    assert caught[0].filename == __file__


def test_a_chain_of_five_thousand_tests():
    X, y = np.arange(5000)[:, np.newaxis], np.arange(5000) % 2
    tree = pickle.loads(pickle.dumps(DecisionTreeClassifier().fit(X, y)))
    assert tree.get_depth() == tree.tree_.compute_node_depths().max() - 1 == 4999
    assert_array_equal(tree.predict(X), y)
    assert not hasattr(clone(tree), "tree_")


@pytest.mark.parametrize(
    "as_target",
    [
        lambda codes: pd.Series(codes, dtype=bool).astype(object),
        lambda codes: pd.Series(codes, dtype=object),
        lambda codes: pd.Categorical(np.add(codes, 0.5)),
    ],
)
def test_any_classes_that_fit_takes_can_be_scored(as_target):
    X = [[1], [2], [3], [4]]
    tree = DecisionTreeClassifier().fit(X, as_target([0, 0, 1, 1]))
    assert tree.score(X, as_target([0, 1, 1, 1])) == 0.75
    assert tree.score(X, as_target([0, 1, 1, 1]), sample_weight=[1, 3, 1, 1]) == 0.5


@pytest.mark.parametrize("scale", [1e-180, 1, 1e180])
def test_targets_of_any_size_can_be_scored(scale):
    X, y = [[1], [1], [2], [2]], np.array([0, 2, 4, 6]) * scale
    assert DecisionTreeRegressor().fit(X, y).score(X, y) == pytest.approx(0.8)
