"""Breiman's cost-complexity pruning."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from rtree import _native
from rtree._input.progress import progress_bar
from rtree._input.rules import Rule, either, int_from, one_of, optional, real_in
from rtree._table import Table

from ._base import RECOUNT, Context, Growth, Need, Pruned, Pruner
from ._sampling import make_folds

if TYPE_CHECKING:
    from rtree._native import Floats

_STANDARD_ERRORS = {"min": 0.0, "1se": 1.0}
_SPLITTER = Rule(
    lambda cv: not isinstance(cv, str) and (hasattr(cv, "split") or isinstance(cv, Iterable)),
    "a splitter or a list of (train, test) indices",
)


class CostComplexity(Pruner):
    """Keeps a subtree that minimises `risk + alpha * leaves`, and lists them all in a table.

    Without `alpha` or `max_leaves`, cross-validation makes the choice. With both, both limits hold.

    Parameters
    ----------
    alpha : float, optional
        The price of a leaf, in risk per unit of total weight. The smallest optimal subtree is
        kept, so even 0 removes the splits that save no risk.
    max_leaves : int, optional
        Keeps the largest subtree of the sequence that has no more leaves.
    cv : int, splitter or list of (train, test) indices, default=10
        A number gives shuffled, stratified folds that are the same on every run. If `groups` are
        passed, it keeps each group in one fold.
    rule : {"1se", "min"}, default="1se"
        The smallest subtree within one standard error of the least cross-validated risk, or the
        smallest that has the least.
    risk : {"error", "impurity"}, default="error"
        The misclassified share, as in Breiman's book and rpart, or the impurity that grew the
        tree, as in scikit-learn. In regression both are the criterion's error.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "alpha": optional(real_in("[0.0, inf]", lambda alpha: alpha >= 0)),
        "max_leaves": optional(int_from(1)),
        "cv": either(int_from(2), _SPLITTER),
        "rule": one_of(*_STANDARD_ERRORS),
        "risk": one_of("error", "impurity"),
    }

    def __init__(
        self,
        alpha: float | None = None,
        max_leaves: int | None = None,
        cv: Any = 10,
        rule: Literal["1se", "min"] = "1se",
        risk: Literal["error", "impurity"] = "error",
    ) -> None:
        self.alpha = alpha
        self.max_leaves = max_leaves
        self.cv = cv
        self.rule = rule
        self.risk = risk

    @property
    def _cross_validates(self) -> bool:
        return self.alpha is None and self.max_leaves is None

    def _need(self, context: Context) -> Need | None:
        if self._cross_validates:
            return Need("training", "to cross-validate, unless alpha or max_leaves is set")
        return RECOUNT if context.is_constrained and self.risk == "error" else None

    def _prune(self, tree: _native.Tree, rows: Growth | None, context: Context) -> Pruned:
        recount = rows.data.sample if rows and context.is_constrained else None
        path = _native.Path(tree, self.risk, recount, context.threads)
        alphas = path.alphas()
        cv_risk = cv_se = np.full(len(alphas), np.nan)
        step = 0
        if self.alpha is not None:
            step = path.step_at(self.alpha)
        if self.max_leaves is not None:
            step = max(step, path.step_within(min(self.max_leaves, tree.n_leaves)))
        if rows and self._cross_validates:
            cv_risk, cv_se, step = self._validate(tree, path, rows, context) or (cv_risk, cv_se, 0)
        table = {
            "alpha": alphas,
            "n_leaves": path.n_leaves(),
            "train_risk": path.risks(),
            "cv_risk": cv_risk,
            "cv_se": cv_se,
            "chosen": np.arange(len(alphas)) == step,
        }
        return Pruned(path.subtree(step), Table(table))

    def _validate(
        self, tree: _native.Tree, path: "_native.Path", growth: Growth, context: Context
    ) -> "tuple[Floats, Floats, int] | None":
        """Each step's risk and standard error, and the step chosen. None if there is one row."""
        folds = make_folds(self.cv, growth.data, context.seed)
        if not folds:
            return None
        with progress_bar(context.verbose, len(folds), "fold") as advance:
            return path.cross_validate(
                growth.data.sample,
                growth.data.encoded.n_levels,
                growth.params,
                folds,
                max_leaves=tree.n_leaves if context.was_pruned else None,
                n_errors=_STANDARD_ERRORS[self.rule],
                threads=context.threads,
                progress=advance,
            )
