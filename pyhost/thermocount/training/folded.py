"""The detector as the camera runs it: normalisation folded into the weights, and rounding to int8."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from thermocount.training.architecture import CEILING, DENSITY, INPUT, Layer
from thermocount.training.network import Network, convolve, join, network_input

# 7-bit activations times this much weight cannot overflow a 16-bit sum. The picture has 8 bits.
_WEIGHT_SUM_LIMIT = 511
# The engine's 16-bit kernels rescale by less than 1/16. The rest is room for weights that are still learning.
_LARGEST_MULTIPLIER = 1 / 18
# Of a depthwise layer's values. Under the bound, a narrower range leaves finer steps for the weights that follow.
_CLIPPED_SHARE, _CLIPPED_SHARE_UNDER_BOUND = 1e-5, 3e-4
# Narrowing a layer until every output met the bound would clip too much. The rest lose their smallest weights.
_NARROWED_FOR_SHARE = 0.6
# A depthwise layer's output has a sign and must still fit 7 bits.
_SPREAD_TOP = 63
# The most that one output's weights on such a layer may add up to.
_MOST_MIXING = _LARGEST_MULTIPLIER * _WEIGHT_SUM_LIMIT * _SPREAD_TOP * CEILING / 127
# The density's logarithm must reach so low that thousands of empty cells add up to nobody.
_HEAD_STEPS = {"scores": 1 / 16, "boxes": 1 / 32, DENSITY: 1 / 10}


def _output_step(layer: Layer, weight: Tensor) -> float:
    """What one int8 step of the layer's output is worth. Zero points are all 0."""
    if layer.kind == "head":
        finest = CEILING / 127 * float(weight_steps(layer, weight).max()) / _LARGEST_MULTIPLIER
        return max(_HEAD_STEPS[layer.name.split("_")[0]], finest)
    return 1 / _SPREAD_TOP if layer.kind == "depthwise" else CEILING / 127


def weight_steps(layer: Layer, weight: Tensor) -> Tensor:
    """For each output, the finest step at which its rounded weights still meet the 16-bit bound."""
    limit = _WEIGHT_SUM_LIMIT // 2 if layer.source == INPUT else _WEIGHT_SUM_LIMIT
    sizes = weight.detach().abs()
    steps = torch.maximum(sizes.amax(1, keepdim=True) / 127, sizes.sum(1, keepdim=True) / limit).clamp(min=1e-8)
    while (over := (sizes / steps).round().sum(1, keepdim=True) > limit).any():
        steps = steps.where(~over, steps * 1.005)
    return steps


class FoldedUnit(nn.Module):
    input_means: Tensor
    size: Tensor

    def __init__(self, layer: Layer, weight: Tensor, bias: Tensor, input_means: Tensor) -> None:
        super().__init__()
        self.layer = layer
        self.step = _output_step(layer, weight)
        self.register_buffer("input_means", input_means.repeat_interleave(layer.kernel**2).view(layer.groups, -1))
        # Folding leaves rows of very different sizes; in units of their own size, one learning rate suits all.
        self.register_buffer("size", weight.square().mean(1, keepdim=True).sqrt().clamp(min=1e-8))
        self.weight = nn.Parameter(weight / self.size)
        self.bias = nn.Parameter(bias, requires_grad=layer.kind != "depthwise")

    def terms(self, rounded: bool) -> tuple[Tensor, Tensor, Tensor]:
        """The weights, their steps and the bias."""
        weight = self.weight * self.size
        steps = weight_steps(self.layer, weight)
        if not rounded:
            return weight, steps, self.bias
        error = ((weight / steps).round() * steps - weight).detach()
        if self.layer.kind == "depthwise":
            return weight + error, steps, self.bias
        # The bias takes back what rounding adds to the mean.
        return weight + error, steps, self.bias - (error * self.input_means).sum(1)

    def forward(self, earlier: dict[str, Tensor]) -> Tensor:
        layer, step = self.layer, self.step
        weight, _, bias = self.terms(rounded=True)
        values = convolve(layer, earlier[layer.source], weight, bias)
        top = _SPREAD_TOP if layer.kind == "depthwise" else 127
        bottom = -128 if layer.kind == "head" else -top
        values = functional.hardtanh(values, bottom * step, top * step)
        with torch.no_grad():
            error = values.div(step).round_().mul_(step).sub_(values)
        return join(layer, values + error, earlier) if layer.kind == "conv" else values + error


class FoldedNetwork(nn.Module):
    """Computes what the int8 model will, and passes gradients straight through the rounding."""

    @torch.no_grad()
    def __init__(self, network: Network, pictures: Tensor, bounded: bool) -> None:
        """`pictures` set the range that each depthwise channel is fitted into, -1 to 1.

        If `bounded`, it gives up a little of `network` so that every layer runs on the engine's 16-bit kernels.
        """
        super().__init__()
        self.classes = network.classes
        self.units: list[FoldedUnit] = []
        seen = network.eval().activations(pictures)
        means = {name: values.mean((0, 2, 3)) for name, values in seen.items()}
        reaches: dict[str, Tensor] = {}
        for layer in network.layers:
            weight, bias = network.unit(layer).folded()
            input_means = means[layer.source]
            if layer.source in reaches:
                bias, weight = bias + weight @ input_means, weight * reaches[layer.source]
                weight = _thinned(weight) if bounded else weight
                input_means = torch.zeros_like(input_means)
            if layer.kind == "depthwise":
                (mixing,) = (each for each in network.layers if each.source == layer.name)
                clipped = _CLIPPED_SHARE_UNDER_BOUND if bounded else _CLIPPED_SHARE
                reach = _reach(seen[layer.name], means[layer.name], clipped)
                reach = reaches[layer.name] = _narrowed(reach, network.unit(mixing).folded()[0]) if bounded else reach
                if bounded:
                    # A silent input gives the bias alone. On a whole step, every runtime rounds that alike.
                    means[layer.name] = (means[layer.name] / reach * _SPREAD_TOP).round() / _SPREAD_TOP * reach
                weight, bias = weight / reach[:, None], -means[layer.name] / reach
            self.units.append(FoldedUnit(layer, weight, bias, input_means))
        self._registered = nn.ModuleList(self.units)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        values = {INPUT: network_input(pictures)}
        for unit in self.units:
            values[unit.layer.name] = unit(values)
        return [values[unit.layer.name] for unit in self.units if unit.layer.kind == "head"]


def _reach(values: Tensor, means: Tensor, clipped_share: float) -> Tensor:
    """How far each channel strays from its mean, bar the rarest values."""
    distances = (values.transpose(0, 1).flatten(1) - means[:, None]).abs()
    rarest = distances.topk(int(distances.shape[1] * clipped_share) + 1).values[:, -1]
    # A channel that these pictures happen not to stir must still have room for others that do.
    return rarest.clamp(min=float(rarest.median()) / 4 + 1e-6)


def _narrowed(reach: Tensor, mixing: Tensor) -> Tensor:
    """Less reach, where the layer that follows would otherwise rescale by too much for the 16-bit kernels."""
    return reach * min(_MOST_MIXING / float((mixing.abs() @ reach).quantile(_NARROWED_FOR_SHARE)), 1)


def _thinned(mixing: Tensor) -> Tensor:
    """The nearest weights that the 16-bit kernels can rescale: all of a row move towards 0 by the same amount."""
    excess = mixing.abs().sort(1, descending=True).values.cumsum(1) - _MOST_MIXING
    cut = (excess / torch.arange(1, mixing.shape[1] + 1, device=mixing.device)).amax(1, keepdim=True).clamp(min=0)
    return mixing - mixing.clamp(-cut, cut)
