"""The models in tests/saved, which every later release must open.

A directory there is never changed. When the format's version rises, run this file to add one.
"""

import datetime as dt
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.model_selection import KFold

from rtree import ensemble, tree
from rtree.pruning import CostComplexity, ErrorBased, Pessimistic, ReducedError

SAVED = Path(__file__).parent / "saved"


def frame():
    """A column of each kind. It is made without random numbers, which NumPy may change."""
    i = np.arange(40)
    X = pd.DataFrame(
        {
            "number": np.where(i == 3, -np.inf, i * 7 % 11 / 10),
            "text": [
                ["a", "it's", "naïve"][each % 3] if each % 13 else f"rare{each}" for each in i
            ],
            "code": pd.Categorical(i * i % 5),
            "size": pd.Categorical.from_codes(i // 3 % 3, ["S", "M", "L"], ordered=True),
            "flag": pd.array(i % 7 < 3),
            "at": pd.to_datetime(i * 17 % 40, unit="h", utc=True),
            "day": [dt.date(2024, 1, 1 + each * 5 % 9) for each in i],
            "clock": [dt.time(each * 3 % 8) for each in i],
            "wait": pd.to_timedelta(i * 11 % 6, unit="min"),
        }
    )
    return X.mask((i[:, np.newaxis] * 5 + np.arange(9) * 3) % 17 == 0)


def rows_for(model):
    return frame() if hasattr(model, "feature_names_in_") else frame()[["number"]].to_numpy()


def answers(model):
    X = rows_for(model)
    found = {"predict": model.predict(X).tolist(), "apply": model.apply(X).tolist()}
    if is_classifier(model) and model.n_outputs_ == 1:
        found["predict_proba"] = model.predict_proba(X).tolist()
    return found


def _fit_models():
    X, i = frame(), np.arange(40)
    numbers = (i % 3 * 4 + i // 3 % 3 * 2 + i * 7 % 11 / 5) / 3
    labels = pd.Categorical.from_codes(numbers.astype(int) % 3, ["red", "green", "blue"])
    by_folds = CostComplexity(cv=KFold(2), rule="min")
    small = {"max_leaf_nodes": 8, "min_category_count": 2, "random_state": 0}
    bagged = {"n_estimators": 2, "bootstrap": True, "oob_score": True, **small}
    return {
        "cart": tree.DecisionTreeClassifier(class_weight={"red": 2.5}, **small).fit(X, labels),
        "cart_of_two_outputs": tree.DecisionTreeClassifier(**small).fit(X, np.c_[i % 3, i % 2]),
        "cart_of_a_matrix": tree.DecisionTreeClassifier(pruning=ReducedError()).fit(
            rows_for(None), X["number"] > 0.5
        ),
        "regression": tree.DecisionTreeRegressor(pruning=by_folds, **small).fit(X, numbers),
        "id3": tree.ID3Classifier(pruning=Pessimistic()).fit(X, labels),
        "c45": tree.C45Classifier(pruning=ErrorBased(confidence=0.4)).fit(X.iloc[:, :5], labels),
        "random_forest": ensemble.RandomForestClassifier(**bagged).fit(X, labels, 1 + i % 2),
        "regression_forest": ensemble.RandomForestRegressor(**bagged).fit(X, numbers),
        "extra_trees": ensemble.ExtraTreesClassifier(2, **small).fit(X, i % 2),
        "extra_regression_trees": ensemble.ExtraTreesRegressor(2, **small).fit(X, numbers),
    }


if __name__ == "__main__":
    directory = SAVED / input("The format's version: ")
    directory.mkdir()
    for name, model in _fit_models().items():
        model.save(directory / f"{name}.json")
        (directory / f"{name}.pickle").write_bytes(pickle.dumps(model))
        (directory / f"{name}.answers").write_text(json.dumps(answers(model)) + "\n")
