"""The measures that trees are grown by, for any labels, and a table of them for every feature.

Entropy and information are in bits. All are computed by the criteria that the trees use.
"""

from ._measures import (
    classification_error,
    entropy,
    gain_ratio,
    gini,
    information_gain,
    split_information,
    weighted_gini,
)
from ._ranking import split_table

__all__ = [
    "classification_error",
    "entropy",
    "gain_ratio",
    "gini",
    "information_gain",
    "split_information",
    "split_table",
    "weighted_gini",
]
