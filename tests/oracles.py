"""Trees fitted by Weka and rpart, and their data. They are kept outside the repository."""

import csv
import json
from dataclasses import dataclass
from functools import cache
from math import nan
from pathlib import Path

import pandas as pd
import pytest

from rtree.reference import Row

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "oracles"

_ABSENT = pytest.mark.skip(reason=f"{FOLDER} is absent")


def cases(pattern):
    """Parameters such as "iris.j48-default" for a pattern such as "*.j48-*"."""
    if not FOLDER.is_dir():
        return [pytest.param(pattern, marks=_ABSENT)]
    names = sorted(path.stem for path in (FOLDER / "expected").glob(f"{pattern}.json"))
    assert names, f"no oracle matches {pattern}"
    return names


def expected(case):
    """A result file: its `dataset`, `options`, `tree`, `predictions` and so on."""
    return json.loads(_read(f"expected/{case}.json"))


def preorder(tree):
    """The nodes of a result file's tree."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.get("children", [])))


@dataclass(frozen=True)
class Dataset:
    features: list[str]
    target: str
    levels: dict[str, list[str]]  # of each nominal column, as declared
    rows: list[Row]  # levels and classes as codes in their declared order

    @property
    def n_levels(self):
        return [len(self.levels.get(name, [])) for name in self.features]

    @property
    def classes(self):
        """In their declared order; empty in regression."""
        return self.levels.get(self.target, [])

    def frame(self):
        """X and y for an estimator, with nominal columns as pandas categoricals."""
        cells = [[*row.x, *row.y] for row in self.rows]
        table = pd.DataFrame(cells, columns=[*self.features, self.target], dtype=float)
        for name, levels in self.levels.items():
            table[name] = pd.Categorical.from_codes(table[name].fillna(-1).astype(int), levels)
        return table[self.features], table[self.target]


@cache
def dataset(name):
    schema = json.loads(_read(f"data/{name}.schema.json"))
    features, target, levels = schema["features"], schema["target"], schema["levels"]

    def number(record, column):
        if not record[column]:
            return nan
        return levels[column].index(record[column]) if column in levels else float(record[column])

    records = csv.DictReader(_read(f"data/{name}.csv").splitlines())
    rows = [Row([number(r, column) for column in features], [number(r, target)]) for r in records]
    return Dataset(features, target, levels, rows)


def _read(path):
    if not FOLDER.is_dir():
        pytest.skip(f"{FOLDER} is absent")
    return (FOLDER / path).read_text(encoding="utf-8")
