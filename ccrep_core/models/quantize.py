"""Turns an ONNX model's weight products into 8-bit ones, with one scale for each token.

ONNX Runtime's own dynamic quantization shares one scale across a call. That lets a token's
neighbours change its result, and the first token's huge activations swamp all the others.

A few channels are far larger than the rest, and would leave them hardly any bits. So each block of
16 channels is first mixed by a rotation, which the weights undo.
"""

import math

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from ccrep_core.models.trees import Array

_BLOCK = 16
_CONSTANTS: dict[str, Array] = {
    "int8.last_axis": np.array([-1]),
    "int8.step": np.array(1 / 127, np.float32),
    "int8.tiny": np.array(1e-12, np.float32),
    "int8.zero_point": np.array(128, np.uint8),
}


def quantize(model: onnx.ModelProto) -> None:
    graph = model.graph
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    stored |= _CONSTANTS
    nodes: list[NodeProto] = []
    rounded: set[str] = set()
    for node in graph.node:
        if node.op_type == "Transpose" and node.input[0] in stored:
            axes = helper.get_node_attr_value(node, "perm")
            stored[node.output[0]] = stored[node.input[0]].transpose(axes)
        elif node.op_type == "MatMul" and node.input[1] in stored:
            rows, weight = node.input
            block = math.gcd(len(stored[weight]), _BLOCK)
            stored[f"int8.blocks{block}"] = np.array([-1, block])
            stored[f"int8.rotation{block}"] = rotation = _hadamard(block)
            if rows not in rounded:
                rounded.add(rows)
                nodes += _round_rows(rows, block)
            columns = _round_columns(stored[weight], rotation)
            stored[f"{weight}.int8"], stored[f"{weight}.scale"] = columns
            nodes.append(_product(rows, weight, node.output[0]))
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    tensors = [numpy_helper.from_array(a, name) for name, a in stored.items() if name in used]
    model.graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def overflow_probe() -> onnx.ModelProto:
    """Its one output is 0 where the largest 8-bit products add up exactly.

    On x86 without VNNI they saturate, unless the runtime is told to take a slower path.
    """
    stored: dict[str, Array] = {
        "weight": np.full((64, 16), 127, np.int8),
        "exact": np.array(64 * 127 * 255, np.int32),
    }
    graph = helper.make_graph(
        [
            helper.make_node("MatMulInteger", ["rows", "weight"], ["sums"]),
            helper.make_node("Sub", ["sums", "exact"], ["error"]),
        ],
        "probe",
        [helper.make_tensor_value_info("rows", onnx.TensorProto.UINT8, [16, 64])],
        [helper.make_tensor_value_info("error", onnx.TensorProto.INT32, [16, 16])],
        [numpy_helper.from_array(array, name) for name, array in stored.items()],
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])


def _hadamard(size: int) -> Array:
    """Symmetric and its own inverse, so turning both sides by it leaves a product as it is."""
    signs = (-1.0) ** np.bitwise_count(np.arange(size)[:, None] & np.arange(size))
    return (signs / np.sqrt(size)).astype(np.float32)


def _round_columns(weight: Array, rotation: Array) -> tuple[Array, Array]:
    """The scale also holds the step of the rows' rounding."""
    turned = (rotation @ weight.reshape(-1, len(rotation), weight.shape[1])).reshape(weight.shape)
    scale = np.abs(turned).max(axis=0) / 127 + 1e-12
    return np.round(turned / scale).astype(np.int8), (scale / 127).astype(np.float32)


def _round_rows(rows: str, block: int) -> list[NodeProto]:
    def node(operator: str, *inputs: str, gives: str) -> NodeProto:
        return helper.make_node(operator, [name.format(rows) for name in inputs], [rows + gives])

    return [
        node("Shape", "{}", gives=".shape"),
        node("Reshape", "{}", f"int8.blocks{block}", gives=".blocks"),
        node("MatMul", "{}.blocks", f"int8.rotation{block}", gives=".mixed"),
        node("Reshape", "{}.mixed", "{}.shape", gives=".turned"),
        node("Abs", "{}.turned", gives=".abs"),
        node("ReduceMax", "{}.abs", "int8.last_axis", gives=".max"),
        node("Add", "{}.max", "int8.tiny", gives=".scale"),
        node("Div", "{}.turned", "{}.scale", gives=".unit"),
        node("QuantizeLinear", "{}.unit", "int8.step", "int8.zero_point", gives=".int8"),
    ]


def _product(rows: str, weight: str, output: str) -> NodeProto:
    inputs = f"{rows}.int8", f"{weight}.int8", f"{rows}.scale", f"{weight}.scale", "int8.zero_point"
    return helper.make_node("MatMulIntegerToFloat", inputs, [output], domain="com.microsoft")
