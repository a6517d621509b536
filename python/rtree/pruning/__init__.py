"""Ways to cut a grown tree back. Pass one to a tree as `pruning=`, or to its `prune` method."""

from rtree.pruning._base import Pruner
from rtree.pruning._cost_complexity import CostComplexity
from rtree.pruning._error_estimates import ErrorBased, Pessimistic
from rtree.pruning._reduced_error import ReducedError

__all__ = ["PRUNERS", "CostComplexity", "ErrorBased", "Pessimistic", "Pruner", "ReducedError"]

#: The pruner that each short name stands for, at its defaults.
PRUNERS: dict[str, type[Pruner]] = {
    "cost_complexity": CostComplexity,
    "reduced_error": ReducedError,
    "pessimistic": Pessimistic,
    "error_based": ErrorBased,
}
