"""The int8 versions of a float network that are worth trying, from the fastest to the most doctored."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
import onnx

from thermocount.model.graph import Graph
from thermocount.model.int8 import Calibration, Scheme, needs_calibration, to_int8
from thermocount.model.record import Record
from thermocount.model.runtimes import float_input
from thermocount.quantization.calibration import Observations, observe
from thermocount.quantization.equalisation import equalise

# Whatever the calibration pictures happened to show: confidences from 0.0003 to 0.9997, and up to 55 people in a cell.
_LOGIT_RANGE = (-8.0, 8.0)
_LOG_DENSITY_RANGE = (-12.0, 4.0)
# Below this, SiLU gives less than a 150th.
_SILU_FLOOR = -7.0


def candidates(
    model: onnx.ModelProto, graph: Graph, record: Record, pictures: list[np.ndarray], per_tensor: bool
) -> Iterator[tuple[str, Graph]]:
    """Each with the name of its method. `pictures` are prepared ones."""
    if not needs_calibration(graph):
        yield "scales from training", to_int8(graph, Calibration(), Scheme())
        return
    seen = observe(model, graph.activations(), [float_input(picture, record.input) for picture in pictures])
    fixed = {head.scores: _LOGIT_RANGE for head in record.heads}
    if record.density and record.density.log:
        fixed[record.density.tensor] = _LOG_DENSITY_RANGE
    versions = {"": (graph, seen)}
    even, gains = equalise(graph, seen, per_tensor)
    if gains:
        versions[", equalised"] = even, seen.scaled(gains)
    # 16-bit sums need activations with a bound, and would starve the weights of wide 3x3 layers.
    may_narrow = not per_tensor and any(operator.activation == "RELU_N1_TO_1" for operator in graph.operators)
    for narrow in (True, False) if may_narrow else (False,):
        for note, (source, observed) in versions.items():
            searched = _searched_ranges(source, observed, 127 if narrow else 255)
            for kind, ranges in (("searched", searched), ("full", observed.ranges)):
                int8 = to_int8(source, Calibration(ranges | fixed, observed.channel_means), Scheme(narrow, per_tensor))
                yield f"{16 if narrow else 32}-bit sums, {kind} ranges{note}", int8


def _searched_ranges(graph: Graph, seen: Observations, steps: int) -> dict[str, tuple[float, float]]:
    gates = {each.output: each.inputs[0] for each in graph.operators if each.type == "LOGISTIC"}
    readers = Counter(name for each in graph.operators for name in each.inputs)
    products = [each.inputs for each in graph.operators if each.type == "MUL"]
    into_silu = {name for name, gate in products if gates.get(gate) == name and readers[name] == 2}
    return seen.ranges | {
        name: seen.searched_range(name, steps, _SILU_FLOOR if name in into_silu else -math.inf)
        for name in seen.extremes
        if name not in gates and name not in graph.outputs
    }
