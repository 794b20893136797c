"""Assemble an ONNX graph from operators and NumPy constants."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

_CONTRIB_OPERATORS = {
    "BiasGelu",
    "MatMulIntegerToFloat",
    "MultiHeadAttention",
}
_OPSETS = {"": 21, "com.microsoft": 1}
_IR_VERSION = 10


class Projection(NamedTuple):
    """A matrix product's tensor, and the bias that the next operator adds in the same pass."""

    product: str
    bias: NDArray[np.float32]


class GraphBuilder:
    def __init__(self, input_types: Mapping[str, DTypeLike]) -> None:
        opsets = [helper.make_opsetid(*item) for item in _OPSETS.items()]
        self.model = onnx.ModelProto(ir_version=_IR_VERSION, opset_import=opsets)
        self.graph = self.model.graph
        self.graph.name = "encoder"
        for name, dtype in input_types.items():
            element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
            self.graph.input.append(helper.make_tensor_value_info(name, element_type, None))

    def add_node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Returns the name of the node's output. Arrays among ``inputs`` become constants."""
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        output = f"{operator}_{len(self.graph.node)}"
        domain = "com.microsoft" if operator in _CONTRIB_OPERATORS else ""
        self.graph.node.append(
            helper.make_node(operator, names, [output], domain=domain, **attributes)
        )
        return output

    def serialize_model(self, outputs: Sequence[str]) -> bytes:
        self.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
        return bytes(self.model.SerializeToString())

    def _add_constant(self, values: NDArray[Any]) -> str:
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(values, name))
        return name
