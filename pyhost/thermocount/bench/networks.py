"""Well-known networks that were not made for our engine, as ordinary int8 .tflite files."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import onnx
from matplotlib import cbook

from thermocount.errors import UserError
from thermocount.model.graph import Graph, Quantization
from thermocount.model.int8 import Calibration, Scheme, to_int8
from thermocount.model.onnx_builder import OnnxBuilder
from thermocount.model.onnx_import import import_onnx
from thermocount.quantization.calibration import observe

_MOBILENET_V2_WEIGHTS = "timm/mobilenetv2_100.ra_in1k"
# The usual ImageNet scaling, with one mean and spread for all three colours.
_PHOTO_MEAN, _PHOTO_SPREAD = 115, 58


@dataclass(frozen=True)
class Workload:
    """A network and the int8 input that every runtime gets."""

    graph: Graph
    input: np.ndarray


def mobilenet_v2() -> Workload:
    """With timm's ImageNet weights, at 224x224."""
    net, state = OnnxBuilder(3), _pretrained(_MOBILENET_V2_WEIGHTS)

    def unit(x: str, conv: str, norm: str, stride: int = 1, linear: bool = False) -> str:
        gain = state[f"{norm}.weight"] / np.sqrt(state[f"{norm}.running_var"] + 1e-5)
        bias = state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * gain
        x = net.conv(x, state[f"{conv}.weight"] * gain[:, None, None, None], bias, stride)
        return x if linear else net.clip(x, 0, 6)

    x = unit("picture", "conv_stem", "bn1", 2)
    x = unit(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1")
    x = unit(x, "blocks.0.0.conv_pw", "blocks.0.0.bn2", linear=True)
    for stage, (blocks, stride) in enumerate(((2, 2), (3, 2), (4, 2), (3, 1), (3, 2), (1, 1)), 1):
        for block in range(blocks):
            name = f"blocks.{stage}.{block}"
            y = unit(x, f"{name}.conv_pw", f"{name}.bn1")
            y = unit(y, f"{name}.conv_dw", f"{name}.bn2", 1 if block else stride)
            y = unit(y, f"{name}.conv_pwl", f"{name}.bn3", linear=True)
            x = net.node("Add", [x, y]) if block else y
    x = unit(x, "conv_head", "bn2")
    return _quantized(_classifier(net, x, state["classifier.weight"], state["classifier.bias"]), 224)


def mobilenet_v1() -> Workload:
    """The network of ncnn's published Cortex-A9 timing, at 224x224. Random weights cost the same."""
    net = _RandomNetwork()
    x = net.node("Relu", [net.layer("picture", 32, 3, 2)])
    for channels, stride in (
        (64, 1),
        (128, 2),
        (128, 1),
        (256, 2),
        (256, 1),
        (512, 2),
        *[(512, 1)] * 5,
        (1024, 2),
        (1024, 1),
    ):
        x = net.node("Relu", [net.layer(x, net.channels[x], 3, stride, depthwise=True)])
        x = net.node("Relu", [net.layer(x, channels)])
    return _quantized(_classifier(net, x, net.random.normal(size=(1000, 1024)) / 32, np.zeros(1000)), 224)


def yolov5s() -> Workload:
    """The Florence plugin's detector: three classes at 640x640. Random weights cost the same."""
    net = _RandomNetwork()

    def unit(x: str, channels: int, kernel: int = 1, stride: int = 1) -> str:
        x = net.layer(x, channels, kernel, stride)
        return net.node("Mul", [x, net.node("Sigmoid", [x])])

    def stage(x: str, channels: int, depth: int = 1, residual: bool = False) -> str:
        half = channels // 2
        y = unit(x, half)
        for _ in range(depth):
            inner = unit(unit(y, half), half, 3)
            y = net.node("Add", [y, inner]) if residual else inner
        return unit(net.joined(y, unit(x, half)), channels)

    levels = [unit("picture", 32, 6, 2)]
    for channels, depth in ((64, 1), (128, 2), (256, 3), (512, 1)):
        levels.append(stage(unit(levels[-1], channels, 3, 2), channels, depth, residual=True))
    pools = [unit(levels[4], 256)]
    for _ in range(3):
        pools.append(net.node("MaxPool", pools[-1:], kernel_shape=[5, 5], pads=[2] * 4))
    top = unit(unit(net.joined(*pools), 512), 256)
    middle = unit(stage(net.joined(net.doubled(top), levels[3]), 256), 128)
    small = stage(net.joined(net.doubled(middle), levels[2]), 128)
    medium = stage(net.joined(unit(small, 128, 3, 2), middle), 256)
    large = stage(net.joined(unit(medium, 256, 3, 2), top), 512)
    heads = {f"head_{stride}": net.layer(x, 24) for stride, x in ((8, small), (16, medium), (32, large))}
    return _quantized(net.model(heads), 640)


class _RandomNetwork(OnnxBuilder):
    def __init__(self) -> None:
        super().__init__(3)
        self.random = np.random.default_rng(0)

    def layer(self, x: str, filters: int, kernel: int = 1, stride: int = 1, depthwise: bool = False) -> str:
        weights = self.random.normal(size=(filters, 1 if depthwise else self.channels[x], kernel, kernel))
        return self.conv(x, weights * np.sqrt(2 / weights[0].size), self.random.normal(size=filters) / 4, stride)


def _pretrained(name: str) -> dict[str, np.ndarray]:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise UserError(f"Could not download {name} from Hugging Face. Check the connection.") from error


def _classifier(net: OnnxBuilder, x: str, weights: np.ndarray, bias: np.ndarray) -> onnx.ModelProto:
    x = net.node("Flatten", [net.node("GlobalAveragePool", [x])])
    return net.model({"logits": net.node("Gemm", [x, net.constant(weights), net.constant(bias)], transB=1)})


def _quantized(model: onnx.ModelProto, side: int) -> Workload:
    """Calibrated on Matplotlib's sample photograph and its mirror image."""
    photo = cv2.imread(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)), cv2.IMREAD_COLOR_RGB)
    stored = (cv2.resize(np.asarray(photo), (side, side), interpolation=cv2.INTER_AREA)[None] - 128.0).astype(np.int8)
    scaling = Quantization.of(1 / _PHOTO_SPREAD, _PHOTO_MEAN - 128)
    real = scaling.real(stored).transpose(0, 3, 1, 2)

    graph = import_onnx(model, [output.name for output in model.graph.output], side, side)
    graph.tensors[graph.input] = replace(graph.tensors[graph.input], quantization=scaling)
    seen = observe(model, graph.activations(), [real.copy(), real[..., ::-1].copy()])
    return Workload(to_int8(graph, Calibration(seen.ranges, seen.channel_means), Scheme()), stored)
