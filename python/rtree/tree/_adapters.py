"""scikit-learn's three export functions, on top of our own text and pictures."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from rtree._export.extras import needs_package
from rtree._export.outline import Outline
from rtree._export.picture.content import MAX_DEPTH, MAX_LEAVES, MAX_LEVELS, Picture
from rtree._export.picture.dot import to_dot
from rtree._export.text import to_text
from rtree._export.words import Words

from ._exports import ExportsMixin, check_limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text


def export_text(
    decision_tree: ExportsMixin,
    *,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
    max_depth: int | None = 10,
    spacing: int = 3,
    decimals: int | None = 2,
    show_weights: bool = False,
) -> str:
    """`decision_tree.to_text()`, with scikit-learn's arguments.

    Numbers get `decimals + 2` significant digits, or more where a threshold needs them.
    `show_weights` lists every class at a leaf.
    """
    check_limits(max_depth=max_depth, decimals=decimals, spacing=spacing)
    words = _words(decision_tree, feature_names, class_names, decimals, max_levels=None)
    # scikit-learn also prints the tests of the nodes at max_depth.
    depth = None if max_depth is None else max_depth + 1
    return to_text(words, depth, all_counts=show_weights, spacing=spacing) + "\n"


def export_graphviz(
    decision_tree: ExportsMixin,
    out_file: str | os.PathLike[str] | TextIO | None = None,
    *,
    max_depth: int | None = None,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | bool | None = None,
    label: str = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int | None = 3,
    fontname: str = "helvetica",
) -> str | None:
    """`decision_tree.to_dot()`, with scikit-learn's arguments; uncut unless `max_depth` is set.

    It returns the text, or writes it to `out_file`. The picture has one style, so `label`,
    `filled`, `leaves_parallel`, `proportion`, `rounded` and `special_characters` change nothing.
    """
    check_limits(max_depth=max_depth, precision=precision)
    words = _words(decision_tree, feature_names, class_names, precision, MAX_LEVELS)
    picture = Picture(words, {}, None, max_depth, node_ids, impurity)
    dot = to_dot(picture, horizontal=rotate, font=fontname)
    if out_file is None:
        return dot
    if isinstance(out_file, str | os.PathLike):
        Path(out_file).write_text(dot, encoding="utf-8")
    else:
        out_file.write(dot)
    return None


def plot_tree(
    decision_tree: ExportsMixin,
    *,
    max_depth: int | None = None,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | bool | None = None,
    label: str = "all",
    filled: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = False,
    precision: int | None = 3,
    ax: "Axes | None" = None,
    fontsize: float | None = None,
) -> "list[Text]":
    """`decision_tree.plot()`, with scikit-learn's arguments. It returns the texts that it drew.

    It draws on `ax`, or in the current figure if there is one. Text is no larger than `fontsize`.
    The picture has one style, so `label`, `filled`, `proportion` and `rounded` change nothing.
    """
    check_limits(max_depth=max_depth, precision=precision)
    words = _words(decision_tree, feature_names, class_names, precision, MAX_LEVELS)
    n_leaves, depth = (MAX_LEAVES, MAX_DEPTH) if max_depth is None else (None, max_depth)
    picture = Picture(words, {}, n_leaves, depth, node_ids, impurity)
    with needs_package("matplotlib"):
        import matplotlib.pyplot as plt

        from rtree._export.picture.figure import draw
    if ax is None and plt.get_fignums():
        ax = plt.gca()
    if ax is not None:
        ax.clear()
    return draw(picture, ax, fontsize).texts


def _words(
    model: Any, feature_names: Any, class_names: Any, decimals: int | None, max_levels: int | None
) -> Words:
    """Describes the tree under the names that the caller gives."""
    if not isinstance(model, ExportsMixin):
        raise TypeError(f"decision_tree must be a tree from rtree.tree, but got {type(model)}")
    model._check_fitted()
    schema, outputs = model._schema, model._outputs
    if feature_names is not None:
        names = _names("feature_names", feature_names, len(schema.features))
        features = (replace(f, name=name) for f, name in zip(schema.features, names, strict=True))
        schema = replace(schema, features=tuple(features))
    classes = outputs[0].classes
    if not isinstance(class_names, bool | None) and classes is not None and len(outputs) == 1:
        names = _names("class_names", class_names, len(classes))
        outputs = (replace(outputs[0], classes=np.array(names, dtype=object)),)
    digits = None if decimals is None else decimals + 2
    return Words(Outline(model._tree, schema, outputs), digits, max_levels)


def _names(argument: str, given: Any, count: int) -> list[str]:
    names = [str(name) for name in given]
    if len(names) != count:
        raise ValueError(f"{argument} must contain {count} elements, got {len(names)}")
    return names
