"""A training run from start to finish: float training, int8 steps, and the files that come of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from thermocount.detector import Detector
from thermocount.evaluation.detections import detect_in
from thermocount.evaluation.precision import mean_ap50
from thermocount.evaluation.scores import best_confidence, score
from thermocount.model.convert import qdq_to_tflite
from thermocount.model.record import Record
from thermocount.training.architecture import record_for
from thermocount.training.crops import Batches
from thermocount.training.export import to_onnx
from thermocount.training.fitting import fit
from thermocount.training.folded import FoldedNetwork
from thermocount.training.job import Job
from thermocount.training.material import Source, gather_cast
from thermocount.training.network import Network
from thermocount.training.rounding import calibration_crops, learn_rounding
from thermocount.training.run_folder import TUTORS_FOLDER, claim, show_progress
from thermocount.training.tutor import trained_tutor
from thermocount.training.validation import Validation

_LEAST_REPORTED_PRECISION = 0.7
# A few neighbouring frames with hidden people are counted best by a threshold that invents people everywhere else.
_FEWEST_PICTURES_FOR_CONFIDENCE, _USUAL_CONFIDENCE = 100, 0.43
_STEPS_A_DRAWN_FIGURE = 5
_MOST_DRAWN_FIGURES = 6_000
_CROPS_A_ROUNDING_STEP = 10


@dataclass(frozen=True)
class Outcome:
    """AP@0.5 by data set. `before` is empty for a run from nothing."""

    model: str
    confidence: float
    reported: tuple[str, ...]
    before: dict[str, float]
    float_ap: dict[str, float]
    int8_ap: dict[str, float]


def _batches_for(job: Job) -> Callable[[Sequence[Source], int], Batches]:
    """A function of the sources and the crops in a batch."""
    steps = job.schedule.epochs * job.schedule.steps_an_epoch
    drawn = min(steps // _STEPS_A_DRAWN_FIGURE + 1, _MOST_DRAWN_FIGURES)
    cast = gather_cast(job.sources, job.classes, drawn, job.seed)
    return lambda sources, size: Batches(sources, job.classes, cast, size, job.variety, job.seed)


def train(job: Job, folder: Path) -> Outcome:
    """Leaves detector.pt, detector.onnx, detector.tflite and curves.png in `folder`."""
    claim(folder, job.fingerprint())
    torch.manual_seed(job.seed)
    network = job.start.with_classes(job.classes) if job.start else Network(job.classes)
    batches_of, validate = _batches_for(job), Validation(job.validation, job.classes)
    everywhere = Validation([*job.validation, *job.earlier], job.classes)
    before = everywhere(network.eval()) if job.start else {}
    tutor, sources = None, job.sources
    if plan := job.tutoring:
        tutor = trained_tutor(
            job.classes, batches_of(sources, plan.batch), plan.schedule, validate, folder / TUTORS_FOLDER
        )
        sources = [*sources, plan.unlabelled]
    for history in fit(network, batches_of(sources, job.batch), job.schedule, validate, folder, tutor):
        show_progress(history, job.schedule.epochs, "AP@0.5", folder)
    best = Network.load(folder / "detector.pt").eval()
    model = folder / "detector.tflite"
    record, int8_ap = _finish(best, job, batches_of(job.sources, _CROPS_A_ROUNDING_STEP), model)
    return Outcome(str(model), record.confidence, record.reported, before, everywhere(best), int8_ap)


def _finish(network: Network, job: Job, batches: Batches, model: Path) -> tuple[Record, dict[str, float]]:
    """Rounds to int8, then sets the default confidence and the reported classes by the validation sets."""
    record = record_for(job.classes)
    crops = calibration_crops(batches)
    network.to(crops.device)
    unrounded, rounded = FoldedNetwork(network, crops, bounded=False), FoldedNetwork(network, crops, bounded=True)
    learn_rounding(rounded, network, batches, job.rounding_steps)
    model.write_bytes(qdq_to_tflite(to_onnx(rounded, record, rounded=True)))
    detector = Detector(model)
    results = [
        (dataset, detect_in(dataset, detector.detect, job.classes)) for dataset in (*job.validation, *job.earlier)
    ]
    own = results[: len(job.validation)]
    enough = sum(len(dataset.samples) for dataset in job.validation) >= _FEWEST_PICTURES_FOR_CONFIDENCE
    confidence = best_confidence(own) if enough else _USUAL_CONFIDENCE
    by_class = [score(*result, confidence).classes for result in own]
    reported = tuple(
        name
        for name in job.may_report or job.classes
        if name == "person"
        or min((each[name].precision or 0 for each in by_class if name in each), default=0) >= _LEAST_REPORTED_PRECISION
    )
    record = replace(record, confidence=confidence, reported=reported)
    model.write_bytes(qdq_to_tflite(to_onnx(rounded, record, rounded=True)))
    model.with_suffix(".onnx").write_bytes(to_onnx(unrounded, record, rounded=False).SerializeToString())
    return record, {dataset.name: mean_ap50(dataset, found) for dataset, found in results}
