"""Single decision trees: CART, ID3 and C4.5."""

from ._adapters import export_graphviz, export_text, plot_tree
from ._cart import DecisionTreeClassifier, DecisionTreeRegressor
from ._multiway import C45Classifier, ID3Classifier

__all__ = [
    "C45Classifier",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ID3Classifier",
    "export_graphviz",
    "export_text",
    "plot_tree",
]
