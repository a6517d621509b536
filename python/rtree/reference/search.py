"""How a node scores the splits that it is offered, and picks one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import fsum, inf, isnan

from rtree.reference.criteria import ROUNDING, mean
from rtree.reference.settings import Settings
from rtree.reference.tree import Row, Split, total_weight


@dataclass(frozen=True)
class Candidate:
    """A split, the rows that it sends down each branch, and its gain."""

    split: Split
    parts: list[list[Row]]
    gain: float


@dataclass(frozen=True)
class Search:
    """A node that is looking for its split."""

    rows: list[Row]
    settings: Settings
    root_weight: float
    path: tuple[int, ...] = ()  # the branches taken from the root
    bounds: tuple[float, float] = (-inf, inf)  # on the prediction, from monotonic constraints

    @cached_property
    def cost(self) -> float:
        """The node's weight times its impurity."""
        return self.settings.criterion.cost(self.rows)

    @property
    def tolerance(self) -> float:
        """Gains that differ by no more than this are tied."""
        return ROUNDING * self.cost

    def values(self, feature: int) -> list[float]:
        """The feature's distinct values in this node, ascending."""
        return sorted({row.x[feature] for row in self.rows if not isnan(row.x[feature])})

    def has_missing(self, feature: int) -> bool:
        """Whether any row of this node lacks the feature."""
        return any(isnan(row.x[feature]) for row in self.rows)

    def score(self, split: Split) -> Candidate:
        """Tries a split. If it names no branch for missing values, they get the heaviest."""
        parts = split.partition(self.rows)
        if split.missing is None:
            weights = [total_weight(part) for part in parts]
            heavy = max(weights) * (1 - ROUNDING)
            split = replace(split, missing=max(i for i, w in enumerate(weights) if w >= heavy))
        return Candidate(split, parts, self.cost - fsum(map(self.settings.criterion.cost, parts)))

    def best(self, candidates: Iterable[Candidate | None]) -> Candidate | None:
        """The first of the allowed candidates of greatest gain, if any is allowed."""
        allowed = [c for c in candidates if c is not None and self.allows(c)]
        return self.first_of_greatest(allowed) if allowed else None

    def first_of_greatest(self, candidates: Sequence[Candidate]) -> Candidate:
        """The tie rule."""
        greatest = max(candidate.gain for candidate in candidates)
        return next(c for c in candidates if c.gain >= greatest - self.tolerance)

    def allows(self, candidate: Candidate) -> bool:
        """Whether the children meet every limit. Only ID3 has empty ones, and they are exempt."""
        settings = self.settings
        least_weight = settings.min_weight_fraction_leaf * self.root_weight * (1 - ROUNDING)
        for part in filter(None, candidate.parts):
            if len(part) < settings.min_samples_leaf or total_weight(part) < least_weight:
                return False
            outputs = range(len(part[0].y))
            if settings.criterion.name == "poisson" and any(mean(part, i) == 0 for i in outputs):
                return False
        direction = settings.direction(candidate.split.feature)
        if direction == 0:
            return True
        lower, higher = self._predictions(candidate)[::direction]
        slack = ROUNDING * max(abs(row.y[0]) for row in self.rows)
        return all(
            a <= b + slack for a, b in pairwise([self.bounds[0], lower, higher, self.bounds[1]])
        )

    def children(self, candidate: Candidate) -> list["Search"]:
        """The search of each child that the candidate makes."""
        bounds = [self.bounds] * len(candidate.parts)
        if direction := self.settings.direction(candidate.split.feature):
            middle = fsum(self._predictions(candidate)) / 2
            bounds = [(self.bounds[0], middle), (middle, self.bounds[1])][::direction]
        return [
            replace(self, rows=part, path=(*self.path, branch), bounds=bounds[branch])
            for branch, part in enumerate(candidate.parts)
        ]

    def cuts(self, feature: int) -> Iterator[Split]:
        """Every threshold of an ordered feature, with missing values on either side."""
        sides = [1, 0] if self.has_missing(feature) else [None]
        for low, high in pairwise(self.values(feature)):
            for side in sides:
                yield Split(feature, threshold=midpoint(low, high), missing=side)

    def _predictions(self, candidate: Candidate) -> list[float]:
        """Each child's predicted number, or its fraction of the second class."""
        return [self.settings.criterion.value(part, 0)[-1] for part in candidate.parts]


def midpoint(low: float, high: float) -> float:
    """Halfway between two values, or `low` where floats have nothing that separates them."""
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low
