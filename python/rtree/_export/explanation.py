"""Why one row gets its prediction."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from rtree._export.outline import Branch, Condition, Interval, Outline
from rtree._export.row import Row
from rtree._export.words import POOL, Words, code_text, level_text, roundings
from rtree._input.schema import Feature
from rtree._table import Table

if TYPE_CHECKING:
    from rtree._native import Floats


@dataclass(frozen=True, repr=False)
class Explanation:
    """One row's way through a tree. It prints as a short account in words.

    Attributes
    ----------
    prediction : object
        What `predict` gives for the row; a tuple for several outputs.
    value : ndarray
        The row's class probabilities or predicted number; several outputs follow one another.
    baseline : ndarray
        The same at the root, before any feature is known.
    contributions : Table
        How far the tests on each feature moved the value, with a column for each entry of it.
        The baseline and a column's cells sum to the value.
    path : Table
        Each branch taken: its `node`, `feature`, the `reason`, and the `share` of the row.
    leaves : dict
        The share of the row in each leaf that it reaches. Only C4.5 reaches several.
    """

    prediction: Any
    value: Floats
    baseline: Floats
    contributions: Table
    path: Table
    leaves: dict[int, float]
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


def explain(words: Words, row: Row) -> Explanation:
    outline = words.outline
    shares, values = row.reach(outline.tree), outline.arrays["value"]
    taken = [branch for node in shares for branch in outline.branches(node)]
    taken = sorted((branch for branch in taken if branch.child in shares), key=lambda b: b.child)
    reasons = [_reason(words, row, branch) for branch in taken]

    moves = {branch.feature: np.zeros_like(values[0]) for branch in taken}
    for parent, child, feature, _, _ in taken:
        # Dividing a row tells nothing about it: those moves cancel, but for rounding.
        if not (outline.divides_rows and math.isnan(row.codes[feature])):
            moves[feature] += shares[child] * (values[child] - values[parent])
    names = [outline.features[feature].name for feature in moves]
    cells = np.reshape(list(moves.values()), (len(moves), len(values[0])))
    headings = _headings(outline)
    value, predictions = row.value(outline.tree), _predictions(outline, row)

    path = {
        "node": np.array([branch.child for branch in taken], dtype=np.int64),
        "feature": np.array([outline.features[b.feature].name for b in taken], dtype=object),
        "reason": np.array(reasons, dtype=object),
        "share": np.array([shares[branch.child] for branch in taken]),
    }
    summary = {"": ["(all rows)", *names, "(this row)"]}
    summary |= zip(headings, np.vstack([values[0], cells, value]).T, strict=True)
    lines = [_verdict(words, predictions), *_account(words, taken, reasons, shares)]
    return Explanation(
        prediction=predictions[0] if len(predictions) == 1 else tuple(predictions),
        value=value,
        baseline=values[0].copy(),
        contributions=Table(
            {"feature": np.array(names, dtype=object), **dict(zip(headings, cells.T, strict=True))}
        ),
        path=Table(path),
        leaves={node: share for node, share in shares.items() if outline.is_leaf(node)},
        _text="\n".join([*lines, "", "What each feature adds:", str(Table(summary))]),
    )


def _headings(outline: Outline) -> list[str]:
    """A distinct name for each entry of a node's value."""
    headings, several = [], len(outline.outputs) > 1
    for output in outline.outputs:
        if output.classes is None:
            headings.append(f"value({output.name})" if several else "value")
        else:
            prefix = f"{output.name}=" * several
            headings += [f"P({prefix}{label})" for label in output.classes]
    return headings


def _predictions(outline: Outline, row: Row) -> list[Any]:
    classes = [output.classes for output in outline.outputs if output.classes is not None]
    if not classes:
        return list(row.value(outline.tree).tolist())
    return [own.item(i) for own, i in zip(classes, row.classes(outline.tree), strict=True)]


def _verdict(words: Words, predictions: list[Any]) -> str:
    if words.outline.is_classifier:
        texts = [level_text(label) for label in predictions]
    else:
        texts = [words.number(output, number) for output, number in enumerate(predictions)]
    return "Prediction: " + "; ".join(words.per_output(texts))


def _account(
    words: Words, taken: list[Branch], reasons: list[str], shares: dict[int, float]
) -> Iterator[str]:
    """The steps in order. Each part of a divided row is indented under its share."""

    def leaf_line(node: int) -> str:
        return f"so it ends in leaf {node}: " + "; ".join(words.predictions(node, all_counts=True))

    if not taken:
        yield "  " + leaf_line(0)
    indents = {0: 1}
    for (parent, child, *_), reason in zip(taken, reasons, strict=True):
        yield "  " * indents[parent] + reason
        indents[child] = indents[parent] + (shares[child] < shares[parent])
        if words.outline.is_leaf(child):
            yield "  " * indents[child] + leaf_line(child)


def _reason(words: Words, row: Row, branch: Branch) -> str:
    _, _, index, condition, missing_share = branch
    feature, name, code = words.outline.features[index], words.name(index), row.codes.item(index)
    given = level_text(row.unlisted[index]) if index in row.unlisted else None
    if math.isnan(code):
        state = "missing" if given is None else f"{given}, which training never saw"
        if words.outline.divides_rows:
            part = f"{100 * missing_share:.3g}% of the row"
            return f"{name} is {state}; {part} follows {words.sentence(index, condition)}"
        if words.predicate(index, condition) == "is missing":
            return f"{name} is {state}" + ", so it counts as missing" * (given is not None)
        return f"{name} is {state}, so it follows {words.sentence(index, condition)}"
    if isinstance(condition, Interval):
        return f"{name} is {_comparison(feature, code, condition)}"
    shown = code_text(feature, code)
    if given is not None:
        shown = f"{given}, which counts as {POOL}"
    return f"{name} is {shown}{_membership(words, index, condition)}"


def _membership(words: Words, feature: int, condition: Condition) -> str:
    predicate = words.predicate(feature, replace(condition, missing=False))
    return "" if predicate.startswith(("= ", "is ")) else f", which is {predicate}"


def _comparison(feature: Feature, code: float, interval: Interval) -> str:
    """The value beside the threshold, both with as many digits as make the claim true."""
    cut = interval.up_to or interval.above
    assert cut is not None
    if cut.value == math.inf:
        return f"{code_text(feature, code)}, not missing"
    is_low = interval.up_to is not None
    shown, threshold = next(
        (shown, threshold)
        for shown, threshold in product(_spellings(feature, code), roundings(feature, cut))
        if (shown <= threshold) == is_low
    )
    is_time = feature.kind in ("date", "datetime", "time")
    relations = ("after", "not after") if is_time else ("above", "at most")
    return (
        f"{code_text(feature, shown)}, which is {relations[is_low]} {code_text(feature, threshold)}"
    )


def _spellings(feature: Feature, code: float) -> list[float]:
    """The code itself, after the shorter number that was typed if it is a float32."""
    with np.errstate(over="ignore"):
        narrow = np.float32(code)
    is_narrow = feature.kind == "number" and float(narrow) == code and not code.is_integer()
    return [float(str(narrow)), code] if is_narrow else [code]
