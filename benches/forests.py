"""Random forests against scikit-learn, YDF and oneDAL, all on all cores."""

import argparse
import ctypes
import gc
import os
import pickle
from functools import partial

import daal4py
import datasets
import numpy as np
import ydf
from harness import best_time, compare, report, verdict
from peers import DEEP
from sklearn import ensemble as sklearn_ensemble
from sklearn.base import clone

from rtree import ensemble


def ydf_forest(X, y, n_trees, n_drawn):
    learner = ydf.RandomForestLearner(
        label="y",
        task=ydf.Task.REGRESSION if y.dtype.kind == "f" else ydf.Task.CLASSIFICATION,
        num_trees=n_trees,
        num_candidate_attributes=n_drawn,
        max_depth=DEEP,
        min_examples=1,
        compute_oob_performances=False,
        num_threads=os.cpu_count(),
    )
    learner.train({"x": X, "y": y}, verbose=0)


def onedal_forest(X, y, n_trees, n_drawn):
    training = daal4py.decision_forest_regression_training
    if y.dtype.kind != "f":
        training = partial(daal4py.decision_forest_classification_training, int(y.max()) + 1)
    training(
        fptype="float",
        method="hist",
        nTrees=n_trees,
        featuresPerNode=n_drawn,
        minObservationsInLeafNode=1,
    ).compute(X, y.astype(np.float32).reshape(-1, 1))


PEERS = {"YDF": ydf_forest, "oneDAL hist": onedal_forest}


class Mallinfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def allocated_bytes():
    """What glibc's allocator has handed out, from its mappings and from its heaps."""
    gc.collect()
    mallinfo = ctypes.CDLL("libc.so.6").mallinfo2
    mallinfo.restype = Mallinfo
    counts = mallinfo().counts
    return counts[4] + counts[7]


def fit_time(model, X, y):
    # A first call loads code and starts threads.
    clone(model).fit(X[:2000], y[:2000])
    return best_time(lambda: model.fit(X, y), most_runs=1)


def bytes_freed_by_clearing(model):
    before = allocated_bytes()
    vars(model).clear()
    return before - allocated_bytes()


def report_size(name, ours, theirs):
    sizes = f"rtree {ours / 1e6:6.1f} MB   scikit-learn {theirs / 1e6:6.1f} MB"
    print(f"{name:<44} {sizes}   {verdict(theirs / ours, 2)}", flush=True)


def run(name, options):
    X, y = datasets.LARGE[name]()
    rows = np.random.default_rng(0).permutation(len(y))[: options.rows]
    X, y = X[rows], y[rows]
    name = f"{name} {len(y):,}, {options.trees} trees"
    cls = "RandomForestRegressor" if y.dtype.kind == "f" else "RandomForestClassifier"
    ours = getattr(ensemble, cls)(options.trees, random_state=0)
    theirs = getattr(sklearn_ensemble, cls)(options.trees, random_state=0, n_jobs=-1)

    seconds, their_seconds = fit_time(ours, X, y), fit_time(theirs, X, y)
    report(f"{name}: fit", seconds, their_seconds, 8)
    for peer, fit in PEERS.items() if options.peers else ():
        call = partial(fit, X, y, options.trees, ours[0].max_features_)
        report(f"{name}: fit", seconds, best_time(call, most_runs=1), 2, peer)

    compare(f"{name}: predict", lambda: ours.predict(X), lambda: theirs.predict(X), 3, budget=0.5)
    # One thread is scikit-learn's quickest way with one row.
    row, theirs.n_jobs = X[:1], None
    compare(
        f"{name}: one row", lambda: ours.predict(row), lambda: theirs.predict(row), 100, budget=0.2
    )
    if options.pickle:
        report_size(f"{name}: pickle", len(pickle.dumps(ours)), len(pickle.dumps(theirs)))
    report_size(f"{name}: memory", *map(bytes_freed_by_clearing, (ours, theirs)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(datasets.LARGE)}; default all")
    parser.add_argument("--rows", type=int, help="the most rows of each data set")
    parser.add_argument("--trees", type=int, default=20)
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="scikit-learn only")
    parser.add_argument("--pickle", action="store_true", help="compare the pickles' sizes too")
    options = parser.parse_args()
    for name in options.names or datasets.LARGE:
        run(name, options)
