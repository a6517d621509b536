import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rtree._table import Table

COLUMNS = {"feature": ["outlook", "wind"], "gain": [0.24674982, 12.5], "best": [True, False]}


def test_prints_aligned():
    assert str(Table(COLUMNS)).splitlines() == [
        "feature     gain  best",
        "outlook  0.24675  True",
        "wind        12.5  False",
    ]


def test_converts_to_frames():
    table = Table(COLUMNS)
    assert pd.DataFrame(table).to_dict("list") == COLUMNS
    assert pl.DataFrame(table).to_dict(as_series=False) == COLUMNS
    assert pa.table(table).to_pydict() == COLUMNS


def test_text_stays_text():
    table = Table({"<i>": ["<b>x</b>", "a\nb\x1b[0m"]})
    assert "<th>&lt;i&gt;</th>" in table._repr_html_()
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in table._repr_html_()
    assert str(table).splitlines() == ["<i>", "<b>x</b>", r"a\nb\x1b[0m"]


def test_only_print_shows_all_of_a_long_table():
    table = Table({"n": np.arange(1000)})
    assert str(table).split() == ["n", *map(str, range(1000))]
    assert repr(table).split() == ["n", *map(str, range(30)), "...", *map(str, range(970, 1000))]


def test_survives_pickling():
    assert str(pickle.loads(pickle.dumps(Table(COLUMNS)))) == str(Table(COLUMNS))


def test_refuses_ragged_columns():
    with pytest.raises(ValueError, match="one length"):
        Table({"a": [1], "b": [1, 2]})
