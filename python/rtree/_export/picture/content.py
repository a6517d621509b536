"""What a picture of a tree shows, apart from where it is drawn."""

import heapq
import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rtree._export.outline import Branch, Outline, Visit
from rtree._export.words import Words, counted
from rtree._table import printable

# Okabe and Ito's colours, then three of Paul Tol's: both sets suit colour-blind readers.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
    *("#332288", "#882255", "#999933"),
)
OTHER, TRACK, EDGE, INK, HIGHLIGHT = "#999999", "#E4E4E4", "#B4B4B4", "#222222", "#FFF3C4"

# What is shown by default.
MAX_LEAVES, MAX_DEPTH, MAX_LEVELS = 64, 12, 5

_LINE_LENGTH = 32
_THINNEST, _THICKEST = 0.8, 9.0


class Swatch(NamedTuple):
    colour: str
    text: str


class Segment(NamedTuple):
    colour: str
    share: float


@dataclass
class Box:
    """A node, or a stand-in for what was left out, and the edge that leads to it."""

    parent: int | None
    answer: str
    edge_width: float
    on_path: bool
    lines: list[str] = field(default_factory=list)
    bars: list[list[Segment]] = field(default_factory=list)
    is_cut: bool = False


class Picture:
    """Boxes in preorder, a legend, and notes. `path` holds the nodes to highlight."""

    def __init__(
        self,
        words: Words,
        path: Mapping[int, float],
        max_leaves: int | None,
        max_depth: int | None,
        node_ids: bool = False,
        impurity: bool = False,
    ) -> None:
        self.words, self.outline, self.path = words, words.outline, path
        self.node_ids, self.impurity = node_ids, impurity
        self.colours, self.legend = _colours(words)
        self.boxes: list[Box] = []
        shown = _choose_branches(self.outline, path, max_leaves, max_depth)
        self._add_boxes(shown)

        self.notes = ["An edge's width shows its share of the training rows.", *words.notes()]
        if path:
            self.notes.append("The dark edges are the way of the highlighted row.")
        if any(box.is_cut for box in self.boxes):
            total = self.outline.tree.n_leaves
            self.notes.append(
                f"Dashed boxes stand for parts not shown, of {total} leaves in all; "
                "raise max_leaves or max_depth to see more."
            )

    def _add_boxes(self, shown: dict[int, list[Branch]]) -> None:
        outline = self.outline
        pending: list[tuple[Visit | Box, int | None]] = [(Visit(0, 0, None, {}), None)]
        while pending:
            item, parent = pending.pop()
            index = len(self.boxes)
            if isinstance(item, Box):
                self.boxes.append(item)
                continue
            branches = shown.get(item.node, [])
            self.boxes.append(self._node_box(item, parent, is_open=bool(branches)))
            hidden = set(outline.children(item.node)) - {branch.child for branch in branches}
            if branches and hidden:
                pending.append((self._remainder_box(index, sorted(hidden)), index))
            pending.extend((item.step(branch), index) for branch in reversed(branches))

    def _node_box(self, visit: Visit, parent: int | None, is_open: bool) -> Box:
        outline, words, node = self.outline, self.words, visit.node
        answer = words.test(visit).removeprefix("= ") if visit.branch else ""
        box = Box(parent, _wrap(answer), self._edge_width([node]), node in self.path)
        if is_open:
            rows = counted(outline.arrays["n_rows"].item(node), "row")
            box.lines = [words.name(outline.arrays["feature"].item(node)), rows]
        else:
            box.lines = [line for text in words.predictions(node) for line in _leaf_lines(text)]
            box.bars = [self._bar(node, output) for output in range(len(outline.outputs))]
            box.is_cut = not outline.is_leaf(node)
        if box.is_cut:
            box.lines.append(f"{outline.leaf_counts[node]} leaves not shown")
        if self.impurity:
            box.lines.append(f"impurity {outline.arrays['impurity'].item(node):.3g}")
        if self.node_ids:
            box.lines.append(f"node {node}")
        box.lines = [_wrap(line) for line in box.lines]
        return box

    def _remainder_box(self, parent: int, nodes: list[int]) -> Box:
        rows = counted(int(self.outline.arrays["n_rows"][nodes].sum()), "row")
        lines = [f"{len(nodes)} more branches", rows]
        on_path = any(node in self.path for node in nodes)
        return Box(parent, "any other", self._edge_width(nodes), on_path, lines, is_cut=True)

    def _edge_width(self, nodes: list[int]) -> float:
        share = float(self.outline.arrays["weight_share"][nodes].sum())
        return _THINNEST + (_THICKEST - _THINNEST) * share

    def _bar(self, node: int, output: int) -> list[Segment]:
        values, colours = self.outline.values[output], self.colours[output]
        if self.outline.is_classifier:
            shares = {colour: values.item(node, index) for index, colour in colours.items()}
            rest = OTHER
        else:
            # Halved, so that the widest range cannot overflow.
            low, high = (end / 2 for end in self.outline.value_ranges[output])
            shares = {colours[0]: (values.item(node) / 2 - low) / (high - low) if high > low else 1}
            rest = TRACK
        shares[rest] = 1 - sum(shares.values())
        return [Segment(colour, share) for colour, share in shares.items() if share > 1e-9]


