"""One tree from each of the other libraries, on all cores and from the raw array."""

import os
from functools import partial

import daal4py
import lightgbm
import numpy as np
import xgboost
import ydf

# Stands for "fully grown" in libraries that need a number.
DEEP = 1000


def ydf_cart(X, y, depth):
    task = ydf.Task.REGRESSION if y.dtype.kind == "f" else ydf.Task.CLASSIFICATION
    learner = ydf.CartLearner(
        label="y",
        task=task,
        max_depth=(depth or DEEP) + 1,
        min_examples=1,
        validation_ratio=0.0,
        num_threads=os.cpu_count(),
    )
    learner.train({"x": X, "y": y}, verbose=0)


def onedal(X, y, depth, method, n_trees=1):
    settings = {
        "fptype": "float",
        "method": method,
        "nTrees": n_trees,
        "bootstrap": False,
        "featuresPerNode": X.shape[1],
        "maxTreeDepth": depth or 0,
        "minObservationsInLeafNode": 1,
    }
    if y.dtype.kind == "f":
        training = daal4py.decision_forest_regression_training(**settings)
    else:
        training = daal4py.decision_forest_classification_training(int(y.max()) + 1, **settings)
    training.compute(X, y.astype(np.float32).reshape(-1, 1))


def xgboost_round(X, y, depth, method):
    settings = {"tree_method": method, "max_depth": depth or DEEP}
    settings |= {"min_child_weight": 0, "lambda": 0}
    matrix = xgboost.QuantileDMatrix if method == "hist" else xgboost.DMatrix
    xgboost.train(settings, matrix(X, y), num_boost_round=1)


def lightgbm_round(X, y, depth):
    settings = {"max_depth": depth, "num_leaves": 2**depth, "min_data_in_leaf": 1, "verbose": -1}
    lightgbm.train(settings, lightgbm.Dataset(X, y), num_boost_round=1)


def for_fit(X, y, depth):
    """The peers that can grow this tree, by name. The approximate ones are called `hist`."""
    peers = {
        "YDF": ydf_cart,
        "oneDAL exact": partial(onedal, method="defaultDense"),
        "oneDAL hist": partial(onedal, method="hist"),
    }
    # A round of boosting is one tree only for numbers and for two classes.
    if y.dtype.kind == "f" or y.max() == 1:
        peers["XGBoost exact"] = partial(xgboost_round, method="exact")
        if depth:
            peers["XGBoost hist"] = partial(xgboost_round, method="hist")
            peers["LightGBM hist"] = lightgbm_round
    return {name: partial(fit, X, y, depth) for name, fit in peers.items()}
