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


@pytest.mark.parametrize(
    ("numbers", "shown"),
    [
        ([1e8, 1e8 + 1], ["100000000", "100000001"]),
        ([1_800_000_015.0, 0.5, np.nan], ["1800000015", "0.5", "nan"]),
        ([51.500011, 51.500034], ["51.500011", "51.500034"]),
        ([0.3, 0.1 + 0.2], ["0.3", "0.3"]),
        ([-1.7e308, 1.7e308, np.inf], ["-1.7e+308", "1.7e+308", "inf"]),
    ],
)
def test_numbers_that_differ_are_shown_to_differ(numbers, shown):
    assert str(Table({"x": numbers})).split() == ["x", *shown]
