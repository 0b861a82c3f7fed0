"""From a float detector to an int8 one that is shown to detect as well."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from thermocount.data.dataset import Dataset, Sample, spread
from thermocount.data.formats import read_dataset, splits_of
from thermocount.errors import UserError
from thermocount.model.convert import float_graph
from thermocount.model.graph import SENSOR_SIZE, Graph
from thermocount.model.int8 import needs_calibration
from thermocount.model.onnx_file import load_detector
from thermocount.model.tflite import write_tflite
from thermocount.progress import say
from thermocount.quantization.blame import worst_layers
from thermocount.quantization.candidates import candidates
from thermocount.quantization.gate import MAX_LOSS, Gate
from thermocount.quantization.trials import detector_for, prepared

MIN_PICTURES = 4
CALIBRATION_PICTURES = 100
CHECK_PICTURES = 300

_BLAME_PICTURES = 2
# A byte each, beside the plugin.
_CAMERA_WEIGHTS = 80_000_000


@dataclass(frozen=True)
class Options:
    classes: Mapping[str, str] = field(default_factory=dict)
    per_tensor: bool = False
    force: bool = False


@dataclass(frozen=True)
class Outcome:
    """`fault` says why the model failed the gate. AP is at an IoU of 0.5, for the reported classes."""

    content: bytes
    method: str
    compared_by: str
    pictures: int
    float_ap: float
    int8_ap: float
    fault: str = ""


def quantize(path: Path, data: Path, options: Options) -> Outcome:
    """The fastest model that passes the gate. If none does: an error, or with `force` the most accurate."""
    model, record = load_detector(path, options.classes)
    try:
        graph = float_graph(model, record, SENSOR_SIZE)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    if options.per_tensor and not needs_calibration(graph):
        raise UserError(f"{path} has its scales from training. For --per-tensor, give the float model.")
    calibration, check = _divide(data)
    weights = sum(tensor.data.size for tensor in graph.tensors.values() if tensor.data is not None)
    if weights > _CAMERA_WEIGHTS:
        say(f"{path} has {weights / 1e6:.0f} M weights, too many for a camera's 90 MB. Its int8 form is only for a PC.")
    detector = detector_for(model.SerializeToString(), ".onnx")
    gate = Gate(detector, check)
    if gate.fault and not options.force:
        raise UserError(f"{gate.fault} No model was written. Give pictures with people that it can see.")

    pictures = prepared(calibration, detector.record)
    tried: list[tuple[float, str, Graph]] = []
    for method, candidate in candidates(model, graph, record, pictures, options.per_tensor):
        tried.append((gate.score(detector_for(write_tflite(candidate), ".tflite")), method, candidate))
        say(f"{method}: AP {tried[-1][0]:.3f}, against {gate.float_ap:.3f} in float.")
        if gate.float_ap - tried[-1][0] <= MAX_LOSS:
            break
    int8_ap, method, best = max(tried, key=lambda attempt: attempt[0])
    fault = gate.fault
    if not fault and gate.float_ap - int8_ap > MAX_LOSS:
        # The first attempt, since an equalised one has other values inside than the float model.
        shown = prepared(check.samples[:_BLAME_PICTURES], detector.record)
        blamed = worst_layers(model, tried[0][2], record.input, shown)
        fault = (
            f"In int8, AP falls from {gate.float_ap:.3f} to {int8_ap:.3f}, by more than {MAX_LOSS}. "
            f"The layers that lose most are {', '.join(blamed)}."
        )
        if not options.force:
            raise UserError(f"{fault} No model was written. Calibrate on varied pictures of the site, or use --force.")
    return Outcome(write_tflite(best), method, gate.compared_by, len(check.samples), gate.float_ap, int8_ap, fault)


def _divide(data: Path) -> tuple[Sequence[Sample], Dataset]:
    """Pictures to calibrate on, and others to check with: two splits, or one set's pictures in turn."""
    splits = splits_of(data)
    first = read_dataset(data, "train", "val", "test")
    if "train" in splits and len(splits) > 1:
        calibration, check = first.samples, read_dataset(data, "val", "test")
    else:
        calibration, check = first.samples[0::2], replace(first, samples=first.samples[1::2])
    if min(len(calibration), len(check.samples)) < MIN_PICTURES // 2:
        raise UserError(f"{data}: too few pictures to calibrate on some and check on others. Give about 200.")
    return spread(calibration, CALIBRATION_PICTURES), replace(check, samples=spread(check.samples, CHECK_PICTURES))
