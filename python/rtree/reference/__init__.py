"""The same trees as the Rust core, in plain Python that is written to be read."""

from rtree.reference.criteria import Criterion
from rtree.reference.tree import Node, Row, Split

__all__ = ["Criterion", "Node", "Row", "Split"]
