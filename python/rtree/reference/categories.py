"""How CART divides the levels of a category into two sets."""

from collections.abc import Iterable, Iterator, Sequence
from math import isnan

from rtree.reference.criteria import mean, median
from rtree.reference.search import Candidate, Search
from rtree.reference.tree import Split

MAX_ORDERING_CLASSES = 16
MAX_REFINING_PASSES = 8


class Groups:
    """A node's rows by level and then, as one more group, those that have none."""

    def __init__(self, search: Search, feature: int) -> None:
        self.search, self.feature = search, feature
        self.criterion = search.settings.criterion
        self.levels = [int(level) for level in search.values(feature)]
        self.rows = [[r for r in search.rows if r.x[feature] == level] for level in self.levels]
        if missing := [row for row in search.rows if isnan(row.x[feature])]:
            self.rows.append(missing)
        self.numbers = range(len(self.rows))

    def best_split(self) -> Candidate | None:
        """The best allowed split or, where there are too many to try, a good one."""
        search, n_groups = self.search, len(self.rows)
        if n_groups < 2:
            return None
        if order := self._optimal_order():
            best = search.first_of_greatest([self._score(side) for side in _prefixes(order)])
            if search.allows(best):
                return best
        if n_groups <= (10 if self.criterion.name == "absolute_error" else 12):
            # An odd number has the first group's bit, and the last odd one has every bit.
            subsets = range(1, 2**n_groups - 1, 2)
            sides = [{group for group in self.numbers if bits >> group & 1} for bits in subsets]
            return search.best(map(self._score, sides))
        sides = [side for order in self._promising_orders() for side in _prefixes(order)]
        cuts = [self._score(side) for side in sides]
        start = search.best(cuts)
        return self._refine(sides[cuts.index(start)]) if start else None

    def random_split(self, uniform: Sequence[float]) -> Candidate | None:
        """The split in which each group's number picks its side."""
        if len(self.rows) < 2:
            return None
        side = {group for group in self.numbers if uniform[group] < 0.5}
        if len(side) in (0, len(self.rows)):
            side ^= {self.numbers[-1]}
        return self._score(side)

    def _score(self, side: set[int]) -> Candidate:
        """Scores these groups against the rest. The first group's side is the left."""
        branches = [int((group in side) != (0 in side)) for group in self.numbers]
        levels = tuple(
            frozenset(level for i, level in enumerate(self.levels) if branches[i] == branch)
            for branch in (0, 1)
        )
        missing = branches[-1] if len(self.rows) > len(self.levels) else None
        return self.search.score(Split(self.feature, levels=levels, missing=missing))

    def _optimal_order(self) -> list[int] | None:
        """An order of the groups that is known to have the best subset among its cuts."""
        rows = self.search.rows
        if len(rows[0].y) > 1:
            return None
        if self.criterion.name in ("squared_error", "poisson"):
            return _ascending([mean(group, 0) for group in self.rows])
        classes = {int(row.y[0]) for row in rows} if self.criterion.n_classes else set()
        return self._order_by_class(0, max(classes)) if len(classes) == 2 else None

    def _promising_orders(self) -> Iterator[list[int]]:
        for output in range(len(self.search.rows[0].y)):
            if self.criterion.n_classes:
                fractions = self.criterion.value(self.search.rows, output)
                heaviest = _ascending([-fraction for fraction in fractions])[:MAX_ORDERING_CLASSES]
                yield from (
                    self._order_by_class(output, c) for c in sorted(heaviest) if fractions[c]
                )
            else:
                yield _ascending([mean(group, output) for group in self.rows])
                if self.criterion.name == "absolute_error":
                    yield _ascending([median(group, output) for group in self.rows])

    def _order_by_class(self, output: int, label: int) -> list[int]:
        return _ascending([self.criterion.value(group, output)[label] for group in self.rows])

    def _refine(self, side: set[int]) -> Candidate:
        """Moves one group at a time to the other side, while that raises the gain."""
        best = self._score(side)
        for _ in range(MAX_REFINING_PASSES):
            before = best
            for group in self.numbers:
                moved = side ^ {group}
                if 0 < len(moved) < len(self.rows):
                    trial = self._score(moved)
                    if self.search.best([best, trial]) is trial:
                        best, side = trial, moved
            if best is before:
                break
        return best


def _prefixes(order: Sequence[int]) -> Iterable[set[int]]:
    return (set(order[:length]) for length in range(1, len(order)))


def _ascending(keys: Sequence[float]) -> list[int]:
    """Positions by ascending key. Keys that differ only by rounding stay in their order."""
    scale = max(map(abs, keys)) or 1.0
    return sorted(range(len(keys)), key=lambda i: round(keys[i] / scale, 9))
