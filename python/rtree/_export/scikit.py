"""Trees and forests as scikit-learn's own estimators.

Their private state differs between releases. So each estimator is first fitted to two made-up
rows, which leaves that state whole, and then its trees and classes are replaced.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rtree._export.outline import Branch, Interval, Outline
from rtree._input.schema import Feature, Output, Schema
from rtree._native import Tree

if TYPE_CHECKING:
    from rtree._native import Floats, Integers

# Criteria that scikit-learn lacks. They matter only if the copy is fitted again.
_NEAREST_CRITERION = {"gain_ratio": "entropy", "classification_error": "gini"}


def to_sklearn(
    cls: type,
    parameters: Mapping[str, Any],
    trees: Sequence[Tree],
    schema: Schema,
    outputs: Sequence[Output],
    allow_rounding: bool,
) -> Any:
    """An instance of `cls`, which is a class of scikit-learn's trees or forests."""
    for feature in schema.features:
        if feature.kind != "number" and not _is_boolean(feature):
            raise ValueError(
                f"scikit-learn's trees take only numbers, but the column {feature.name!r} is of "
                f"kind {feature.kind!r}; encode it as numbers and fit again, or use to_onnx"
            )
    model = cls(random_state=0)
    is_forest = "n_estimators" in model.get_params()
    if is_forest:
        model.set_params(n_estimators=1, bootstrap=False)
    X = np.repeat([[0.0], [1.0]], len(schema.features), axis=1)
    model.fit(X, np.repeat([[0], [1]], len(outputs), axis=1).squeeze())

    stump = model.estimators_[0] if is_forest else model
    members = [copy.copy(stump) for _ in trees] if is_forest else [model]
    for member, tree in zip(members, trees, strict=True):
        member.tree_ = _tree(stump.tree_, Outline(tree, schema, outputs), allow_rounding)
        _describe(member, parameters, outputs)
    if is_forest:
        _describe(model, parameters, outputs)
        model.estimators_ = members
        # It would list the bootstrap samples of the made-up rows.
        vars(model).pop("_n_samples", None)
    if schema.has_names:
        model.feature_names_in_ = np.array([f.name for f in schema.features], dtype=object)
    return model


def _is_boolean(feature: Feature) -> bool:
    # A threshold on an order is a threshold on 0 and 1 only if False comes first.
    is_plain = feature.kind == "category" or feature.levels == (False, True)
    return is_plain and {type(level) for level in feature.levels} == {bool}


def _describe(model: Any, parameters: Mapping[str, Any], outputs: Sequence[Output]) -> None:
    # Where scikit-learn has categorical_features, it means another encoding.
    names = model.get_params(deep=False).keys() & parameters.keys() - {"categorical_features"}
    model.set_params(**{name: copy.deepcopy(parameters[name]) for name in names})
    model.criterion = _NEAREST_CRITERION.get(model.criterion, model.criterion)
    classes = [output.classes.copy() for output in outputs if output.classes is not None]
    if len(classes) == 1:
        model.classes_, model.n_classes_ = classes[0], len(classes[0])
    elif classes:
        model.classes_, model.n_classes_ = classes, np.array([len(c) for c in classes])


def _tree(stump: Any, outline: Outline, allow_rounding: bool) -> Any:
    """A `sklearn.tree._tree.Tree`, laid out as `stump` is."""
    arrays, widths = outline.arrays, outline.tree.output_widths
    if outline.divides_rows or outline.tree.tie_order:
        raise ValueError(
            "scikit-learn's trees cannot divide a row with a missing value among branches, nor "
            "break ties, as C4.5 does; use to_onnx"
        )
    cls, (n_features, _, *other_arguments), state = stump.__reduce__()
    is_leaf = arrays["feature"] < 0
    # The stump's first node is a split and its second a leaf.
    nodes = state["nodes"][is_leaf.astype(np.intp)]
    splits = np.flatnonzero(~is_leaf)
    first_child = arrays["child_starts"][splits]
    nodes["left_child"][splits] = arrays["children"][first_child]
    nodes["right_child"][splits] = arrays["children"][first_child + 1]
    nodes["threshold"][splits] = _thresholds(outline, splits, allow_rounding)
    nodes["missing_go_to_left"] = arrays["missing_branch"] == 0
    for node in splits[np.isnan(arrays["threshold"][splits])].tolist():
        _split_booleans(nodes[node], outline, outline.branches(node))
    nodes["feature"], nodes["impurity"] = arrays["feature"], arrays["impurity"]
    nodes["n_node_samples"], nodes["weighted_n_node_samples"] = arrays["n_rows"], arrays["weight"]

    values = np.zeros((len(nodes), len(widths), max(widths)))
    for index, part in enumerate(outline.values):
        values[:, index, : widths[index]] = part
    tree = cls(n_features, np.array(widths, dtype=np.intp), *other_arguments)
    size = {"max_depth": outline.tree.depth, "node_count": len(nodes)}
    tree.__setstate__(state | size | {"nodes": nodes, "values": values})
    return tree


def _split_booleans(record: Any, outline: Outline, branches: list[Branch]) -> None:
    """scikit-learn reads a boolean as 0 or 1, so the branch that takes False goes on the left."""
    levels = outline.features[branches[0].feature].levels

    def takes(branch: Branch, level: bool) -> bool:
        assert not isinstance(branch.condition, Interval)
        if level not in levels:
            return branch.condition.missing
        return (levels.index(level) in branch.condition.codes) != branch.condition.excluded

    left, right = sorted(branches, key=lambda branch: not takes(branch, False))
    record["left_child"], record["right_child"] = left.child, right.child
    record["threshold"] = np.inf if takes(left, True) else 0.5
    record["missing_go_to_left"] = left.condition.missing


def _thresholds(outline: Outline, splits: Integers, allow_rounding: bool) -> Floats:
    """The thresholds, if rounding to float32 moves no training value across one."""
    threshold, margin = outline.arrays["threshold"][splits], outline.arrays["margin"][splits]
    with np.errstate(over="ignore", invalid="ignore"):
        below, above = ((threshold + side).astype(np.float32) for side in (-margin, margin))
    is_crossed = np.isfinite(threshold) & ((below > threshold) | (above <= threshold))
    if is_crossed.any() and not allow_rounding:
        first = is_crossed.argmax()
        name = outline.features[outline.arrays["feature"][splits[first]]].name
        raise ValueError(
            f"scikit-learn rounds its input to float32, which may move values of {name!r} across "
            f"the threshold {threshold.item(first)!r}; rescale or round that column and fit again, "
            "use to_onnx, or accept this with allow_rounding=True"
        )
    return _keep_decimals_in_place(threshold, margin)


@np.errstate(over="ignore", invalid="ignore")
def _keep_decimals_in_place(threshold: Floats, margin: Any) -> Floats:
    """In data such as 0.1 and 0.5, a new row is often the threshold itself, and 0.3 in float32 is
    above 0.3. Such a threshold moves by less than a float32's step, so that the row does not."""
    narrow = threshold.astype(np.float32)
    decimal, rounded = narrow.astype(str).astype(np.float64), narrow.astype(np.float64)
    is_decimal = np.abs(decimal - threshold) <= 1e-14 * (np.abs(threshold) + margin)
    goes_left = decimal <= threshold
    is_crossed = goes_left != (rounded <= threshold)
    has_room = margin > 2 * np.abs(np.spacing(narrow))
    moved = np.where(goes_left, rounded, np.nextafter(rounded, -np.inf))
    return np.where(is_decimal & is_crossed & has_room, moved, threshold)
