"""The methods that show why a single tree grew as it did."""

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

from rtree import _native
from rtree._export.outline import Outline
from rtree._export.words import Words
from rtree._export.working import Narrator, Steps
from rtree._input.rules import is_int
from rtree._table import Table
from rtree.pruning import ReducedError
from rtree.pruning._base import Data
from rtree.pruning._sampling import hold_out

from ._exports import ExportsMixin, check_limits
from ._pruning import PruningMixin, _as_pruner

if TYPE_CHECKING:
    from rtree._native import Working

# Each is several lines of text, and takes a pass over its node's rows.
_MAX_STEP_CANDIDATES = 100_000
_MAX_LISTED_LEVELS = 12


class WorkingMixin(ExportsMixin, PruningMixin):
    """A tree keeps no rows, so both methods take those that it was fitted on."""

    def competitors(
        self,
        X: Any,
        y: Any,
        node: int = 0,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        digits: int | None = 4,
    ) -> Table:
        """Each feature's best split at a node, its score, and why it lost.

        Parameters
        ----------
        X, y, sample_weight, groups
            What was passed to `fit`.
        node : int, default=0
            The node's number, as `apply` and `tree_` count them. It may be a leaf.
        digits : int or None, default=4
            Significant digits in the text, as in `to_text`.

        Returns
        -------
        Table
            The winner and then the others by score: `feature`, `split`, its `threshold` as in
            `tree_`, the children's `weighted_impurity`, the `gain` (the node's impurity less that)
            and the `outcome`. Where gain ratio decides there are `split_information` and
            `gain_ratio` too, and C4.5 has a threshold's `penalty` instead of a weighted impurity.
        """
        check_limits(digits=digits)
        outline = self._outline
        if not is_int(node) or not 0 <= node < self._tree.n_nodes:
            raise ValueError(
                f"node must be an int from 0 to {self._tree.n_nodes - 1}, but got {node!r}"
            )
        data = Data(self._match_training(X, y, sample_weight), X, y, groups)
        narrator = self._narrator(outline, data, digits)
        (working,) = self._retrace(data, narrator, [int(node)], in_full=False)
        return narrator.competitors(working)

    def steps(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        max_depth: int | None = None,
        digits: int | None = 4,
    ) -> Steps:
        """The growth node by node, as a textbook works it. Print it, or index it.

        Each step has the node's class counts and impurity, each feature's best split with its
        children and its arithmetic, and the winner or the reason for stopping.

        Parameters
        ----------
        X, y, sample_weight, groups
            What was passed to `fit`.
        max_depth : int, optional
            Deeper nodes are left out; 0 is the root alone.
        digits : int or None, default=4
            Significant digits in the text, as in `to_text`.
        """
        check_limits(max_depth=max_depth, digits=digits)
        outline, visits, n_candidates = self._outline, [], 0
        for visit in outline.walk(max_depth):
            visits.append(visit)
            n_candidates += 1 if outline.is_leaf(visit.node) else self.n_features_in_
            if n_candidates > _MAX_STEP_CANDIDATES:
                raise ValueError(
                    f"the steps would show over {_MAX_STEP_CANDIDATES:,} splits; pass a smaller "
                    "max_depth, or use competitors for one node"
                )
        data = Data(self._match_training(X, y, sample_weight), X, y, groups)
        narrator = self._narrator(outline, data, digits)
        workings = self._retrace(data, narrator, [visit.node for visit in visits], in_full=True)
        return Steps(map(narrator.step, workings, visits))

    def _narrator(self, outline: Outline, data: Data, digits: int | None) -> Narrator:
        # Drawing a seed would advance the caller's generator.
        unseeded = copy(self)
        unseeded.__dict__["random_state"] = 0
        words = Words(outline, digits, _MAX_LISTED_LEVELS)
        is_pruned = self.pruning is not None or self.ccp_alpha > 0
        return Narrator(words, unseeded._params(data.encoded), is_pruned)

    def _retrace(
        self, data: Data, narrator: Narrator, nodes: Sequence[int], in_full: bool
    ) -> list["Working"]:
        params = {**narrator.params, "max_features": None}
        if narrator.is_random:
            params["algorithm"] = "cart"
        values, targets, weights = data.sample

        def retrace(weights: Any) -> list["Working"] | None:
            sample, n_levels = (values, targets, weights), data.encoded.n_levels
            return _native.retrace(
                self._tree, sample, n_levels, params, nodes, in_full, self._threads
            )

        workings = retrace(weights)
        pruner = None if self.pruning is None else _as_pruner(self.pruning, "pruning")
        if workings is None and isinstance(pruner, ReducedError):
            is_grown = ~hold_out(pruner.holdout, data, self._pruning_context(True).seed)
            workings = retrace(is_grown * (1.0 if weights is None else weights))
        if workings is None:
            raise ValueError(
                "the tree was not grown on these rows; pass the X, y and sample_weight that fit "
                "got, and leave the parameters as they were"
            )
        return workings
