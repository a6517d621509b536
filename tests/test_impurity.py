"""`rtree.impurity` gives the textbooks' figures, on any input, and agrees with the trees."""

from math import isnan, log2

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.datasets import load_wine
from sklearn.metrics import mutual_info_score

import textbook
from problems import examples, problems
from rtree.impurity import (
    classification_error,
    entropy,
    gain_ratio,
    gini,
    information_gain,
    split_information,
    split_table,
    weighted_gini,
)
from rtree.tree import DecisionTreeClassifier, ID3Classifier

OF_LABELS = [entropy, gini, classification_error]
OF_SPLITS = [information_gain, split_information, gain_ratio, weighted_gini]

TENNIS = {
    "outlook": (0.2467, 1.5774, 0.1564),
    "temperature": (0.0292, 1.5567, 0.0188),
    "humidity": (0.1518, 1, 0.1518),
    "windy": (0.0481, 0.9852, 0.0488),
}

rows = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.integers(1, 9)), min_size=1)


def printed(figures):
    return pytest.approx(figures, abs=5.1e-5)


def by_feature(table):
    return pd.DataFrame(table).set_index("feature")


def test_entropy_figures():
    assert entropy(["green"] * 10 + ["red"] * 4) == printed(0.8631)
    assert repr(entropy(["green"] * 3)) == "0.0"
    assert entropy([True, False]) == 1
    assert classification_error(["green"] * 10 + ["red"] * 4) == pytest.approx(4 / 14)


@pytest.mark.parametrize("k", [1, 2, 3, 10, 100_000])
def test_equally_common_classes(k):
    assert gini(np.arange(k)) == pytest.approx(1 - 1 / k)
    assert entropy(np.arange(k)) == pytest.approx(log2(k))


def test_play_tennis():
    X, y = textbook.tennis()
    assert (entropy(y), gini(y)) == printed((0.9403, 0.4592))
    table = by_feature(split_table(X, y))
    assert list(table.index) == ["outlook", "humidity", "windy", "temperature"]
    for name, figures in TENNIS.items():
        assert tuple(measure(X[name], y) for measure in OF_SPLITS[:3]) == printed(figures)
        assert tuple(table.loc[name, f.__name__] for f in OF_SPLITS[:3]) == printed(figures)
    tree = ID3Classifier().fit(X, y)
    assert (tree.get_n_leaves(), tree.tree_.feature[0]) == (5, 0)


def test_one_of_three_features_is_perfect():
    X, y = textbook.xyz()
    assert [information_gain(X[name], y) for name in X] == printed([0.3113, 1, 0])
    assert split_table(X, y, sort_by=None)["information_gain"] == printed([0.3113, 1, 0])
    assert ID3Classifier().fit(X, y).tree_.feature.tolist() == [1, -2, -2]


def test_credit():
    X, y = textbook.credit()
    assert gini(y) == printed(0.4898)
    splits = [X.savings, X.assets, X.salary <= 22.5, X.salary <= 27.5]
    assert [weighted_gini(x, y) for x in splits] == printed([0.2143, 0.4762, 0.4286, 0.4857])
    table = split_table(X, y, sort_by="weighted_gini")
    assert list(table["feature"]) == ["savings", "salary", "assets"]
    assert table["weighted_gini"] == printed([0.2143, 0.4286, 0.4762])
    np.testing.assert_equal(table["gini_threshold"], [np.nan, 22.5, np.nan])
    assert DecisionTreeClassifier().fit(X, y).tree_.feature[0] == 0


@examples(100)
@given(rows)
def test_gain_is_mutual_information(rows):
    x, y, weights = np.array(rows).T
    gain = information_gain(x, y, weights / 10)
    assert 0 <= gain <= entropy(y, weights) + 1e-12
    assert gain == pytest.approx(information_gain(y, x, weights), abs=1e-12)
    assert gain == pytest.approx(
        mutual_info_score(x.repeat(weights), y.repeat(weights)) / np.log(2)
    )
    assert 0 <= gain_ratio(x, y, weights) <= 1
    assert weighted_gini(x, y, weights) <= gini(y, weights) + 1e-12
    assert split_information(x, sample_weight=weights) == pytest.approx(entropy(x, weights))


@examples(30)
@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=9), st.integers(1, 9))
def test_independent_columns_gain_exactly_nothing(shares, n_classes):
    x, y = np.indices((len(shares), n_classes)).reshape(2, -1)
    assert information_gain(x, y, np.array(shares)[x] * (y + 0.3)) == 0


@pytest.mark.parametrize("scale", [1e-300, 0.1, 1e300])
@pytest.mark.parametrize("measure", OF_LABELS + OF_SPLITS)
def test_weights_count_rows_at_any_scale(measure, scale):
    X, y = textbook.tennis()
    columns, counts = [y] if measure in OF_LABELS else [X.outlook, y], np.arange(14) % 4
    expected = measure(*(column.repeat(counts) for column in columns))
    assert measure(*columns, sample_weight=counts * scale) == pytest.approx(expected)


@pytest.mark.parametrize(
    "container",
    [list, tuple, np.array, pd.Series, pd.Categorical, pl.Series, pa.array],
    ids=lambda container: container.__module__.partition(".")[0] + container.__name__,
)
@pytest.mark.parametrize("levels", ["abc", [7, -1, 2**62], [1.0, 2.0, 1e20]], ids=str)
def test_containers(container, levels):
    x, y = [0, 0, 1, 1, 2, 2, 2], [0, 1, 1, 1, 0, 2, 2]
    columns = [container([levels[code] for code in codes]) for codes in (x, y)]
    for measure in OF_SPLITS:
        assert measure(*columns) == pytest.approx(measure(x, y))


