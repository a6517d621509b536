"""The one description of a tree's branches, which every export reads.

A *code* is the number that the core sees for a value (see `Feature`). Each branch has a
*condition*: the codes that take it, and whether a missing value does.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from rtree._input.schema import Feature, Output, Schema
from rtree._native import Tree

if TYPE_CHECKING:
    from rtree._native import Floats, Integers

# C4.5 prefers a class to an earlier one in its tie order only if it leads by more than this.
TIE_MARGIN = 1e-6


class Cut(NamedTuple):
    """A threshold. No training value of its node is nearer to it than `margin`."""

    value: float
    margin: float


@dataclass(frozen=True, slots=True)
class Interval:
    """The codes `above < x <= up_to`. An end that is None is open."""

    above: Cut | None
    up_to: Cut | None
    missing: bool

    @property
    def is_empty(self) -> bool:
        """Whether no value that is present meets it."""
        highest = self.up_to.value if self.up_to else math.inf
        return self.above is not None and self.above.value >= highest

    def __and__(self, other: Interval) -> Interval:
        above = max(filter(None, [self.above, other.above]), default=None)
        up_to = min(filter(None, [self.up_to, other.up_to]), default=None)
        return Interval(above, up_to, self.missing and other.missing)


@dataclass(frozen=True, slots=True)
class Levels:
    """The levels with these codes or, if `excluded`, all the others."""

    codes: frozenset[int]
    excluded: bool
    missing: bool

    def __and__(self, other: Levels) -> Levels:
        if self.excluded:
            codes = self.codes | other.codes if other.excluded else other.codes - self.codes
        else:
            codes = self.codes - other.codes if other.excluded else self.codes & other.codes
        return Levels(codes, self.excluded and other.excluded, self.missing and other.missing)


Condition: TypeAlias = Interval | Levels


class Branch(NamedTuple):
    """The way from `parent` to `child`."""

    parent: int
    child: int
    feature: int
    condition: Condition
    # The part of a row that comes this way if its value is missing. Unless the tree divides rows,
    # it is 1 or 0, as `condition.missing` says.
    missing_share: float


class Visit(NamedTuple):
    """A node, with the branch into it and all that is known there about each feature."""

    node: int
    depth: int
    branch: Branch | None
    known: dict[int, Condition]

    def step(self, branch: Branch) -> Visit:
        """The visit to one of the node's children."""
        condition, before = branch.condition, self.known.get(branch.feature)
        if before is not None:
            condition &= before  # type: ignore[operator]  # a feature has one kind of test
        return Visit(branch.child, self.depth + 1, branch, self.known | {branch.feature: condition})


def n_codes(feature: Feature) -> int:
    """The number of a category's codes, the pool's included."""
    return len(feature.levels) + bool(feature.pooled)


class Outline:
    """A fitted tree with its columns and targets. Nodes are numbered in preorder."""

    def __init__(self, tree: Tree, schema: Schema, outputs: Sequence[Output]) -> None:
        self.tree = tree
        self.features = schema.features
        self.outputs = outputs
        self.arrays = tree.arrays()
        self.is_classifier = tree.is_classifier
        self.divides_rows = bool((self.arrays["missing_branch"] == -1).any())

    def is_leaf(self, node: int) -> bool:
        return self.arrays["feature"].item(node) < 0

    @cached_property
    def leaves(self) -> Integers:
        return np.flatnonzero(self.arrays["feature"] < 0)

    @cached_property
    def tested_features(self) -> list[int]:
        return [feature for feature in np.unique(self.arrays["feature"]).tolist() if feature >= 0]

    def children(self, node: int) -> list[int]:
        start, end = self.arrays["child_starts"][node : node + 2].tolist()
        children: list[int] = self.arrays["children"][start:end].tolist()
        return children

    def branches(self, node: int) -> list[Branch]:
        """The node's branches in order. Each code takes exactly one."""
        if self.is_leaf(node):
            return []
        arrays, children = self.arrays, self.children(node)
        feature, missing = arrays["feature"].item(node), arrays["missing_branch"].item(node)
        threshold = arrays["threshold"].item(node)
        conditions: list[Condition]
        if not math.isnan(threshold):
            cut = Cut(threshold, arrays["margin"].item(node))
            conditions = [Interval(None, cut, missing == 0), Interval(cut, None, missing == 1)]
        elif node in arrays["subsets"]:
            # Levels that the node did not see follow missing values, so only one side is a list.
            listed = frozenset(arrays["subsets"][node][1 - missing])
            conditions = [Levels(listed, side == missing, side == missing) for side in (0, 1)]
        else:
            codes = range(len(children))
            conditions = [Levels(frozenset([code]), False, code == missing) for code in codes]
        if missing < 0:
            shares = self.tree.branch_shares(node)
        else:
            shares = [float(condition.missing) for condition in conditions]
        return [
            Branch(node, child, feature, condition, share)
            for child, condition, share in zip(children, conditions, shares, strict=True)
        ]

    def walk(self, max_depth: int | None = None) -> Iterator[Visit]:
        """Visits the nodes in preorder."""
        pending = [Visit(0, 0, None, {})]
        while pending:
            visit = pending.pop()
            yield visit
            if visit.depth != max_depth:
                pending.extend(map(visit.step, reversed(self.branches(visit.node))))

    @cached_property
    def values(self) -> list[Floats]:
        """For each output, nodes by class fractions, or by one number."""
        return np.split(self.arrays["value"], np.cumsum(self.tree.output_widths)[:-1], axis=1)

    @cached_property
    def value_ranges(self) -> list[tuple[float, float]]:
        """In regression, each output's least and greatest value at any node."""
        return [(float(values.min()), float(values.max())) for values in self.values]

    @cached_property
    def node_classes(self) -> list[Integers]:
        """For each output, the class that each node predicts."""
        return list(self.tree.node_classes().T)

    @cached_property
    def leaf_counts(self) -> list[int]:
        """The number of leaves at or below each node."""
        counts = [1] * self.tree.n_nodes
        for node in np.flatnonzero(self.arrays["feature"] >= 0)[::-1].tolist():
            counts[node] = sum(counts[child] for child in self.children(node))
        return counts

    def output_index(self, target: int | str | None) -> int:
        """The position of the output that `target` names or numbers."""
        names = [output.name for output in self.outputs]
        if target is None and len(names) == 1:
            return 0
        if isinstance(target, str) and target in names:
            return names.index(target)
        if isinstance(target, int | np.integer) and 0 <= target < len(names):
            return int(target)
        raise ValueError(f"target must be one of {names} or its position, but got {target!r}")
