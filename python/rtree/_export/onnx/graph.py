"""Collects the operators and constants of an ONNX graph."""

from collections.abc import Iterable
from functools import partial, reduce
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

ML = "ai.onnx.ml"
# The first versions that have TreeEnsemble, so that as many runtimes as possible read the model.
_OPSETS, _IR_VERSION = {"": 21, ML: 5}, 10
# Protocol buffers end at 2 GiB. The rest is room for names and framing.
MAX_BYTES = 2_000_000_000


class Graph:
    """Tensors are passed around by name."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: dict[str, onnx.ValueInfoProto] = {}
        self._outputs: list[onnx.ValueInfoProto] = []
        self._n_bytes = 0

    def input(self, name: str, dtype: DTypeLike, *row_shape: int) -> str:
        self._inputs[name] = _described(name, dtype, row_shape)
        return name

    def output(self, name: str, tensor: str, dtype: DTypeLike, *row_shape: int) -> None:
        name = self._unused(name)
        self._nodes.append(helper.make_node("Identity", [tensor], [name]))
        self._outputs.append(_described(name, dtype, row_shape))

    def constant(self, values: ArrayLike, dtype: DTypeLike = np.float64) -> str:
        name = self._unused(f"constant{len(self._constants)}")
        array = np.asarray(values, dtype)
        self._count(array.nbytes)
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def integers(self, values: ArrayLike) -> str:
        return self.constant(values, np.int64)

    def apply(
        self, operator: str, *inputs: str, domain: str | None = None, **attributes: Any
    ) -> str:
        """The result of an operator. Attributes that are arrays become tensors."""
        name = self._unused(f"{operator}{len(self._nodes)}")
        node = helper.make_node(operator, inputs, [name], domain=domain)
        node.attribute.extend(_attribute(k, v) for k, v in attributes.items() if v is not None)
        self._count(node.ByteSize())
        self._nodes.append(node)
        return name

    def columns(self, table: str, positions: ArrayLike) -> str:
        """Columns of a 2-D tensor; one position, not in a list, gives a 1-D tensor."""
        return self.apply("Gather", table, self.integers(positions), axis=1)

    def total(self, tensors: Iterable[str]) -> str:
        """The sum, added in order so that it rounds as the core's does."""
        return reduce(partial(self.apply, "Add"), tensors)

    def model(self) -> onnx.ModelProto:
        inputs = list(self._inputs.values())
        graph = helper.make_graph(self._nodes, "rtree", inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid(domain, version) for domain, version in _OPSETS.items()]
        return helper.make_model(
            graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="rtree"
        )

    def _count(self, n_bytes: int) -> None:
        self._n_bytes += n_bytes
        if self._n_bytes > MAX_BYTES:
            raise ValueError(
                f"an ONNX model holds at most {MAX_BYTES:,} bytes, and this one needs more; use "
                "fewer or smaller trees"
            )

    def _unused(self, name: str) -> str:
        """Inputs are named after the user's columns, which may be called anything."""
        while name in self._inputs:
            name += "_"
        return name


def _attribute(name: str, value: Any) -> onnx.AttributeProto:
    if isinstance(value, np.ndarray):
        value = numpy_helper.from_array(value)
    if isinstance(value, list) and isinstance(value[0], int):
        # The helper would look at each item's type, which takes most of a large export's time.
        return onnx.AttributeProto(name=name, type=onnx.AttributeProto.INTS, ints=value)
    return helper.make_attribute(name, value)


def _described(name: str, dtype: DTypeLike, row_shape: tuple[int, ...]) -> onnx.ValueInfoProto:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, ["rows", *row_shape])
