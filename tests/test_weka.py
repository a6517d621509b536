"""The estimators reproduce Weka's J48 and Id3: structure, thresholds and probabilities."""

import numpy as np
import pytest

import oracles
from differential import as_nodes
from rtree.pruning import ErrorBased
from rtree.tree import C45Classifier, ID3Classifier


def estimator(expected):
    if expected["algorithm"] == "id3":
        return ID3Classifier()
    options = expected["options"]
    if not options["prune"]:
        return C45Classifier(pruning=None)
    if not options["subtree_raising"]:
        return C45Classifier(pruning=ErrorBased(subtree_raising=False))
    return C45Classifier()


@pytest.mark.parametrize("case", oracles.cases("*.id3") + oracles.cases("*.j48-*"))
def test_same_tree_as_weka(case):
    expected = oracles.expected(case)
    data = oracles.dataset(expected["dataset"])
    X, y = data.frame()
    model = estimator(expected).fit(X, y)
    # Weka lists the classes as declared; `classes_` is sorted.
    columns = [data.classes.index(label) for label in model.classes_]

    assert model.get_n_leaves() == expected["n_leaves"]
    pairs = zip(as_nodes(model._tree).walk(), oracles.preorder(expected["tree"]), strict=True)
    for node, weka in pairs:
        test = (data.features[node.split.feature], node.split.threshold) if node.split else None
        assert test == ((weka["feature"], weka.get("threshold")) if "feature" in weka else None)
        class_weights = node.weight * np.array(node.value[0])
        np.testing.assert_allclose(
            class_weights, np.take(weka["class_weights"], columns), atol=1e-9
        )

    probabilities = np.array(expected["predictions"])
    np.testing.assert_allclose(model.predict_proba(X), probabilities[:, columns], atol=1e-9)
    first_of_likeliest = probabilities.round(9).argmax(axis=1)
    assert list(model.predict(X)) == [data.classes[code] for code in first_of_likeliest]
