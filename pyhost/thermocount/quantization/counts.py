"""From a float density model to an int8 one that is shown to count the same."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx

from thermocount import _core
from thermocount.data.dataset import spread
from thermocount.data.points import PointSample, PointSet
from thermocount.data.sources import read_picture
from thermocount.detector import Detector
from thermocount.model.convert import float_graph
from thermocount.model.graph import SENSOR_SIZE
from thermocount.model.onnx_file import load_onnx, stored_record
from thermocount.model.record import Record
from thermocount.model.runtimes import float_input
from thermocount.model.tflite import write_tflite
from thermocount.progress import say, track
from thermocount.quantization.candidates import candidates
from thermocount.quantization.trials import detector_for, prepared

MOST_DIFFERENCE = 0.03

# Each has thousands of cells, and ranges settle long before this many.
_CALIBRATION_PICTURES = 32
_CHECK_PICTURES = 100
_FEWEST_PEOPLE = 0.5


@dataclass(frozen=True)
class Outcome:
    """`difference` is the mean gap between the int8 and the float count, as a share of the mean count."""

    content: bytes
    method: str
    pictures: int
    difference: float
    fault: str = ""


def density_only(path: Path) -> tuple[onnx.ModelProto, Record] | None:
    """The model in that file, if it gives a density map and no boxes."""
    if path.suffix.lower() != ".onnx":
        return None
    record = stored_record(model := load_onnx(path))
    return (model, record) if record and not record.heads else None


def int8_suffix(model: onnx.ModelProto) -> str:
    """Attention over any number of cells cannot be stored in our .tflite files, so such a model stays ONNX."""
    return ".int8.onnx" if any(node.op_type == "LayerNormalization" for node in model.graph.node) else ".tflite"


def quantize_on(
    model: onnx.ModelProto,
    record: Record,
    calibration: Sequence[PointSample],
    check: Sequence[PointSet],
    per_tensor: bool = False,
) -> Outcome:
    """The int8 model whose counts are nearest to the float one's. Labels are not used."""
    samples = spread([sample for each in check for sample in each.samples], _CHECK_PICTURES)
    wanted = _counts(detector_for(model.SerializeToString(), ".onnx"), samples)
    pictures = prepared(spread(calibration, _CALIBRATION_PICTURES), _core.ModelRecord(record.to_json()))
    suffix = int8_suffix(model)
    tried = []
    for method, content in (_as_tflite if suffix == ".tflite" else _as_onnx)(model, record, pictures, per_tensor):
        gaps = np.abs(_counts(detector_for(content, suffix), samples) - wanted)
        tried.append((float(gaps.mean() / max(wanted.mean(), _FEWEST_PEOPLE)), method, content))
        say(f"{method}: counts differ from float by {tried[-1][0]:.1%}.")
    difference, method, content = min(tried)
    fault = ""
    if wanted.mean() < _FEWEST_PEOPLE:
        fault = f"The float model finds nobody in {check[0].name}, so int8 cannot be checked there."
    elif difference > MOST_DIFFERENCE:
        fault = f"In int8, counts change by {difference:.1%}, which is more than {MOST_DIFFERENCE:.0%}."
    return Outcome(content, method, len(samples), difference, fault)


def _counts(model: Detector, samples: Sequence[PointSample]) -> np.ndarray:
    return np.array([model.density(read_picture(sample.path)).sum() for sample in track(samples, "Counting")])


def _as_tflite(
    model: onnx.ModelProto, record: Record, pictures: list[np.ndarray], per_tensor: bool
) -> Iterator[tuple[str, bytes]]:
    for method, graph in candidates(model, float_graph(model, record, SENSOR_SIZE), record, pictures, per_tensor):
        yield method, write_tflite(graph)


def _as_onnx(
    model: onnx.ModelProto, record: Record, pictures: list[np.ndarray], per_tensor: bool
) -> Iterator[tuple[str, bytes]]:
    """Attention itself and the last convolution stay in float: their small values would round to nothing."""
    from onnxruntime import quantization  # Only now: the detector's own import has turned its telemetry off.

    inputs = ({"picture": float_input(picture, record.input)} for picture in track(pictures, "Calibrating"))
    feed = SimpleNamespace(get_next=lambda: next(inputs, None))
    last = next(node.name for node in reversed(model.graph.node) if node.op_type == "Conv")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{stage}.onnx") for stage in ("float", "convolutions", "all")]
        onnx.save(model, paths[0])
        quantization.quantize_static(
            *paths[:2],
            feed,
            quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "MaxPool"],
            per_channel=not per_tensor,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=[last],
            # Without VNNI, x86 saturates sums of full 8-bit weights.
            reduce_range=True,
        )
        quantization.quantize_dynamic(*paths[1:], ["MatMul"], per_channel=not per_tensor, reduce_range=True)
        yield "ONNX Runtime's int8", paths[2].read_bytes()