def _colours(words: Words) -> tuple[list[dict[int, str]], list[Swatch]]:
    """For each output, the colour of each of its commonest classes, or of its bar; and the key."""
    outline, colours, legend = words.outline, [], list[Swatch]()
    for index, output in enumerate(outline.outputs):
        prefix = f"{printable(output.name)}: " if len(outline.outputs) > 1 else ""
        if outline.is_classifier:
            commonest = np.argsort(-outline.values[index][0], kind="stable")
            # With too few colours for every output, each starts again and its bar is read by place.
            first = len(legend) if len(legend) + len(commonest) <= len(PALETTE) else 0
            named = dict(
                zip(sorted(commonest[: len(PALETTE)].tolist()), PALETTE[first:], strict=False)
            )
            legend += [Swatch(c, _wrap(prefix + words.label(index, i))) for i, c in named.items()]
            if len(commonest) > len(named):
                others = counted(len(commonest) - len(named), "other class", "other classes")
                legend.append(Swatch(OTHER, prefix + others))
        else:
            named = {0: PALETTE[index % len(PALETTE)]}
            low, high = (words.number(index, end) for end in outline.value_ranges[index])
            text = f"{printable(output.name)}, from {low} (empty bar) to {high} (full)"
            legend.append(Swatch(named[0], text))
        colours.append(named)
    return colours, legend


def _choose_branches(
    outline: Outline, path: Mapping[int, float], max_leaves: int | None, max_depth: int | None
) -> dict[int, list[Branch]]:
    """The branches to draw, by node. The highlighted path opens first, then the heaviest nodes."""

    def rank(node: int) -> tuple[float, float]:
        return -path.get(node, 0.0), -outline.arrays["weight_share"].item(node)

    shown = {}
    spare = math.inf if max_leaves is None else max_leaves - 1
    frontier = [(rank(0), 0, 0)]
    while frontier and spare > 0:
        _, node, depth = heapq.heappop(frontier)
        branches = outline.branches(node)
        if not branches or (max_depth is not None and depth >= max_depth and node not in path):
            continue
        if len(branches) - 1 > spare:
            # One more box stands for the rest.
            branches = sorted(heapq.nsmallest(int(spare), branches, key=lambda b: rank(b.child)))
            spare -= 1
        spare -= len(branches) - 1
        shown[node] = branches
        for branch in branches:
            heapq.heappush(frontier, (rank(branch.child), branch.child, depth + 1))
    return shown


def _leaf_lines(text: str) -> list[str]:
    """A prediction, with its evidence on a line of its own if the two are too long for one."""
    prediction, _, evidence = text.rpartition(" (")
    return [text] if len(text) <= _LINE_LENGTH else [prediction, f"({evidence}"]


def _wrap(text: str) -> str:
    """Long text on several lines. What is too long for four loses its middle."""
    lines = textwrap.wrap(text, _LINE_LENGTH, break_on_hyphens=False)
    return "\n".join(lines if len(lines) <= 4 else [lines[0], lines[1] + " ...", *lines[-2:]])
