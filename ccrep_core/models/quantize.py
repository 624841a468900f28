"""Turns an ONNX model's weight products into 8-bit ones, with one scale for each token.

ONNX Runtime's own dynamic quantization shares one scale across a call. That lets a token's
neighbours change its result, and the first token's huge activations swamp all the others.
"""

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from ccrep_core.models.trees import Array

_CONSTANTS: dict[str, Array] = {
    "int8.last_axis": np.array([-1]),
    "int8.step": np.array(1 / 127, np.float32),
    "int8.tiny": np.array(1e-12, np.float32),
    "int8.one": np.array(1, np.float32),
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
            if rows not in rounded:
                rounded.add(rows)
                nodes += _round_rows(rows)
            stored[f"{weight}.int8"], stored[f"{weight}.scale"] = _round_columns(stored[weight])
            nodes += _product(rows, weight, node.output[0])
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


def _round_columns(weight: Array) -> tuple[Array, Array]:
    scale = np.abs(weight).max(axis=0) / 127 + 1e-12
    return np.round(weight / scale).astype(np.int8), scale.astype(np.float32)


def _round_rows(rows: str) -> list[NodeProto]:
    node = helper.make_node
    return [
        node("Abs", [rows], [f"{rows}.abs"]),
        node("ReduceMax", [f"{rows}.abs", "int8.last_axis"], [f"{rows}.max"]),
        node("Mul", [f"{rows}.max", "int8.step"], [f"{rows}.step"]),
        node("Add", [f"{rows}.step", "int8.tiny"], [f"{rows}.scale"]),
        node("Div", [rows, f"{rows}.scale"], [f"{rows}.unit"]),
        node("QuantizeLinear", [f"{rows}.unit", "int8.one", "int8.zero_point"], [f"{rows}.int8"]),
    ]


def _product(rows: str, weight: str, output: str) -> list[NodeProto]:
    inputs = [f"{rows}.int8", f"{weight}.int8", "int8.one", f"{weight}.scale", "int8.zero_point"]
    return [
        helper.make_node(
            "MatMulIntegerToFloat", inputs, [f"{output}.unit"], domain="com.microsoft"
        ),
        helper.make_node("Mul", [f"{output}.unit", f"{rows}.scale"], [output]),
    ]
