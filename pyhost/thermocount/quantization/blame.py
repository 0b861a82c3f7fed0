"""Finds the layers in which an int8 network drifts away from its float original."""

from collections.abc import Sequence

import numpy as np
import onnx

from thermocount.model.graph import Graph
from thermocount.model.record import InputScaling
from thermocount.model.runtimes import float_input, int8_input, interpreter_for
from thermocount.quantization.calibration import Probe

_TINY = 1e-12


def worst_layers(
    model: onnx.ModelProto, graph: Graph, scaling: InputScaling, pictures: Sequence[np.ndarray], count: int = 3
) -> list[str]:
    """Those that add the most error, as a share of their signal, to what their inputs already carry."""
    probe = Probe(model, graph.activations())
    errors = dict.fromkeys(graph.activations(), 0.0)
    index = {name: i for i, name in enumerate(graph.tensors)}
    for picture in pictures:
        interpreter = interpreter_for(graph.resized(*picture.shape[::-1]), reference=True)
        interpreter.set_tensor(index[graph.input], int8_input(picture))
        interpreter.invoke()
        for name, exact in probe(float_input(picture, scaling)).items():
            rounded = graph.quantization(name).real(interpreter.get_tensor(index[name]))
            errors[name] += float(np.sqrt(np.mean(np.square(rounded - exact)) / (exact.var() + _TINY)))
    added = {}
    for operator in graph.operators:
        inherited = max(errors.get(name, 0) for name in operator.inputs)
        # A tensor that only the int8 graph has was not compared, and passes its input's error on.
        errors[operator.output] = errors[operator.output] or inherited
        added[operator.output] = errors[operator.output] - inherited
    return sorted(added, key=added.__getitem__, reverse=True)[:count]
