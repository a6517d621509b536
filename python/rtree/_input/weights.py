"""Reads `sample_weight` and `class_weight` into one weight for each row."""

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .columns import Coded
from .messages import some
from .sources import open_vectors

if TYPE_CHECKING:
    from rtree._native import Floats, Targets

    from .schema import Output


def read_weights(sample_weight: Any, n_rows: int) -> "Floats | None":
    """Finite weights that are not negative and not all zero, or None if none were given."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    source = open_vectors(sample_weight, "sample_weight")
    if (source.n_rows, source.n_columns) != (n_rows, 1):
        raise ValueError(
            f"sample_weight must have one number for each of the {n_rows} rows of X, but has "
            f"{source.n_rows} rows of {source.n_columns}"
        )
    column = source.read(0, "sample_weight")
    if isinstance(column, Coded):
        column = column.numbers("sample_weight", "convert it")
    if column.kind != "number":
        raise TypeError("sample_weight holds dates or times; convert it to numbers")
    return _checked(np.ascontiguousarray(column.floats(), np.float64), "sample_weight")


def weigh_classes(
    class_weight: Any, targets: "Targets", outputs: tuple["Output", ...], weights: "Floats | None"
) -> "Floats | None":
    """The rows' weights, times the weight of their class in each output."""
    if class_weight is None or not isinstance(targets, tuple):
        return weights
    choices = class_weight if isinstance(class_weight, list) else [class_weight]
    if isinstance(class_weight, str):
        choices *= len(outputs)
    if len(choices) != len(outputs):
        raise ValueError(
            "For multi-output, number of elements in class_weight should match number of outputs. "
            f"Pass a list of {len(outputs)} dicts, not {some([class_weight])}"
        )
    codes = targets[0]
    counted = codes if weights is None else codes[weights > 0]
    product = np.ones(len(codes)) if weights is None else weights.copy()
    for index, (choice, output) in enumerate(zip(choices, outputs, strict=True)):
        factors = _class_factors(choice, np.asarray(output.classes), counted[:, index])
        with np.errstate(over="ignore"):
            # The code after the last class stands for classes that a fitted model never saw.
            product *= np.append(factors, 1.0)[codes[:, index]]
    return _checked(product, "sample_weight times class_weight")


def _class_factors(choice: Any, classes: NDArray[Any], codes: NDArray[Any]) -> "Floats":
    if isinstance(choice, str) and choice == "balanced":
        counts = np.bincount(codes, minlength=len(classes))[: len(classes)]
        return len(codes) / (np.count_nonzero(counts) * np.maximum(counts, 1))
    if not isinstance(choice, Mapping) or not all(
        isinstance(factor, Real) and 0 <= float(factor) < np.inf for factor in choice.values()
    ):
        raise ValueError(
            "class_weight must be None, 'balanced', a dict of finite weights that are not "
            f"negative, or a list of such dicts, but got {some([choice])}"
        )
    labels = classes.tolist()
    # A fold may lack a class, so a spare key is a mistake only if some class has no key.
    unweighted = [label for label in labels if label not in choice]
    if unweighted and len(labels) - len(unweighted) < len(choice):
        spare = list(choice.keys() - set(labels))
        raise ValueError(
            f"class_weight has {some(spare)}, which y lacks, and nothing for the classes "
            f"{some(unweighted)}; use the labels of y as keys"
        )
    return np.array([choice.get(label, 1) for label in labels], np.float64)


def _checked(weights: "Floats", what: str) -> "Floats":
    lightest, heaviest = weights.min(), weights.max()
    if not 0 <= lightest <= heaviest < np.inf:
        row = np.argmin((weights >= 0) & (weights < np.inf))
        raise ValueError(
            f"{what} must be finite and not negative, but row {row} has {weights[row]}; a weight "
            "of 0 leaves a row out"
        )
    if heaviest == 0:
        raise ValueError(f"{what} is zero in every row; at least one weight must be positive")
    return weights
