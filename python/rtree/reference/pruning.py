"""The four ways to prune, as the textbooks state them. Each `prune_` function changes its tree."""

from collections.abc import Callable, Sequence
from copy import copy
from math import exp, fsum, inf, log, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

from rtree.reference.criteria import ROUNDING, Criterion
from rtree.reference.tree import Node, Row, total_weight

EPSILON = 1e-6


def misclassified(node: Node) -> float:
    """Breiman's risk: the weight outside the heaviest class, averaged over the outputs."""
    return node.weight * fmean(1 - max(fractions) for fractions in node.value)


def weighted_impurity(node: Node) -> float:
    """scikit-learn's risk, and Breiman's in regression."""
    return node.weight * node.impurity


def loss(criterion: Criterion, prediction: Sequence[Sequence[float]], row: Row) -> float:
    """The error of a prediction for one row, averaged over the outputs."""

    def of_output(value: Sequence[float], y: float) -> float:
        if criterion.n_classes:
            first_best = next(i for i, p in enumerate(value) if p >= max(value) - ROUNDING)
            return float(y != first_best)
        if criterion.name == "poisson":
            return (y * log(y / value[0]) if y > 0 else 0.0) - y + value[0]
        return abs(y - value[0]) if criterion.name == "absolute_error" else (y - value[0]) ** 2

    return fmean(map(of_output, prediction, row.y))


def copy_of(root: Node) -> Node:
    """A tree that can be pruned while this one stays whole."""
    twins = {node: copy(node) for node in root.walk()}
    for twin in twins.values():
        twin.children = [twins[child] for child in twin.children]
    return twins[root]


class Step(NamedTuple):
    """The smallest subtree that is optimal from `alpha` on. Both numbers are per unit of weight."""

    alpha: float
    risk: float
    tree: Node


def cost_complexity_path(root: Node, risk: Callable[[Node], float]) -> list[Step]:
    """Breiman's sequence: cut the weakest links, again and again, until only the root is left."""

    def link(node: Node) -> float:
        leaves = node.leaves()
        return (risk(node) - fsum(map(risk, leaves))) / (len(leaves) - 1) / root.weight

    tree, alpha, steps = copy_of(root), 0.0, []
    while alpha < inf:
        for node in reversed(list(tree.walk())):
            if node.split and link(node) <= alpha + ROUNDING * risk(node) / root.weight:
                node.make_leaf()
        steps.append(Step(alpha, fsum(map(risk, tree.leaves())) / root.weight, copy_of(tree)))
        alpha = min((link(node) for node in tree.walk() if node.split), default=inf)
    return steps


def subtree_at(path: Sequence[Step], alpha: float) -> Node:
    """The smallest subtree that minimises risk + alpha * leaves."""
    return [step.tree for step in path if step.alpha <= alpha * (1 + ROUNDING)][-1]


def cross_validate(
    path: Sequence[Step],
    folds: Sequence[tuple[Sequence[Step], Sequence[Row]]],
    criterion: Criterion,
) -> list[tuple[float, float]]:
    """Each step's mean held-out loss and its standard error, given each fold's path and rows."""
    estimates = []
    for step, following in zip(path, [*path[1:], None], strict=True):
        alpha = sqrt(step.alpha * following.alpha) if following else inf
        losses = [
            (row.weight, loss(criterion, subtree_at(own_path, alpha).predict(row.x), row))
            for own_path, held_out in folds
            for row in held_out
        ]
        total = fsum(weight for weight, _ in losses)
        mean = fsum(weight * lost for weight, lost in losses) / total
        spread = sqrt(fsum((weight * (lost - mean)) ** 2 for weight, lost in losses))
        estimates.append((mean, spread / total))
    return estimates


def prune_reduced_error(root: Node, validation: Sequence[Row], criterion: Criterion) -> None:
    """From the bottom up, makes a leaf of each node where that does not raise the error."""
    # The part of a divided row that reaches a node is the sum of the parts at its leaves.
    reached = [(row, dict(root.reach(row.x))) for row in validation]
    errors = {
        node: fsum(
            row.weight * shares[leaf] * loss(criterion, node.value, row)
            for row, shares in reached
            for leaf in node.leaves()
            if leaf in shares
        )
        for node in root.walk()
    }
    for node in reversed(list(root.walk())):
        if errors[node] <= fsum(errors[leaf] for leaf in node.leaves()) * (1 + ROUNDING):
            node.make_leaf()


