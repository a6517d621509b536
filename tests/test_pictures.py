"""`plot`, `to_dot`, `plot_pruning` and scikit-learn's two names for pictures."""

import io
import shutil
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import same_color
from matplotlib.patches import FancyBboxPatch
from sklearn.datasets import load_diabetes, load_digits, load_iris

from mixed import AWKWARD, MODELS, column, fitted
from rtree._export.picture.content import HIGHLIGHT
from rtree.tree import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ID3Classifier,
    export_graphviz,
    plot_tree,
)
from textbook import tennis

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def drawn_texts(model, **options):
    return [text.get_text() for text in model.plot(**options).texts]


def rendered_texts(dot):
    done = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True)
    assert not done.stderr
    return [text.text for text in ElementTree.fromstring(done.stdout).findall(".//{*}text")]


def dot_texts(model, **options):
    return rendered_texts(model.to_dot(**options))


in_both_pictures = pytest.mark.parametrize(
    "texts_of", [drawn_texts, pytest.param(dot_texts, marks=needs_graphviz)]
)


def assert_tidy(ax):
    """No two texts or frames overlap, no text crosses a frame or an edge, and none is clipped."""
    ax.figure.draw_without_rendering()
    texts = [text.get_window_extent().padded(-0.5) for text in ax.texts if text.get_text()]
    frames = [p.get_window_extent() for p in ax.patches if isinstance(p, FancyBboxPatch)]

    def holds(outer, inner):
        return outer.contains(*inner.min) and outer.contains(*inner.max)

    assert all(holds(ax.bbox, box) for box in texts + frames)
    for boxes in (texts, frames):
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(holds(frame, text) for frame in frames for text in texts if frame.overlaps(text))
    for line in ax.lines:
        path = line.get_path().transformed(line.get_transform())
        assert not any(path.intersects_bbox(text, filled=False) for text in texts)


@pytest.mark.parametrize(
    ("cls", "load", "n_leaves"),
    [
        (DecisionTreeClassifier, load_iris, 3),
        (DecisionTreeRegressor, load_diabetes, 12),
        (DecisionTreeClassifier, load_digits, 60),
    ],
)
def test_nothing_overlaps_or_is_clipped(cls, load, n_leaves):
    assert_tidy(cls(max_leaf_nodes=n_leaves).fit(*load(return_X_y=True, as_frame=True)).plot())


@pytest.mark.parametrize("kind", MODELS)
def test_random_trees_are_tidy(kind):
    model, X = fitted(kind, seed=1)
    assert_tidy(model.plot(highlight=X[:1], max_leaves=10, node_ids=True))


def test_a_picture_fits_the_axes_that_it_is_given():
    _, (_, ax) = plt.subplots(1, 2)
    assert C45Classifier().fit(*tennis()).plot(ax=ax) is ax
    assert_tidy(ax)


@in_both_pictures
def test_a_picture_has_features_answers_leaves_and_a_legend(texts_of):
    model = DecisionTreeClassifier().fit(pd.DataFrame({"age": [1, 2, 8]}), ["no", "no", "yes"])
    assert {"age", "<= 5 or missing", "> 5", "no (2 of 2)", "no", "yes"} <= set(texts_of(model))


@in_both_pictures
def test_awkward_levels_are_shown_as_typed(texts_of):
    name = r"\N $a$ &amp; <i>]"
    X = pd.DataFrame({name: [*AWKWARD, "z", "z"]})
    texts = texts_of(ID3Classifier().fit(X, X[name]))
    for shown in ['""', "<b>$x$", 'a"b\\c', "it's", "naïve", '"p,q"']:
        # Once on its edge, and once in the legend.
        assert texts.count(shown) == 2
    assert name in texts


@in_both_pictures
def test_large_trees_and_long_lists_are_cut_and_say_so(texts_of):
    X = pd.DataFrame({"x": [f"L{code:03}" for code in range(300)] * 8})
    halves = " ".join(texts_of(DecisionTreeClassifier().fit(X, X.index % 2)))
    assert "in {L000, L002, L004, L006, L008, +145 more}" in halves
    multiway = " ".join(texts_of(ID3Classifier().fit(X, X.index % 2), max_leaves=5))
    assert "296 more branches" in multiway
    assert "of 300 leaves in all" in multiway


def test_the_highlighted_path_is_shown_however_deep():
    X = column(range(40))
    model = DecisionTreeClassifier().fit(X, np.arange(40) % 2)
    ax = model.plot(highlight=X[30], max_depth=3)
    marked = [patch for patch in ax.patches if same_color(patch.get_facecolor(), HIGHLIGHT)]
    assert len(marked) == model.decision_path(X[30:31]).nnz > 10
    assert model.to_dot(highlight=X[30], max_depth=3).count(HIGHLIGHT) == len(marked)


def test_an_edge_is_as_wide_as_its_rows():
    model = DecisionTreeClassifier().fit(column(range(10)), [0] + [1] * 9)
    thin, thick = (line.get_linewidth() for line in model.plot().lines)
    assert thick > 4 * thin


def test_plot_pruning_marks_the_limit_and_the_choice():
    X, y = load_diabetes(return_X_y=True)
    model = DecisionTreeRegressor(pruning="cost_complexity", max_depth=5).fit(X, y)
    lines = {line.get_label(): line for line in model.plot_pruning().lines}
    table = pd.DataFrame(model.pruning_table_)
    best = table.loc[table["cv_risk"].idxmin()]
    assert lines["lowest risk + 1 SE"].get_ydata()[0] == best["cv_risk"] + best["cv_se"]
    n_leaves = model.get_n_leaves()
    assert lines[f"chosen: {n_leaves} leaves"].get_xdata()[0] == n_leaves
    with pytest.raises(ValueError, match="pruning='cost_complexity'"):
        DecisionTreeRegressor().fit(X, y).plot_pruning()


NAMES = {"feature_names": ["age"], "class_names": ["no", "yes"]}


@needs_graphviz
def test_export_graphviz(tmp_path):
    model = DecisionTreeClassifier().fit(column([0, 1]), [0, 1])
    options = {**NAMES, "filled": True, "rounded": True, "node_ids": True}
    dot = export_graphviz(model, **options)
    assert {"age", "yes (1 of 1)", "impurity 0.5", "node 2"} <= set(rendered_texts(dot))
    stream = io.StringIO()
    for out_file in (stream, str(tmp_path / "tree.dot")):
        assert export_graphviz(model, out_file, **options) is None
    assert stream.getvalue() == (tmp_path / "tree.dot").read_text() == dot


def test_plot_tree_draws_in_the_current_figure():
    model = DecisionTreeClassifier().fit(column([0, 1]), [0, 1])
    figure = plt.figure(figsize=(12, 8))
    texts = plot_tree(model, **NAMES, filled=True, fontsize=9)
    assert {"age", "yes (1 of 1)"} <= {text.get_text() for text in texts}
    assert max(text.get_fontsize() for text in texts) == 9
    assert_tidy(figure.axes[0])


def test_a_long_class_does_not_break_its_counts_in_two():
    y = ["subtropical depression"] * 100 + ["storm"]
    ax = DecisionTreeClassifier().fit([[0]] * 100 + [[1]], y).plot()
    assert {"(100 of 100)", "storm (1 of 1)"} <= {text.get_text() for text in ax.texts}
