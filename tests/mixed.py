"""Random tables with every kind of column, trees fitted to them, and rows that try their edges."""

from decimal import Decimal

import numpy as np
import pandas as pd

from rtree.ensemble import ExtraTreesRegressor, RandomForestClassifier
from rtree.pruning import CostComplexity
from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier

AWKWARD = ["p,q", "", "it's", 'a"b\\c', "<b>$x$", "naïve"]
# What a database driver gives for a NUMERIC column.
DECIMALS = [Decimal(1), Decimal("2.0")]
SIZES = ["small", "medium", "large", "huge"]

MODELS = {
    "cart": lambda: DecisionTreeClassifier(min_category_count=3),
    "random": lambda: DecisionTreeClassifier(splitter="random", random_state=0),
    "two_labels": lambda: DecisionTreeClassifier(max_leaf_nodes=12),
    "regression": lambda: DecisionTreeRegressor(min_category_count=3, max_depth=6),
    "two_numbers": lambda: DecisionTreeRegressor(max_leaf_nodes=12),
    "id3": lambda: ID3Classifier(max_depth=4),
    "c45": lambda: C45Classifier(pruning=None, min_samples_leaf=1, max_depth=4),
    "c45_pruned": lambda: C45Classifier(),
    "cart_pruned": lambda: DecisionTreeClassifier(pruning=CostComplexity(max_leaves=7)),
    "id3_pruned": lambda: ID3Classifier(pruning="pessimistic"),
}
FORESTS = {
    "forest": lambda: RandomForestClassifier(6, min_category_count=3, random_state=0),
    "forest_of_two_labels": lambda: RandomForestClassifier(4, max_depth=4, random_state=0),
    "extra_trees": lambda: ExtraTreesRegressor(5, random_state=0),
}


def column(values):
    return np.array(values, float).reshape(-1, 1)


def table(random, n_rows, missing):
    micros = random.integers(0, 4, n_rows) * 10 ** random.choice([0, 6, 11], n_rows)
    X = pd.DataFrame(
        {
            "x": random.normal(size=n_rows) * 10.0 ** random.choice([0, 0, 9, -300, 300]),
            "select": random.choice([-np.inf, -1.5, 0.1, 0.3, 7, np.inf], n_rows),
            "narrow": random.integers(0, 9, n_rows).astype(np.float32) / 10,
            "colour": random.choice(["red", "green", "blue", "grey"], n_rows),
            "town": [f"t{code}" for code in random.geometric(0.2, n_rows)],
            "code": pd.Categorical(random.choice([1, 2, 40, 3.5], n_rows)),
            "size": pd.Categorical(random.choice(SIZES[:3], n_rows), SIZES, ordered=True),
            "flag": pd.array(random.random(n_rows) < 0.5, "boolean"),
            "when": np.datetime64("1969-12-30", "us") + micros.astype("m8[us]"),
        }
    )
    return X.mask(random.random(X.shape) < missing)


def fitted(kind, seed, n_rows=60):
    """A model, and rows that are missing, unseen, infinite, or on and beside its thresholds."""
    random = np.random.default_rng(seed)
    X = table(random, n_rows, missing=random.choice([0, 0.15]))
    X = X[random.choice(X.columns, random.integers(1, 6), replace=False)]
    labels = random.choice(["no", "yes", "it's"][: random.integers(2, 4)], n_rows)
    y = {
        "two_labels": pd.DataFrame({"a": labels, "b": random.integers(0, 3, n_rows)}),
        "regression": random.normal(size=n_rows),
        "two_numbers": random.normal(size=(n_rows, 2)),
        "c45": pd.Series(pd.Categorical(labels, ["yes", "it's", "no"])),
        "extra_trees": random.normal(size=n_rows),
    }.get(kind.removeprefix("forest_of_"), labels)
    weights = random.choice([0.5, 1, 3], n_rows) if seed % 3 == 0 else None
    model = (MODELS | FORESTS)[kind]().fit(X, y, sample_weight=weights)

    new = table(random, n_rows, missing=0.25)
    new.loc[::7, "colour"] = "pink"
    new["code"] = new["code"].astype(float).where(new.index % 7 != 1, 99.0)
    new.loc[2::7, "size"] = "huge"
    new.loc[3::7, "x"] = np.inf
    probes = [X, new[X.columns]]
    arrays = model._native_trees()[0].arrays()
    for position, name in enumerate(X):
        cuts = arrays["threshold"][arrays["feature"] == position]
        if name == "when":
            cuts = np.floor(cuts[np.isfinite(cuts)]).astype(np.int64)
            values = np.concatenate([cuts, cuts + 1]).astype("M8[us]")
        elif X[name].dtype.kind == "f":
            values = np.concatenate([cuts, np.nextafter(cuts, np.inf)])
            values = values.astype(X[name].dtype)
        else:
            continue
        values = np.repeat(values, 3)
        probes.append(X.iloc[random.integers(0, n_rows, len(values))].assign(**{name: values}))
    rows = pd.concat([probe.astype({"code": float}) if "code" in X else probe for probe in probes])
    return model, rows.reset_index(drop=True)
