"""Every kind of table gives the core the same values."""

import datetime as dt
import enum
import tracemalloc
from decimal import Decimal
from fractions import Fraction
from math import inf, nan
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from inputs import FRAMES, assert_column, dense, encode, learn
from rtree._input import Encoder, Feature

DAY = 86_400 * 10**6
PARIS = ZoneInfo("Europe/Paris")
every_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)

COLUMNS = {
    "floats": ([0.1, None, -inf], Feature("a"), [0.1, nan, -inf]),
    "ints": ([3, None, 2**53], Feature("a"), [3, nan, 2**53]),
    "decimals": ([Decimal("0.1"), None, Decimal(2)], Feature("a"), [0.1, nan, 2]),
    "text": (["b", None, ""], Feature("a", "category", ("", "b")), [1, nan, 0]),
    "booleans": ([True, None, True], Feature("a", "category", (False, True)), [1, nan, 1]),
    "dates": (
        [dt.date(1970, 1, 3), None, dt.date(1969, 12, 31)],
        Feature("a", "date"),
        [2 * DAY, nan, -DAY],
    ),
    "datetimes": (
        [dt.datetime(1970, 1, 2, microsecond=1), None],
        Feature("a", "datetime"),
        [DAY + 1, nan],
    ),
    "zoned": (
        [dt.datetime(1970, 1, 2, 1, tzinfo=PARIS), None],
        Feature("a", "datetime", time_zone="Europe/Paris"),
        [DAY, nan],
    ),
    "times": ([dt.time(12, microsecond=5), None], Feature("a", "time"), [DAY / 2 + 5, nan]),
    "durations": ([dt.timedelta(-1), None], Feature("a", "duration"), [-DAY, nan]),
}


@every_frame
@pytest.mark.parametrize(("cells", "feature", "expected"), COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("repeats", [1, 300])
def test_every_library_gives_the_same_column(frame, cells, feature, expected, repeats):
    cells, expected = cells * repeats, expected * repeats
    training = learn(frame({"a": cells}))
    assert training.schema.features == (feature,)
    assert_column(training.values, expected)
    for other in FRAMES.values():
        assert_column(encode(training, other({"a": cells})), expected)


@every_frame
@pytest.mark.parametrize("cells", [cells for cells, _, _ in COLUMNS.values()], ids=COLUMNS)
def test_an_empty_column_of_any_type_is_missing_at_predict(frame, cells):
    training = learn(pl.DataFrame({"a": cells}))
    assert_column(encode(training, frame({"a": [None, None]})), [nan, nan])
    assert_column(encode(training, frame({"a": [nan, nan]})), [nan, nan])
    assert encode(training, frame({"a": cells})[:0]).shape == (0, 1)


@pytest.mark.parametrize("missing", [None, nan, np.float32(nan), pd.NA, pd.NaT])
@pytest.mark.parametrize("value", [1.5, 2, "x", True, dt.date(2020, 1, 1)])
def test_every_missing_value_in_an_object_array(value, missing):
    X = np.fromiter([missing, value, missing, value], object)[:, np.newaxis]
    assert np.isnan(dense(learn(X).values)).ravel().tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    "dtype", ["f2", "f4", "f8", "g", ">f4", ">f8", "i1", "u2", ">i4", "u8", "?"]
)
@pytest.mark.parametrize("order", "CF")
def test_numpy_dtypes(dtype, order):
    X = np.array([[0, 1], [1, 1], [1, 0]], dtype, order=order)
    training = learn(X)
    assert_array_equal(dense(training.values), X)
    assert_array_equal(encode(training, X), X)


def test_integers_are_never_rounded_to_float32():
    X = np.array([[2**24], [2**24 + 1]], np.int32)
    assert_column(learn(X).values, [2**24, 2**24 + 1])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_not_copied(dtype):
    X = np.ones((5000, 4), dtype)
    for view in [X, X.T.copy().T, X[::-2, ::2]]:
        training = learn(view)
        assert training.values is view
        assert Encoder(training.schema).encode(view) is view
    assert np.shares_memory(learn(pd.DataFrame(X, copy=False)).values, X)
    column = X[:, 0].copy()
    frames = [pd.DataFrame({"a": column, "b": b}, copy=False) for b in ("x", column + 1)]
    for frame in [*frames, pl.DataFrame({"a": column}), pa.table({"a": column})]:
        training = learn(frame)
        assert np.shares_memory(training.values[0], column)
        assert np.shares_memory(Encoder(training.schema).encode(frame)[0], column)


@pytest.mark.parametrize("dtype", ["f4", "i8", "?", "U3", "O", "M8[D]", "m8[s]"])
def test_masked_values_are_missing(dtype):
    data = np.array(["a", "b"] if dtype == "U3" else [1, 0], dtype)
    X = np.ma.masked_array(data, [False, True])[:, np.newaxis]
    assert np.isnan(dense(learn(X).values)).ravel().tolist() == [False, True]
    assert_array_equal(X.data.ravel(), data)


