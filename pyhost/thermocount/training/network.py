"""The detector in floating point."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from thermocount.errors import UserError
from thermocount.training.architecture import CEILING, COARSEST_BLOCKS, DENSITY, INPUT, Layer, detector_layers

_FORMAT_VERSION = 3
_COARSEST_BLOCKS_BEFORE_VERSION_3 = 4
# Heads start from "nobody here", and from boxes of a walker's shape.
FIRST_BIASES = {"scores": [-5.0], "boxes": [0, 0, 0.8, 1.8], DENSITY: [-7.0]}


def convolve(layer: Layer, values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    before, after = layer.padding
    if before != after:
        values, before = functional.pad(values, (before, after, before, after)), 0
    weight = weight.view(layer.weight_shape).contiguous(memory_format=torch.channels_last)
    if layer.kind == "depthwise" and layer.stride > 1:
        with torch.autocast("cpu", enabled=False):  # in bfloat16, a CPU takes five times as long over its gradient
            return functional.conv2d(values.float(), weight, bias, layer.stride, before, groups=layer.groups)
    return functional.conv2d(values, weight, bias, layer.stride, before, groups=layer.groups)


def doubled(values: Tensor) -> Tensor:
    """In both sides. Left to itself, a GPU's mixed precision would widen these and all that is added to them."""
    return functional.interpolate(values, scale_factor=2).to(values.dtype)


def join(layer: Layer, values: Tensor, earlier: dict[str, Tensor]) -> Tensor:
    """What follows a `conv` layer's sums: upsampling, the skip connection and the clamp."""
    if layer.upsample:
        values = doubled(values)
    if layer.skip:
        values = values + earlier[layer.skip]
    return functional.hardtanh(values, 0, CEILING)


def network_input(pictures: Tensor) -> Tensor:
    """From a batch of grey pictures, 0 to 255."""
    return ((pictures[:, None].float() - 128) / 128).contiguous(memory_format=torch.channels_last)


class Unit(nn.Module):
    """One layer's parameters. Weights are a matrix, a row for each output, as Muon wants them."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.layer = layer
        weight = torch.randn(layer.weight_shape).flatten(1)
        self.weight = nn.Parameter(weight * (0.01 if layer.kind == "head" else weight.shape[1] ** -0.5))
        self.norm = nn.BatchNorm2d(layer.outputs, momentum=0.03) if layer.kind == "conv" else None
        self.bias = nn.Parameter(torch.zeros(layer.outputs)) if layer.kind == "head" else None
        if self.norm is not None and layer.skip:
            nn.init.constant_(self.norm.weight, 0.4)
        if self.bias is not None:
            self.bias.data[:] = torch.tensor(FIRST_BIASES[layer.name.split("_")[0]])

    def forward(self, earlier: dict[str, Tensor]) -> Tensor:
        source = earlier[self.layer.source]
        if self.norm is None:
            return convolve(self.layer, source, self.weight, self.bias)
        if self.training:
            return join(self.layer, self.norm(convolve(self.layer, source, self.weight, None)), earlier)
        return join(self.layer, convolve(self.layer, source, *self.folded()), earlier)

    def folded(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of one plain convolution that does the same, with the statistics learnt so far."""
        weight = self.weight
        if self.norm is None:
            return weight, weight.new_zeros(len(weight)) if self.bias is None else self.bias.clone()
        state = self.norm.state_dict(keep_vars=True)
        gain = state["weight"] / (state["running_var"] + self.norm.eps).sqrt()
        return weight * gain[:, None], state["bias"] - state["running_mean"] * gain


class Network(nn.Module):
    def __init__(self, classes: Sequence[str], coarsest_blocks: int = COARSEST_BLOCKS) -> None:
        super().__init__()
        self.classes, self.coarsest_blocks = tuple(classes), coarsest_blocks
        self.layers = detector_layers(len(classes), coarsest_blocks)
        self.units = nn.ModuleDict({layer.name: Unit(layer) for layer in self.layers})

    def unit(self, layer: Layer) -> Unit:
        return cast(Unit, self.units[layer.name])

    def activations(self, pictures: Tensor) -> dict[str, Tensor]:
        values = {INPUT: network_input(pictures)}
        for name, unit in self.units.items():
            values[name] = unit(values)
        return values

    def forward(self, pictures: Tensor) -> list[Tensor]:
        values = self.activations(pictures)
        return [values[layer.name].float() for layer in self.layers if layer.kind == "head"]

    def with_classes(self, classes: Sequence[str]) -> "Network":
        """A copy that keeps all it knows of the classes in common, and starts the others afresh."""
        other = Network(classes, self.coarsest_blocks)
        fresh, state = other.state_dict(), self.state_dict()
        for key in (key for key in state if key.startswith("units.scores")):
            rows = [state[key][self.classes.index(c)] if c in self.classes else fresh[key][0] for c in classes]
            state[key] = torch.stack(rows)
        other.load_state_dict(state)
        return other

    def moved_towards(self, other: "Network", share: float) -> "Network":
        """A copy that is `share` of the way to `other` in all but its heads, which the other may never have learnt."""
        moved = copy.deepcopy(self)
        for layer in self.layers:
            theirs = other.unit(layer).state_dict()
            for key, values in moved.unit(layer).state_dict().items():
                if layer.kind != "head" and values.is_floating_point():
                    values.lerp_(theirs[key].to(values.device), share)
        return moved

    def save(self, path: Path) -> None:
        state = {key: value.cpu() for key, value in self.state_dict().items()}
        shape = {"classes": self.classes, "coarsest_blocks": self.coarsest_blocks}
        save_atomically({"version": _FORMAT_VERSION, **shape, "state": state}, path)

    @staticmethod
    def load(path: Path) -> "Network":
        try:
            with path.open("rb") as file:
                saved = torch.load(file, map_location="cpu")
            if saved["version"] > _FORMAT_VERSION:
                raise UserError(f"{path}: was written by a later ThermoCount. Upgrade to open it.")
            # Version 1 has no density head. It gets an untrained one, always the same, so that a run can resume.
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(0)
                network = Network(saved["classes"], saved.get("coarsest_blocks", _COARSEST_BLOCKS_BEFORE_VERSION_3))
            untrained = {key: value for key, value in network.state_dict().items() if DENSITY in key}
            network.load_state_dict(untrained | saved["state"])
        except (UserError, FileNotFoundError):
            raise
        except Exception as error:  # what torch raises depends on where the file is damaged
            raise UserError(f"{path}: is not a detector.pt that `train` wrote.") from error
        return network


def save_atomically(contents: object, path: Path) -> None:
    partial = path.with_suffix(".partial")
    torch.save(contents, partial)
    partial.replace(path)
