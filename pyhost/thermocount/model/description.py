"""Derives model.json, which tells the C++ engine what a .tflite holds and where."""

import json
import zlib
from typing import Any

import numpy as np

from thermocount.model.graph import Tensor
from thermocount.model.tflite import read_tflite

DESCRIPTION_VERSION = 1


def model_json(content: bytes, source: str = "The model") -> str:
    """The text of model.json for a .tflite's content. `source` names the file in errors."""
    graph = read_tflite(content, source)
    start = np.frombuffer(content, np.uint8).ctypes.data
    index = {name: i for i, name in enumerate(graph.tensors)}
    description = {
        "version": DESCRIPTION_VERSION,
        "record": json.loads(graph.record.to_json()) if graph.record else None,
        "tflite": {"bytes": len(content), "adler32": zlib.adler32(content)},
        "inputs": [index[graph.input]],
        "outputs": [index[name] for name in graph.outputs],
        "tensors": [_entry(name, tensor, start) for name, tensor in graph.tensors.items()],
        "operators": [
            {
                "type": operator.type,
                "inputs": [index[name] for name in operator.inputs],
                "outputs": [index[operator.output]],
                **operator.options,
            }
            for operator in graph.operators
        ],
    }
    return json.dumps(description, separators=(",", ":"))


def _entry(name: str, tensor: Tensor, start: int) -> dict[str, Any]:
    kind = "int8" if tensor.data is None else tensor.data.dtype.name
    entry: dict[str, Any] = {"name": name, "type": kind, "shape": tensor.shape}
    if kind == "int8" and tensor.quantization:
        # Nine digits give a 32-bit float back exactly, and the camera has less to parse.
        entry["scale"] = [float(f"{scale:.9g}") for scale in tensor.quantization.scale]
        entry["zero_point"] = tensor.quantization.zero_point
    if tensor.data is not None:
        entry["offset"] = tensor.data.ctypes.data - start
    return entry
