"""Writes an ONNX network node by node, from weights in arrays."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from thermocount.model.record import RECORD_NAME, Record

_OPSET = 17
_IR_VERSION = 8


class OnnxBuilder:
    """Tensors are known by name. The input is "picture", of any height and width."""

    def __init__(self, channels: int = 1) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.channels = {"picture": channels}

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, kind: str, inputs: list[str], channels: int = 0, name: str = "", **attributes: Any) -> str:
        name = name or f"{kind.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        self.channels[name] = channels or self.channels.get(inputs[0], 0)
        return name

    def conv(self, x: str, weights: np.ndarray, bias: np.ndarray, stride: int = 1) -> str:
        """Padded on both sides alike, as PyTorch pads."""
        inputs = [x, self.constant(weights), self.constant(bias)]
        groups = self.channels[x] // weights.shape[1]
        pads = [(weights.shape[2] - 1) // 2] * 4
        return self.node("Conv", inputs, len(weights), strides=[stride] * 2, group=groups, pads=pads)

    def clip(self, x: str, low: float, high: float) -> str:
        return self.node("Clip", [x, self.constant(low), self.constant(high)])

    def doubled(self, x: str) -> str:
        return self.node("Resize", [x, "", self.constant([1, 1, 2, 2])], mode="nearest")

    def joined(self, *parts: str) -> str:
        return self.node("Concat", list(parts), sum(self.channels[part] for part in parts), axis=1)

    def model(self, outputs: dict[str, str], record: Record | None = None) -> onnx.ModelProto:
        """`outputs` maps each output's name to the tensor that it shows."""
        for name, x in outputs.items():
            self.node("Identity", [x], name=name)
        shape: list[int | str] = [1, self.channels["picture"], "height", "width"]
        picture = helper.make_tensor_value_info("picture", TensorProto.FLOAT, shape)
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "network", [picture], results, self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
        if record:
            helper.set_model_props(model, {RECORD_NAME: record.to_json()})
        return onnx.shape_inference.infer_shapes(model)
