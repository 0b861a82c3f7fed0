"""Watches a float network on sample pictures, to learn each activation's range and mean."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from thermocount.errors import UserError
from thermocount.model.ort import MinMaxCalibrater, open_session, run_session, session_showing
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
    """By tensor name: the least and greatest value, each channel's mean, and a random sample of values."""

    ranges: dict[str, tuple[float, float]]
    channel_means: dict[str, np.ndarray]
    samples: dict[str, np.ndarray]

    def searched_range(self, name: str, steps: int) -> tuple[float, float]:
        """The range that loses least to rounding and clipping together; it may cut rare extremes."""
        values, (low, high) = self.samples[name], self.ranges[name]

        def error(bounds: tuple[float, float]) -> float:
            step = (bounds[1] - bounds[0]) / steps
            return float(np.mean(np.square(values - values.clip(*bounds))) + step**2 / 12)

        high = min((high * share for share in _RANGE_SHARES), key=lambda top: error((low, top)))
        low = min((low * share for share in _RANGE_SHARES), key=lambda bottom: error((bottom, high)))
        return low, high


def observe(model: onnx.ModelProto, names: Sequence[str], pictures: Sequence[np.ndarray]) -> Observations:
    """`pictures` are the model's own input: scaled floats of 1 x channels x rows x columns."""
    probe = Probe(model, names)
    random = np.random.default_rng(0)
    means: dict[str, list[np.ndarray]] = {}
    samples: dict[str, list[np.ndarray]] = {}
    for picture in track(pictures, "Sampling activations"):
        for name, tensor in probe(picture).items():
            means.setdefault(name, []).append(tensor.mean(axis=tuple(range(tensor.ndim - 1))))
            chosen = random.integers(tensor.size, size=_SAMPLES_PER_TENSOR // len(pictures))
            samples.setdefault(name, []).append(tensor.ravel("K")[chosen])
    ranges = {name: bounds for name, bounds in _ranges(model, pictures).items() if name in means}
    for name, values in means.items():
        if not np.isfinite([*np.ravel(values), *ranges[name]]).all():
            raise UserError(f'The float model gives infinite or undefined values at "{name}". Train it again.')
    return Observations(
        ranges,
        {name: np.mean(values, axis=0) for name, values in means.items()},
        {name: np.concatenate(values) for name, values in samples.items()},
    )


class _Feed:
    """Pictures in the form that ONNX Runtime's calibrator reads."""

    def __init__(self, name: str, pictures: Sequence[np.ndarray]) -> None:
        self._inputs: Iterator[dict[str, np.ndarray]] = ({name: item} for item in track(pictures, "Calibrating"))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def _ranges(model: onnx.ModelProto, pictures: Sequence[np.ndarray]) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, "float.onnx"))
        calibrator = MinMaxCalibrater(Path(folder, "float.onnx"), augmented_model_path=f"{folder}/watched.onnx")
        calibrator.augment_graph()
    calibrator.infer_session = open_session(calibrator.model)
    calibrator.collect_data(_Feed(calibrator.infer_session.get_inputs()[0].name, pictures))
    return {name: (seen.lowest.item(), seen.highest.item()) for name, seen in calibrator.compute_data().items()}
