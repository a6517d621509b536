"""Trees and forests as ONNX models, in double precision."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from rtree._export.onnx.graph import Graph
from rtree._export.onnx.inputs import read_codes
from rtree._export.onnx.trees import tree_values
from rtree._export.outline import TIE_MARGIN, Outline
from rtree._input.schema import Output, Schema
from rtree._native import Tree


def to_onnx(trees: Sequence[Tree], schema: Schema, outputs: Sequence[Output]) -> onnx.ModelProto:
    """The model that predicts the mean of the trees' values."""
    graph = Graph()
    codes = read_codes(graph, schema.features)
    # As in the core, a power of two keeps a forest's sum from overflowing.
    scale = 0.5 ** len(trees).bit_length() if len(trees) > 1 else 1.0
    outlines = (Outline(tree, schema, outputs) for tree in trees)
    values = graph.total(tree_values(graph, outline, codes, scale) for outline in outlines)
    if len(trees) > 1:
        values = graph.apply("Div", values, graph.constant(len(trees) * scale))

    if outputs[0].classes is None:
        row_shape = [len(outputs)] if len(outputs) > 1 else []
        prediction = values if row_shape else graph.columns(values, 0)
        graph.output("prediction", prediction, np.float64, *row_shape)
        return graph.model()

    start = 0
    for index, output in enumerate(outputs):
        labels, suffix = _labels(output), f"_{index}" if len(outputs) > 1 else ""
        probabilities = graph.columns(values, range(start, start + len(labels)))
        chosen = _choose(graph, probabilities, trees[0].tie_order)
        label = graph.apply("Gather", graph.constant(labels, labels.dtype), chosen)
        graph.output("label" + suffix, label, labels.dtype)
        graph.output("probabilities" + suffix, probabilities, np.float64, len(labels))
        start += len(labels)
    return graph.model()


def _labels(output: Output) -> NDArray[Any]:
    assert output.classes is not None
    if isinstance(output.classes[0], str):
        return output.classes.astype(object)
    labels = output.classes
    if labels.dtype == object:
        labels = np.array([float(label) if label % 1 else int(label) for label in labels])
    if labels.dtype.kind not in "biuf" or labels.itemsize > 8:
        raise ValueError(f"the classes of {output.name!r} are numbers too large for ONNX")
    return labels.astype(labels.dtype.newbyteorder("="))


def _choose(graph: Graph, probabilities: str, tie_order: list[int]) -> str:
    """The position of each row's class."""
    if len(tie_order) < 2:
        return graph.apply("ArgMax", probabilities, axis=1, keepdims=0)
    best, top = graph.integers(tie_order[0]), graph.columns(probabilities, tie_order[0])
    margin = graph.constant(TIE_MARGIN)
    for index in tie_order[1:]:
        probability = graph.columns(probabilities, index)
        leads = graph.apply("Greater", graph.apply("Sub", probability, top), margin)
        best = graph.apply("Where", leads, graph.integers(index), best)
        top = graph.apply("Where", leads, probability, top)
    return best
