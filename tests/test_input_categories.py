"""Levels, pooling, unseen values, and text that is not what it seems."""

import datetime as dt
from math import nan

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from inputs import FRAMES, assert_column, encode, learn

pytestmark = pytest.mark.filterwarnings("error")
every_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)

SIZES = ["small", "medium", "large"]
CELLS = ["large", None, "small"]


def column(cells):
    return pd.DataFrame({"a": cells})


def dictionary(ordered):
    return pa.table({"a": pa.DictionaryArray.from_arrays([2, None, 0], SIZES, ordered=ordered)})


@pytest.mark.parametrize(
    ("X", "kind"),
    [
        (column(pd.Categorical(CELLS, SIZES)), "category"),
        (column(pd.Categorical(CELLS, SIZES, ordered=True)), "ordered"),
        (pl.DataFrame({"a": pl.Series(CELLS, dtype=pl.Enum(SIZES))}), "ordered"),
        (dictionary(False), "category"),
        (dictionary(True), "ordered"),
        (dictionary(True).to_pandas(types_mapper=pd.ArrowDtype), "ordered"),
    ],
)
def test_declared_levels_count_in_their_order(X, kind):
    training = learn(X)
    (feature,) = training.schema.features
    assert (feature.kind, feature.levels) == (kind, tuple(SIZES))
    assert_column(training.values, [2, nan, 0])
    assert training.n_levels == ([3] if kind == "category" else [])
    assert learn(X, is_multiway=True).n_levels == [3]


def test_a_polars_categorical_declares_nothing():
    other = pl.Series(["elsewhere"], dtype=pl.Categorical)
    training = learn(pl.DataFrame({"a": pl.Series(["z", None, "b"], dtype=other.dtype)}))
    assert training.schema.features[0].levels == ("b", "z")
    assert_column(training.values, [1, nan, 0])


def test_arrow_chunks_with_their_own_dictionaries():
    chunks = [pa.array(cells).dictionary_encode() for cells in (["b", None], ["a", "b"])]
    training = learn(column(["a", "b"]))
    assert_column(encode(training, pa.table({"a": pa.chunked_array(chunks)})), [1, nan, 0, 1])
    with_null_level = pa.array(["b", None]).dictionary_encode(null_encoding="encode")
    assert_column(encode(training, pa.table({"a": with_null_level})), [1, nan])


def test_levels_are_matched_by_value():
    training = learn(column(pd.Categorical(CELLS, SIZES)))
    reordered = column(pd.Categorical(CELLS, ["unused", *SIZES[::-1]]))
    assert_column(encode(training, reordered), [2, nan, 0])
    numbered = learn(column(pd.Categorical([30, 10])))
    assert_column(encode(numbered, column([10.0, nan, 30.0])), [0, nan, 1])
    assert_column(encode(learn(column([True, False])), column([0, 1])), [0, 1])
    assert_column(encode(learn(column([0, 1])), column([True, False])), [1, 0])


def test_intervals_become_text():
    X = column(pd.cut([1, 7], [0, 5, 10]))
    training = learn(X)
    assert training.schema.features[0].levels == ("(0, 5]", "(5, 10]")
    assert_column(encode(training, X), [0, 1])


@pytest.mark.parametrize(
    "choice", [["b"], [1], [False, True, False], np.array([1]), pd.Index(["b"]), ("b",)]
)
def test_categorical_features(choice):
    X = pd.DataFrame({"a": pd.Categorical([7, 5, 7]), "b": [2.0, nan, 1.5], "c": ["x", "y", "z"]})
    training = learn(X, categorical_features=choice)
    assert [feature.levels for feature in training.schema.features] == [(), (1.5, 2), tuple("xyz")]
    np.testing.assert_array_equal(encode(training, X), [[7, 1, 0], [5, nan, 1], [7, 0, 2]])


def test_no_categorical_features():
    assert learn(column([True, False]), categorical_features=None).n_levels == []
    with pytest.raises(ValueError, match=r"'a' must hold numbers.*'x'.*from_dtype"):
        learn(column(["x"]), categorical_features=None)


@pytest.mark.parametrize(
    "choice", ["a", ["z"], [2], [-1], [True], [0.0], [0, "a"], [[0]], 0, ["b"]]
)
def test_bad_categorical_features(choice):
    with pytest.raises(ValueError, match="categorical_features"):
        learn(pd.DataFrame({"a": [1], "b": [dt.date(2020, 1, 1)]}), categorical_features=choice)


def common_and_rare(n_levels):
    return column([f"c{i:03}" for i in range(n_levels - 2)] * 5 + ["rare"] * 4 + ["rarer"])


def test_rare_levels_are_pooled_among_over_a_hundred():
    assert learn(common_and_rare(100)).schema.features[0].pooled == ()
    training = learn(common_and_rare(101))
    assert training.schema.features[0].pooled == ("rare", "rarer")
    assert training.n_levels == [100]
    assert_column(encode(training, column(["rarer", "c098", None])), [99, 98, nan])
    with pytest.warns(UserWarning, match="'a' has 'new', pooled with the rare levels"):
        assert_column(encode(training, column(["new"])), [99])


