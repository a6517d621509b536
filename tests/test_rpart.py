"""rpart's trees at `cp = 0`, and the exact weakest-link sequence of each."""

import numpy as np
import pytest

import oracles
from rtree.pruning import CostComplexity
from rtree.tree import DecisionTreeClassifier, DecisionTreeRegressor

CRITERIA = {"gini": "gini", "information": "entropy", "anova": "squared_error"}


@pytest.fixture(params=oracles.cases("*.rpart-*"))
def case(request):
    expected = oracles.expected(request.param)
    data, options = oracles.dataset(expected["dataset"]), expected["options"]
    model = (DecisionTreeClassifier if data.classes else DecisionTreeRegressor)(
        criterion=CRITERIA[options["criterion"]],
        min_samples_split=options["minsplit"],
        min_samples_leaf=options["minbucket"],
        pruning=CostComplexity(alpha=0),
    )
    return model.fit(*data.frame()), data, expected


def test_tree(case):
    model, data, expected = case
    tree = model.tree_
    assert (tree.node_count, tree.n_leaves) == (expected["n_nodes"], expected["n_leaves"])
    pending = [(0, expected["tree"])]
    while pending:
        node, theirs = pending.pop()
        assert tree.weighted_n_node_samples[node] == theirs["weight"]
        if "sse" in theirs:
            assert tree.impurity[node] * theirs["weight"] == pytest.approx(theirs["sse"], rel=1e-9)
        children = theirs.get("children", [])
        if children:
            assert data.features[tree.feature[node]] == theirs["feature"]
        if "threshold" in theirs:
            assert tree.threshold[node] == pytest.approx(theirs["threshold"], rel=1e-12)
        elif children:
            sides = [set(theirs["left_levels"]), set(theirs["right_levels"])]
            ours = list(map(set, tree.categories(node)))
            assert ours in (sides, sides[::-1])
            children = children if ours == sides else children[::-1]
        pending.extend(zip(tree.children(node), children, strict=True))


def test_predictions(case):
    model, data, expected = case
    X, _ = data.frame()
    if data.classes:
        declared_order = [list(model.classes_).index(label) for label in data.classes]
        predictions = model.predict_proba(X)[:, declared_order]
    else:
        predictions = model.predict(X)
    np.testing.assert_allclose(predictions, expected["predictions"], rtol=1e-9)


def test_cp_table(case):
    model, _, expected = case
    table = model.pruning_table_
    root_risk = table["train_risk"][-1]
    columns = table["alpha"] / root_risk, table["n_leaves"] - 1, table["train_risk"] / root_risk
    np.testing.assert_allclose(np.transpose(columns)[::-1], expected["exact_cp_table"], rtol=1e-9)
