"""SQL for a row that C4.5 divides among several leaves.

A leaf's share of the row is the product of a factor for each branch above it: 1 if the row meets
the branch's condition, the branch's share if its value is missing, and otherwise 0.
"""

from collections.abc import Sequence

from rtree._export.outline import TIE_MARGIN, Branch, Outline
from rtree._export.sql.dialect import Dialect

# Databases limit an expression's depth to 1000, and each operator in a run adds one.
_MAX_DEPTH = 200
_TERMS_IN_A_RUN = 30
# Repeating the factors above a node makes the text longer, and bracketing the node's sum makes it
# deeper. SQLite's parser has room for only about 20 brackets.
_MOST_REPEATED_FACTORS = 24


class Blend:
    """Expressions over all the leaves that a row reaches."""

    def __init__(self, outline: Outline, dialect: Dialect) -> None:
        if outline.tree.depth > _MAX_DEPTH:
            raise ValueError(
                f"to_sql cannot divide rows in a C4.5 tree {outline.tree.depth} deep; the limit "
                f"is {_MAX_DEPTH}. Prune it, or set max_depth"
            )
        self.outline = outline
        self.dialect = dialect
        self._is_missing = {
            feature: dialect.is_missing(outline.features[feature])
            for feature in outline.tested_features
        }

    def _weighted(self, branches: list[Branch], numbers: list[float]) -> str:
        """The sum of some of a node's factors, each times its number."""
        dialect, feature = self.dialect, branches[0].feature
        pairs = list(zip(branches, numbers, strict=True))
        cases = " ".join(
            f"WHEN {dialect.meets(self.outline.features[feature], branch.condition)} "
            f"THEN {1 if number == 1 else dialect.number(number)}"
            for branch, number in pairs
        )
        mean = dialect.number(sum(branch.missing_share * number for branch, number in pairs))
        return f"CASE {cases} WHEN {self._is_missing[feature]} THEN {mean} ELSE 0 END"

    def _factor(self, branch: Branch) -> str:
        return self._weighted([branch], [1.0])

    def probability(self, index: int, node: int = 0) -> str:
        """The probability of one class, for a row that starts at `node`."""
        outline, fractions = self.outline, self.outline.values[0][:, index]
        terms: list[str] = []
        factors: list[str] = []
        while True:
            branches = [b for b in outline.branches(node) if fractions[b.child] > 0]
            if leaves := [branch for branch in branches if outline.is_leaf(branch.child)]:
                numbers = [fractions.item(leaf.child) for leaf in leaves]
                terms.append(" * ".join([*factors, self._weighted(leaves, numbers)]))
            forks = [branch for branch in branches if not outline.is_leaf(branch.child)]
            forks.sort(key=lambda branch: outline.leaf_counts[branch.child])
            # Only the smaller subtrees are bracketed, so these calls are never many deep.
            largest = forks.pop() if forks and len(factors) < _MOST_REPEATED_FACTORS else None
            for fork in forks:
                below = self.probability(index, fork.child)
                terms.append(" * ".join([*factors, self._factor(fork), below]))
            if largest is None:
                return _total(terms or [self.dialect.number(0.0)])
            factors.append(self._factor(largest))
            node = largest.child

    def label(self, labels: Sequence[str]) -> str:
        """Steps through the classes in their tie order, and keeps the best so far."""
        order = self.outline.tree.tie_order or range(len(labels))
        margin = self.dialect.number(TIE_MARGIN if self.outline.tree.tie_order else 0.0)
        if len(order) == 1:
            return labels[0]
        probabilities = [self.probability(index) for index in order]
        if len(order) == 2:
            first, second = (labels[index] for index in order)
            lead = f"{probabilities[1]}\n  - {probabilities[0]}"
            return f"CASE WHEN {lead} > {margin} THEN {second} ELSE {first} END"
        # Each step looks at p1, and moves the probabilities that are still to come down by one.
        queue, last = [f"p{place}" for place in range(1, len(order))], len(order) - 1
        leads = f"CASE WHEN p1 - top > {margin}"
        names = " ".join(f"WHEN {place} THEN {labels[index]}" for place, index in enumerate(order))
        start = ",\n  ".join(probabilities)
        return (
            f"(WITH RECURSIVE scan(step, best, top, {', '.join(queue)}) AS (\n"
            f"SELECT 0, 0, {start}\n"
            f"UNION ALL SELECT step + 1, {leads} THEN step + 1 ELSE best END, "
            f"{leads} THEN p1 ELSE top END, {', '.join([*queue[1:], queue[-1]])} "
            f"FROM scan WHERE step < {last})\n"
            f"SELECT CASE best {names} END FROM scan WHERE step = {last})"
        )

    def largest_leaf(self) -> str:
        """The leaf with the largest share, each multiplied in the core's order."""
        factors: list[str] = []
        rows = []
        for node, depth, branch, _ in self.outline.walk():
            if branch is not None:
                factors[depth - 1 :] = [self._factor(branch)]
                if self.outline.is_leaf(node):
                    rows.append(f"({node}, {' * '.join(factors)})")
        values = ",\n  ".join(rows)
        return (
            f"(WITH parts(leaf, part) AS (VALUES {values})\n"
            "SELECT leaf FROM parts ORDER BY part DESC, leaf LIMIT 1)"
        )


def _total(terms: list[str]) -> str:
    while len(terms) > 1:
        runs = range(0, len(terms), _TERMS_IN_A_RUN)
        terms = ["(" + "\n  + ".join(terms[i : i + _TERMS_IN_A_RUN]) + ")" for i in runs]
    return terms[0]