def test_lists_keep_numbers_beside_text():
    training = learn([[1.5, "b", Fraction(1, 2)], [2, "a", None]])
    assert training.n_levels == [0, 2, 0]
    assert_array_equal(dense(training.values), [[1.5, 1, 0.5], [2, 0, nan]])


def test_lists_keep_numbers_beside_durations():
    features = learn([[np.timedelta64(1, "D"), 1]]).schema.features
    assert [feature.kind for feature in features] == ["duration", "number"]


def test_an_array_has_the_schema_of_its_columns():
    X = np.eye(2)
    assert learn(X).schema == learn(X.astype(object)).schema != learn(X[:, :1]).schema
    assert learn(X > 0).schema == learn((X > 0).astype(object)).schema != learn(X).schema


def test_text_of_every_type_gives_plain_levels():
    Colour = enum.Enum("Colour", {"A": "a", "B": "b"}, type=str)
    columns = [
        np.array(["b", "a"]),
        np.array([b"b", b"a"]),
        np.array([np.str_("b"), np.str_("a")], object),
        np.array([Colour.B, Colour.A], object),
    ]
    for column in columns:
        training = learn(column[:, np.newaxis])
        assert [(type(level), level) for level in training.schema.features[0].levels] == [
            (str, "a"),
            (str, "b"),
        ]
        assert_column(training.values, [1, 0])


def test_times_of_any_unit_and_zone_are_comparable():
    training = learn(np.array([["1970-01-02T00:00:00.000001999"]], "M8[ns]"))
    assert_column(training.values, [DAY + 1])
    assert_column(encode(training, np.array([["1970-01-03"]], ">M8[D]")), [2 * DAY])
    zoned = learn(pd.DataFrame({"a": pd.to_datetime(["1970-01-02"], utc=True)}))
    tokyo = pd.DataFrame({"a": pd.to_datetime(["1970-01-02 09:00"]).tz_localize("Asia/Tokyo")})
    assert_column(encode(zoned, tokyo), [DAY])
    with pytest.raises(ValueError, match=r"'a' held dates with a time zone.*without a time zone"):
        encode(zoned, pd.DataFrame({"a": pd.to_datetime(["1970-01-02"])}))


def test_a_period_is_its_first_moment():
    X = pd.DataFrame({"a": pd.PeriodIndex(["1970-02", None], freq="M")})
    assert_column(learn(X).values, [31 * DAY, nan])


@every_frame
def test_integers_that_floats_would_merge_are_refused(frame):
    with pytest.raises(ValueError, match=rf"'a' holds {2**60 + 1} and {2**60 + 2}.*offset"):
        learn(frame({"a": [0, 2**60 + 1, 2**60 + 2]}))
    identifiers = learn(frame({"a": [2**60 + 2, 2**60 + 1]}), categorical_features=["a"])
    assert identifiers.schema.features[0].levels == (2**60 + 1, 2**60 + 2)


@pytest.mark.parametrize(
    "X",
    [
        np.array([[2**60 + 1], [2**60 + 2]]),
        np.array([[2**64 - 2], [2**64 - 1]], np.uint64),
        sparse.csr_array(np.array([[2**60 + 1], [2**60 + 2]])),
        [[2**60 + 1, 0.5], [2**60 + 2, 0.5]],
        [[2**60 + 1], [None], [2**60 + 2]],
        [[2**80 + 1], [2**80 + 2]],
        [[Decimal("0.1")], [Decimal("0.1") + Decimal("1e-20")]],
    ],
)
def test_nothing_else_is_merged_in_silence(X):
    with pytest.raises(ValueError, match=r"'x0' holds .* which float64 cannot tell apart"):
        learn(X)


def test_a_large_integer_compares_with_any_threshold_as_it_would_exactly():
    integers = [2**60 - 1, 2**60, 2**60 + 1, -(2**60) - 1, 2**63 - 1, -(2**63)]
    training = learn(np.zeros((1, 1)))
    floats = encode(training, np.array(integers)[:, np.newaxis]).ravel().tolist()
    for integer, rounded in zip(integers, floats, strict=True):
        assert float(np.nextafter(rounded, -inf)) < integer <= rounded


@every_frame
def test_columns_are_matched_by_name(frame):
    training = learn(frame({"a": [1.0], "b": [2.0]}))
    assert encode(training, frame({"b": [4.0], "z": [b"\xff"], "a": [3.0]})).tolist() == [[3, 4]]
    assert encode(training, frame({"b": [4.0], "a": [3.0]})).tolist() == [[3, 4]]
    assert encode(training, frame({"a": [3.0], "b": [4.0], "z": [5.0]})).tolist() == [[3, 4]]
    with pytest.raises(ValueError, match=r"lacks the columns 'b'.*has 'a', 'B'"):
        encode(training, frame({"a": [3.0], "B": [4.0]}))