@pytest.mark.parametrize(
    "x",
    [
        ["a", None, "b", None, "a"],
        [0.5, np.nan, 1.5, np.nan, 0.5],
        pd.array([1, pd.NA, 2, pd.NA, 1]),
        pd.to_datetime(["2020-01-01", None, "2021-01-01", None, "2020-01-01"]),
    ],
)
def test_missing_values_are_a_branch(x):
    y = [0, 1, 0, 1, 1]
    for measure in OF_SPLITS:
        assert measure(x, y) == pytest.approx(measure([0, 1, 2, 1, 0], y))


def test_a_single_branch_has_no_gain_ratio():
    assert gain_ratio([3, 3], [0, 1]) == gain_ratio([np.nan, np.nan], [0, 1]) == 0


@pytest.mark.parametrize("n_levels", [7, 50_000])
def test_large_inputs_give_one_answer_for_any_thread_count(n_levels):
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, n_levels, 600_000), rng.integers(0, 3, 600_000)
    weights = rng.random(len(x))
    gains = {information_gain(x, y, weights, n_jobs=n_jobs) for n_jobs in (1, 3)}
    parts = [stats.entropy(np.bincount(codes, weights), base=2) for codes in (x, y, 3 * x + y)]
    assert list(gains) == [pytest.approx(parts[0] + parts[1] - parts[2], abs=1e-10)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: entropy([]), "y is empty"),
        (lambda: entropy([0.5, 0.5]), "For probabilities"),
        (lambda: gini(["a", None]), "y is missing in row 1"),
        (lambda: gini([[1, 2], [3, 4]]), "one column"),
        (lambda: gini([0, 1], [1, -1]), "not negative"),
        (lambda: gini([0, 1], [0, 0]), "zero"),
        (lambda: gini([0, 1], n_jobs=0), "n_jobs"),
        (lambda: gain_ratio([0, 1, 2], [0, 1]), "x has 3 rows, but y has 2"),
        (lambda: split_table([[0], [1]], [0, 1], sort_by="gain"), "sort_by"),
        (lambda: split_table([[0], [1]], [0, 1], n_jobs="all"), "n_jobs"),
        (lambda: split_table([[0], [1]], [[0, 1], [1, 0]]), "2 outputs"),
        (lambda: split_table([[0], [1]], [0.5, 1.5]), "continuous"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@examples(60)
@given(problems("entropy", level_counts=(0,)))
def test_each_measure_gets_its_own_best_threshold(problem):
    table = split_table(problem.X, problem.y, problem.weights, sort_by=None)
    for name, threshold, column in [
        ("entropy", "threshold", "information_gain"),
        ("gini", "gini_threshold", "weighted_gini"),
        ("classification_error", "error_threshold", "weighted_error"),
    ]:
        for feature in range(problem.X.shape[1]):
            stump = problem.only(feature).with_params(impurity=name).best_stump()
            parts = stump.children or [stump]
            left = sum(part.weight * part.impurity for part in parts) / stump.weight
            expected = stump.impurity - left if name == "entropy" else left
            assert table[column][feature] == pytest.approx(expected, abs=1e-12)
            found = table[threshold][feature]
            assert found == stump.split.threshold if stump.split else isnan(found)
            if name == "entropy":
                sizes = stats.entropy([part.weight for part in parts], base=2)
                assert table["split_information"][feature] == pytest.approx(sizes)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_a_large_table_agrees_with_stumps_and_with_the_functions(n_jobs):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(20_000, 10))).add_prefix("x")
    X["level"] = pd.Categorical(rng.integers(0, 400, len(X)))
    y = np.digitize(X.x3 + X.x7 / 2 + rng.normal(size=len(X)), [-1, 1])
    X, weights = X.mask(rng.random(X.shape) < 0.1), rng.integers(0, 3, len(X))
    table = by_feature(split_table(X, y, weights, n_jobs=n_jobs))
    assert table.index[0] == "x3"
    for name in X.columns[:-1]:
        for criterion, column in [("entropy", "threshold"), ("gini", "gini_threshold")]:
            stump = DecisionTreeClassifier(criterion=criterion, max_depth=1)
            assert table.loc[name, column] == stump.fit(X[[name]], y, weights).tree_.threshold[0]
    for measure in OF_SPLITS:
        assert table.loc["level", measure.__name__] == pytest.approx(measure(X.level, y, weights))


def test_sparse_input_and_each_order():
    X, y = load_wine(return_X_y=True)
    X[np.median(X, axis=0) > X] = 0
    for name, sign in [("information_gain", -1), ("gain_ratio", -1), ("weighted_error", 1)]:
        table = pd.DataFrame(split_table(sparse.csr_array(X), y, sort_by=name))
        pd.testing.assert_frame_equal(table, pd.DataFrame(split_table(X, y, sort_by=name)))
        assert (sign * table[name]).round(12).is_monotonic_increasing


def test_dates_are_shown_as_dates():
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=4, freq="2D"), "size": range(4)})
    assert list(split_table(X, [0, 0, 1, 1])["threshold"]) == ["2024-01-04", 1.5]
