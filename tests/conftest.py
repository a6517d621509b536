import pytest

from rtree.tree._model import Model

# The core changes method with a node's size. These limits make small inputs take each method.
TUNINGS = {
    "default": {},
    "histograms": {"min_histogram_rows": 2, "max_bins": 3, "task_cells": 1},
    "unsorted": {"min_histogram_rows": 2**31, "max_presorted_cells": 0},
}


@pytest.fixture(params=TUNINGS.values(), ids=TUNINGS)
def every_engine_path(request, monkeypatch):
    monkeypatch.setattr(Model, "_tuning", request.param)


def pytest_configure(config):
    # Many tests use awkward text, the empty string among it, as classes.
    config.addinivalue_line("filterwarnings", "ignore:y has the class ''")
