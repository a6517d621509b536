"""SQL for a row that C4.5 divides among several leaves.

A leaf's share of the row is the product of a factor for each branch above it: 1 if the row meets
the branch's condition, the branch's share if its value is missing, and otherwise 0.
"""

from collections.abc import Sequence

from rtree._export.outline import TIE_MARGIN, Outline
from rtree._export.sql.dialect import Dialect

# Databases limit an expression's depth to 1000, and each operator in a run adds one.
_MAX_DEPTH = 500
_TERMS_IN_A_RUN = 100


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
        self.shares = self._leaf_shares()

    def _leaf_shares(self) -> dict[int, str]:
        outline, dialect = self.outline, self.dialect
        is_missing = {f: dialect.is_missing(outline.features[f]) for f in outline.tested_features}
        factors: list[str] = []
        shares = {}
        for node, depth, branch, _ in outline.walk():
            if branch is None:
                continue
            meets = dialect.meets(outline.features[branch.feature], branch.condition)
            factors[depth - 1 :] = [
                f"CASE WHEN {meets} THEN 1 WHEN {is_missing[branch.feature]} "
                f"THEN {dialect.number(branch.missing_share)} ELSE 0 END"
            ]
            if outline.is_leaf(node):
                shares[node] = " * ".join(factors)
        return shares

    def probability(self, index: int) -> str:
        fractions = self.outline.values[0][:, index].tolist()
        terms = [
            f"{share} * {self.dialect.number(fractions[leaf])}"
            for leaf, share in self.shares.items()
            if fractions[leaf] > 0
        ]
        terms = terms or [self.dialect.number(0.0)]
        while len(terms) > 1:
            runs = range(0, len(terms), _TERMS_IN_A_RUN)
            terms = ["(" + "\n  + ".join(terms[i : i + _TERMS_IN_A_RUN]) + ")" for i in runs]
        return terms[0]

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
        rows = ",\n  ".join(f"({leaf}, {share})" for leaf, share in self.shares.items())
        return (
            f"(WITH parts(leaf, part) AS (VALUES {rows})\n"
            "SELECT leaf FROM parts ORDER BY part DESC, leaf LIMIT 1)"
        )
