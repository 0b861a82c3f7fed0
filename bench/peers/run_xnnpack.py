"""XNNPACK, through its subgraph interface.

It has no int8 kernel to enlarge or join tensors. NumPy does those between XNNPACK's runs, free of charge.
"""

import ctypes
import itertools
import math
from ctypes import byref, c_float, c_size_t, c_uint32, c_void_p
from typing import Any

import numpy as np
from job import Job

QINT8, QINT32, QCINT8, QCINT32 = 3, 5, 6, 7
EXTERNAL_INPUT, EXTERNAL_OUTPUT, INTERNAL = 1, 2, c_uint32(2**32 - 1)
SAME_PADDING, RESHAPE_2D = 4, 4
EXTRA_BYTES = 16
BOUNDS = {"NONE": (-math.inf, math.inf), "RELU": (0, math.inf), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}
MISSING = ("RESIZE_NEAREST_NEIGHBOR", "CONCATENATION", "QUANTIZE")

Entry = dict[str, Any]
job = Job()
library = ctypes.CDLL("libXNNPACK.so.0")
content = np.fromfile(job.folder / "model.tflite", np.uint8)
activations: dict[int, np.ndarray] = {}


class External(ctypes.Structure):
    _fields_ = (("id", c_uint32), ("data", c_void_p))


def call(name: str, *arguments: Any) -> None:
    if status := getattr(library, f"xnn_{name}")(*arguments):
        raise SystemExit(f"xnn_{name} failed with status {status}.")


def sizes(values: Any) -> Any:
    return (c_size_t * len(values))(*values)


def activation(index: int) -> np.ndarray:
    if index not in activations:
        shape = job.tensors[index]["shape"]
        activations[index] = np.zeros(math.prod(shape) + EXTRA_BYTES, np.int8)[:-EXTRA_BYTES].reshape(shape)
    return activations[index]


