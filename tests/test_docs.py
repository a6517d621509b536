"""Runs each page's Python blocks from top to bottom, and checks the output that the page shows."""

import doctest
import re
from pathlib import Path

import pytest

from rtree.ensemble import RandomForestClassifier
from rtree.tree import DecisionTreeClassifier, DecisionTreeRegressor

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = re.compile(
    r"^```python\n(?P<code>.*?)^```\n(?:\s*^```text\n(?P<output>.*?)^```$)?", re.M | re.S
)


def examples(page):
    text = page.read_text(encoding="utf-8")
    return [(text.count("\n", 0, each.start("code")), each) for each in EXAMPLE.finditer(text)]


def lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {"__name__": "__main__"}
    for lines_above, example in examples(page):
        # The padding makes a traceback point at the page's own line.
        exec(compile("\n" * lines_above + example["code"], page, "exec"), namespace)
        printed = capsys.readouterr().out
        if example["output"] is not None:
            assert lines(printed) == lines(example["output"]), f"{page.name}:{lines_above}"


@pytest.mark.parametrize(
    "cls", [DecisionTreeClassifier, DecisionTreeRegressor, RandomForestClassifier]
)
def test_docstring(cls):
    (example,) = doctest.DocTestFinder(recurse=False).find(cls)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 0
    assert result.failed == 0
