"""From the caller's tables to the floats, codes and weights that the core takes.

A table is opened (`sources`), and each column is read as `Numbers` or `Coded` (`arrays`, `objects`,
`series`). A fit then learns a `Schema` from the columns (`learning`), and a fitted model applies it
to new ones (`encoder`). A matrix of plain numbers skips the columns, and floats are never copied.
"""

from .encoder import Encoder
from .learning import CategoryRules
from .schema import Feature, Output, Schema
from .threads import count_threads
from .training import Training, match_training, read_training

__all__ = [
    "CategoryRules",
    "Encoder",
    "Feature",
    "Output",
    "Schema",
    "Training",
    "count_threads",
    "match_training",
    "read_training",
]
