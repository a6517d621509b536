"""ID3 (Quinlan, 1986): the greatest information gain, with a branch for each level."""

from collections.abc import Iterable, Iterator

from rtree.reference.growth import grow
from rtree.reference.search import Candidate, Search
from rtree.reference.settings import Settings
from rtree.reference.tree import Node, Row, Split, total_weight

LEAST_GAIN = 1e-6  # bits


def grow_id3(rows: Iterable[Row], settings: Settings) -> Node:
    """Grows an ID3 tree. The criterion should be entropy."""
    return grow(rows, settings, _choose)


def branch_per_level(feature: int, n_levels: int, missing: int | None = None) -> Split:
    """The test that gives each declared level a branch of its own."""
    levels = tuple(frozenset([level]) for level in range(n_levels))
    return Split(feature, levels=levels, missing=missing)


def _choose(search: Search) -> Candidate | None:
    best = search.best(map(search.score, _splits(search)))
    return best if best and best.gain / total_weight(search.rows) >= LEAST_GAIN else None


def _splits(search: Search) -> Iterator[Split]:
    for feature, n_levels in enumerate(search.settings.n_levels):
        if not n_levels:
            yield from search.cuts(feature)
        elif len(seen := search.values(feature)) >= 2:
            for branch in [int(level) for level in seen] if search.has_missing(feature) else [None]:
                yield branch_per_level(feature, n_levels, missing=branch)
