"""Evens out channels that must share one int8 scale, without changing what the float network computes.

A filter's output channel can be multiplied by a positive gain if every filter that reads it divides by the same. That
holds across ReLU, additions, pooling and resizing, but not across SiLU or a clamp with an upper bound.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from thermocount.model.graph import WEIGHTED, Graph, Operator
from thermocount.quantization.calibration import Observations

_PASSES_GAIN = ("ADD", "MAX_POOL_2D", "MEAN", "PAD", "RELU", "RESIZE_NEAREST_NEIGHBOR")
_LEAST_WEIGHT_SHARE = 1e-4
# Neighbouring groups share filters, so each disturbs the other a little.
_ROUNDS = 5


def equalise(graph: Graph, seen: Observations, per_tensor: bool) -> tuple[Graph, dict[str, np.ndarray]]:
    """The new graph, and the gains of each tensor that changed.

    Each channel's spread is shared evenly between the weights that read it and its activations or, with `per_tensor`,
    the weights that write it.
    """
    graph = replace(graph, tensors=dict(graph.tensors))
    gains: dict[str, np.ndarray] = {}
    for names, writers, readers in list(_free_groups(graph)) * _ROUNDS:
        so_far = gains.get(min(names), 1)
        if per_tensor:
            written = np.max([_largest(graph, each, each.channel_axis) for each in writers], axis=0)
        else:
            written = so_far * np.abs([seen.extremes[name] for name in names if name in seen.extremes]).max(axis=(0, 1))
        read = np.max([_largest(graph, each, -1) for each in readers], axis=0)
        alive = written > 0
        if not alive.any() or not read.any():
            continue
        gain = np.ones_like(written)
        gain[alive] = np.sqrt(read.clip(_LEAST_WEIGHT_SHARE * read.max())[alive] / written[alive])
        gain[alive] /= np.median(gain[alive])
        for each in writers:
            _multiply(graph, each.inputs[1], gain, each.channel_axis)
            _multiply(graph, each.inputs[2], gain, 0)
        for each in readers:
            _multiply(graph, each.inputs[1], 1 / gain, -1)
        gains |= dict.fromkeys(names, so_far * gain)
    return graph, gains


def _free_groups(graph: Graph) -> Iterator[tuple[frozenset[str], list[Operator], list[Operator]]]:
    """Tensors that share their gains, with the filters that write them and those that read them."""
    for names in dict.fromkeys(graph.linked_by(_PASSES_GAIN).values()):
        writers = [each for each in graph.operators if each.output in names]
        readers = [each for each in graph.operators if names.intersection(each.inputs)]
        if (
            names.isdisjoint([graph.input, *graph.outputs])
            and all(each.type in WEIGHTED + _PASSES_GAIN for each in writers + readers)
            and all(each.activation in ("NONE", "RELU") for each in writers)
        ):
            yield names, _filters(writers), _filters(readers)


def _filters(operators: list[Operator]) -> list[Operator]:
    return [each for each in operators if each.type in WEIGHTED]


def _largest(graph: Graph, operator: Operator, axis: int) -> np.ndarray:
    """The largest weight at each index of `axis`, as a share of the layer's largest."""
    weights = np.moveaxis(np.abs(graph.values(operator.inputs[1])), axis, 0)
    largest = weights.reshape(len(weights), -1).max(axis=1)
    return np.asarray(largest / (largest.max() or 1))


def _multiply(graph: Graph, name: str, factors: np.ndarray, axis: int) -> None:
    product = np.moveaxis(np.moveaxis(graph.values(name), axis, -1) * factors, -1, axis)
    graph.tensors[name] = replace(graph.tensors[name], data=product)
