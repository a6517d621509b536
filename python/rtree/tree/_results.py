"""From the core's rows of results to the shapes and attributes that scikit-learn's users expect."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import get_config

from rtree._input import Output, Schema

if TYPE_CHECKING:
    from rtree._native import Floats, Integers


def data_attributes(schema: Schema, outputs: tuple[Output, ...]) -> dict[str, Any]:
    """The public fitted attributes that describe the training data."""
    attributes: dict[str, Any] = {
        "n_features_in_": len(schema.features),
        "n_outputs_": len(outputs),
    }
    if schema.has_names:
        names = [feature.name for feature in schema.features]
        attributes["feature_names_in_"] = np.array(names, dtype=object)
    classes = [output.classes for output in outputs if output.classes is not None]
    if len(classes) == 1:
        attributes.update(classes_=classes[0], n_classes_=len(classes[0]))
    elif classes:
        attributes.update(classes_=classes, n_classes_=np.array(list(map(len, classes)), np.intp))
    return attributes


def as_labels(codes: "Integers", outputs: tuple[Any, ...]) -> NDArray[Any]:
    """The classes that the codes stand for: one for each row, or rows by outputs."""
    if len(outputs) == 1:
        labels: NDArray[Any] = outputs[0].classes.take(codes.ravel())
        return labels
    columns = [output.classes.take(codes[:, index]) for index, output in enumerate(outputs)]
    # A common dtype would turn one output's numbers into another's text.
    is_uniform = len({column.dtype.kind for column in columns}) == 1
    return np.stack(columns, axis=1, dtype=None if is_uniform else object)


def as_probabilities(values: "Floats", outputs: tuple[Any, ...]) -> "Floats | list[Floats]":
    """Rows by classes, or a list of those for several outputs."""
    if len(outputs) == 1:
        return values
    ends = np.cumsum([len(output.classes) for output in outputs])
    return np.split(values, ends[:-1], axis=1)


def as_logarithms(probabilities: "Floats | list[Floats]") -> "Floats | list[Floats]":
    """Natural logarithms, in the same shape. A class that a leaf never saw gets minus infinity."""
    with np.errstate(divide="ignore"):
        if isinstance(probabilities, list):
            return [np.log(each) for each in probabilities]
        return np.log(probabilities)


def as_numbers(values: "Floats") -> "Floats":
    """One number for each row, or rows by outputs."""
    return values.ravel() if values.shape[1] == 1 else values


def as_indicator(paths: tuple["Floats", NDArray[np.uint32], "Integers"], n_nodes: int) -> Any:
    """A CSR matrix of rows by nodes, with 1 wherever some of the row goes."""
    _, nodes, starts = paths
    is_array = get_config().get("sparse_interface") == "sparray"
    return (sparse.csr_array if is_array else sparse.csr_matrix)(
        (np.ones(len(nodes), np.intp), nodes, starts), shape=(len(starts) - 1, n_nodes)
    )
