"""Quinlan's two pruners that estimate a classifier's true errors from its training errors."""

from statistics import NormalDist
from typing import ClassVar

from rtree import _native
from rtree._input.rules import BOOLEAN, Rule, real_in

from ._base import RECOUNT, Context, Growth, Need, Pruned, Pruner


class _CountsErrors(Pruner):
    def _check(self, context: Context) -> None:
        super()._check(context)
        if not context.is_classification:
            raise ValueError(
                f"{type(self).__name__} pruning counts misclassified rows, so it does not apply to "
                "regression; use CostComplexity or ReducedError"
            )

    def _need(self, context: Context) -> Need | None:
        return RECOUNT if context.is_constrained else None


class Pessimistic(_CountsErrors):
    """Quinlan's pessimistic pruning of 1987, for classifiers. It needs no data beyond the tree.

    Every leaf is charged half an error. From the top down, a subtree stays only if it beats a
    single leaf by more than one standard error. Weights count as cases.
    """

    def _prune(self, tree: _native.Tree, rows: Growth | None, context: Context) -> Pruned:
        recount = rows.data.sample if rows else None
        return Pruned(_native.prune_pessimistic(tree, recount, context.threads))


class ErrorBased(_CountsErrors):
    """C4.5's pruning, for classifiers: each leaf is charged an upper limit on its errors.

    From the bottom up, a subtree gives way to a leaf, or to its own heaviest branch, if that is
    charged no more. Weights count as cases.

    Parameters
    ----------
    confidence : float, default=0.25
        The chance that a leaf's true error rate is above the limit; up to 0.5. Less prunes more.
    subtree_raising : bool, default=True
        Whether the heaviest branch may take its parent's place. This needs the training rows.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "confidence": real_in("(0.0, 0.5]", lambda confidence: 0 < confidence <= 0.5),
        "subtree_raising": BOOLEAN,
    }

    def __init__(self, confidence: float = 0.25, subtree_raising: bool = True) -> None:
        self.confidence = confidence
        self.subtree_raising = subtree_raising

    def _check(self, context: Context) -> None:
        super()._check(context)
        if self.subtree_raising and context.is_constrained:
            raise ValueError(
                "subtree raising could break monotonic_cst; use ErrorBased(subtree_raising=False)"
            )

    def _need(self, context: Context) -> Need | None:
        if self.subtree_raising:
            return Need("training", "to raise subtrees, unless subtree_raising is False")
        return super()._need(context)

    def _prune(self, tree: _native.Tree, rows: Growth | None, context: Context) -> Pruned:
        level = float(self.confidence)
        z = -NormalDist().inv_cdf(level)
        sample = rows.data.sample if rows else None
        if sample and self.subtree_raising:
            return Pruned(_native.prune_with_raising(tree, level, z, sample, context.threads))
        return Pruned(_native.prune_error_based(tree, level, z, sample, context.threads))
