"""Targets, weights and thread counts."""

import datetime as dt
from math import inf, nan

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils.class_weight import compute_sample_weight

from rtree._input import CategoryRules, count_threads, read_training
from rtree._input.targets import match_targets, read_labels, read_numbers


def weights_of(y, sample_weight=None, class_weight=None):
    options = {"is_classification": True, "class_weight": class_weight, "rules": CategoryRules()}
    return read_training(np.zeros((len(y), 1)), y, sample_weight, **options).weights


@pytest.mark.parametrize(
    "y",
    [
        np.array([2, 0, 1, 2]),
        np.array([127, -128, 0], np.int8),
        np.array([7, 3, 7], ">u2"),
        np.array([5, 0, 2], np.uint64),
        np.array([-1, 0, 0]),
        np.array([-60000, 4000], np.float16),
        np.array([2**64 - 1, 2**64 - 2], np.uint64),
        np.array([2**60 + 1, -5, 2**60]),
        np.array([1.0, -1.0], np.float32),
        np.array([1e300, 1.0]),
        np.array([True, False]),
        np.array([True, True]),
        np.array(["b", "", "a", "b"]),
        np.array(["b", "", "c"] * 4001),
        np.array(["b", "z"] + ["b", "a", "b"] * 4000),
        np.array(["b", "a"], object),
        ["b", "a"],
        pd.Series(["b", "a"]),
        pd.Series([5, 3], dtype="Int64"),
        pd.Series([5, 3], dtype="category"),
        pd.Categorical(["yes", "no"], ["yes", "maybe", "no"]),
        pl.Series(["b", "a"]),
        pl.Series([True, False]),
        pa.chunked_array([["b"], ["a"]]),
        pa.array([3, 1]),
    ],
)
def test_classes_are_what_numpy_finds(y):
    classes, codes = np.unique(y.to_numpy() if isinstance(y, pl.Series) else y, return_inverse=True)
    (labels,), (output,) = read_labels(y, len(y))
    assert_array_equal(output.classes, classes)
    assert output.classes.dtype.kind == classes.dtype.kind
    assert_array_equal(labels.codes, codes.astype(np.uint32), strict=True)


@pytest.mark.parametrize("wrap", [pd.Series, lambda y: y])
def test_declared_classes(wrap):
    y = wrap(pd.Categorical(["a", "b", "c"], ["b", "unused", "c", "a"]))
    (labels,), _ = read_labels(y, 3)
    assert (labels.n_declared, labels.declared_order) == (4, (1, 2, 0))


def test_outputs_keep_their_names_and_types():
    _, outputs = read_labels(pd.DataFrame({"p": [1, 2], "q": ["x", "y"]}), 2)
    assert [(output.name, output.classes.tolist()) for output in outputs] == [
        ("p", [1, 2]),
        ("q", ["x", "y"]),
    ]
    assert read_numbers(pl.Series("price", [1, 2]), 2)[1][0].name == "price"
    assert [output.name for output in read_numbers(np.eye(2), 2)[1]] == ["y0", "y1"]


@pytest.mark.parametrize("read", [read_labels, read_numbers])
@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (None, ValueError, "requires y"),
        ([1, 2, 3], ValueError, "X has 2 rows and y has 3"),
        ([1, nan], ValueError, "missing values, in the rows at 1"),
        (["a", None], ValueError, "missing values, in the rows at 1"),
        (pl.Series([None, 1]), ValueError, "missing values, in the rows at 0"),
        (np.ma.masked_array([1, 2], [0, 1]), ValueError, "missing values"),
        ([1, inf], ValueError, "inf"),
        ([1, "a"], ValueError, "y mixes"),
        ([dt.date(2020, 1, 1)] * 2, TypeError, "dates or times"),
        (np.zeros((2, 0)), ValueError, "no columns"),
        (np.zeros((2, 1, 1)), ValueError, "at most 2"),
        (sparse.eye_array(2), TypeError, "y is sparse"),
    ],
)
def test_bad_targets(read, y, error, message):
    with pytest.raises(error, match=message):
        read(y, 2)


@pytest.mark.parametrize("y", [pd.cut([1, 7], [0, 5, 10]), np.array([b"a", b"b"])])
def test_classes_that_predictions_could_not_equal_are_refused(y):
    with pytest.raises(TypeError, match=r"not text, numbers or booleans.*astype\(str\)"):
        read_labels(y, 2)