def test_labels_that_are_not_text():
    training = learn(pd.DataFrame({2019: [1.0], 2020: [2.0]}))
    assert encode(training, pd.DataFrame({2020: [4.0], 2019: [3.0]})).tolist() == [[3, 4]]
    assert not learn(pd.DataFrame(np.eye(2))).schema.has_names


def test_names_on_one_side_only_match_by_position_with_a_warning():
    named, bare = pd.DataFrame({"a": [1.0], "b": [2.0]}), np.array([[1.0, 2.0]])
    with pytest.warns(UserWarning, match="X does not have valid feature names") as caught:
        assert_array_equal(encode(learn(named), bare), bare)
    assert "rtree" not in caught[0].filename.split("/")[-3:]
    with pytest.warns(UserWarning, match="X has feature names"):
        assert_array_equal(encode(learn(bare), named), bare)


def test_duplicate_columns():
    twice = pd.DataFrame([[1.0, 2.0, "x"]], columns=["a", "b", "b"])
    for X in [twice, pa.table([[1], [2], [3]], names=["a", "b", "b"])]:
        with pytest.raises(ValueError, match="'b'"):
            learn(X)
    assert encode(learn(twice[["a"]]), twice).tolist() == [[1]]
    with pytest.raises(ValueError, match="duplicate columns named 'b'"):
        encode(learn(pd.DataFrame({"b": [1]})), twice)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
@pytest.mark.parametrize("dtype", [np.float32, np.int64, bool])
def test_sparse_formats(layout, dtype):
    X = np.array([[0, 1, 0], [1, 0, 0]], dtype)
    matrix = sparse.coo_array(X).asformat(layout)
    training = learn(matrix)
    for values in [training.values, Encoder(training.schema).encode(matrix)]:
        shape, by_rows, starts, indices, data = values
        assert by_rows == (values is not training.values)
        build = sparse.csr_array if by_rows else sparse.csc_array
        assert_array_equal(build((data, indices, starts), shape).toarray(), X)


def test_untidy_sparse_input_is_tidied_in_a_copy():
    X = sparse.csc_array(([1.0, 2.0, 4.0], [1, 0, 1], [0, 3]), (2, 1))
    *_, indices, data = learn(X).values
    assert (indices.tolist(), data.tolist()) == ([0, 1], [2, 5])
    assert (X.indices.tolist(), X.data.tolist()) == ([1, 0, 1], [1, 2, 4])


def test_stray_sparse_indices_are_refused():
    X = sparse.csr_array(np.eye(2))
    X.indices[0] = 10**9
    with pytest.raises(ValueError, match="ind"):
        learn(X)


def test_sparse_input_is_never_made_dense():
    X = sparse.eye_array(20_000, 200_000, format="csr")
    tracemalloc.start()
    Encoder(learn(X).schema).encode(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200 * X.nnz
    with pytest.raises(TypeError, match="sparse X can hold only numbers"):
        learn(X, categorical_features=[0])


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([1, 2], ValueError, "Reshape your data"),
        (np.zeros((2, 2, 2)), ValueError, r"shape \(2, 2, 2\)"),
        ([[1, 2], [3]], ValueError, "rows of one length"),
        (np.zeros((0, 2)), ValueError, r"0 sample\(s\)"),
        (pd.DataFrame(index=[0]), ValueError, r"0 feature\(s\)"),
        ([{"a": 1}], TypeError, "records; make a data frame"),
        (np.zeros(2, "f8,i4"), TypeError, "records; make a data frame"),
        ("data.csv", TypeError, "X must be an array.*'data.csv'"),
        (np.array([[10**17]], "M8[s]"), ValueError, "'x0' holds .* check its unit"),
        ([[1j]], ValueError, "Complex data"),
        ([[10**400]], ValueError, "'x0' holds a number too large"),
        ([[1, "a"], ["n/a", "b"]], ValueError, r"'x0' mixes .*number \(1\)"),
        ([["a"], [2.5]], ValueError, r"'x0' mixes .*text \('a'\)"),
        (pd.DataFrame({"a": ["x"] * 200 + [1]}), ValueError, "'a' mixes"),
        (pd.DataFrame({"a": [{}, {}]}), TypeError, r"'a' holds \{\}"),
        (pd.DataFrame({"a": [np.ones(2), 1]}), TypeError, "'a' holds array"),
        (pd.DataFrame({"a": [(1, [])]}), TypeError, r"'a' holds \(1, \[\]\)"),
        (pl.DataFrame({"a": [[1], [2]]}), TypeError, r"'a' holds \[1\]"),
        (np.broadcast_to(0.0, (1, 2**24 + 1)), ValueError, "features, but the limit is"),
    ],
)
def test_bad_tables(X, error, message):
    with pytest.raises(error, match=message):
        learn(X)


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="lazy frame"):
        encode(learn([[1]]), pl.LazyFrame({"a": [1]}))


def test_too_many_rows_are_refused_before_anything_is_allocated():
    with pytest.raises(ValueError, match="2,147,483,648 rows, but the limit is"):
        encode(learn([[1]]), np.broadcast_to(1, (2**31, 1)))
