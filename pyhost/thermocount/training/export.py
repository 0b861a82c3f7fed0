"""Writes the detector as ONNX."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch

from thermocount.data.formats import read_dataset, sets_in
from thermocount.model.onnx_builder import OnnxBuilder
from thermocount.model.record import Record
from thermocount.training.architecture import CEILING, INPUT, record_for
from thermocount.training.crops import Batches
from thermocount.training.folded import FoldedNetwork
from thermocount.training.material import Source
from thermocount.training.network import Network
from thermocount.training.rounding import calibration_crops


@torch.no_grad()
def to_onnx(network: FoldedNetwork, record: Record, rounded: bool) -> onnx.ModelProto:
    """In floating point or, if `rounded`, with every int8 scale given by Q/DQ nodes."""
    builder = OnnxBuilder()

    def in_steps(tensor: str, step: float) -> str:
        if not rounded:
            return tensor
        scale = [builder.constant(step), builder.constant(0, np.int8)]
        return builder.node("DequantizeLinear", [builder.node("QuantizeLinear", [tensor, *scale]), *scale])

    tensors = {INPUT: in_steps(INPUT, 1 / record.input.std)}
    for unit in network.units:
        layer, step = unit.layer, unit.step
        weight, steps, bias = (term.cpu().numpy(force=True) for term in unit.terms(rounded))
        if rounded:
            whole = builder.constant(np.round(weight / steps).reshape(layer.weight_shape), np.int8)
            scales = [builder.constant(steps[:, 0]), builder.constant(np.zeros(len(steps)), np.int8)]
            stored = builder.node("DequantizeLinear", [whole, *scales], axis=0)
        else:
            stored = builder.constant(weight.reshape(layer.weight_shape))
        before, after = layer.padding
        geometry = {"strides": [layer.stride] * 2, "group": layer.groups, "pads": [before, before, after, after]}
        inputs = [tensors[layer.source], stored, builder.constant(bias)]
        tensor = builder.node("Conv", inputs, layer.outputs, f"{layer.name}_sums", **geometry)
        if layer.skip:
            tensor = in_steps(tensor, step)
            tensor = builder.node("Add", [builder.doubled(tensor) if layer.upsample else tensor, tensors[layer.skip]])
        if layer.kind != "head":
            tensor = builder.clip(tensor, *((0, CEILING) if layer.kind == "conv" else (-1, 1)))
        tensors[layer.name] = in_steps(tensor, step)
    return builder.model({name: tensors[name] for name in record.outputs}, record)


def export_float(weights: Path, data: Sequence[Path]) -> onnx.ModelProto:
    """Trained weights, with the ranges inside the network set by pictures from `data`."""
    network = Network.load(weights)
    sources = [Source(read_dataset(each, "train", "val", "test")) for folder in data for each in sets_in(folder)]
    crops = calibration_crops(Batches(sources, network.classes, None, size=16, variety=1, seed=0))
    return to_onnx(
        FoldedNetwork(network.to(crops.device), crops, bounded=False), record_for(network.classes), rounded=False
    )