class Subgraph:
    """A stretch of operators that XNNPACK runs by itself."""

    def __init__(self, operators: list[Entry], wanted: set[int]) -> None:
        self.handle, self.runtime = c_void_p(), c_void_p()
        self.written = {operator["outputs"][0] for operator in operators}
        self.wanted = wanted
        self.ids: dict[int, c_uint32] = {}
        self.externals: list[External] = []
        self.scales: list[np.ndarray] = []
        call("create_subgraph", len(job.tensors), 0, byref(self.handle))
        for operator in operators:
            self.define_operator(operator)
        call("create_runtime_v2", self.handle, None, 0, byref(self.runtime))
        count = len(self.externals)
        call("setup_runtime", self.runtime, c_size_t(count), (External * count)(*self.externals))

    def value(self, index: int) -> c_uint32:
        if index not in self.ids:
            tensor, self.ids[index] = job.tensors[index], c_uint32()
            flags = EXTERNAL_OUTPUT * (index in self.wanted) if index in self.written else EXTERNAL_INPUT
            if flags:
                self.externals.append(External(index, activation(index).ctypes.data))
            call(
                "define_quantized_tensor_value",
                *(self.handle, QINT8, tensor["zero_point"], c_float(tensor["scale"][0])),
                *(c_size_t(len(tensor["shape"])), sizes(tensor["shape"]), None),
                *(index if flags else INTERNAL, flags, byref(self.ids[index])),
            )
        return self.ids[index]

    def parameter(self, tensor: Entry, scales: np.ndarray, axis: int) -> c_uint32:
        # XNNPACK keeps the pointer.
        self.scales.append(scales)
        made, wide, rank = c_uint32(), tensor["type"] == "int32", c_size_t(len(tensor["shape"]))
        rest = (sizes(tensor["shape"]), c_void_p(content.ctypes.data + tensor["offset"]), INTERNAL, 0, byref(made))
        if len(scales) == 1:
            kind = QINT32 if wide else QINT8
            call("define_quantized_tensor_value", self.handle, kind, 0, c_float(scales[0]), rank, *rest)
        else:
            kind, pointer = QCINT32 if wide else QCINT8, c_void_p(scales.ctypes.data)
            call("define_channelwise_quantized_tensor_value", self.handle, kind, pointer, rank, c_size_t(axis), *rest)
        return made

    def define_operator(self, operator: Entry) -> None:
        kind, (first, *others) = operator["type"], operator["inputs"]
        source, result = self.value(first), self.value(operator["outputs"][0])
        bounds = [c_float(bound) for bound in BOUNDS[operator.get("activation", "NONE")]]
        padding = SAME_PADDING * (operator.get("padding") == "SAME")
        if kind in ("ADD", "MUL"):
            name = "define_add2" if kind == "ADD" else "define_multiply2"
            call(name, self.handle, *bounds, source, self.value(others[0]), result, 0)
        elif kind == "LOGISTIC":
            call("define_sigmoid", self.handle, source, result, 0)
        elif kind == "MEAN":
            call("define_global_average_pooling_2d", self.handle, *bounds, source, result, 0)
        elif kind == "MAX_POOL_2D":
            window = (0, 0, 0, 0, *operator["filter"], *operator["stride"], 1, 1)
            call("define_max_pooling_2d", self.handle, *window, *bounds, source, result, padding)
        elif kind == "PAD":
            before, after = np.frombuffer(content, np.int32, 8, job.tensors[others[0]]["offset"]).reshape(4, 2).T
            call("define_static_constant_pad", self.handle, sizes(before), sizes(after), c_float(0), source, result, 0)
        else:
            weights, bias = (job.tensors[index] for index in others)
            scales, shape = np.array(weights["scale"], np.float32), weights["shape"]
            filters = self.parameter(weights, scales, 3 if kind == "DEPTHWISE_CONV_2D" else 0)
            offsets = self.parameter(bias, scales * np.float32(job.tensors[first]["scale"][0]), 0)
            rest = (*bounds, source, filters, offsets, result)
            if kind == "FULLY_CONNECTED":
                call("define_fully_connected", self.handle, *rest, RESHAPE_2D)
                return
            window = (0, 0, 0, 0, *shape[1:3], *operator["stride"], 1, 1, 1, c_size_t(shape[3]))
            if kind == "CONV_2D":
                call("define_convolution_2d", self.handle, *window, c_size_t(shape[0]), *rest, padding)
            else:
                call("define_depthwise_convolution_2d", self.handle, *window, *rest, padding)


def run_in_numpy(operator: Entry) -> None:
    inputs, (index,) = operator["inputs"], operator["outputs"]
    source, result = activation(inputs[0]), activation(index)
    if operator["type"] == "CONCATENATION":
        np.concatenate([activation(part) for part in inputs], axis=3, out=result)
    elif operator["type"] == "QUANTIZE":
        steps = job.real(inputs[0], np.arange(256).astype(np.int8)) / job.tensors[index]["scale"][0]
        result[:] = (steps.round() + job.tensors[index]["zero_point"]).clip(-128, 127)[source.view(np.uint8)]
    else:
        factor = result.shape[1] // source.shape[1]
        result[:] = source.repeat(factor, axis=1).repeat(factor, axis=2)


def main() -> None:
    call("initialize", None)
    activation(job.input_index)[:] = job.input
    remaining = list(job.model["operators"])
    for missing, group in itertools.groupby(job.model["operators"], lambda operator: operator["type"] in MISSING):
        operators = list(group)
        del remaining[: len(operators)]
        if missing:
            for operator in operators:
                run_in_numpy(operator)
            continue
        wanted = {index for operator in remaining for index in operator["inputs"]}.union(job.model["outputs"])
        subgraph = Subgraph(operators, wanted)
        with job.counted():
            call("invoke_runtime", subgraph.runtime)
    job.report("default", [job.real(index, activation(index)) for index in job.model["outputs"]])


main()
