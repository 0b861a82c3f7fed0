"""Watches a float network on sample pictures, to learn each activation's range and mean."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from thermocount.errors import UserError
from thermocount.model.ort import run_session, session_showing
from thermocount.progress import track

_SAMPLES_PER_TENSOR = 100_000
_RANGE_SHARES = np.geomspace(1, 0.2, 16)


class Probe:
    """Runs a float model and gives the named tensors inside it, with channels last."""

    def __init__(self, model: onnx.ModelProto, names: Sequence[str]) -> None:
        computed = {name for node in model.graph.node for name in node.output}
        self._names = [name for name in names if name in computed]
        self._session = session_showing(model, self._names)
        self._input = self._session.get_inputs()[0].name

    def __call__(self, picture: np.ndarray) -> dict[str, np.ndarray]:
        tensors = [picture, *run_session(self._session, picture)]
        return {
            name: np.moveaxis(tensor, 1, -1) for name, tensor in zip([self._input, *self._names], tensors, strict=True)
        }


@dataclass(frozen=True)
class Observations:
    """By tensor name and then by channel: the least and greatest value, the mean, and a random sample of values."""

    extremes: dict[str, np.ndarray]
    channel_means: dict[str, np.ndarray]
    samples: dict[str, np.ndarray]

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {name: (float(each.min()), float(each.max())) for name, each in self.extremes.items()}

    def searched_range(self, name: str, steps: int, floor: float = -math.inf) -> tuple[float, float]:
        """The range that loses least to rounding and clipping together. Values under `floor` are all alike."""
        values, extremes = np.maximum(self.samples[name], floor), np.maximum(self.extremes[name], floor)
        low, high = float(extremes.min()), float(extremes.max())

        def error(bounds: tuple[float, float]) -> float:
            step = (bounds[1] - bounds[0]) / steps
            return float(np.mean(np.square(values - values.clip(*bounds))) + step**2 / 12)

        high = min((high * share for share in _RANGE_SHARES.tolist()), key=lambda top: error((low, top)))
        low = min((low * share for share in _RANGE_SHARES.tolist()), key=lambda bottom: error((bottom, high)))
        return low, high

    def scaled(self, gains: Mapping[str, np.ndarray]) -> "Observations":
        """What would be seen if these tensors' channels were multiplied by positive gains."""
        parts = (self.extremes, self.channel_means, self.samples)
        return Observations(*({name: each * gains.get(name, 1) for name, each in part.items()} for part in parts))


def observe(model: onnx.ModelProto, names: Sequence[str], pictures: Sequence[np.ndarray]) -> Observations:
    """`pictures` are the model's own input: scaled floats of 1 x channels x rows x columns."""
    probe = Probe(model, names)
    random = np.random.default_rng(0)
    extremes: dict[str, list[np.ndarray]] = defaultdict(list)
    means: dict[str, list[np.ndarray]] = defaultdict(list)
    samples: dict[str, list[np.ndarray]] = defaultdict(list)
    for picture in track(pictures, "Calibrating"):
        for name, tensor in probe(picture).items():
            channels = np.moveaxis(tensor, -1, 0).reshape(tensor.shape[-1], -1)
            extremes[name] += [channels.min(axis=1), channels.max(axis=1)]
            means[name].append(channels.mean(axis=1))
            count = math.ceil(_SAMPLES_PER_TENSOR / len(pictures) / len(channels))
            samples[name].append(channels[:, random.integers(channels.shape[1], size=count)].T)
    for name, values in extremes.items():
        if not np.isfinite(values).all():
            raise UserError(f'The float model gives infinite or undefined values at "{name}". Train it again.')
    return Observations(
        {name: np.array([np.min(values, axis=0), np.max(values, axis=0)]) for name, values in extremes.items()},
        {name: np.mean(values, axis=0) for name, values in means.items()},
        {name: np.concatenate(values) for name, values in samples.items()},
    )
