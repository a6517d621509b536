"""The choices that shape a tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rtree.reference.criteria import Criterion

# Given the branches that lead to a node: every feature, in the node's random order, with its own
# uniform numbers in [0, 1).
Draws: TypeAlias = Callable[[Sequence[int]], dict[int, Sequence[float]]]


@dataclass(frozen=True)
class Settings:
    """The estimators' parameters of the same names, with sizes as counts and not fractions."""

    criterion: Criterion
    n_levels: Sequence[int]  # for each feature; 0 if it is ordered
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1  # C4.5's usual value is 2
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    # The rest are for CART only.
    max_leaf_nodes: int | None = None
    monotonic: Sequence[int] = ()  # for each feature 1 (rising), -1 (falling) or 0 (free)
    gain_ratio: bool = False
    max_features: int | None = None
    random_splits: bool = False
    draws: Draws | None = None  # needed by `max_features` and `random_splits`

    def direction(self, feature: int) -> int:
        """The feature's monotonic constraint."""
        return self.monotonic[feature] if self.monotonic else 0
