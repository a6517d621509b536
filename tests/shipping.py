"""Runs a model's exports where they are meant to run, and compares them with `predict`."""

import datetime as dt
import os
import re
import sqlite3
from contextlib import contextmanager

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import psycopg
import pyarrow as pa
import pytest
from sklearn.base import is_classifier


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def as_arrow(X):
    """The frame with NaN and null both present among its missing numbers."""
    table = pa.Table.from_pandas(X, preserve_index=False)
    for position, name in enumerate(X):
        if X[name].dtype.kind == "f":
            is_null = X[name].isna().to_numpy() & (np.arange(len(X)) % 2 == 0)
            table = table.set_column(position, name, pa.array(X[name].to_numpy(), mask=is_null))
    return table.append_column("row_id", pa.array(range(len(X))))


def selector(cursor):
    return lambda sql: [
        row[0] for row in cursor.execute(f"SELECT {sql} FROM t ORDER BY row_id").fetchall()
    ]


@contextmanager
def in_duckdb(X):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.from_arrow(as_arrow(X)).create("t")
        yield selector(connection)


@contextmanager
def in_sqlite(X):
    def stored(value, row):
        if isinstance(value, dt.datetime):
            return value.isoformat(sep="T" if row % 2 else " ")
        return value.isoformat() if isinstance(value, dt.date | dt.time) else value

    table = as_arrow(X)
    rows = [[stored(value, row["row_id"]) for value in row.values()] for row in table.to_pylist()]
    connection = sqlite3.connect(":memory:")
    connection.execute(f"CREATE TABLE t({', '.join(map(quoted, table.column_names))})")
    connection.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", rows)
    yield selector(connection)
    connection.close()


@contextmanager
def in_postgres(X):
    address = os.environ["RTREE_TEST_POSTGRES"]
    table = as_arrow(X)
    types = duckdb.from_arrow(table).types
    renamed = {"DOUBLE": "DOUBLE PRECISION", "FLOAT": "REAL", "TINYINT": "SMALLINT"}
    columns = [
        f"{quoted(name)} {renamed.get(str(kind), re.sub('_(NS|MS|S)$', '', str(kind)))}"
        for name, kind in zip(table.column_names, types, strict=True)
    ]
    # A session's time zone must not matter.
    with psycopg.connect(address, options="-c TimeZone=Asia/Tokyo -c jit=off") as connection:
        connection.execute(f"CREATE TEMPORARY TABLE t({', '.join(columns)})")
        with connection.cursor().copy("COPY t FROM STDIN") as copy:
            for row in table.to_pylist():
                copy.write_row(list(row.values()))
        yield selector(connection)


DATABASES = {"duckdb": in_duckdb, "sqlite": in_sqlite, "postgres": in_postgres}
_NEEDS_SERVER = pytest.mark.skipif(
    "RTREE_TEST_POSTGRES" not in os.environ, reason="run it under .ci/postgres"
)
DIALECTS = ["duckdb", "sqlite", pytest.param("postgres", marks=_NEEDS_SERVER)]


def by_output(model, results):
    """Predictions or probabilities as a list with an entry for each output."""
    if model.n_outputs_ == 1:
        return [results]
    return results if isinstance(results, list) else list(results.T)


def assert_sql_agrees(model, X, dialect):
    with DATABASES[dialect](X) as select:
        assert select(model.to_sql(dialect, "leaf")) == model.apply(X).tolist()
        for target, expected in enumerate(by_output(model, model.predict(X))):
            assert select(model.to_sql(dialect, target=target)) == expected.tolist()
        if not is_classifier(model):
            return
        classes = by_output(model, model.classes_)
        for target, expected in enumerate(by_output(model, model.predict_proba(X))):
            for label, column in zip(classes[target], expected.T, strict=True):
                sql = model.to_sql(dialect, "probability", label=label, target=target)
                np.testing.assert_allclose(select(sql), column, rtol=1e-13)


def onnx_session(model):
    exported = model.to_onnx()
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported.SerializeToString(), options)


def assert_onnx_agrees(model, X):
    results = onnx_session(model).run(None, model.onnx_inputs(X))
    if not is_classifier(model):
        np.testing.assert_array_equal(results[0], model.predict(X), strict=True)
        return
    for labels, expected in zip(results[::2], by_output(model, model.predict(X)), strict=True):
        assert labels.tolist() == expected.tolist()
    for got, expected in zip(results[1::2], by_output(model, model.predict_proba(X)), strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-13)


def assert_same_model(copy, model, X):
    assert type(copy) is type(model)
    assert repr(copy) == repr(model)
    assert vars(copy).keys() == vars(model).keys() - {"_outline"}
    assert copy._schema == model._schema
    np.testing.assert_array_equal(copy.predict(X), model.predict(X), strict=True)
    for copied, tree in zip(copy._native_trees(), model._native_trees(), strict=True):
        np.testing.assert_equal(copied.arrays(), tree.arrays())
        assert copied.tie_order == tree.tie_order


def rows_meeting(rule, model, X):
    """Reads a rule as a person would, knowing only its words and the notes under the text."""
    features = {feature.name: feature for feature in model._schema.features}
    meets = np.ones(len(X), bool)
    for part in [] if rule == "all rows" else re.split(r" and (?!<=)", rule):
        part = part[1:-1] if part.startswith("(") else part
        name, predicate = part.split(" ", 1)
        meets &= _meets(features[name], X[name], predicate)
    return meets


def _meets(feature, column, predicate):
    words = [str(level) for level in feature.levels]
    if feature.kind in ("category", "ordered"):
        other = "(other)" if feature.pooled else None
        names = {level: str(level) for level in feature.levels}
        column = pd.Series(
            [None if pd.isna(v) else names.get(v, other) for v in column], dtype=object
        )
    missing = column.isna().to_numpy()
    fixed = {"is missing": missing, "is not missing": ~missing, "is anything": missing | ~missing}
    if predicate in fixed:
        return fixed[predicate]
    or_missing = predicate.endswith(" or missing")
    present = ~missing
    for test in predicate.removesuffix(" or missing").split(" and "):
        sign, operand = re.fullmatch(r"(<=|>|=|!=|in|not in) \{?(.*?)\}?", test).groups()
        if sign in ("<=", ">"):
            values = column.map(words.index, na_action="ignore").astype(float) if words else column
            read = {"number": np.float64, "ordered": words.index}.get(feature.kind, pd.Timestamp)
            values = values.astype(float) if feature.kind == "number" else values
            present &= (values <= read(operand)).to_numpy() == (sign == "<=")
        else:
            present &= column.isin(operand.split(", ")).to_numpy() == (sign in ("=", "in"))
    return present | (missing & or_missing)
