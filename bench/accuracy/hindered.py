"""Real pictures with what a site may add to them, drawn as in training. There is no target."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from bench.tracking.table import print_table
from thermocount.data.dataset import Boxes, Dataset, Sample, as_boxes
from thermocount.data.formats import read_dataset
from thermocount.data.sources import Shot, read_picture
from thermocount.data.sprites import Picture
from thermocount.detector import Detector
from thermocount.evaluation.detections import LEAST_CONFIDENCE, as_found
from thermocount.evaluation.precision import mean_ap50
from thermocount.progress import track
from thermocount.training.augment import leant_boxes
from thermocount.training.hindrances import HINDRANCES, Hindrance

_SETS = (("thermal/ltd", "val"), ("thermal-eval/camel", "test"))
_LEANS_DEG = (0, 12, 24)

Change = Callable[[Sample, np.random.Generator], tuple[Picture, Sample]]


def measure_hindered(data: Path, model: Path, _scratch: Path) -> bool:
    detector = Detector(model)
    sets = [read_dataset(data / name, split).with_classes(["person"]) for name, split in _SETS]
    changes: dict[str, Change] = {f"leaning {degrees}°": partial(_leant, degrees) for degrees in _LEANS_DEG}
    changes |= {each.__name__.replace("_", " "): partial(_hindered, each) for each in HINDRANCES}
    rows = [[name, *(f"{_ap(detector, each, change):.3f}" for each in sets)] for name, change in changes.items()]
    print_table(["Person AP@0.5", *(each.name for each in sets)], rows)
    return True


def _ap(detector: Detector, dataset: Dataset, change: Change) -> float:
    rng, samples, results = np.random.default_rng(0), [], []
    for picture, sample in (change(each, rng) for each in track(dataset.samples, dataset.name)):
        grey = picture.clip(0, 255).astype(np.uint8)
        samples.append(sample)
        results.append((Shot(grey, 0, ""), detector.detect(grey, LEAST_CONFIDENCE)))
    return mean_ap50(replace(dataset, samples=samples), as_found(dataset, results, detector.classes))


def _hindered(hindrance: Hindrance, sample: Sample, rng: np.random.Generator) -> tuple[Picture, Sample]:
    picture = read_picture(sample.path).astype(np.float32)
    hindrance(picture, as_boxes(sample.boxes * np.tile(picture.shape[::-1], 2)), rng)
    return picture, sample


def _leant(degrees: float, sample: Sample, _rng: np.random.Generator) -> tuple[Picture, Sample]:
    """The picture grows wider, so that nobody leaves it."""
    picture, lean = read_picture(sample.path).astype(np.float32), np.tan(np.radians(degrees))
    rows, columns = picture.shape
    affine, size = np.array([[1, lean, 0], [0, 1, 0]]), (columns + round(lean * rows), rows)

    def moved(boxes: Boxes) -> Boxes:
        return as_boxes(leant_boxes(as_boxes(boxes * ((columns, rows) * 2)), affine) / (size * 2))

    leant = np.asarray(cv2.warpAffine(picture, affine, size, borderValue=128), np.float32)
    return leant, replace(sample, boxes=moved(sample.boxes), ignored=moved(sample.ignored))
