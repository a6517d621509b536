"""What a node predicts, how impure it is, and what a split gains."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import fsum, log, log2

from rtree.reference.tree import Node, Row, total_weight

# Two sums are equal if they differ by less than this share of their size.
ROUNDING = 1e-12


def entropy(weights: Sequence[float]) -> float:
    """The entropy, in bits, of a choice among things with these weights."""
    total = fsum(weights)
    return fsum(weight / total * log2(total / weight) for weight in weights if weight > 0)


def mean(rows: Sequence[Row], output: int) -> float:
    """The weighted mean of one output."""
    return fsum(row.weight * row.y[output] for row in rows) / total_weight(rows)


def median(rows: Sequence[Row], output: int) -> float:
    """The weighted median of one output; the midpoint if two values share the middle."""
    rows = sorted(rows, key=lambda row: row.y[output])
    half = total_weight(rows) / 2
    running = list(accumulate(row.weight for row in rows))
    low = next(i for i, weight in enumerate(running) if weight >= half * (1 - ROUNDING))
    high = next(i for i, weight in enumerate(running) if weight > half * (1 + ROUNDING))
    return (rows[low].y[output] + rows[high].y[output]) / 2


@dataclass(frozen=True)
class Criterion:
    """A measure of impurity, by name. To classify, it needs each output's number of classes."""

    name: str
    n_classes: Sequence[int] = ()

    def value(self, rows: Sequence[Row], output: int) -> list[float]:
        """What the rows predict for one output: class fractions, or one number."""
        if not self.n_classes:
            return [(median if self.name == "absolute_error" else mean)(rows, output)]
        weights: list[list[float]] = [[] for _ in range(self.n_classes[output])]
        for row in rows:
            weights[int(row.y[output])].append(row.weight)
        total = total_weight(rows)
        return [fsum(of_class) / total for of_class in weights]

    def impurity(self, rows: Sequence[Row]) -> float:
        """The rows' impurity, averaged over the outputs."""
        n_outputs = len(rows[0].y)
        return fsum(self._impurity(rows, output) for output in range(n_outputs)) / n_outputs

    def cost(self, rows: Sequence[Row]) -> float:
        """Weight times impurity. A split's gain is the node's cost less its children's."""
        return total_weight(rows) * self.impurity(rows) if rows else 0.0

    def leaf(self, rows: Sequence[Row]) -> Node:
        """The leaf that holds these rows, of which there is at least one."""
        value = [self.value(rows, output) for output in range(len(rows[0].y))]
        return Node(len(rows), total_weight(rows), self.impurity(rows), value)

    def child(self, rows: Sequence[Row], parent: Node) -> Node:
        """Like `leaf`, but with no rows it predicts as its parent does."""
        return self.leaf(rows) if rows else Node(0, 0.0, 0.0, parent.value)

    def _impurity(self, rows: Sequence[Row], output: int) -> float:
        if len({row.y[output] for row in rows}) == 1:
            return 0.0
        value = self.value(rows, output)
        targets, centre = (row.y[output] for row in rows), value[0]
        match self.name:
            case "gini":
                return 1 - fsum(fraction**2 for fraction in value)
            case "entropy":
                return entropy(value)
            case "classification_error":
                return fsum(sorted(value)[:-1])  # 1 - max(value) would lose a light class's digits
            case "squared_error":
                losses = [(y - centre) ** 2 for y in targets]
            case "absolute_error":
                losses = [abs(y - centre) for y in targets]
            case "poisson":
                losses = [y * log(y / centre) if y > 0 else 0.0 for y in targets]
            case _:
                raise ValueError(f"there is no criterion called {self.name!r}")
        weighted = (row.weight * loss for row, loss in zip(rows, losses, strict=True))
        return fsum(weighted) / total_weight(rows)
