"""The loop that all the algorithms share: split a leaf, until no leaf can be split."""

from collections.abc import Callable, Iterable
from math import inf

from rtree.reference.search import Candidate, Search
from rtree.reference.settings import Settings
from rtree.reference.tree import Node, Row, total_weight


def grow(
    rows: Iterable[Row], settings: Settings, choose: Callable[[Search], Candidate | None]
) -> Node:
    """Grows a tree in which `choose` picks each node's split, or None for a leaf."""
    rows = [row for row in rows if row.weight > 0]
    waiting: list[tuple[Node, Search, Candidate]] = []  # in the order in which they were made

    def consider(node: Node, search: Search) -> Node:
        _clip(node, *search.bounds)
        candidate = choose(search) if _may_split(search) else None
        if candidate and _gains_enough(search, candidate):
            waiting.append((node, search, candidate))
        return node

    root = consider(settings.criterion.leaf(rows), Search(rows, settings, total_weight(rows)))
    n_leaves = 1
    while waiting and n_leaves < (settings.max_leaf_nodes or inf):
        # The order makes a difference only under `max_leaf_nodes`.
        to_beat = max(candidate.gain - search.tolerance for _, search, candidate in waiting)
        node, search, candidate = waiting.pop(
            next(i for i, (_, s, c) in enumerate(waiting) if c.gain + s.tolerance >= to_beat)
        )
        node.split = candidate.split
        for child in search.children(candidate):
            node.children.append(consider(settings.criterion.child(child.rows, node), child))
        n_leaves += len(node.children) - 1
    return root


def _may_split(search: Search) -> bool:
    return (
        len({tuple(row.y) for row in search.rows}) > 1
        and len(search.path) != search.settings.max_depth
        and len(search.rows) >= search.settings.min_samples_split
    )


def _gains_enough(search: Search, candidate: Candidate) -> bool:
    least = search.settings.min_impurity_decrease
    return least == 0 or (candidate.gain + search.tolerance) / search.root_weight >= least


def _clip(node: Node, low: float, high: float) -> None:
    """Keeps the predicted number, or the second class's fraction, within monotonic bounds."""
    value = node.value[0]
    if not low <= value[-1] <= high:
        clipped = min(max(value[-1], low), high)
        node.value = [[clipped] if len(value) == 1 else [1 - clipped, clipped]]
