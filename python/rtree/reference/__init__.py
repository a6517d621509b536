"""The same trees as the Rust core, in plain Python that is written to be read.

Every split is tried and every sum is done afresh, so it suits up to about a thousand rows, with
targets and weights of ordinary size. Start with `criteria`, then `search`, `growth` and `cart`.
"""

from rtree.reference.c45 import grow_c45
from rtree.reference.cart import grow_cart
from rtree.reference.criteria import Criterion
from rtree.reference.id3 import grow_id3
from rtree.reference.settings import Settings
from rtree.reference.tree import Node, Row, Split

__all__ = ["Criterion", "Node", "Row", "Settings", "Split", "grow_c45", "grow_cart", "grow_id3"]
