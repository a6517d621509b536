"""Reads `y`: classes become codes into their sorted values, and numbers become float64."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .columns import Coded, Column, Numbers, factorise
from .limits import MAX_CLASSES, check_limit
from .messages import some, warn
from .schema import Output
from .sources import open_vectors
from .text import find_blanks, find_quantities, find_twins

if TYPE_CHECKING:
    from rtree._native import Floats, Targets

# Over this many classes, whole numbers are taken for a quantity if most rows have their own, or if
# a full tree's class fractions could fill gigabytes. Other labels are refused only if both hold.
_MANY_CLASSES = 1000
_MANY_CLASS_CELLS = 2**28


@dataclass(frozen=True, slots=True)
class Labels:
    """One output's classes in sorted order, and each row's index among them."""

    codes: NDArray[np.uint32]
    classes: NDArray[Any]
    # If the column declares its levels: how many, and the classes' indices in declared order.
    n_declared: int | None = None
    declared_order: tuple[int, ...] = ()


def read_labels(y: Any, n_rows: int) -> tuple[list[Labels], tuple[Output, ...]]:
    """The labels of each output of a classifier's target."""
    labels, outputs = [], []
    for name, what, column in _read_outputs(y, n_rows):
        if isinstance(column, Numbers):
            found = _label_numbers(column, what)
        else:
            found = _label_categories(column, y, what)
        check_limit(len(found.classes), MAX_CLASSES, what, "classes", "group them")
        labels.append(found)
        outputs.append(Output(name, found.classes))
    return labels, tuple(outputs)


def class_targets(labels: list[Labels]) -> "Targets":
    """The labels as the core takes them."""
    return _side_by_side([each.codes for each in labels]), [len(each.classes) for each in labels]


def read_numbers(y: Any, n_rows: int) -> tuple["Floats", tuple[Output, ...]]:
    """A regressor's target, as rows by outputs."""
    values, outputs = [], []
    for name, what, column in _read_outputs(y, n_rows):
        if isinstance(column, Coded):
            column = column.numbers(what, "convert it, or use a classifier")
        floats = np.require(column.values, np.float64, "A")
        if np.isinf(floats).any():
            raise ValueError(
                f"{what} contains infinity in row {np.isinf(floats).argmax()}; drop or replace it"
            )
        values.append(floats)
        outputs.append(Output(name))
    return _side_by_side(values), tuple(outputs)


def match_targets(
    y: Any, n_rows: int, outputs: tuple[Output, ...], *, allow_unseen: bool = False
) -> tuple["Targets", int | None]:
    """New targets for a fitted model, and how many classes the first output declares.

    If allowed, unseen classes share one more code.
    """
    known = [output.classes for output in outputs if output.classes is not None]
    found, new_outputs = read_labels(y, n_rows) if known else read_numbers(y, n_rows)
    if len(new_outputs) != len(outputs):
        raise ValueError(f"y has {len(new_outputs)} outputs, but the model has {len(outputs)}")
    if isinstance(found, np.ndarray):
        return found, None
    codes, n_classes = [], []
    for labels, classes in zip(found, known, strict=True):
        code_of = {label: code for code, label in enumerate(classes.tolist())}
        given = labels.classes.tolist()
        unseen = [label for label in given if label not in code_of]
        if unseen and (not allow_unseen or len(unseen) == len(given)):
            raise ValueError(
                f"y has the classes {some(unseen)}, but the model knows {some(list(code_of))}"
            )
        recode = np.array([code_of.get(label, len(classes)) for label in given], np.uint32)
        codes.append(recode[labels.codes])
        n_classes.append(len(classes) + bool(unseen))
    return (_side_by_side(codes), n_classes), found[0].n_declared


def _side_by_side(columns: list[NDArray[Any]]) -> NDArray[Any]:
    return columns[0][:, np.newaxis] if len(columns) == 1 else np.column_stack(columns)


