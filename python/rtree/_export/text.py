"""A tree as indented text, and as a table of rules."""

from typing import Any

import numpy as np

from rtree._export.outline import Interval, Outline, Visit
from rtree._export.words import Words, counted
from rtree._table import Table

# Deeper lines state their depth instead, or a long chain's text would be nearly all indentation.
_MAX_INDENT = 40


def to_text(
    words: Words,
    max_depth: int | None = None,
    node_ids: bool = False,
    all_counts: bool = False,
    spacing: int = 3,
) -> str:
    """A line for each branch, then the notes on routing."""
    outline, lines = words.outline, []
    for visit in outline.walk(max_depth):
        node, depth, branch, _ = visit
        ends_here = outline.is_leaf(node) or depth == max_depth
        if branch is None and not (ends_here or node_ids):
            continue
        line = ("|" + " " * spacing) * min(depth - 1, _MAX_INDENT)
        if depth - 1 > _MAX_INDENT:
            line += f"(depth {depth}) "
        if node_ids:
            line += f"[{node}] "
        line += f"{words.name(branch.feature)} {words.test(visit)}" if branch else "all rows"
        if ends_here:
            line += " -> " + "; ".join(words.predictions(node, all_counts))
        if ends_here and not outline.is_leaf(node):
            line += f" ... {counted(outline.leaf_counts[node], 'leaf', 'leaves')} not shown"
        lines.append(line)
    notes = words.notes()
    return "\n".join([*lines, "", *notes] if notes else lines)


def rules(words: Words) -> Table:
    """A row for each leaf."""
    outline = words.outline
    texts = [_rule(words, visit) for visit in outline.walk() if outline.is_leaf(visit.node)]
    leaves = outline.leaves
    columns: dict[str, Any] = {"leaf": leaves, "rule": np.array(texts, dtype=object)}
    for index, output in enumerate(outline.outputs):
        suffix = f"_{output.name}" if len(outline.outputs) > 1 else ""
        columns |= {name + suffix: cells for name, cells in _outcomes(outline, index).items()}
    columns["support"] = outline.arrays["weight_share"][leaves]
    columns["n_rows"] = outline.arrays["n_rows"][leaves]
    return Table(columns)


def _rule(words: Words, visit: Visit) -> str:
    parts = []
    for feature, condition in visit.known.items():
        two_sided = isinstance(condition, Interval) and condition.above and condition.up_to
        sentence = words.sentence(feature, condition)
        needs_brackets = (condition.missing or two_sided) and len(visit.known) > 1
        parts.append(f"({sentence})" if needs_brackets else sentence)
    return " and ".join(parts) or "all rows"


def _outcomes(outline: Outline, output: int) -> dict[str, Any]:
    leaves, values = outline.leaves, outline.values[output]
    classes = outline.outputs[output].classes
    if classes is None:
        return {"prediction": values[leaves, 0]}
    chosen = outline.node_classes[output][leaves]
    return {"prediction": classes[chosen], "confidence": values[leaves, chosen]}
