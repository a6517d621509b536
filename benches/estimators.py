"""What the Python layer costs: small fits, single rows, AdaBoost's stumps, and frames of text."""

import sys

import datasets
import polars as pl
import pyarrow as pa
import sklearn.tree
from harness import compare
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.ensemble import AdaBoostClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import rtree.tree

OURS, THEIRS = rtree.tree.DecisionTreeClassifier, sklearn.tree.DecisionTreeClassifier


def compare_fits(name, ours, theirs, X, y, target=None):
    compare(f"fit, {name}", lambda: ours.fit(X, y), lambda: theirs.fit(X, y), target, budget=BUDGET)


def compare_predictions(name, ours, theirs, X):
    compare(f"predict, {name}", lambda: ours.predict(X), lambda: theirs.predict(X), budget=BUDGET)


def small_tables():
    for name, load, target in [("iris", load_iris, 3), ("breast cancer", load_breast_cancer, 10)]:
        for form, as_frame in [("array", False), ("frame", True)]:
            X, y = load(return_X_y=True, as_frame=as_frame)
            ours, theirs = OURS(), THEIRS()
            compare_fits(f"{name} {form}", ours, theirs, X, y, None if as_frame else target)
            compare_predictions(f"one row of {name} {form}", ours, theirs, X[:1])


def boosted_stumps(n_rows):
    ours, theirs = (AdaBoostClassifier(Tree(max_depth=1)) for Tree in (OURS, THEIRS))
    compare_fits("AdaBoost", ours, theirs, *datasets.continuous(n_rows), target=3)


def frames_of_text(n_rows):
    """scikit-learn needs an encoder, and then splits the codes as numbers."""
    table, y = (each[:n_rows] for each in datasets.flights_frame())
    text = table[datasets.FLIGHT_CATEGORIES]
    frames = {
        "pandas text": text,
        "pandas objects": text.astype(object),
        "pandas categoricals": text.astype("category"),
        "polars text": pl.from_pandas(text),
        "pyarrow text": pa.Table.from_pandas(text, preserve_index=False),
    }
    for name, X in frames.items():
        ours, theirs = OURS(max_depth=8), make_pipeline(OrdinalEncoder(), THEIRS(max_depth=8))
        compare_fits(name, ours, theirs, X, y)
        compare_predictions(name, ours, theirs, X)


IS_QUICK = "--quick" in sys.argv
BUDGET = 1e-9 if IS_QUICK else 2.0

if __name__ == "__main__":
    small_tables()
    boosted_stumps(200 if IS_QUICK else 20_000)
    frames_of_text(1000 if IS_QUICK else None)