def test_text_is_not_a_regression_target():
    with pytest.raises(ValueError, match="y must hold numbers, but has the text '1,5'"):
        read_numbers(["1,5"], 1)


@pytest.mark.parametrize(
    "y",
    [
        [1, 0.5],
        pd.Series([1, 0.5], dtype=object),
        np.arange(1001),
        np.arange(10**5) % 5000,
        [f"{n},5" for n in range(30)],
    ],
)
def test_a_quantity_is_not_a_class(y):
    with pytest.raises(ValueError, match=r"Unknown label type: continuous.*use a regressor"):
        read_labels(y, len(y))


def test_many_classes_are_taken_as_a_categorical_up_to_the_limit():
    y = pd.Categorical(np.arange(2**16 + 1).repeat(2))
    assert len(read_labels(y[2:], 2**17)[1][0].classes) == 2**16
    with pytest.raises(ValueError, match="65,537 classes, but the limit is 65,536"):
        read_labels(y, len(y))


def test_an_identifier_is_not_a_class():
    with pytest.raises(ValueError, match=r"20,000 classes in 20,000 rows.*identifier"):
        read_labels([f"id{n}" for n in range(20_000)], 20_000)


def test_classes_that_differ_only_in_case_or_spaces():
    with pytest.warns(UserWarning, match="y has classes that differ only in .*'yes', 'Yes '"):
        assert len(read_labels(["yes", "no", "Yes "], 3)[1][0].classes) == 3


def test_new_targets_take_the_fitted_codes():
    _, outputs = read_labels(["a", "b", "c"], 3)
    (codes, n_classes), _ = match_targets(["c", "z", "b"], 3, outputs, allow_unseen=True)
    assert (codes.ravel().tolist(), n_classes) == ([2, 3, 1], [4])
    with pytest.raises(ValueError, match="y has the classes 'z'"):
        match_targets(["c", "z"], 2, outputs)
    with pytest.raises(ValueError, match="y has the classes 0, 1"):
        match_targets([0, 1], 2, outputs, allow_unseen=True)


@pytest.mark.parametrize(
    "weights", [[2, 0], np.array([2, 9, 0], ">f8")[::2], pd.Series([2, 0]), pl.Series([2.0, 0.0])]
)
def test_sample_weights(weights):
    found = weights_of([0, 1], weights)
    assert_array_equal(found, np.array([2.0, 0.0]), strict=True)
    assert found.flags.c_contiguous


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], "row 1 has -1"),
        ([nan, 1], "row 0 has nan"),
        ([1, None], "row 1 has nan"),
        ([1, inf], "row 1 has inf"),
        ([0, 0], "zero in every row"),
        ([1], "each of the 2 rows"),
        (np.eye(2), "2 rows of 2"),
        (["a", "b"], "text 'a'"),
    ],
)
def test_bad_sample_weights(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
        weights_of([0, 1], weights)


@pytest.mark.parametrize(
    ("y", "class_weight"),
    [
        (["a", "a", "b"], "balanced"),
        (["a", "a", "b"], {"b": 3}),
        ([0, 0, 1], {0: 2, 1: 3, 2: 4}),
        ([[0, 1], [0, 2], [1, 2]], "balanced"),
        ([[0, 1], [0, 2], [1, 2]], [{0: 2, 1: 3}, {1: 5, 2: 7}]),
    ],
)
def test_class_weights_are_scikit_learns(y, class_weight):
    given = np.array([1.0, 2.0, 3.0])
    expected = given * compute_sample_weight(class_weight, y)
    assert_allclose(weights_of(y, given, class_weight), expected)
    assert given.tolist() == [1, 2, 3]


def test_balance_ignores_rows_of_weight_zero():
    found = weights_of([0, 0, 1, 1, 2], [1, 1, 1, 0, 0], "balanced")
    assert_allclose(found, [*weights_of([0, 0, 1], None, "balanced"), 0, 0])


@pytest.mark.parametrize(
    "class_weight", ["even", {0: -1}, {0: nan}, {"0": 2}, {0: 0, 1: 0}, [{0: 1}, {0: 1}], 3]
)
def test_bad_class_weights(class_weight):
    with pytest.raises(ValueError, match="class_weight"):
        weights_of([0, 1], None, class_weight)


def test_thread_counts(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = joblib.cpu_count()
    counts = [count_threads(n_jobs) for n_jobs in (None, -1, -2, -1000, 3)]
    assert counts == [cores, cores, max(1, cores - 1), 1, 3]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (count_threads(None), count_threads(2)) == (1, 2)
