"""Derives and orders the scores in tables of splits, without letting rounding show."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def ratio_of(gain: Any, information: Any) -> Any:
    """Gain ratios. Only rounding can take a gain past its split information."""
    return np.minimum(gain, information) / np.where(information > 0, information, 1)


def left_after(impurity: float, gain: Any) -> NDArray[np.float64]:
    """The weighted impurity of splits with these gains; 0 where only rounding is left."""
    # The squared error of huge targets is infinite, and then nothing is known of the difference.
    with np.errstate(invalid="ignore"):
        left = np.subtract(impurity, gain)
    return np.where(np.isfinite(left) & (left <= 1e-14 * impurity), 0.0, left)


def ascending(scores: NDArray[np.float64]) -> NDArray[np.intp]:
    """Positions by score, with NaN last. Scores that differ only by rounding keep their order."""
    order = np.argsort(scores)
    ranked = scores[order]
    is_tied = np.isclose(ranked, np.roll(ranked, 1), rtol=1e-12, atol=0, equal_nan=True)
    return order[np.lexsort((order, np.cumsum(~is_tied)))]
