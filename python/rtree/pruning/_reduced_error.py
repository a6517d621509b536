"""Quinlan's reduced-error pruning."""

from typing import ClassVar

import numpy as np

from rtree import _native
from rtree._input.rules import Rule, real_in

from ._base import Context, Data, Growth, Need, Pruned, Pruner
from ._sampling import hold_out


class ReducedError(Pruner):
    """Keeps the smallest subtree that has the least error on validation rows.

    Pass those to a fitted tree's `prune`, or let `fit` hold some out.

    Parameters
    ----------
    holdout : float, default=0.25
        The share of the rows, or of the `groups`, that `fit` sets aside and does not grow on. They
        are stratified, and the same on every run.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "holdout": real_in("(0.0, 1.0)", lambda share: 0 < share < 1)
    }

    def __init__(self, holdout: float = 0.25) -> None:
        self.holdout = holdout

    def _need(self, context: Context) -> Need:
        return Need("validation", "that the tree was not grown on")

    def _prune(self, tree: _native.Tree, rows: Data, context: Context) -> Pruned:
        return Pruned(_native.prune_reduced_error(tree, rows.sample, context.threads))

    def _fit(self, growth: Growth, context: Context) -> Pruned:
        values, targets, weights = growth.data.sample
        weights = np.ones(growth.data.encoded.n_rows) if weights is None else weights
        is_held = hold_out(self.holdout, growth.data, context.seed)
        tree = growth.grow(weights * ~is_held, context.threads)
        if not is_held.any():
            return Pruned(tree)
        validation = values, targets, weights * is_held
        return Pruned(_native.prune_reduced_error(tree, validation, context.threads))
