"""Everything that a fit reads from the caller's data."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .encoder import Encoder
from .learning import CategoryRules, learn_features
from .limits import MAX_FEATURES, MAX_ROWS, check_limit
from .schema import Output, Schema
from .sources import Source, open_features
from .targets import class_targets, match_targets, read_labels, read_numbers
from .weights import read_weights, weigh_classes

if TYPE_CHECKING:
    from rtree._native import Floats, Targets, Values


@dataclass(slots=True)
class Training:
    """Checked data as the core takes it, with what a model must remember about it."""

    values: "Values"
    n_levels: list[int]
    targets: "Targets"
    weights: "Floats | None"
    schema: Schema
    outputs: tuple[Output, ...]
    n_rows: int
    # If the first output declares its levels: how many, and its classes in declared order.
    n_declared_classes: int | None = None
    declared_order: tuple[int, ...] = ()

    @property
    def n_classes(self) -> list[int]:
        """Each output's number of classes; empty in regression."""
        return [len(output.classes) for output in self.outputs if output.classes is not None]

    @property
    def n_counted_rows(self) -> int:
        """The rows whose weight is not zero."""
        return self.n_rows if self.weights is None else int(np.count_nonzero(self.weights))


def read_training(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    is_classification: bool,
    class_weight: Any = None,
    rules: CategoryRules,
) -> Training:
    """Reads and checks the arguments of `fit`, and learns their schema."""
    source = _open_training(X)
    n_rows = source.n_rows
    targets: Targets
    n_declared, declared_order = None, tuple[int, ...]()
    if is_classification:
        labels, outputs = read_labels(y, n_rows)
        targets = class_targets(labels)
        n_declared, declared_order = labels[0].n_declared, labels[0].declared_order
    else:
        targets, outputs = read_numbers(y, n_rows)
    weights = weigh_classes(class_weight, targets, outputs, read_weights(sample_weight, n_rows))
    values, schema, n_levels = learn_features(
        source, rules, None if weights is None else weights > 0
    )
    return Training(
        values, n_levels, targets, weights, schema, outputs, n_rows, n_declared, declared_order
    )


def match_training(
    X: Any,
    y: Any,
    sample_weight: Any,
    encoder: Encoder,
    outputs: tuple[Output, ...],
    *,
    class_weight: Any = None,
    rules: CategoryRules,
    by_rows: bool = False,
    allow_unseen_classes: bool = False,
) -> Training:
    """Reads labelled data in the terms of a fitted model, to prune it or to retrace its growth.

    A sparse matrix becomes CSR if `by_rows`. Unseen classes, if allowed, share one more code.
    """
    source = _open_training(X)
    n_rows, schema = source.n_rows, encoder.schema
    targets, n_declared = match_targets(y, n_rows, outputs, allow_unseen=allow_unseen_classes)
    weights = weigh_classes(class_weight, targets, outputs, read_weights(sample_weight, n_rows))
    values = encoder.encode_source(source, by_rows=by_rows)
    n_levels = rules.n_levels(schema)
    return Training(values, n_levels, targets, weights, schema, outputs, n_rows, n_declared)


def _open_training(X: Any) -> Source:
    source = open_features(X)
    shape = source.n_rows, source.n_columns
    if 0 in shape:
        lacking = "feature(s)" if source.n_rows else "sample(s)"
        raise ValueError(f"X has 0 {lacking} (shape={shape}) while a minimum of 1 is required.")
    check_limit(source.n_rows, MAX_ROWS, "X", "rows", "fit on a sample")
    check_limit(source.n_columns, MAX_FEATURES, "X", "features", "drop the empty ones")
    return source
