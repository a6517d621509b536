"""Pruning against rpart and scikit-learn. Needs `Rscript` with rpart (Debian's r-cran-rpart)."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import datasets
import numpy as np
from harness import best_time, compare, report
from sklearn import tree as sklearn_tree

from rtree.pruning import CostComplexity
from rtree.tree import DecisionTreeClassifier, DecisionTreeRegressor

# Prints the seconds of the fit alone, without starting R or reading the file.
RPART = """
library(rpart)
data <- read.csv(commandArgs(TRUE)[1], header = FALSE)
control <- rpart.control(cp = 0, minsplit = 2, xval = 10, maxsurrogate = 0, maxcompete = 0)
cat(system.time(rpart(V1 ~ ., data, method = "class", control = control))[["elapsed"]])
"""


def rpart_time(X, y):
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "fit.R"), Path(folder, "data.csv")
        script.write_text(RPART)
        np.savetxt(table, np.column_stack([y, X]), "%.9g", ",")
        return float(subprocess.check_output(["Rscript", script, table]))


def cross_validated(scale):
    X, y = datasets.flights()
    rows = np.random.default_rng(0).permutation(len(y))[: int(100_000 * scale)]
    X, y = X[rows], y[rows]
    ours = best_time(lambda: DecisionTreeClassifier(pruning="cost_complexity").fit(X, y))
    name = f"10-fold pruning, {len(y):,} flights"
    report(name, ours, rpart_time(X, y), 10, "rpart")
    plain = best_time(lambda: sklearn_tree.DecisionTreeClassifier().fit(X, y))
    report(name, ours, plain, 1, "one plain scikit-learn fit")


def path(scale):
    X, y = datasets.regression(int(300_000 * scale))
    tree = DecisionTreeRegressor().fit(X, y)
    compare(
        f"path of {tree.tree_.node_count:,} nodes",
        lambda: tree.prune(CostComplexity(alpha=0)),
        lambda: DecisionTreeRegressor().fit(X, y),
        target=1,
        peer_name="growing them",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="the share of the rows to use")
    scale = parser.parse_args().scale
    cross_validated(scale)
    path(scale)
