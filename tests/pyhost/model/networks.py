"""Small ONNX networks with seeded random weights."""

import numpy as np

from thermocount.model.onnx_builder import OnnxBuilder
from thermocount.model.record import Head, Record

STEP = 6 / 127


class Builder(OnnxBuilder):
    """With `qdq`, every tensor gets the scales that quantization-aware training would give it."""

    def __init__(self, qdq=False, seed=0, channels=1):
        super().__init__(channels)
        self.qdq = qdq
        self.random = np.random.default_rng(seed)
        self.picture = self.rounded("picture", 1 / 128)

    def rounded(self, x, scale=STEP):
        if not self.qdq:
            return x
        arguments = [self.constant(scale), self.constant(0, np.int8)]
        return self.node("DequantizeLinear", [self.node("QuantizeLinear", [x, *arguments]), *arguments])

    def layer(self, x, filters, kernel=1, stride=1, groups=1, gain=1.0, bias=0.1, pads=None, limit=511):
        weights = self.random.normal(size=(filters, self.channels[x] // groups, kernel, kernel))
        weights *= gain / np.sqrt(weights[0].size)
        if self.qdq:
            magnitudes = np.abs(weights).reshape(filters, -1)
            scales = np.maximum(magnitudes.max(1) / 127, magnitudes.sum(1) / (limit - weights[0].size / 2))
            steps = self.constant(np.round(weights / scales[:, None, None, None]), np.int8)
            zeros = self.constant(np.zeros(filters), np.int8)
            stored = self.node("DequantizeLinear", [steps, self.constant(scales), zeros], axis=0)
        else:
            stored = self.constant(weights)
        total = kernel - stride
        return self.node(
            "Conv",
            [x, stored, self.constant(bias + self.random.normal(size=filters) * 0.1)],
            filters,
            strides=[stride] * 2,
            group=groups,
            pads=pads or [total // 2] * 2 + [total - total // 2] * 2,
        )

    def relu(self, x):
        return self.rounded(self.node("Relu", [x]))

    def block(self, x, filters, stride=1):
        y = self.layer(x, self.channels[x], 3, stride, groups=self.channels[x], gain=0.7)
        y = self.rounded(self.clip(y, -1, 1), 1 / 63)
        if stride > 1 or filters != self.channels[x]:
            return self.relu(self.layer(y, filters, gain=1.5))
        return self.relu(self.node("Add", [self.rounded(self.layer(y, filters, gain=0.7, bias=0)), x]))


def detector(qdq, stages=((16, 1), (32, 1), (32, 1))):
    """Shaped like the shipped network: (channels, blocks) at stride 4, 8, 16 and so on."""
    net = Builder(qdq)
    x = net.relu(net.layer(net.picture, 8, 3, 2, gain=3, limit=255))
    x = net.relu(net.layer(x, stages[0][0], 3, 2, gain=1.4))
    levels = []
    for channels, blocks in stages:
        for block in range(blocks):
            x = net.block(x, channels, 2 if levels and block == 0 else 1)
        levels.append(x)
    outputs, heads = {}, []
    for level in reversed(range(len(levels) - 1)):
        above = net.doubled(net.rounded(net.layer(x, stages[level][0], gain=0.5, bias=0)))
        x = net.block(net.relu(net.node("Add", [above, levels[level]])), stages[level][0])
        stride = 4 << level
        heads.insert(0, Head("centre", stride, f"scores_{stride}", f"boxes_{stride}"))
        outputs[heads[0].scores] = net.rounded(net.layer(x, 3, gain=0.6, bias=-3), 1 / 16)
        outputs[heads[0].boxes] = net.rounded(net.layer(x, 4, gain=0.2, bias=0.5), 1 / 32)
    return net.model(outputs, Record(("person", "bike", "stroller"), tuple(heads)))