def _read_outputs(y: Any, n_rows: int) -> list[tuple[str, str, Column]]:
    """Each output's name, what errors call it, and its values, of which none is missing."""
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    source = open_vectors(y, "y")
    if source.n_rows != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has {n_rows} rows and y has "
            f"{source.n_rows}"
        )
    if source.n_columns == 0:
        raise ValueError("y has no columns; pass at least one output")
    is_single = source.n_columns == 1
    outputs = []
    for position in range(source.n_columns):
        name = "y" if is_single else f"y{position}"
        if source.labels and source.has_names:
            name = source.labels[position]
        what = "y" if is_single else f"output {name!r} of y"
        column = source.read(position, what)
        if not (present := column.present()).all():
            rows = np.flatnonzero(~present).tolist()
            raise ValueError(
                f"{what} contains NaN or other missing values, in the rows at {some(rows)}; drop "
                "those rows (a file's empty lines are often the cause), or fill in their targets"
            )
        if isinstance(column, Numbers) and column.kind != "number":
            raise TypeError(f"{what} holds dates or times; convert it to numbers or text")
        outputs.append((name, what, column))
    return outputs


def _label_numbers(column: Numbers, what: str) -> Labels:
    values = column.values
    if values.dtype.kind not in "iu":
        floats = column.floats()
        is_label = (np.floor(floats) == floats) & np.isfinite(floats)
        if not is_label.all():
            raise _continuous(what, f"holds {floats[is_label.argmin()]}")
    classes, codes = factorise(values)
    if any(_signs_of_no_classes(len(classes), len(codes))):
        raise _continuous(what, f"has {len(classes):,} different numbers in {len(codes):,} rows")
    return Labels(codes, classes)


def _signs_of_no_classes(n_classes: int, n_rows: int) -> tuple[bool, bool]:
    are_many = n_classes > _MANY_CLASSES
    return are_many and 2 * n_classes > n_rows, are_many and n_classes * n_rows > _MANY_CLASS_CELLS


def _label_categories(column: Coded, y: Any, what: str) -> Labels:
    if column.is_renamed:
        raise TypeError(
            f"{what} has classes such as {column.levels[0]} that are not text, numbers or "
            "booleans, so predictions would not equal them; convert it with .astype(str)"
        )
    seen, codes = factorise(column.codes)
    levels = [column.levels[code] for code in seen.tolist()]
    n_text = sum(isinstance(level, str) for level in levels)
    if 0 < n_text < len(levels):
        raise ValueError(f"{what} mixes numbers and text: {some(levels)}; convert it to one type")
    if all(_signs_of_no_classes(len(levels), len(codes))):
        raise ValueError(
            f"{what} has {len(levels):,} classes in {len(codes):,} rows, so it looks like an "
            "identifier, and a tree for it would take gigabytes; group the classes"
        )
    if n_text and not column.is_declared:
        _check_text_classes(list(map(str, levels)), what)
    # Predictions are text of the same kind as the labels: objects, unless NumPy would choose.
    is_numpy_text = isinstance(y, list | tuple) or (isinstance(y, np.ndarray) and y.dtype != object)
    classes = np.array(levels, object if n_text and not is_numpy_text else None)
    classes, rank = np.unique(classes, return_inverse=True)
    if (rank != np.arange(len(rank))).any():
        codes = rank.astype(np.uint32).take(codes)
    if column.is_declared:
        return Labels(codes, classes, len(column.levels), tuple(rank.tolist()))
    return Labels(codes, classes)


def _check_text_classes(classes: list[str], what: str) -> None:
    if quantities := find_quantities(classes):
        raise _continuous(what, f"holds numbers as text, such as {some(quantities[:3])}")
    if blanks := find_blanks(classes):
        warn(
            f"{what} has the class {some(blanks)}, which may stand for a missing label. Drop those "
            "rows or, if it is a class, make the target a categorical"
        )
    if twins := find_twins(classes):
        warn(
            f"{what} has classes that differ only in case or spaces, such as {some(twins)}; they "
            "are kept apart. Clean the text or, if they are meant so, make it a categorical"
        )


def _continuous(what: str, evidence: str) -> ValueError:
    return ValueError(
        f"Unknown label type: continuous. {what} {evidence}, so it looks like a quantity; use a "
        "regressor or, if the values really are classes, make it a categorical"
    )