def _cases_per_weight(root: Node) -> float:
    """Weights count cases, but the mean row counts as at least one."""
    return max(1.0, root.n_rows / root.weight)


def prune_pessimistic(root: Node) -> None:
    """From the top down, keeps a subtree only if it beats a leaf by over its standard error."""
    unit = _cases_per_weight(root)
    for node in root.walk():
        if node.split:
            leaves = [leaf for leaf in node.leaves() if leaf.weight > 0]
            cases, errors = node.weight * unit, fsum(map(misclassified, leaves)) * unit
            errors += len(leaves) / 2
            standard_error = sqrt(max(errors * (cases - errors) / cases, 0))
            if misclassified(node) * unit + 1 / 2 <= (errors + standard_error) * (1 + ROUNDING):
                node.make_leaf()


def estimated_errors(cases: float, errors: float, confidence: float) -> float:
    """C4.5's upper confidence limit on the errors of a leaf."""
    if cases < EPSILON:
        return 0.0
    if errors < 1:
        flawless = cases * (1 - exp(log(confidence) / cases))
        return (1 - errors) * flawless + errors * estimated_errors(cases, 1, confidence)
    if errors + 0.5 >= cases:
        return max(cases, errors)
    z, rate = NormalDist().inv_cdf(1 - confidence), (errors + 0.5) / cases
    spread = z * sqrt(rate * (1 - rate) / cases + z**2 / (4 * cases**2))
    return cases * (rate + z**2 / (2 * cases) + spread) / (1 + z**2 / cases)


def prune_error_based(
    root: Node,
    training: Sequence[Row],
    criterion: Criterion,
    confidence: float = 0.25,
    subtree_raising: bool = True,
) -> None:
    """From the bottom up, replaces a subtree by a leaf or by its heaviest branch, as C4.5 does."""
    unit = _cases_per_weight(root)
    scale = root.weight / total_weight(training)
    rows = [row._replace(weight=row.weight * scale) for row in training if row.weight > 0]

    def estimate(leaves: Sequence[Node]) -> float:
        counts = ((leaf.weight * unit, misclassified(leaf) * unit) for leaf in leaves)
        return fsum(estimated_errors(cases, errors, confidence) for cases, errors in counts)

    def is_good_enough(smaller: float, larger: float) -> bool:
        return smaller - (larger + 0.1) < EPSILON

    pending = [(root, rows, False)]
    while pending:
        node, rows, are_children_pruned = pending.pop()
        if node.split is None:
            continue
        if not are_children_pruned:
            pending.append((node, rows, True))
            parts = zip(node.children, node.split.partition(rows), strict=True)
            pending.extend((child, part, False) for child, part in parts)
            continue
        heaviest = node.children[0]
        for child in node.children:
            if (heaviest.weight - child.weight) * unit < EPSILON:
                heaviest = child
        raised = _refilled(heaviest, rows, criterion)
        as_leaf, as_tree = estimate([node]), estimate(node.leaves())
        as_branch = estimate(raised.leaves()) if subtree_raising else inf
        if is_good_enough(as_leaf, as_tree) and is_good_enough(as_leaf, as_branch):
            node.make_leaf()
        elif is_good_enough(as_branch, as_tree):
            node.split, node.children = raised.split, raised.children
            pending.append((node, rows, False))


def _refilled(subtree: Node, rows: list[Row], criterion: Criterion) -> Node:
    """A tree with the same tests, and the statistics that these rows give it."""
    top = criterion.leaf(rows)
    pending = [(top, subtree, rows)]
    while pending:
        node, model, rows = pending.pop()
        if model.split:
            parts = model.split.partition(rows)
            node.split, node.children = model.split, [criterion.child(p, node) for p in parts]
            pending.extend(zip(node.children, model.children, parts, strict=True))
    return top
