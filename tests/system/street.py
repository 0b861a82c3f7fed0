"""A street whose people are bright spots, and a one-layer network that finds exactly those.

Tests of the plugin's plumbing use them so that they know the right counts, whatever the shipped model is.
"""

import math
import threading
from collections import deque

import cv2
import numpy as np

from thermocount.emulator.sensor import Frame
from thermocount.model.graph import Graph, Operator, Quantization, Tensor
from thermocount.model.record import Head, Record
from thermocount.model.tflite import write_tflite

WIDTH, HEIGHT = 384, 288
BOX = (12, 30)
GATE = {"name": "gate", "from": [0.5, 0.1], "to": [0.5, 0.9]}
STEPS = {"name": "steps", "polygon": [[0.1, 0.5], [0.4, 0.5], [0.4, 0.9], [0.1, 0.9]]}
ON_THE_STEPS = (90, 190)
ELSEWHERE = (302, 62)


def thresholds_for(level):
    """Head counts at which the street's two people are at that level."""
    passed = ["normal", "elevated", "high", "critical"].index(level)
    return {"people": [0.5, 1, 1.5, 10, 20, 30][3 - passed :][:3]}


def spot_finder():
    """A .tflite whose score is the brightness of a 4x4 cell, with boxes of one size towards its brighter side."""
    tensors = {"picture": Tensor((1, HEIGHT, WIDTH, 1), Quantization.of(1 / 128))}
    operators = []
    box = [0, 0, math.log(BOX[0] / 4), math.log(BOX[1] / 4)]
    slope = np.tile([-45, -15, 15, 45], (4, 1))
    filters = {"scores": ([np.full((4, 4), 100)], [-2.0]), "boxes": ([slope, slope.T, 0 * slope, 0 * slope], box)}
    for name, (kernels, biases) in filters.items():
        weight_scales = np.full(len(biases), 0.005)
        bias_scales = weight_scales / 128
        weights = np.int8(kernels)[..., None]
        tensors[f"{name}/w"] = Tensor.constant(weights, Quantization.of(weight_scales))
        tensors[f"{name}/b"] = Tensor.constant(np.int32(biases / bias_scales), Quantization.of(bias_scales))
        tensors[name] = Tensor((1, HEIGHT // 4, WIDTH // 4, len(biases)), Quantization.of(1 / 16))
        options = {"stride": (4, 4), "dilation": (1, 1), "padding": "SAME", "activation": "NONE"}
        operators.append(Operator("CONV_2D", ["picture", f"{name}/w", f"{name}/b"], name, options))
    record = Record(("person",), (Head("centre", 4, "scores", "boxes"),))
    return write_tflite(Graph(tensors, operators, "picture", ["scores", "boxes"], record))


def buildings(seed):
    rng = np.random.default_rng(seed)
    return cv2.resize(rng.integers(20, 110, (18, 24), np.uint8), (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)


class Street:
    """An endless video that a test changes while the plugin watches."""

    def __init__(self, people=(ON_THE_STEPS, ELSEWHERE)):
        self.people = list(people)
        self.background = buildings(1)
        # Turns each picture into what the sensor delivers.
        self.effect = Frame
        self.flowing = threading.Event()
        self.flowing.set()
        # Delivered before anything else.
        self.interruptions = deque()
        self._walk = deque()
        self._noise = np.random.default_rng(0).integers(0, 4, (7, HEIGHT, WIDTH), np.uint8)
        self._count = 0
        bell = np.exp(-(np.arange(-8, 9) ** 2) / 40)
        self._spot = np.uint8(250 * np.outer(bell, bell))

    def walk(self, from_x, to_x, y=130):
        self._walk.extend((x, y) for x in range(from_x, to_x, 4 if to_x > from_x else -4))

    def picture(self, people):
        self._count += 1
        picture = self.background + self._noise[self._count % len(self._noise)]
        for x, y in people:
            patch = picture[y - 8 : y + 9, x - 8 : x + 9]
            np.maximum(patch, self._spot, out=patch)
        return picture

    def __iter__(self):
        return self

    def __next__(self):
        self.flowing.wait()
        if self.interruptions:
            return self.interruptions.popleft()
        return self.effect(self.picture(self.people + ([self._walk.popleft()] if self._walk else [])))
