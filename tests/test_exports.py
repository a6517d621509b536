"""What holds for every export."""

import pickle
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from mixed import column
from rtree.io import load
from rtree.tree import C45Classifier, DecisionTreeClassifier
from shipping import DIALECTS, assert_onnx_agrees, assert_same_model, assert_sql_agrees


def drawn(model):
    plt.switch_backend("agg")
    ax = model.plot()
    plt.close(ax.figure)
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize(
    "export",
    [
        lambda model: model.to_text(),
        lambda model: model.rules()["rule"].tolist(),
        lambda model: model.explain([np.nan]).path["reason"].tolist(),
        lambda model: [text for text in drawn(model) if "missing" in text],
        lambda model: [line for line in model.to_dot().splitlines() if "missing" in line],
        lambda model: model.to_sql(output="leaf"),
        lambda model: model.to_onnx().graph.node[0].SerializeToString(),
        lambda model: model.to_sklearn().tree_.missing_go_to_left[0],
    ],
    ids=["text", "rules", "explain", "plot", "dot", "sql", "onnx", "sklearn"],
)
def test_every_export_shows_where_missing_values_go(export):
    X = column([1, 2, 8, 9, np.nan])
    left, right = (DecisionTreeClassifier().fit(X, [0, 0, 1, 1, last]) for last in (0, 1))
    assert export(left) != export(right)


@pytest.mark.parametrize(
    ("method", "package"), [("plot", "matplotlib"), ("to_sql", "sqlglot"), ("to_onnx", "onnx")]
)
def test_a_missing_package_names_its_install_command(method, package, monkeypatch):
    for name in list(sys.modules):
        if name.startswith("rtree._export."):
            monkeypatch.delitem(sys.modules, name)
        elif name.partition(".")[0] == package:
            monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ModuleNotFoundError, match=f"pip install {package}$"):
        getattr(DecisionTreeClassifier().fit(column([0, 1]), [0, 1]), method)()


def test_optional_packages_are_not_imported_until_needed():
    code = "import sys, rtree.io; sys.exit(len({'matplotlib', 'onnx', 'sqlglot'} & {*sys.modules}))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture(scope="module")
def chain():
    X = pd.DataFrame({"x": np.arange(5000.0)})
    model = DecisionTreeClassifier().fit(X, X.index % 2)
    assert model.get_depth() == 4999
    return model, X[::333].reindex([*X.index[::333], -1])


def test_a_chain_prints(chain):
    model, _ = chain
    lines = model.to_text().splitlines()
    assert len(lines) == 9998
    assert lines[-1].endswith("(depth 4999) x > 4998.5 or missing -> 1 (1 of 1)")
    assert max(map(len, lines)) < 250
    assert model.rules()["rule"][2500] == "x > 2499.5 and <= 2500.5"
    assert model.explain([4999]).path.n_rows == 4999
    assert "of 5000 leaves in all" in model.to_dot(highlight=[4999])
    assert "4988 leaves not shown" in drawn(model)


def test_a_chain_ships(chain, tmp_path):
    model, X = chain
    model.save(tmp_path / "chain.json")
    assert_same_model(load(tmp_path / "chain.json"), model, X)
    assert_same_model(pickle.loads(pickle.dumps(model)), model, X)
    assert_onnx_agrees(model, X)
    np.testing.assert_array_equal(model.to_sklearn().apply(X), model.apply(X))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_chain_runs_as_sql(chain, dialect):
    assert_sql_agrees(*chain, dialect)


def test_a_c45_chain_is_refused_in_sql_and_runs_in_onnx():
    X = column(np.arange(250).repeat(40))
    model = C45Classifier(pruning=None).fit(X, X[:, 0] % 2)
    with pytest.raises(ValueError, match=r"C4\.5 tree \d+ deep; the limit is 200"):
        model.to_sql()
    assert_onnx_agrees(model, column([0, 99, 249, np.nan]))
