"""Which rows a forest's trees are grown on. A sample is never kept: its seed draws it again."""

from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtree import _native
from rtree._input import Training
from rtree._input.limits import MAX_ROWS
from rtree._input.rules import is_int

if TYPE_CHECKING:
    from rtree._native import Bag, Floats

MAX_DRAWS = 2**32 - 1


class Sampling(NamedTuple):
    """How the trees of one call to `fit` got their rows."""

    n_trees: int
    n_rows: int
    n_draws: int | None  # None if every tree has every row
    weights: "Floats | None"

    def bagging(self) -> _native.Bagging | None:
        """What draws the bootstrap samples, if there are any."""
        if self.n_draws is None:
            return None
        return _native.Bagging(self.n_rows, self.weights, self.n_draws)


def list_samples(samplings: list[list[Any]], seeds: list[int]) -> list[NDArray[np.int32]]:
    """For each tree, the numbers of its rows, each as often as it was drawn."""
    samples, unused = [], iter(seeds)
    for sampling in map(Sampling._make, samplings):
        rows, bagging = np.arange(sampling.n_rows, dtype=np.int32), sampling.bagging()
        for seed in islice(unused, sampling.n_trees):
            samples.append(rows.repeat(bagging.counts(seed) if bagging else 1))
    return samples


def list_bags(samplings: list[list[Any]], seeds: list[int]) -> list["Bag"]:
    """For each tree, what draws its bootstrap sample again."""
    baggings = []
    for sampling in map(Sampling._make, samplings):
        if (bagging := sampling.bagging()) is None:
            raise ValueError(
                "some trees were grown with bootstrap=False, so they left no rows out; fit again "
                "with bootstrap=True"
            )
        baggings += [bagging] * sampling.n_trees
    return list(zip(baggings, seeds, strict=True))


def are_samplings(saved: object) -> bool:
    """Whether a value from a file is a list of the fields of `Sampling`s."""

    def is_sound(fields: object) -> bool:
        match fields:
            case [int(n_trees), int(n_rows), int() | None as n_draws, weights]:
                return (
                    n_trees > 0
                    and 0 < n_rows <= MAX_ROWS
                    and (n_draws is None or 0 < n_draws <= MAX_DRAWS)
                    and (weights is None or _are_weights(weights, n_rows))
                )
        return False

    return isinstance(saved, list) and all(map(is_sound, saved))


def _are_weights(weights: object, n_rows: int) -> bool:
    return isinstance(weights, np.ndarray) and (weights.dtype, weights.shape) == (float, (n_rows,))


def count_draws(max_samples: int | float | None, training: Training) -> int:
    """The size of a bootstrap sample. A fraction is of the cases that the weights stand for."""
    n_rows = training.n_counted_rows
    if max_samples is None:
        return n_rows
    size = max_samples
    if not is_int(max_samples):
        with np.errstate(over="ignore"):
            # Weights that sum to 1 are shares, not counts, and must not leave a sample of one row.
            total = n_rows if training.weights is None else max(training.weights.sum(), n_rows)
        size = float(max_samples) * float(total)
    if size > MAX_DRAWS:
        raise ValueError(
            f"max_samples={max_samples!r} asks for more than {MAX_DRAWS:,} draws a tree (a float "
            "multiplies the sum of the weights); pass a smaller int"
        )
    return max(int(size), 1)


def balance_classes(training: Training) -> "Floats":
    """The rows' weights, rescaled so that in each output every class weighs the same."""
    weights = np.ones(training.n_rows) if training.weights is None else training.weights
    shares = weights / weights.max()
    for codes in training.targets[0].T:
        totals = np.bincount(codes, shares)
        totals[totals > 0] = totals.sum() / np.count_nonzero(totals) / totals[totals > 0]
        weights = weights * totals[codes]
    return weights
