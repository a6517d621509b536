"""`to_text`, `rules`, `explain` and `export_text`."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier as ScikitTree

from mixed import AWKWARD, column
from rtree.tree import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ID3Classifier,
    export_text,
)
from textbook import tennis


def stump(values, y=(0, 0, 1, 1)):
    return DecisionTreeClassifier().fit(pd.DataFrame({"x": values}), list(y))


def first_test(model, **options):
    return model.to_text(**options).splitlines()[0].partition(" ->")[0]


def test_the_text_of_a_multiway_tree():
    assert ID3Classifier().fit(*tennis()).to_text().splitlines() == [
        "outlook = overcast -> yes (4 of 4)",
        "outlook = rainy",
        "|   windy = False or missing -> yes (3 of 3)",
        "|   windy = True -> no (2 of 2)",
        "outlook = sunny or missing",
        "|   humidity = high or missing -> no (3 of 3)",
        "|   humidity = normal -> yes (2 of 2)",
        "",
        "A level not seen in training counts as missing.",
    ]


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([0.001, 0.002, 0.003, 0.004], "0.0025"),
        ([2e-9, 4e-9, 6e-9, 8e-9], "5e-09"),
        (1_800_000_000 + np.arange(0, 40, 10), "1800000015"),
        ([1, 1.0000001, 1.0000002, 2], "1.00000015"),
        (np.float32([0, 0.1, 0.2, 1]), "0.15"),
        ([0, np.e, np.pi, 4], "2.93"),
        ([-np.inf, -np.inf, 0, 1], "-inf"),
        (pd.to_datetime(["2024-01-01", "2024-02-28", "2024-03-01", "2025-01-01"]), "2024-02-29"),
        (pd.to_datetime([0, 60, 180, 240], unit="s"), "1970-01-01 00:02"),
        (pd.to_datetime([0, 0, 2, 2], unit="us"), "1970-01-01 00:00:00.000001"),
        (pd.date_range("2024-06-01", periods=4, freq="h", tz="CET"), "2024-05-31 23:30 UTC"),
        ([dt.date(1969, 12, day) for day in (1, 2, 3, 4)], "1969-12-02"),
        ([dt.time(hour) for hour in (8, 9, 10, 11)], "09:30"),
        (pd.to_timedelta([0, 36, 38, 40], unit="h"), "1 day 13:00:00"),
        (pd.Categorical(["S", "M", "L", "XL"], ["S", "M", "L", "XL"], ordered=True), "M"),
    ],
)
def test_a_threshold_is_short_and_in_the_terms_of_its_column(values, shown):
    assert first_test(stump(values)) == f"x <= {shown}"


def test_no_digits_means_exact():
    model = stump([0, np.e, np.pi, 4])
    assert float(first_test(model, digits=None).split()[-1]) == model.tree_.threshold[0]


def test_missing_against_present():
    text = stump([7, np.nan, 7, np.nan], [0, 1, 0, 1]).to_text()
    assert text == "x is not missing -> 0 (2 of 2)\nx is missing -> 1 (2 of 2)"


def test_awkward_levels_are_shown_as_typed():
    text = ID3Classifier().fit(pd.DataFrame({"x": AWKWARD}), range(6)).to_text()
    shown = [line[4:].split(" ->")[0].removesuffix(" or missing") for line in text.splitlines()[:6]]
    assert shown == ['""', "<b>$x$", 'a"b\\c', "it's", "naïve", '"p,q"']


def test_control_codes_do_not_act():
    X = pd.DataFrame({"a\nb": ["\x1b[2J", "c\rd"]})
    text = DecisionTreeClassifier().fit(X, ["x\ny", "z"]).to_text()
    assert all(line.isprintable() for line in text.split("\n"))
    assert text.startswith(r"a\nb = \x1b[2J -> x\ny")


def test_one_leaf():
    model = stump([1, 2, 3, 4], "aaaa")
    assert model.to_text() == "all rows -> a (4 of 4)"
    assert model.rules()["rule"].tolist() == ["all rows"]
    assert model.explain([1]).leaves == {0: 1}


def test_regression_leaves_get_the_digits_that_tell_them_apart():
    model = DecisionTreeRegressor().fit(column(range(4)), 1e8 + np.array([0, 0, 1, 1]))
    assert "-> 100000001 (2 rows)" in model.to_text()
    assert "-> 14758 (1 row)" in model.fit(column([0, 1]), [780.43, 14758.4]).to_text()


def test_a_cut_text_says_so():
    model = DecisionTreeRegressor().fit(column(range(8)), range(8))
    assert model.to_text(max_depth=1, node_ids=True).splitlines() == [
        "[0] all rows",
        "[1] x0 <= 3.5 -> 1.5 (4 rows) ... 4 leaves not shown",
        "[8] x0 > 3.5 or missing -> 5.5 (4 rows) ... 4 leaves not shown",
    ]


def test_rules_merge_conditions_and_carry_support_and_confidence():
    X = pd.DataFrame({"x": [1, 2, 2, 2, 2, 3, 3, 3]})
    model = DecisionTreeClassifier().fit(X, list("abbbaccc"))
    assert pd.DataFrame(model.rules()).to_numpy().tolist() == [
        [2, "x <= 1.5", "a", 1, 1 / 8, 1],
        [3, "x > 1.5 and <= 2.5 or missing", "b", 0.75, 4 / 8, 4],
        [4, "x > 2.5", "c", 1, 3 / 8, 3],
    ]


def test_several_outputs_are_named():
    y = pd.DataFrame({"low": [1, 1, 2, 2], "high": [5, 5, 9, 9]})
    model = DecisionTreeRegressor().fit(column(range(4)), y)
    assert model.to_text().startswith("x0 <= 1.5 -> low: 1 (2 rows); high: 5 (2 rows)")
    assert model.rules()["prediction_high"].tolist() == [5, 9]
    assert model.explain([3]).prediction == (2, 9)


def test_a_new_fit_is_described_afresh():
    model = stump([0, 1, 2, 3])
    assert first_test(model) == "x <= 1.5"
    assert first_test(model.fit(pd.DataFrame({"z": [4, 6]}), [0, 1])) == "z <= 5"


def test_an_explanation_adds_digits_until_its_comparison_is_true():
    model = stump([0, np.e, np.pi, 4])
    assert model.explain([2.5]).path["reason"][0] == "x is 2.5, which is at most 2.93"
    assert model.explain([2.93]).path["reason"][0] == "x is 2.93, which is above 2.9299"


def test_a_float32_beside_the_threshold_shows_why_it_goes_right():
    model = stump([0.1, 0.5], [0, 1])
    assert model.explain([0.3]).path["reason"][0] == "x is 0.3, which is at most 0.3"
    reason = model.explain(np.float32([0.3])).path["reason"][0]
    assert reason == "x is 0.30000001192092896, which is above 0.3"


def test_a_divided_row():
    X, y = tennis()
    row = {"outlook": None, "temperature": "mild", "humidity": "high", "windy": False}
    told = C45Classifier().fit(X, y).explain(row)
    assert list(told.leaves.values()) == pytest.approx([4 / 14, 5 / 14, 5 / 14])
    assert told.value == pytest.approx([5 / 14, 9 / 14])
    assert "outlook is missing; 28.6% of the row follows outlook = overcast" in str(told)
    assert dict(zip(*list(told.contributions.values())[::2], strict=True)) == pytest.approx(
        {"outlook": 0, "windy": 5 / 14 * 0.4, "humidity": -5 / 14 * 0.4}
    )


def test_an_unseen_level_is_named():
    with pytest.warns(UserWarning, match="not seen"):
        reason = stump(list("aabb")).explain({"x": "z"}).path["reason"][0]
    assert reason == "x is z, which training never saw, so it follows x = b or missing"


def test_an_unseen_level_is_named_in_a_frame_of_numbers():
    model = stump(pd.Categorical([1, 1, 2, 2]))
    with pytest.warns(UserWarning, match="not seen"):
        assert "x is 7, which training never saw" in str(model.explain(pd.DataFrame({"x": [7]})))


def test_a_row_may_come_in_any_form():
    X, y = tennis()
    model = ID3Classifier().fit(X, y)
    row = X.iloc[3]
    forms = [
        row[::-1].to_dict() | {"extra": 1},
        list(row),
        tuple(row),
        row.to_numpy(),
        X[3:4],
        pl.from_pandas(X[3:4]),
        next(X[3:4].itertuples()),
    ]
    assert [str(model.explain(form)) for form in forms] == [str(model.explain(row))] * len(forms)


def test_a_sparse_row():
    X = sparse.csr_array(np.eye(3))
    model = DecisionTreeClassifier().fit(X, [4, 5, 6])
    assert [model.explain(row).prediction for row in (X[1], X[[2]])] == [5, 6]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.explain(tennis()[0]), "one row is needed, but got 14"),
        (lambda model: model.explain({"outlook": "sunny"}), "lacks the columns 'temperature'"),
        (lambda model: model.explain(["sunny"]), "has 1 features"),
        (lambda model: model.to_text(max_depth=-1), "max_depth must be"),
        (lambda model: model.rules(digits=0), "digits must be"),
        (lambda model: export_text(model, feature_names=["a"]), "must contain 4 elements"),
        (lambda model: export_text(model, class_names=["a"]), "must contain 2 elements"),
        (lambda model: export_text(model, decimals=-1), "decimals must be"),
        (lambda model: export_text(model, spacing=0), "spacing must be"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(ID3Classifier().fit(*tennis()))


@pytest.mark.parametrize(
    "method",
    ["to_text", "rules", "plot", "to_dot", "plot_pruning", "to_sql", "to_onnx", "to_sklearn"],
)
def test_an_export_needs_a_fit(method):
    with pytest.raises(NotFittedError):
        getattr(DecisionTreeClassifier(), method)()


def test_export_text_takes_scikit_learns_arguments():
    model = DecisionTreeClassifier().fit(column([0, 1, 1, 2, 3]), [0, 0, 1, 1, 0])
    names = {"feature_names": np.array(["age"]), "class_names": ["no", "yes"]}
    assert export_text(model, **names, max_depth=1, spacing=1, show_weights=True) == (
        "age <= 0.5 -> no (no: 1)\n"
        "age > 0.5 or missing\n"
        "| age <= 2.5 or missing -> yes (no: 1, yes: 2) ... 2 leaves not shown\n"
        "| age > 2.5 -> no (no: 1)\n"
    )
    with pytest.raises(TypeError, match=r"from rtree\.tree"):
        export_text(ScikitTree())


def test_a_rows_number_is_not_a_row():
    tree = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    with pytest.raises(TypeError, match="a row's values are needed, but got 1"):
        tree.explain(1)
