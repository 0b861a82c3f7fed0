"""Writes an int8 graph in ncnn's format, with the fusions that ncnn's own tools would make."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from thermocount.errors import UserError
from thermocount.model.graph import ACTIVATION_BOUNDS, WEIGHTED, Graph, Operator

_MAGIC = 7767517
_INT8_TAG = struct.pack("<I", 0x000D4B38)
_SAME_PADDING = -233
_WRITES_INT8 = 100
_LAYER_TYPES = {
    "CONV_2D": "Convolution",
    "DEPTHWISE_CONV_2D": "ConvolutionDepthWise",
    "FULLY_CONNECTED": "InnerProduct",
}

# ncnn numbers a layer's parameters; its wiki page "operation-param-weight-table" lists them.
Parameters = dict[int, Any]


def write_ncnn(graph: Graph, folder: Path) -> None:
    """model.param and model.bin. A blob is named t<index of its tensor>."""
    writer = _Writer(graph)
    (folder / "model.param").write_text(
        f"{_MAGIC}\n{len(writer.lines)} {writer.blobs}\n" + "\n".join(writer.lines) + "\n"
    )
    (folder / "model.bin").write_bytes(b"".join(writer.weights))


def _fused(graph: Graph) -> Iterator[Operator]:
    """Padding goes into its convolution, and x * sigmoid(x) becomes one layer. Floats need no rescaling."""
    producers = {operator.output: operator for operator in graph.operators}
    for operator in graph.operators:
        sources = [producers.get(name) for name in operator.inputs]
        first, last = sources[0], sources[-1]
        if first and first.type == "PAD":
            options = {**operator.options, "margins": graph.values(first.inputs[1])[1:3]}
            yield replace(operator, inputs=[first.inputs[0], *operator.inputs[1:]], options=options)
        elif operator.type == "MUL" and last and last.type == "LOGISTIC":
            yield Operator("SWISH", operator.inputs[:1], operator.output)
        elif operator.type not in ("PAD", "LOGISTIC"):
            yield operator


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.lines: list[str] = []
        self.weights: list[bytes] = []
        self.blobs = 0
        self.names = {name: f"t{index}" for index, name in enumerate(graph.tensors)}
        self.copies: dict[str, list[str]] = {}
        operators = list(_fused(graph))
        self.readers: dict[str, list[Operator]] = defaultdict(list)
        for operator in operators:
            for name in operator.inputs:
                self.readers[name].append(operator)
        self.line("Input", [], [self.names[graph.input]], {})
        self.share(graph.input)
        for operator in operators:
            inputs = [self.copies[name].pop() for name in operator.inputs if name in self.copies]
            self.layer(operator, inputs, self.names[operator.output])
            self.share(operator.output)

    def line(self, kind: str, inputs: list[str], outputs: list[str], parameters: Parameters) -> None:
        settings = [f"{key}={value}" for key, value in parameters.items()]
        counts = [str(len(inputs)), str(len(outputs))]
        self.lines.append(" ".join([kind, f"layer{len(self.lines)}", *counts, *inputs, *outputs, *settings]))
        self.blobs += len(outputs)

    def share(self, name: str) -> None:
        """Each reader of a blob needs a name of its own for it."""
        blob, readers = self.names[name], len(self.readers[name])
        self.copies[name] = [f"{blob}_{i}" for i in range(readers)] if readers > 1 else [blob]
        if readers > 1:
            self.line("Split", [blob], self.copies[name], {})

    def layer(self, operator: Operator, inputs: list[str], output: str) -> None:
        options, tensors = operator.options, self.graph.tensors
        match operator.type:
            case kind if kind in WEIGHTED:
                self.line(_LAYER_TYPES[kind], inputs, [output], self.weighted(operator))
            case "ADD" if operator.activation == "NONE":
                self.line("BinaryOp", inputs, [output], {})
            case "ADD":
                self.line("BinaryOp", inputs, [f"{output}_sum"], {})
                bounds = dict(enumerate(ACTIVATION_BOUNDS[operator.activation]))
                clamp, parameters = ("ReLU", {}) if operator.activation == "RELU" else ("Clip", bounds)
                self.line(clamp, [f"{output}_sum"], [output], parameters)
            case "SWISH" | "CONCATENATION" | "QUANTIZE":
                kind = {"SWISH": "Swish", "CONCATENATION": "Concat", "QUANTIZE": "Noop"}[operator.type]
                self.line(kind, inputs, [output], {})
            case "MEAN":
                self.line("Pooling", inputs, [output], {0: 1, 4: 1})
            case "MAX_POOL_2D":
                self.line("Pooling", inputs, [output], {1: options["filter"][0], 2: options["stride"][0], 5: 2})
            case "RESIZE_NEAREST_NEIGHBOR":
                factor = tensors[operator.output].shape[1] / tensors[operator.inputs[0]].shape[1]
                self.line("Interp", inputs, [output], {0: 1, 1: factor, 2: factor})
            case _:
                raise UserError(f"The benchmark cannot give ncnn the operator {operator.type}.")

    def weighted(self, operator: Operator) -> Parameters:
        graph, (source, weights_name, bias_name) = self.graph, operator.inputs
        weights, bias = graph.values(weights_name), graph.quantization(bias_name).real(graph.values(bias_name))
        scales = [np.broadcast_to(1 / np.array(graph.quantization(weights_name).scale), len(bias)), self.steps(source)]
        parameters: Parameters = {0: len(bias), 1: 1, 2: weights.size, 8: 1}
        if operator.type != "FULLY_CONNECTED":
            parameters |= {1: weights.shape[1], 2: 1, 3: operator.options["stride"][0], 5: 1, 6: weights.size}
            if "margins" in operator.options:
                parameters |= dict(zip((14, 16, 4, 15), operator.options["margins"].ravel(), strict=True))
            elif operator.options["padding"] == "SAME" and weights.shape[1] > 1:
                parameters[4] = _SAME_PADDING
            if operator.type == "DEPTHWISE_CONV_2D":
                parameters[7] = len(bias)
            readers = {reader.type for reader in self.readers[operator.output]}
            if readers and readers <= {"CONV_2D", "DEPTHWISE_CONV_2D"}:
                parameters[8] += _WRITES_INT8
                scales.append(self.steps(operator.output))
            weights = weights.transpose(0, 3, 1, 2)
        if operator.activation == "RELU":
            parameters[9] = 1
        elif operator.activation != "NONE":
            parameters |= {9: 3, -23310: "2,{},{}".format(*ACTIVATION_BOUNDS[operator.activation])}
        self.weights += [_INT8_TAG, weights.tobytes(), bytes(-weights.size % 4)]
        self.weights += [np.asarray(values, np.float32).tobytes() for values in (bias, *scales)]
        return parameters

    def steps(self, name: str) -> np.ndarray:
        """ncnn's steps per unit. It has no zero points, so the larger side of the range gets 127 steps."""
        quantization = self.graph.quantization(name)
        return np.array(127 / (quantization.scale[0] * (127 + abs(quantization.zero_point))))
