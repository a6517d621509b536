"""Rows, tests and nodes, and how a row finds its way down a tree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import fsum, isnan
from typing import NamedTuple


class Row(NamedTuple):
    """One example. Categories and classes are codes 0, 1, 2, ...; a missing value is NaN."""

    x: Sequence[float]
    y: Sequence[float]  # one target for each output
    weight: float = 1.0


def total_weight(rows: Iterable[Row]) -> float:
    """The sum of the rows' weights."""
    return fsum(row.weight for row in rows)


@dataclass(frozen=True)
class Split:
    """A test on one feature: `x <= threshold`, or which branch lists the level."""

    feature: int
    threshold: float | None = None
    levels: tuple[frozenset[int], ...] = ()  # of each branch
    missing: int | None = None  # the branch for missing and unlisted values; None divides the row

    @property
    def n_branches(self) -> int:
        """The number of children."""
        return len(self.levels) if self.threshold is None else 2

    def branch(self, x: Sequence[float]) -> int | None:
        """The branch that `x` takes, or None if it is divided among them all."""
        value = x[self.feature]
        if self.threshold is not None and not isnan(value):
            return 0 if value <= self.threshold else 1
        return next((i for i, levels in enumerate(self.levels) if value in levels), self.missing)

    def partition(self, rows: Iterable[Row]) -> list[list[Row]]:
        """The rows of each branch. A divided row follows the others in proportion."""
        parts: list[list[Row]] = [[] for _ in range(self.n_branches)]
        divided: list[Row] = []
        for row in rows:
            branch = self.branch(row.x)
            (divided if branch is None else parts[branch]).append(row)
        if divided:
            weights = [total_weight(part) for part in parts]
            known = fsum(weights)
            for part, weight in zip(parts, weights, strict=True):
                share = weight / known if known >= 1e-6 else 1 / len(parts)
                if share > 1e-6:
                    part.extend(row._replace(weight=row.weight * share) for row in divided)
        return parts


@dataclass(eq=False)
class Node:
    """What the training rows left at a node and, unless it is a leaf, its test and children."""

    n_rows: int
    weight: float
    impurity: float
    value: list[list[float]]  # for each output, its class fractions or its one number
    split: Split | None = None
    children: list["Node"] = field(default_factory=list, repr=False)

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in preorder."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def leaves(self) -> list["Node"]:
        """The leaves below this node, from left to right."""
        return [node for node in self.walk() if node.split is None]

    def make_leaf(self) -> None:
        """Cuts off everything below this node."""
        self.split, self.children = None, []

    def reach(self, x: Sequence[float]) -> Iterator[tuple["Node", float]]:
        """Each leaf that `x` reaches, with the share of it that arrives there."""
        pending = [(self, 1.0)]
        while pending:
            node, share = pending.pop()
            if node.split is None:
                yield node, share
            elif (branch := node.split.branch(x)) is not None:
                pending.append((node.children[branch], share))
            else:
                for child in reversed(node.children):
                    if child.weight > 0:
                        pending.append((child, share * child.weight / node.weight))

    def predict(self, x: Sequence[float]) -> list[list[float]]:
        """For each output, the class probabilities or the one number predicted for `x`."""
        prediction = [[0.0] * len(value) for value in self.value]
        for leaf, share in self.reach(x):
            for sums, value in zip(prediction, leaf.value, strict=True):
                for i, number in enumerate(value):
                    sums[i] += share * number
        return prediction
