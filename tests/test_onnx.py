"""`to_onnx`, run in onnxruntime."""

import numpy as np
import pandas as pd
import pytest

from mixed import AWKWARD, DECIMALS, column
from rtree._export.onnx import graph
from rtree.ensemble import ExtraTreesRegressor
from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier
from shipping import assert_onnx_agrees, onnx_session

pytestmark = pytest.mark.filterwarnings("ignore:X has levels that were not seen")


def test_numbers_are_one_matrix_of_doubles():
    model = DecisionTreeRegressor().fit(column([1, 1 + 2e-16, 1 + 4e-16]), [0.1, 0.2, 0.3])
    (got,) = onnx_session(model).run(["prediction"], {"X": column([1 + 4e-16, 1, 1 + 2e-16])})
    assert got.tolist() == [0.3, 0.1, 0.2]


def test_the_model_itself_reads_text_and_times():
    X = pd.DataFrame({"town": ["a", "b", None, "a"], "at": pd.to_datetime([0, 0, 0, 2], unit="s")})
    session = onnx_session(DecisionTreeClassifier().fit(X, ["A", "B", "none", "late"]))
    inputs = {
        "town": np.array(["a", "a", "b", "<missing>", "unseen"], object),
        "at": np.array([1e6, 1e6 + 1, 0, 0, 0]),
    }
    assert session.run(["label"], inputs)[0].tolist() == ["A", "late", "B", "none", "none"]


@pytest.mark.parametrize("cls", [DecisionTreeClassifier, ID3Classifier, C45Classifier])
def test_awkward_levels_and_names_that_the_graph_would_use(cls):
    X = pd.DataFrame({"label": AWKWARD * 2, "constant0": 1.0, "probabilities": 2.0})
    model = cls().fit(X, X["label"])
    assert_onnx_agrees(model, X.reindex(range(13)))


@pytest.mark.parametrize("like", "abcde")
def test_missing_values_among_equal_leaves(like):
    # onnxruntime merges tests that lead to equal leaves, and forgets where their NaN goes.
    X = pd.DataFrame({"x": [*"abcde", None]})
    y = [0, 0, 1, 1, 2]
    assert_onnx_agrees(ID3Classifier().fit(X, [*y, y["abcde".index(like)]]), X)


def test_a_forests_sum_does_not_overflow():
    X = column(range(3))
    assert_onnx_agrees(ExtraTreesRegressor(3).fit(X, [1e308, 1.7e308, 1.1]), X)


def test_hundreds_of_levels():
    X = pd.DataFrame({"x": [f"level {code}" for code in range(300)] * 8})
    for cls in (DecisionTreeClassifier, ID3Classifier):
        assert_onnx_agrees(cls().fit(X, X.index % 300 % 3), X[:300].reindex(range(301)))


@pytest.mark.parametrize(
    "labels",
    [
        [False, True],
        np.uint8([3, 200]),
        np.int16([-1, 1]),
        np.float32([1, 2]),
        ["a", "a"],
        DECIMALS,
    ],
    ids=str,
)
@pytest.mark.parametrize("cls", [DecisionTreeClassifier, C45Classifier])
def test_labels_of_any_type(cls, labels):
    X = column([1, 1, 2, 2, np.nan])
    assert_onnx_agrees(cls().fit(X[:4], np.repeat(labels, 2)), X)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"x": ["<missing>", "a"]}, "cannot tell the level '<missing>' of 'x'"),
        ({"x": pd.Categorical([2**60, 2**60 + 1])}, f"cannot tell the level {2**60 + 1} of 'x'"),
        ({"": ["a", "b"]}, "name is empty"),
    ],
)
def test_refusals(X, message):
    with pytest.raises(ValueError, match=message):
        DecisionTreeClassifier().fit(pd.DataFrame(X), [0, 1]).to_onnx()


def test_a_model_too_large_for_the_format_is_refused(monkeypatch):
    monkeypatch.setattr(graph, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="at most 1,000 bytes"):
        DecisionTreeRegressor().fit(column(range(100)), range(100)).to_onnx()


def test_a_tree_too_deep_for_onnxruntime_is_refused():
    X = column(range(10_002))
    model = DecisionTreeClassifier().fit(X, X[:, 0] % 2)
    with pytest.raises(ValueError, match="10,001 deep; the limit is 10,000"):
        model.to_onnx()
    assert_onnx_agrees(model.set_params(max_depth=10_000).fit(X, X[:, 0] % 2), X[::500])
