"""A tree as one SQL expression.

The branch with the most leaves continues its parent's `CASE` instead of opening another. So the
nesting grows with the logarithm of the tree's size, never with its depth, which databases limit.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from rtree._export.outline import Branch, Levels, Outline
from rtree._export.sql.dialect import Dialect, dialect_named
from rtree._export.sql.divided import Blend
from rtree._input.schema import NumberedFeatures


def to_sql(
    outline: Outline, dialect_name: str, output: str, label: Any, target: int | str | None
) -> str:
    dialect = dialect_named(dialect_name)
    _check_names(outline, dialect)
    allowed = ["prediction", *["class", "probability"] * outline.is_classifier, "leaf"]
    if output not in allowed:
        raise ValueError(f"output must be one of {allowed}, but got {output!r}")
    if label is not None and output != "probability":
        raise ValueError(f"label={label!r} applies only to output='probability'")

    at_leaf: Callable[[int], str]
    if output == "leaf":
        at_leaf, blended = str, Blend.largest_leaf
    else:
        index = outline.output_index(target)
        classes = outline.outputs[index].classes
        if classes is None or output == "probability":
            column = 0 if classes is None else _class_index(list(classes), label)
            numbers = outline.values[index][:, column]
            at_leaf = lambda leaf: dialect.number(numbers.item(leaf))  # noqa: E731
            blended = partial(Blend.probability, index=column)
        else:
            labels, chosen = [dialect.literal(c) for c in classes], outline.node_classes[index]
            at_leaf = lambda leaf: labels[chosen.item(leaf)]  # noqa: E731
            blended = partial(Blend.label, labels=labels)

    whole = _cases(outline, dialect, at_leaf)
    if not outline.divides_rows:
        return whole
    return f"COALESCE({whole},\n{blended(Blend(outline, dialect))})"


def _class_index(classes: list[Any], label: Any) -> int:
    if label is None and len(classes) <= 2:
        return len(classes) - 1
    if label not in classes:
        names = ", ".join(map(str, classes))
        raise ValueError(f"output='probability' needs a label among {names}, but got {label!r}")
    return classes.index(label)


def _check_names(outline: Outline, dialect: Dialect) -> None:
    names = [outline.features[feature].name for feature in outline.tested_features]
    if "" in names:
        raise ValueError(
            "SQL cannot refer to a column whose name is empty; rename it and fit again"
        )
    if isinstance(outline.features, NumberedFeatures):
        return
    counts = Counter(dialect.identity(feature.name) for feature in outline.features)
    for name in names:
        if counts[dialect.identity(name)] > 1:
            raise ValueError(
                f"{dialect.name} cannot tell the column {name!r} from another that differs only "
                f"{dialect.blind_spot}; rename one and fit again"
            )


def _cases(outline: Outline, dialect: Dialect, at_leaf: Callable[[int], str]) -> str:
    """The result for a row that reaches one leaf whole, and NULL for a divided row."""
    parts: list[str] = []
    # Text to write, or a node with its nesting and whether its CASE is already open.
    pending: list[str | tuple[int, int, bool]] = [(0, 0, False)]
    while pending:
        task = pending.pop()
        if isinstance(task, str):
            parts.append(task)
            continue
        node, nesting, is_open = task
        margin = "\n" + "  " * (nesting + 1)
        branches = outline.branches(node)
        if not branches:
            parts.append(f"{margin}ELSE " * is_open + at_leaf(node))
            continue
        if not is_open:
            parts.append("CASE")
            pending.append(margin[:-2] + "END")
        if outline.divides_rows:
            feature = outline.features[branches[0].feature]
            parts.append(f"{margin}WHEN {dialect.is_missing(feature)} THEN NULL")
        last = max(branches, key=lambda b: (outline.leaf_counts[b.child], b.condition.missing))
        pending.append((last.child, nesting, True))
        for branch in reversed(branches):
            if branch is not last:
                pending.append((branch.child, nesting + 1, False))
                pending.append(f"{margin}WHEN {_takes(outline, dialect, branch, branches)} THEN ")
    return "".join(parts)


def _takes(outline: Outline, dialect: Dialect, branch: Branch, siblings: list[Branch]) -> str:
    """True for the rows that take `branch`."""
    feature = outline.features[branch.feature]
    if not branch.condition.missing:
        return dialect.meets(feature, branch.condition)
    # NULL, NaN and unknown levels are whatever the other branches turn down.
    if len(siblings) == 2:
        others = siblings[branch is siblings[0]].condition
    else:
        assert isinstance(branch.condition, Levels)
        others = Levels(branch.condition.codes, excluded=True, missing=False)
    return dialect.fails(dialect.meets(feature, others))
