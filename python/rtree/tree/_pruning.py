"""A tree estimator's side of pruning: the `pruning` parameter, and pruning after the fit."""

from abc import abstractmethod
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Bunch

from rtree import _native
from rtree._input import Output, Schema
from rtree._input.rules import is_int
from rtree._table import Table
from rtree.pruning import PRUNERS, Pruner, ReducedError
from rtree.pruning._base import Context, Data, Growth, Pruned

from ._model import Model


class PruningMixin(Model):
    """Grows and prunes for `BaseTree`, which holds the fitted state."""

    pruning: Any
    ccp_alpha: float

    pruning_table_: Table
    _tree: _native.Tree

    def prune(
        self,
        pruner: Pruner | str,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
    ) -> Self:
        """A new fitted estimator that holds this tree, pruned. This one stays as it is.

        Parameters
        ----------
        pruner : pruner or str
            One of `rtree.pruning`, or its short name. It becomes the new estimator's `pruning`.
        X, y, sample_weight, groups : optional
            Validation rows for `ReducedError`. For cross-validation and for subtree raising, what
            was passed to `fit`. Other pruners need none.
        """
        self._check_fitted()
        method = _as_pruner(pruner, "pruner")
        context = self._pruning_context(was_pruned=self.pruning is not None or self.ccp_alpha > 0)
        method._check(context)
        rows: Data | Growth | None = None
        if need := method._need(context):
            if X is None or y is None:
                raise ValueError(
                    f"{type(method).__name__} needs {need.rows} rows {need.reason}; call "
                    "prune(pruner, X, y)"
                )
            is_validation = need.rows == "validation"
            options = {"by_rows": is_validation, "allow_unseen_classes": is_validation}
            data = Data(self._match_training(X, y, sample_weight, **options), X, y, groups)
            rows = data if is_validation else self._retrace_growth(data, method, context)
        pruned = method._prune(self._tree, rows, context)

        twin: Self = clone(self)
        twin.pruning = copy(pruner)
        twin._set_pruned(pruned, self._schema, self._outputs)
        return twin

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grows a tree, without fitting this one, and lists the values of `ccp_alpha` that matter.

        Returns
        -------
        Bunch
            `ccp_alphas`, ascending, and the total leaf `impurities` of the subtree that each keeps.
        """
        training = self._read_training(X, y, sample_weight)
        growth = Growth(Data(training, X, y, None), self._params(training), ccp_alpha=0.0)
        tree = growth.grow(training.weights, self._threads)
        path = _native.Path(tree, "impurity", None, self._threads)
        return Bunch(ccp_alphas=path.alphas(), impurities=path.risks())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters; if `deep`, the pruner's too, even where a short name stands for it."""
        params: dict[str, Any] = super().get_params(deep)
        if deep and _is_short_name(params.get("pruning")):
            defaults = PRUNERS[self.pruning]().get_params()
            params.update({f"pruning__{name}": value for name, value in defaults.items()})
        return params

    def set_params(self, **params: Any) -> Self:
        """Sets parameters. `pruning__<name>` makes a changed copy of the pruner or short name."""
        if any(name.startswith("pruning__") for name in params):
            params["pruning"] = copy(_as_pruner(params.get("pruning", self.pruning), "pruning"))
        super().set_params(**params)
        return self

    def _grow(self, data: Data) -> None:
        """Grows and prunes the tree and, as its last step, makes it the fitted state."""
        training = data.encoded
        growth = Growth(data, self._params(training), self.ccp_alpha)
        if self.pruning is None:
            pruned = Pruned(growth.grow(training.weights, self._threads))
        else:
            method = _as_pruner(self.pruning, "pruning")
            context = self._pruning_context(was_pruned=self.ccp_alpha > 0)
            method._check(context)
            pruned = method._fit(growth, context)
        self._set_pruned(pruned, training.schema, training.outputs)

    def _set_pruned(self, pruned: Pruned, schema: Schema, outputs: tuple[Output, ...]) -> None:
        extras = {} if pruned.table is None else {"pruning_table_": pruned.table}
        self._set_fitted(pruned.tree, schema, outputs, **extras)

    def _pruning_context(self, was_pruned: bool) -> Context:
        random_state: Any = getattr(self, "random_state", None)
        constraints = getattr(self, "monotonic_cst", None)
        return Context(
            is_classification=isinstance(self, ClassifierMixin),
            is_constrained=constraints is not None and bool(np.any(constraints)),
            was_pruned=was_pruned,
            seed=int(random_state) if is_int(random_state) else 0,
            threads=self._threads,
            verbose=self.verbose,
        )

    def _retrace_growth(self, data: Data, method: Pruner, context: Context) -> Growth:
        if not _native.is_training_set(
            self._tree, data.sample, context.is_constrained, self._threads
        ):
            if self.pruning is not None and isinstance(
                _as_pruner(self.pruning, "pruning"), ReducedError
            ):
                raise ValueError(
                    f"{type(method).__name__} needs the rows that the tree was grown on, but these "
                    "are others, or ReducedError held some of them out; fit again with this pruner"
                )
            raise ValueError(
                f"{type(method).__name__} needs the rows, targets and weights that the tree was "
                "grown on, but these are others; to prune on validation rows, use ReducedError"
            )
        params = {**self._params(data.encoded), "tie_order": self._tree.tie_order}
        return Growth(data, params, self.ccp_alpha)

    @abstractmethod
    def _set_fitted(
        self, tree: _native.Tree, schema: Schema, outputs: tuple[Output, ...], **extras: Any
    ) -> None: ...


def _is_short_name(value: object) -> bool:
    return isinstance(value, str) and value in PRUNERS


def _as_pruner(value: Any, name: str) -> Pruner:
    if isinstance(value, Pruner):
        return value
    if _is_short_name(value):
        return PRUNERS[value]()
    raise ValueError(
        f"{name} must be an instance of a class in rtree.pruning, or one of "
        f"{', '.join(map(repr, PRUNERS))}. Got {value!r} instead."
    )