def test_min_category_count():
    assert learn(common_and_rare(9), min_category_count=2).schema.features[0].pooled == ("rarer",)
    assert learn(common_and_rare(101), min_category_count=1).n_levels == [101]
    assert learn(common_and_rare(101), is_multiway=True).n_levels == [101]


def test_an_identifier_is_pooled_with_a_warning():
    X = column([f"id{i}" for i in range(200)])
    with pytest.warns(UserWarning, match="'a' looks like an identifier: 200 of its 200"):
        assert learn(X).n_levels == [1]


def test_too_many_branches():
    X = np.arange(2**16 + 1)[:, np.newaxis]
    with pytest.raises(ValueError, match="'x0' has 65,537 levels, but the limit is 65,536"):
        learn(X, categorical_features=[0], is_multiway=True)


def test_rows_of_weight_zero_have_no_say_in_the_schema():
    X = pd.DataFrame(
        {"a": ["x", "y", "y", "z", "z", "z"], "b": 2**60 + np.array([1, 2, 2, 2, 2, 2])}
    )
    weights = np.array([0, 1, 1, 1, 0, 0])
    assert (
        learn(X, weights, min_category_count=2).schema
        == learn(X[weights > 0], min_category_count=2).schema
    )


@every_frame
def test_one_warning_names_all_unseen_levels(frame):
    training = learn(frame({"a": ["x", "y"], "b": ["p", "q"]}))
    with pytest.warns(UserWarning, match="'a' has 'z', treated as missing.*'b' has 'r'") as caught:
        values = encode(training, frame({"a": ["z", "y"], "b": ["p", "r"]}))
    assert len(caught) == 1
    np.testing.assert_array_equal(values, [[nan, 0], [1, nan]])


@pytest.mark.parametrize("spelling", ["new york", "New York ", "New\u00a0York", "NEW  YORK"])
def test_a_level_in_another_case_or_spacing_is_refused(spelling):
    with pytest.raises(ValueError, match=r"'a' has .*only in case or spaces.*'New York'"):
        encode(learn(column(["New York", "Paris"])), column([spelling]))


def test_case_counts_where_training_shows_that_it_does():
    with pytest.warns(UserWarning, match="'a' has levels that differ only in case.*'X', 'x'"):
        training = learn(column(["x", "X", "y"]))
    with pytest.warns(UserWarning, match="'Y', treated as missing"):
        assert_column(encode(training, column(["Y", "X"])), [nan, 0])


@pytest.mark.parametrize(
    ("fitted", "given", "message"),
    [
        (["x", "y"], [0, 1], "held levels like 'x', 'y' in fit, but now holds 0, 1"),
        (pd.Categorical([1, 2]), ["1"], "held levels like 1, 2 in fit, but now holds '1'"),
        ([True, False], ["True"], "now holds 'True'"),
        (["x"], [dt.date(2020, 1, 1)], "held categories in fit, but now holds dates"),
        ([1.5], ["2", "n/a"], "must hold numbers, but has the text 'n/a', '2'"),
        ([1.5], [dt.date(2020, 1, 1)], "held numbers in fit, but now holds dates"),
        ([dt.date(2020, 1, 1)], ["2020-01-02"], "held dates.*now holds values like '2020-01-02'"),
        ([dt.date(2020, 1, 1)], [5], "held dates.*now holds numbers"),
    ],
)
def test_a_column_that_changes_type_is_refused(fitted, given, message):
    with pytest.raises(ValueError, match=f"column 'a' .*{message}"):
        encode(learn(column(fitted)), column(given))


@every_frame
def test_a_column_that_was_empty_in_fit_may_hold_anything(frame):
    training = learn(frame({"a": [None, None]}))
    assert not any(training.n_levels)
    assert_column(encode(training, frame({"a": ["x"]})), [nan])


