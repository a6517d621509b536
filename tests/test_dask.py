"""The Dask example, on a cluster of two local processes."""

import importlib
import sys
from pathlib import Path

import dask.dataframe as dd
import joblib
import pytest
from dask.distributed import Client


@pytest.fixture
def example(monkeypatch):
    # The workers inherit this path, and so can import the example's functions.
    monkeypatch.syspath_prepend(Path(__file__).resolve().parents[1] / "examples")
    return importlib.import_module("dask_cluster")


def test_a_cluster_gives_the_results_of_one_process_within_its_share_of_cores(example):
    def count_core_threads():
        tasks = Path("/proc/self/task").glob("*/comm")
        return sum(task.read_text().startswith("rtree-") for task in tasks)

    X, y = example.make_orders(3000)
    with joblib.parallel_config(backend="sequential"):
        expected = example.tune(X, y)
    with example.local_cluster() as cluster, Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            search = example.tune(X, y)
        chances = example.predict(search.best_estimator_, dd.from_pandas(X, npartitions=4))
        assert chances.compute().tolist() == expected.predict_proba(X)[:, 1].tolist()
        if sys.platform == "linux":
            assert list(client.run(count_core_threads).values()) == [1, 1]
    scores = (each.cv_results_["mean_test_score"].tolist() for each in (search, expected))
    assert next(scores) == next(scores)
