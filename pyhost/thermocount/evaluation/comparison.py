"""Several detectors on one data set."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from thermocount import _core
from thermocount.data.dataset import Dataset
from thermocount.data.sources import Shot, read_picture
from thermocount.detector import Detector
from thermocount.evaluation import scores
from thermocount.evaluation.detections import LEAST_CONFIDENCE, detect_in, read_predictions
from thermocount.evaluation.precision import Found
from thermocount.frame_messages import in_plugin
from thermocount.progress import track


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
    if arch:
        found = _found_by_plugin(dataset, model, arch, inverted)
    else:
        found = detect_in(dataset, detector.detect, detector.record.classes, inverted)
    return Entry(str(model or "shipped"), found, confidence or round(detector.record.confidence, 3))


def predictions_entry(dataset: Dataset, path: Path, confidence: float | None) -> Entry:
    """Such a file has no confidence of its own, so by default it gets the one that suits it best."""
    found = read_predictions(path, dataset)
    return Entry(str(path), found, confidence or scores.best_confidence([(dataset, found)]))


def _found_by_plugin(dataset: Dataset, model: Path | None, arch: str, inverted: bool) -> Found:
    site = _core.Site()
    site.confidence = LEAST_CONFIDENCE
    pictures = (read_picture(sample.path) for sample in track(dataset.samples, f"Detecting in {dataset.name}"))
    shots = (Shot(255 - picture if inverted else picture, 0, "") for picture in pictures)
    found = []
    for shot, message in in_plugin(shots, False, arch, model, site):
        results = [result for result in json.loads(message)["results"] if result["class"] in dataset.classes]
        rows = [[*result["bbox"], result["confidence"], dataset.classes.index(result["class"])] for result in results]
        found.append(np.array(rows, np.float32).reshape(-1, 6))
        found[-1][:, :4] /= np.tile(shot.picture.shape[::-1], 2)
    return found
