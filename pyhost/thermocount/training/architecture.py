"""The detector's shape, as a list of layers that training, quantization and export all walk."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from thermocount.model.record import Company, Density, Head, Record

INPUT = "picture"
HEAD_STRIDES = (4, 8, 16)
STRIDE = 32
DENSITY, DENSITY_STRIDE = "density", 8
CEILING = 6.0
"""Every activation is a ReLU6, so one fixed scale serves them all and the engine adds them for nothing."""

# The most that the frame budget allows; small people gain from every pixel. 640x480 runs at 512x384.
_PIXEL_BUDGET = 512 * 416
# People under 16 pixels tall are found far better once they are enlarged, though no detail is gained.
_PIXEL_FLOOR = 384 * 288
# Chosen for the least count error on val, with composed crowds and empty scenes beside it.
_COMPANY = Company(alone=0.25, crowded=5.5)
# By stride: channels, blocks on the way down, blocks on the way back up.
_STAGES = {4: (32, 1, 2), 8: (64, 3, 2), 16: (112, 5, 2), STRIDE: (160, 7, 0)}
COARSEST_BLOCKS = _STAGES[STRIDE][1]
_DENSITY_CHANNELS = 16


@dataclass(frozen=True)
class Layer:
    """A convolution. A `conv` is normalised, then upsampled, added to `skip`, and clamped."""

    name: str
    kind: Literal["conv", "depthwise", "head"]
    source: str
    inputs: int
    outputs: int
    kernel: int = 1
    stride: int = 1
    upsample: bool = False
    skip: str | None = None

    @property
    def groups(self) -> int:
        return self.inputs if self.kind == "depthwise" else 1

    @property
    def weight_shape(self) -> tuple[int, int, int, int]:
        return (self.outputs, self.inputs // self.groups, self.kernel, self.kernel)

    @property
    def padding(self) -> tuple[int, int]:
        """Before and after, as TFLite's SAME has it for even sizes."""
        total = self.kernel - self.stride
        return total // 2, total - total // 2


def record_for(classes: Sequence[str]) -> Record:
    heads = tuple(Head("centre", stride, f"scores_{stride}", f"boxes_{stride}") for stride in HEAD_STRIDES)
    density = Density(DENSITY, DENSITY_STRIDE, log=True, point="feet")
    return Record(
        tuple(classes),
        heads,
        (classes[0],),
        pixel_budget=_PIXEL_BUDGET,
        stride=STRIDE,
        density=density,
        pixel_floor=_PIXEL_FLOOR,
        company=_COMPANY if "person" in classes else None,
    )


def detector_layers(class_count: int, coarsest_blocks: int) -> list[Layer]:
    """From the input to the heads: scores, then boxes, for each of `HEAD_STRIDES`, and last the density."""
    layers = [
        Layer("stem_2", "conv", INPUT, 1, 8, kernel=3, stride=2),
        Layer("stem_4", "conv", "stem_2", 8, _STAGES[4][0], kernel=3, stride=2),
    ]

    def block(name: str, channels: int, stride: int = 1) -> None:
        last = layers[-1]
        skip = last.name if stride == 1 else None
        layers.append(Layer(f"{name}_spread", "depthwise", last.name, last.outputs, last.outputs, 3, stride))
        layers.append(Layer(name, "conv", f"{name}_spread", last.outputs, channels, skip=skip))

    ends: dict[int, Layer] = {}
    for stride, (channels, depth, _) in _STAGES.items():
        if ends:
            block(f"enter_{stride}", channels, stride=2)
        for index in range(coarsest_blocks if stride == STRIDE else depth):
            block(f"down_{stride}_{index}", channels)
        ends[stride] = layers[-1]
    for stride in reversed(HEAD_STRIDES):
        (channels, _, depth), last = _STAGES[stride], layers[-1]
        skip = ends[stride].name
        layers.append(Layer(f"join_{stride}", "conv", last.name, last.outputs, channels, upsample=True, skip=skip))
        for index in range(depth):
            block(f"up_{stride}_{index}", channels)
        ends[stride] = layers[-1]
    for stride in HEAD_STRIDES:
        end = ends[stride]
        layers.append(Layer(f"scores_{stride}", "head", end.name, end.outputs, class_count))
        layers.append(Layer(f"boxes_{stride}", "head", end.name, end.outputs, 4))
    end = ends[DENSITY_STRIDE]
    layers.append(Layer(f"{DENSITY}_mix", "conv", end.name, end.outputs, _DENSITY_CHANNELS))
    layers.append(Layer(DENSITY, "head", layers[-1].name, _DENSITY_CHANNELS, 1))
    return layers
