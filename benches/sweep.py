"""Every option and kind of input against scikit-learn, on tables made afresh from a seed."""

import argparse
from functools import partial

import numpy as np
from harness import compare, report_mean, trees_for
from scipy import sparse
from sklearn.feature_selection import mutual_info_classif

from rtree.impurity import split_table
from rtree.tree import C45Classifier, ID3Classifier

# What scikit-learn's own options must gain on a large input. Nothing may be slower.
OPTION_TARGET, LARGE_ROWS = 5, 100_000


def classes_of(score, count):
    return np.searchsorted(np.quantile(score, np.arange(1, count) / count), score)


def text_like(random, n_rows):
    """Sixty words a row, from a vocabulary of half as many words as rows, by Zipf's law."""
    n_words = n_rows // 2
    words = (n_words ** random.random((n_rows, 60))).astype(int) - 1
    places = np.arange(n_rows).repeat(60), words.ravel()
    X = sparse.csr_matrix((np.ones(words.size, np.float32), places), (n_rows, n_words))
    return X, classes_of(X @ (random.normal(size=n_words) * (random.random(n_words) < 0.1)), 2)


def cases(random, n_rows):
    """Each case's name, table, targets and settings."""
    X = random.standard_normal((n_rows, 20), np.float32)
    score = X[:, :6] @ random.normal(size=6) + X[:, 6] * X[:, 7] + random.normal(0, 0.5, n_rows)
    y, weights = classes_of(score, 2), {"sample_weight": random.uniform(0.2, 5, n_rows)}
    yield "gini", X, y, {}
    yield "squared error", X, score, {}
    yield "entropy", X, y, {"criterion": "entropy"}
    for criterion in ("gain_ratio", "classification_error"):
        yield criterion, X, y, {"criterion": "entropy", "ours": {"criterion": criterion}}
    yield "weights, gini", X, y, weights
    yield "weights, entropy", X, y, {"criterion": "entropy", **weights}
    yield "weights, squared error", X, score, weights
    yield "balanced classes", X, classes_of(score, 10) // 9, {"class_weight": "balanced"}
    for count in (20, 200):
        yield f"{count} classes", X, classes_of(score, count), {}
    yield "20 classes, entropy", X, classes_of(score, 20), {"criterion": "entropy"}
    yield "float64", X.astype(float), y, {}
    yield "integers", (X * 30).astype(int), y, {}
    yield "Fortran order", np.asfortranarray(X), y, {}
    yield "missing values", np.where(random.random(X.shape) < 0.15, np.nan, X), y, {}
    yield "skewed", np.exp(3 * X), y, {}
    yield "sorted", X[score.argsort()], np.sort(y), {}
    yield "half constant", X * (np.arange(20) < 10), y, {}
    yield "mostly zero", X * (X > 1.3), y, {}
    yield "binary", (X > 0).astype(np.float32), y, {}
    n_wide = n_rows // 50
    yield "wide", np.c_[X[:n_wide], random.random((n_wide, 2000), np.float32)], y[:n_wide], {}
    yield "stump", X, y, {"max_depth": 1}
    yield "max_leaf_nodes", X, y, {"max_leaf_nodes": 200}
    yield "min_samples_leaf", X, y, {"min_samples_leaf": 50}
    yield "max_features", X, y, {"max_features": "sqrt"}
    yield "ccp_alpha", X, y, {"ccp_alpha": 1e-4}
    for name, cls in [("ID3", ID3Classifier), ("C4.5", C45Classifier)]:
        yield name, X, y, {"criterion": "entropy", "ours": cls()}
    for pruner in ("cost_complexity", "reduced_error", "pessimistic", "error_based"):
        yield f"{pruner} pruning", X, y, {"ours": {"pruning": pruner}}

    yield "option: absolute error", X, score, {"criterion": "absolute_error"}
    yield "option: poisson", X, random.poisson(np.exp(score / 4)) * 1.0, {"criterion": "poisson"}
    yield "option: random splitter", X, y, {"splitter": "random"}
    yield "option: monotonic", X, score, {"monotonic_cst": [1, -1] + [0] * 18}
    yield "option: outputs, numbers", X, np.c_[score, X[:, 0] * score, score**2], {}
    yield "option: outputs, classes", X, np.c_[y, classes_of(score + X[:, 8], 4)], {}
    yield "option: sparse", *text_like(random, n_rows), {}


def compare_case(name, X, y, settings, target):
    settings = dict(settings)
    weights, own = settings.pop("sample_weight", None), settings.pop("ours", {})
    ours, theirs = trees_for(y, **settings)
    ours = ours.set_params(**own) if isinstance(own, dict) else own
    fits = (partial(tree.fit, X, y, sample_weight=weights) for tree in (ours, theirs))
    return compare(name, *fits, target, budget=0.3)


def sweep(n_rows, seed, words):
    print(f"\n{n_rows:,} rows, seed {seed}")
    ratios = []
    for name, X, y, settings in cases(np.random.default_rng(seed), n_rows):
        if not words or any(word in name for word in words):
            is_option = name.startswith("option") and n_rows >= LARGE_ROWS
            ratios.append(compare_case(name, X, y, settings, OPTION_TARGET if is_option else 1))
        if name == "gini" and not words:
            rankings = (partial(rank, X, y) for rank in (split_table, mutual_info_classif))
            compare("split_table, against mutual information", *rankings, 1, budget=0.3)
    report_mean("all cases", ratios)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the cases whose name has one of these")
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, LARGE_ROWS])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for n_rows in options.rows:
        sweep(n_rows, options.seed, options.words)
