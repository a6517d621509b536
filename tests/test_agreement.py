"""Every export routes every row as `predict` does."""

import os
import pickle

import numpy as np
import pytest
from sklearn.base import is_classifier

from mixed import FORESTS, MODELS, fitted
from rtree.io import load
from rtree.tree import C45Classifier
from shipping import (
    DIALECTS,
    assert_onnx_agrees,
    assert_same_model,
    assert_sql_agrees,
    by_output,
    rows_meeting,
)

pytestmark = pytest.mark.filterwarnings("ignore:X has levels that were not seen")

# For a longer search, set RTREE_TEST_SEEDS.
SEEDS = range(int(os.environ.get("RTREE_TEST_SEEDS", "3")))


def on_random(kinds):
    cases = [(kind, seed * len(kinds) + i) for i, kind in enumerate(kinds) for seed in SEEDS]
    return pytest.mark.parametrize(("kind", "seed"), cases)


on_random_trees = on_random(MODELS)
on_random_trees_and_forests = on_random(MODELS | FORESTS)


@pytest.mark.parametrize("dialect", DIALECTS)
@on_random_trees
def test_sql(kind, dialect, seed):
    assert_sql_agrees(*fitted(kind, seed), dialect)


@on_random_trees_and_forests
def test_onnxruntime(kind, seed):
    assert_onnx_agrees(*fitted(kind, seed))


@on_random_trees_and_forests
def test_saved_and_pickled_copies(kind, tmp_path, seed):
    model, X = fitted(kind, seed)
    path = tmp_path / "tree.json"
    model.save(path)
    assert_same_model(load(path), model, X)
    assert_same_model(pickle.loads(pickle.dumps(model)), model, X)


@on_random_trees
def test_a_row_meets_the_rule_of_its_leaf_and_no_other(kind, seed):
    model, X = fitted(kind, seed)
    leaves = model.apply(X)
    is_whole = np.ones(len(X), bool)
    if isinstance(model, C45Classifier):
        is_whole = [_is_whole(model, row) for _, row in X.iterrows()]
    rules = model.rules(digits=None)
    for leaf, rule in zip(rules["leaf"], rules["rule"], strict=True):
        np.testing.assert_array_equal(
            rows_meeting(rule, model, X), (leaves == leaf) & is_whole, rule
        )
    if model.n_outputs_ == 1:
        predicted = rules["prediction"][rules["leaf"].searchsorted(leaves)]
        np.testing.assert_array_equal(predicted[is_whole], model.predict(X)[is_whole])


def _is_whole(model, row):
    return not any("% of the row" in reason for reason in model.explain(row).path["reason"])


@on_random_trees
def test_rounded_rules_part_the_training_rows_as_exact_ones_do(kind, seed):
    model, X = fitted(kind, seed)
    X = X[:60]
    for short, exact in zip(
        model.rules(digits=1)["rule"], model.rules(digits=None)["rule"], strict=True
    ):
        np.testing.assert_array_equal(rows_meeting(short, model, X), rows_meeting(exact, model, X))


@on_random_trees
def test_explanations(kind, seed):
    model, X = fitted(kind, seed)
    X = X[50::5]
    predictions, leaves = model.predict(X), model.apply(X)
    values = model.predict_proba(X) if is_classifier(model) else predictions
    values = np.column_stack(by_output(model, values))
    for place, (_, row) in enumerate(X.iterrows()):
        told = model.explain(row)
        assert list(np.array(told.prediction, object).flat) == list(np.ravel(predictions[place]))
        assert max(told.leaves, key=told.leaves.get) == leaves[place]
        _, *columns = told.contributions.values()
        np.testing.assert_allclose(
            told.baseline + np.sum(columns, axis=1), values[place], atol=1e-12
        )
        assert str(model.explain(X[place : place + 1])) == str(told)
