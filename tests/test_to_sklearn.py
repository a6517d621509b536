"""`to_sklearn` gives scikit-learn's own classes, which predict as ours do."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
import sklearn.tree
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_diabetes, load_wine

from mixed import column
from rtree.ensemble import ExtraTreesRegressor, RandomForestClassifier
from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier
from textbook import tennis


def with_holes(X):
    X = X.astype(np.float32)
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.1)


@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        DecisionTreeClassifier(criterion="gain_ratio", ccp_alpha=0.01),
        DecisionTreeRegressor(criterion="absolute_error", max_leaf_nodes=30),
        RandomForestClassifier(5, random_state=0),
        ExtraTreesRegressor(5, random_state=0),
    ],
    ids=repr,
)
def test_the_copy_is_real_and_agrees(model, n_outputs):
    X, y = (load_wine if is_classifier(model) else load_diabetes)(return_X_y=True, as_frame=True)
    X = with_holes(X)
    y = y if n_outputs == 1 else np.column_stack([y, y > y.median()])
    model.fit(X[::2], y[::2])
    copy = pickle.loads(pickle.dumps(model.to_sklearn()))

    name = type(model).__name__
    assert type(copy) is getattr(sklearn.tree if "Decision" in name else sklearn.ensemble, name)
    np.testing.assert_array_equal(copy.apply(X), model.apply(X))
    np.testing.assert_array_equal(copy.feature_names_in_, X.columns)
    np.testing.assert_allclose(copy.predict(X), model.predict(X), rtol=1e-13)
    if is_classifier(model):
        got, expected = (np.hstack(each.predict_proba(X)) for each in (copy, model))
        np.testing.assert_allclose(got, expected, rtol=1e-13)
    np.testing.assert_allclose(copy.feature_importances_, model.feature_importances_, atol=1e-12)
    assert clone(copy).fit(X.fillna(0), y).n_features_in_ == X.shape[1]


def test_scikit_learns_own_exports_read_it():
    copy = DecisionTreeClassifier().fit(column([0, 1]), ["no", "yes"]).to_sklearn()
    assert sklearn.tree.export_text(copy).splitlines()[:2] == [
        "|--- feature_0 <= 0.50",
        "|   |--- class: no",
    ]


@pytest.mark.parametrize("cls", [DecisionTreeClassifier, ID3Classifier])
@pytest.mark.parametrize("y", [[0, 1, 0], [0, 1, 1], [0, 0, 1], [0, 1, 2]], ids=str)
def test_booleans_are_0_and_1(cls, y):
    X = pd.DataFrame({"x": pd.array([False, True, None])})
    model = cls().fit(X, y)
    np.testing.assert_array_equal(model.to_sklearn().apply(X.astype(float)), model.apply(X))


def test_neighbours_in_float32_are_not_refused():
    X = np.arange(2**23 + 2**29, 2**23 + 2**29 + 9, dtype=np.int32).view(np.float32)[:, None]
    model = DecisionTreeRegressor().fit(X, range(9))
    assert model.to_sklearn().predict(X).tolist() == list(range(9))


@pytest.mark.parametrize("decimals", [1, 2, 5])
def test_decimals_on_a_threshold_stay_on_their_side(decimals):
    X = column(np.arange(-500, 500) / 10**decimals)
    model = DecisionTreeRegressor().fit(X[::2], X[::2, 0])
    np.testing.assert_array_equal(model.to_sklearn().apply(X), model.apply(X))


def test_values_that_float32_would_merge_are_refused():
    X = pd.DataFrame({"time": 1_800_000_000 + np.arange(0, 40, 10)})
    model = DecisionTreeClassifier().fit(X, [0, 0, 1, 1])
    with pytest.raises(ValueError, match=r"float32.*'time'.*1800000015"):
        model.to_sklearn()
    assert model.to_sklearn(allow_rounding=True).tree_.threshold[0] == 1_800_000_015


def test_categories_and_divided_rows_are_refused():
    with pytest.raises(ValueError, match="the column 'outlook' is of kind 'category'"):
        DecisionTreeClassifier().fit(*tennis()).to_sklearn()
    with pytest.raises(ValueError, match="cannot divide a row"):
        C45Classifier().fit(column(range(4)), [0, 0, 1, 1]).to_sklearn()


def test_a_boolean_under_a_monotonic_constraint():
    X = pd.DataFrame({"a": [False, False, True, True]})
    tree = DecisionTreeRegressor(monotonic_cst=[1]).fit(X, [1, 1, 5, 5])
    assert tree.to_sklearn().predict(X).tolist() == [1, 1, 5, 5]
