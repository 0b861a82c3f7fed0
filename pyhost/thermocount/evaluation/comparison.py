"""Several detectors on one data set."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from thermocount import _core
from thermocount.analysis.frame_messages import frame_answers
from thermocount.data.dataset import Dataset, class_name
from thermocount.detector import Detector
from thermocount.evaluation import scores
from thermocount.evaluation.detections import LEAST_CONFIDENCE, as_found, detect_in, read_predictions, shots_in
from thermocount.evaluation.precision import Found


@dataclass(frozen=True)
class Entry:
    name: str
    found: Found
    confidence: float

    def summary(self, dataset: Dataset) -> dict[str, Any]:
        arguments = (dataset, self.found, self.confidence)
        return {
            "model": self.name,
            "confidence": self.confidence,
            **asdict(scores.score(*arguments)),
            "by_crowd_size": {size: asdict(part) for size, part in scores.score_by_crowd_size(*arguments).items()},
            "confusion": scores.confusion(*arguments),
            "best_confidence": scores.best_confidence([(dataset, self.found)]),
        }


def model_entry(dataset: Dataset, model: Path | None, confidence: float | None, arch: str, inverted: bool) -> Entry:
    """With `arch`, the plugin's own engine runs the model, and gives only the classes that it reports."""
    detector = Detector(model)
    scored = scores.scored_classes(dataset)
    # The faint boxes of other classes would take most of the memory.
    classes = [name if class_name(name) in scored else "" for name in detector.classes]
    if arch:
        site = _core.Site()
        site.confidence = LEAST_CONFIDENCE
        answers = frame_answers(shots_in(dataset, inverted), False, model, site, arch)
        results = ((answer.shot, _rows_in(answer.message, detector.classes)) for answer in answers)
        found = as_found(dataset, results, classes)
    else:
        found = detect_in(dataset, detector.detect, classes, inverted)
    return Entry(str(model or "shipped"), found, confidence or round(detector.record.confidence, 3))


def predictions_entry(dataset: Dataset, path: Path, confidence: float | None) -> Entry:
    """Such a file has no confidence of its own, so by default it gets the one that suits it best."""
    found = read_predictions(path, dataset)
    return Entry(str(path), found, confidence or scores.best_confidence([(dataset, found)]))


def _rows_in(message: str, classes: list[str]) -> np.ndarray:
    results = json.loads(message)["results"]
    rows = [[*result["bbox"], result["confidence"], classes.index(result["class"])] for result in results]
    return np.array(rows, np.float32).reshape(-1, 6)
