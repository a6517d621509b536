"""C4.5 (Quinlan, 1993 and 1996) as Weka's J48 grows it, before pruning.

Weights here count cases, so the tolerances are absolute. None of them touches a feature's values.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import fsum, isfinite, isnan, log2
from typing import NamedTuple

from rtree.reference.criteria import entropy
from rtree.reference.growth import grow
from rtree.reference.id3 import branch_per_level
from rtree.reference.search import Candidate, Search, midpoint
from rtree.reference.settings import Settings
from rtree.reference.tree import Node, Row, Split, total_weight

EPSILON = 1e-6


class _Offer(NamedTuple):
    split: Split
    gain: float  # in bits, for each case of the node


def grow_c45(rows: Iterable[Row], settings: Settings) -> Node:
    """Grows and collapses a C4.5 tree. The criterion should be entropy.

    The nodes' weights are those of `as_cases(rows)`.
    """
    cases = as_cases(rows)
    root = grow(cases, settings, lambda search: _choose(search, cases))
    for node in root.walk():
        # Collapsing: a subtree must make fewer training errors than a leaf would.
        if fsum(map(_errors, node.leaves())) >= _errors(node) - 0.001:
            node.make_leaf()
    return root


def as_cases(rows: Iterable[Row]) -> list[Row]:
    """The rows of positive weight, made heavier if need be so that their mean weight is 1."""
    rows = [row for row in rows if row.weight > 0]
    unit = min(total_weight(rows) / len(rows), 1.0)
    return [row._replace(weight=row.weight / unit) for row in rows]


def _errors(node: Node) -> float:
    return node.weight * (1 - max(node.value[0]))


def _at_least(a: float, b: float) -> bool:
    return b - a < EPSILON


def _choose(search: Search, all_cases: list[Row]) -> Candidate | None:
    settings = search.settings
    node = settings.criterion.leaf(search.rows)
    if not _at_least(node.weight, 2 * settings.min_samples_leaf) or _errors(node) < EPSILON:
        return None
    offers = [
        offer
        for feature, n_levels in enumerate(settings.n_levels)
        if (offer := (_nominal_offer if n_levels else _numeric_offer)(search, feature))
    ]

    # A feature that is close to an identifier has a huge gain, which must not set the standard.
    many_valued = [n > 0 and _at_least(n, 0.3 * search.root_weight) for n in settings.n_levels]
    gains = [o.gain for o in offers if all(many_valued) or not many_valued[o.split.feature]]
    if not gains:
        return None
    winner, record = None, 0.0
    for offer in offers:
        ratio = _gain_ratio(search, offer)
        if offer.gain >= fsum(gains) / len(gains) - 0.001 and ratio - record > EPSILON:
            winner, record = offer, ratio
    if winner is None:
        return None
    split = _with_seen_threshold(winner.split, search, all_cases)
    return Candidate(split, split.partition(search.rows), winner.gain * node.weight)


def _known(search: Search, feature: int) -> list[Row]:
    return [row for row in search.rows if not isnan(row.x[feature])]


def _nominal_offer(search: Search, feature: int) -> _Offer | None:
    split = branch_per_level(feature, search.settings.n_levels[feature])
    parts = split.partition(_known(search, feature))
    if sum(_at_least(total_weight(part), search.settings.min_samples_leaf) for part in parts) < 2:
        return None
    return _Offer(split, _gain(search, parts))


def _numeric_offer(search: Search, feature: int) -> _Offer | None:
    settings, known = search.settings, _known(search, feature)
    least = 0.1 * total_weight(known) / settings.criterion.n_classes[0]
    if _at_least(settings.min_samples_leaf, least):
        least = settings.min_samples_leaf
    elif not _at_least(25, least):
        least = 25

    best, record, n_cuts = None, 0.0, 0
    for value in search.values(feature)[:-1]:
        split = Split(feature, threshold=value)
        parts = split.partition(known)
        if all(_at_least(total_weight(part), least) for part in parts):
            n_cuts += 1
            if (gain := _gain(search, parts)) - record > EPSILON:
                best, record = split, gain
    if best is None:
        return None
    # Saying which cut was chosen takes information too.
    gain = record - log2(n_cuts) / total_weight(search.rows)
    return _Offer(best, gain) if gain >= EPSILON else None


def _gain(search: Search, parts: Sequence[list[Row]]) -> float:
    """What the known cases gain, spread over all the node's cases."""
    cost = search.settings.criterion.cost
    known = [row for part in parts for row in part]
    gain = (cost(known) - fsum(map(cost, parts))) / total_weight(search.rows)
    return gain if abs(gain * total_weight(known)) >= EPSILON else 0.0


def _gain_ratio(search: Search, offer: _Offer) -> float:
    """In the split information, the cases of unknown value count as one more branch."""
    unknown = [row for row in search.rows if isnan(row.x[offer.split.feature])]
    parts = [*offer.split.partition(_known(search, offer.split.feature)), unknown]
    information = entropy([total_weight(part) for part in parts])
    return offer.gain / information if information * total_weight(search.rows) >= EPSILON else 0.0


def _with_seen_threshold(split: Split, search: Search, all_cases: list[Row]) -> Split:
    """Moves a threshold to the largest training value that is not past the middle of its gap."""
    if split.threshold is None:
        return split
    gaps = pairwise(search.values(split.feature))
    low, high = next(gap for gap in gaps if gap[0] == split.threshold)
    limit = midpoint(low, high)
    if isfinite(low) and isfinite(high):
        # A value at the midpoint in decimal may lie just past it in binary.
        limit += 2**-50 * max(abs(low), abs(high))
    values = (row.x[split.feature] for row in all_cases)
    return Split(split.feature, threshold=max(v for v in values if v < high and v <= limit))