@every_frame
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,5", "2,25", None], "numbers as text, such as '1,5'"),
        (["1.5", "2"], "numbers as text"),
        (["1", "2", "n/a"], "numbers as text.*beside 'n/a'"),
        (["1.234,5", "-7", " 1 000 ", "1e-3"], "numbers as text"),
        (["$1,200", "$15"], "numbers as text"),
        (["12%", "7.5%"], "numbers as text"),
        ([*map(str, range(3000)), "see note"], "numbers as text.*beside 'see note'"),
        ([f"{n / 4} kg" for n in range(40)], "numbers as text, such as '0.0 kg'"),
        ([f"{n}ms" for n in range(40)] + ["slow"], "numbers as text.*beside 'slow'"),
        ([f"{n / 4}" for n in range(40)] + [f"<{n}" for n in range(9)], "numbers as text"),
        ([f"{n / 4}" for n in range(40)] + list("abcdefghijkl"), "numbers as text.*beside 'a'"),
        ([f"{1990 + n // 12}-{n % 12 + 1:02}" for n in range(60)], "dates or times as text"),
        (["Mon, 1 Jan 2024 08:00 GMT", "2024-01-01 10:00:00 EST"], "dates or times as text"),
        (["2024-01-31", "2024-02-01", "?"], "dates or times as text, such as '2024-01-31'"),
        (["31/01/2024", "1/2/24"], "dates or times as text"),
        (["31.01.2024", "1.2.2024"], "dates or times as text"),
        (["2024-01-31T08:00:00Z", "2024-01-31 09:30:00.5+01:00"], "dates or times as text"),
        (["31 Jan 2024", "February 1, 2024"], "dates or times as text"),
    ],
)
def test_numbers_and_dates_left_as_text_are_refused(frame, cells, message):
    with pytest.raises(ValueError, match=f"column 'a' holds {message}.*categorical_features"):
        learn(frame({"a": cells}))
    named = learn(frame({"a": cells}), categorical_features=["a"], min_category_count=1)
    assert named.n_levels == [len(set(cells) - {None})]


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "3+"],
        [str(n) for n in range(300)],
        [f"{n:05}" for n in range(300)] + ["n/a"],
        [str(n) for n in range(300)] + [f"PC {n}" for n in range(100)],
    ],
)
def test_whole_numbers_that_may_be_codes_are_categories_with_a_warning(cells):
    with pytest.warns(UserWarning, match="'a' holds numbers as text.*read as categories"):
        assert learn(column(cells * 2), is_multiway=True).n_levels == [len(cells)]
    assert learn(column(pd.Categorical(cells)), is_multiway=True).n_levels == [len(cells)]


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd"],
        ["A1", "B2", "C3"],
        [f"{row}{seat}" for row in range(9) for seat in "ABCDEF"],
        ["2024-01", "2024-02"],
        ["0-9", "10-19", "20-29"],
        ["none", "unknown", "1", "other"],
        ["1.2.3", "1.10.0", "2.0.1"],
        [f"10.0.{n}.{n + 1}" for n in range(40)],
        [f"{letter}1{n}.{n}" for letter in "ABCDEF" for n in range(9)],
        [f"{n} {street} Road" for street in ("Mill", "Park", "Oak", "Elm") for n in range(20)],
        [f"{prefix}{n}" for prefix in ("rs", "lot ", "555-") for n in range(1000, 1040)],
        ["p,q", "", "it's", 'a"b\\c', "<b>$x$", "naïve"],
    ],
)
def test_ordinary_text_is_left_alone(cells):
    assert learn(column(cells * 5)).schema.features[0].levels == tuple(sorted(cells))


@pytest.mark.parametrize(
    "form",
    ["USD {}", "R$ {}", "kr. {}", "₹{}", "'{}", '="{}"', "≤{}", ">= {}", "\u200b{}", "\u2013{}",
     "1\u20091{}", "1\u20191{}"],
)  # fmt: skip
def test_numbers_with_signs_and_quotes_are_refused(form):
    with pytest.raises(ValueError, match="'a' holds numbers as text"):
        learn(column([form.format(10 + n / 4) for n in range(40)]))


@pytest.mark.parametrize(
    "form", ["{}.5 m2", "ca. {},5", "{}.1 ± 0.3", "[{}.25]", "{} kilometres an hour", "{}'4\""]
)
def test_numbers_within_other_text_are_not_categories_in_silence(form):
    with pytest.warns(UserWarning, match="'a' seems to hold numbers within text"):
        learn(column([form.format(n) for n in range(200)] * 5))


@pytest.mark.parametrize(
    "form",
    ["%c", "%a %b %d %H:%M:%S +0000 %Y", "%Y%m%dT%H%M%S", "%d/%b/%Y:%H:%M:%S", "%d%b%Y:%H:%M",
     "%Y-%m-%d %H:%M Europe/Paris", "%Y-%m-%d_%H-%M", "%d. %m. %Y", "%B %d, %Y at %I:%M %p",
     "%Y-%b-%d", "%b-%d-%Y", "%d. Okt %Y", "%d de enero de %Y", "%dth of %B %Y", "%d-%b",
     "%d days %H:%M:%S"],
)  # fmt: skip
def test_dates_in_other_forms_are_refused(form):
    with pytest.raises(ValueError, match="'a' holds dates or times as text"):
        learn(column(pd.date_range("2021-01-01", periods=60, freq="25h").strftime(form)))


@pytest.mark.parametrize("spelling", ["Sa\u0303o Paulo", "\ufeffSão Paulo"])
def test_a_level_that_only_looks_the_same_is_refused(spelling):
    with pytest.raises(ValueError, match=r"only in its Unicode characters \('.*\\u.*'São Paulo'"):
        encode(learn(column(["São Paulo", "Paris"])), column([spelling]))


@pytest.mark.parametrize(("n_rows", "is_multiway"), [(80, False), (80, True), (500, True)])
def test_an_identifier_that_is_not_pooled_gets_a_warning(n_rows, is_multiway):
    X = column([f"id{i}" for i in range(n_rows)])
    with pytest.warns(UserWarning, match=f"'a' looks like an identifier: {n_rows} of its {n_rows}"):
        assert learn(X, is_multiway=is_multiway).n_levels == [n_rows]
    learn(X, is_multiway=is_multiway, categorical_features=["a"])
    learn(X[:30], is_multiway=is_multiway)
