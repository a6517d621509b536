"""Tunes a forest and predicts a partitioned frame on a Dask cluster.

Needs `pip install "dask[dataframe,distributed]"`. The cluster here is two processes on this
machine; to use several machines, give `Client` the address of their scheduler instead.
"""

import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
from dask.distributed import Client, LocalCluster
from sklearn.model_selection import GridSearchCV

from rtree.ensemble import RandomForestClassifier


def make_orders(n_rows):
    """A table of text and numbers with gaps, and whether each order was late."""
    random = np.random.default_rng(0)
    carrier = random.choice(["air", "rail", "road"], n_rows)
    distance = random.exponential(500, n_rows)
    is_late = distance * np.where(carrier == "air", 0.3, 1) + random.normal(0, 200, n_rows) > 500
    distance[random.random(n_rows) < 0.05] = np.nan
    return pd.DataFrame({"carrier": carrier, "distance": distance}), is_late


def tune(X, y):
    """`n_jobs=-1` hands the fits to joblib's backend. Each forest keeps to its worker's share."""
    forest = RandomForestClassifier(30, random_state=0)
    return GridSearchCV(forest, {"min_samples_leaf": [1, 10, 50]}, cv=3, n_jobs=-1).fit(X, y)


def chance_of_late(partition, forest):
    return pd.Series(forest.predict_proba(partition)[:, 1], partition.index, name="late")


def predict(forest, frame):
    """The forest travels to the workers; the rows stay where they are."""
    return frame.map_partitions(chance_of_late, forest, meta=("late", float))


def local_cluster():
    """One thread a worker. The cluster listens on loopback only, and serves no dashboard."""
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        worker_dashboard_address="127.0.0.1:0",
    )


def main():
    X, y = make_orders(20_000)
    with local_cluster() as cluster, Client(cluster):
        with joblib.parallel_config(backend="dask"):
            search = tune(X, y)
        print(f"Best: {search.best_params_}, with accuracy {search.best_score_:.3f}")
        chances = predict(search.best_estimator_, dd.from_pandas(X, npartitions=4))
        print(f"Expected to be late: {chances.sum().compute():,.0f} of {len(X):,} orders")


if __name__ == "__main__":
    main()
