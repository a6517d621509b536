"""`to_sql`, run in real databases. PostgreSQL takes part under `.ci/postgres`."""

import datetime as dt
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from mixed import AWKWARD, DECIMALS, column, fitted
from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier
from shipping import DATABASES, DIALECTS, assert_sql_agrees, in_duckdb, in_sqlite
from textbook import tennis

pytestmark = pytest.mark.filterwarnings("ignore:X has levels that were not seen")

every_dialect = pytest.mark.parametrize("dialect", DIALECTS)
every_algorithm = pytest.mark.parametrize(
    "model",
    [DecisionTreeClassifier(), ID3Classifier(), C45Classifier(pruning=None, min_samples_leaf=1)],
    ids=["cart", "id3", "c45"],
)


@every_dialect
@every_algorithm
def test_awkward_levels_and_labels_stay_text(dialect, model):
    levels = [*AWKWARD, "'); DROP TABLE t; --", "\\", "%s ? $1 :a", "two\nlines", "NULL"]
    X = pd.DataFrame({"x": levels * 2})
    model.fit(X, X["x"])
    assert model.get_n_leaves() == len(levels)
    assert_sql_agrees(model, pd.DataFrame({"x": [*levels, None, "new"]}), dialect)


@every_dialect
@every_algorithm
def test_reserved_words_quotes_and_our_own_aliases_as_names(dialect, model):
    names = ["order", 'a"b', "c`d", "it's", "t.x", "Größe kg", "p1", "top", "step", "leaf", "part"]
    X = pd.DataFrame(np.eye(len(names) + 1)[:, 1:].repeat(2, axis=0), columns=names)
    model.fit(X, np.minimum(np.arange(len(X)) // 2, 1) * (1 + np.arange(len(X)) // 2 % 2))
    assert set(model.tree_.feature) >= set(range(1, len(names), 2))
    assert_sql_agrees(model, pd.concat([X, X.mask(X > 0)]), dialect)


@every_dialect
@every_algorithm
def test_columns_named_true_and_false(dialect, model):
    """As `pandas.get_dummies` names them. In SQLite such a column hides the keyword."""
    x, flag = [0, 0, 1, 1, 1, np.nan, 0, 1], [True, False, True, False, True, True, False, False]
    X = pd.DataFrame({"x": x, "flag": flag, "True": 7, "False": 7})
    model.fit(X, X["flag"] & (X["x"] != 0))
    assert_sql_agrees(model, X, dialect)


@pytest.mark.parametrize("dialect", [each for each in DIALECTS if each != "sqlite"])
@pytest.mark.parametrize("levels", [("yes", "no"), ("T", "F"), ("True", "False")])
def test_a_column_of_yes_and_no_may_be_text_or_boolean(dialect, levels):
    X = pd.DataFrame({"x": [*levels, None]})
    model = DecisionTreeClassifier().fit(X, ["a", "b", "c"])
    assert_sql_agrees(model, pd.DataFrame({"x": [*levels, None, "unseen"]}), dialect)
    with DATABASES[dialect](pd.DataFrame({"x": pd.array([True, False, None])})) as select:
        assert select(model.to_sql(dialect)) == ["a", "b", "c"]


TIMES = {
    "date": [dt.date(1969, 12, 30) + dt.timedelta(days) for days in range(6)],
    "midnights": pd.date_range("2024-02-27", periods=6),
    "micros": pd.date_range("2024-02-28 23:59:59.999997", periods=6, freq="us"),
    "seconds": pd.date_range("2020-10-10 10:09:50", periods=6, freq="5s"),
    "zoned": pd.date_range("2024-10-27 01:00", periods=6, freq="1800500ms", tz="Europe/Paris"),
    "time": [dt.time(0), dt.time(0, 0, 0, 1), *(dt.time(hour) for hour in (5, 10, 15, 20))],
    "duration": pd.to_timedelta([-50, -25, -1e-3, 0, 24, 900], unit="h"),
}


@every_dialect
@pytest.mark.parametrize("kind", TIMES)
@pytest.mark.parametrize("step", [1, 2], ids=["beside", "on"])
def test_times_beside_and_on_thresholds(dialect, kind, step):
    X = pd.DataFrame({"at": TIMES[kind]})
    model = DecisionTreeRegressor().fit(X[::step], X.index[::step])
    if (dialect, kind) == ("sqlite", "duration"):
        with pytest.raises(ValueError, match="SQLite has no type for the durations in 'at'"):
            model.to_sql(dialect)
    else:
        assert_sql_agrees(model, X.reindex(range(7)), dialect)


@every_dialect
def test_every_double_is_written_exactly(dialect):
    bits = np.random.default_rng(0).integers(0, 0x7FE << 52, 100)
    values = np.concatenate([bits.view(float), [0, 5e-324, 0.1, 0.3, 1.5e308, 1.7e308]])
    values = np.concatenate([values, -values])
    X = pd.DataFrame({"x": np.concatenate([values, np.nextafter(values, np.inf)])})
    model = DecisionTreeRegressor().fit(X, X["x"].rank() / 7)
    assert model.get_n_leaves() == X["x"].nunique()
    assert_sql_agrees(model, X, dialect)


@every_dialect
def test_integers_beyond_the_precision_of_a_double(dialect):
    model = DecisionTreeClassifier().fit(pd.DataFrame({"x": [2**60, 2**60 + 1024]}), [0, 1])
    assert_sql_agrees(model, pd.DataFrame({"x": 2**60 + np.arange(500, 530)}), dialect)


@every_dialect
@pytest.mark.parametrize(
    "labels", [[False, True], [-1, 2**40], [1.0, 2.0], ["a", "a"], DECIMALS], ids=str
)
def test_labels_of_any_type(dialect, labels):
    X = pd.DataFrame({"x": [1, 1, 2, 2, np.nan]})
    assert_sql_agrees(C45Classifier().fit(X[:4], np.repeat(labels, 2)), X, dialect)


@every_dialect
def test_a_deep_c45_tree_divides_rows(dialect):
    X = pd.DataFrame({"x": np.arange(60.0).repeat(40)})
    model = C45Classifier(pruning=None).fit(X, X["x"] % 2)
    assert model.get_depth() > 50
    assert_sql_agrees(model, pd.DataFrame({"x": [0, 7, 30, np.nan]}), dialect)


@every_dialect
def test_leaves_that_tie_for_a_divided_row(dialect):
    assert_sql_agrees(*fitted("c45", seed=186), dialect)


def test_a_table_that_pandas_wrote_to_sqlite():
    X = pd.DataFrame({"day": TIMES["midnights"], "flag": [True, False] * 3})
    model = DecisionTreeRegressor().fit(X, [0, 9, 1, 8, 2, 7])
    with closing(sqlite3.connect(":memory:")) as connection:
        X.to_sql("t", connection)
        got = pd.read_sql(f"SELECT {model.to_sql('sqlite')} AS y FROM t", connection)
    assert got["y"].tolist() == [0, 9, 1, 8, 2, 7]


def test_an_enum_column_that_lacks_some_levels():
    model = ID3Classifier().fit(pd.DataFrame({"x": list("abc")}), [0, 1, 2])
    frame = duckdb.from_df(pd.DataFrame({"x": pd.Categorical(["b"])}))
    assert frame.select(model.to_sql()).fetchall() == [(1,)]


def test_an_absent_column_is_an_error_in_sqlite():
    sql = DecisionTreeClassifier().fit(column([0, 1]), [0, 1]).to_sql("sqlite")
    with (
        in_sqlite(pd.DataFrame({"other": [1]})) as select,
        pytest.raises(sqlite3.OperationalError, match="no such column: x0"),
    ):
        select(sql)


def test_the_probability_of_two_classes_is_the_second_by_default():
    X, y = tennis()
    model = DecisionTreeClassifier(max_depth=1).fit(X, y)
    with in_duckdb(X) as select:
        assert select(model.to_sql(output="probability")) == model.predict_proba(X)[:, 1].tolist()


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ({"x": [0, 1]}, [0, 1], {"dialect": "oracle"}, "dialect must be"),
        ({"x": [0, 1]}, [0, 1], {"output": "odds"}, "output must be one of"),
        ({"x": [0, 1]}, [0, 1], {"label": 1}, "applies only to output='probability'"),
        ({"x": [0, 1, 2]}, [0, 1, 2], {"output": "probability"}, "needs a label among 0, 1, 2"),
        ({"x": [0, 1]}, [[0, 1], [1, 0]], {}, "target must be one of"),
        ({"x": [0, 1], "X": [0, 0]}, [0, 1], {}, "differs only in case"),
        ({"x": [0, 1]}, np.uint64([0, 2**63]), {"dialect": "sqlite"}, "would round the integer"),
        ({"é" * 32: [0, 1], "é" * 33: [0, 0]}, [0, 1], {"dialect": "postgres"}, "first 63 bytes"),
        ({"é" * 31 + end: [0, 1] for end in "é€"}, [0, 1], {"dialect": "postgres"}, "63 bytes"),
        ({"": [0, 1]}, [0, 1], {}, "name is empty"),
        ({"x": ["a\0b", "c\0d"]}, [0, 1], {}, "NUL character"),
        ({"x": pd.Categorical(["a", 1])}, [0, 1], {}, "mix"),
    ],
)
def test_refusals(X, y, options, message):
    with pytest.raises(ValueError, match=message):
        DecisionTreeClassifier().fit(pd.DataFrame(X), y).to_sql(**options)
