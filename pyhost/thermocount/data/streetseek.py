"""Streetseek's preparation, which makes any set look as if a 160x120 sensor had taken it."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from thermocount.data.dataset import Dataset, Sample, areas, as_boxes
from thermocount.data.sources import read_picture
from thermocount.progress import track

_SIZE = np.array([160, 120])
_LEAST_AREA_PX = 20


def as_streetseek(dataset: Dataset, folder: Path) -> Dataset:
    """Letterboxes and averages each picture down into `folder`, and drops the boxes that become too small."""
    samples = track(dataset.samples, f"Shrinking {dataset.name}")
    return replace(dataset, samples=[_shrunk(sample, folder / str(n)) for n, sample in enumerate(samples)])


def _shrunk(sample: Sample, folder: Path) -> Sample:
    picture = read_picture(sample.path)
    size = np.array(picture.shape[::-1])
    width, height = inner = np.maximum((size * min(_SIZE / size)).round().astype(int), 1)
    left, top = corner = (_SIZE - inner) // 2
    small = np.zeros(_SIZE[::-1], np.uint8)
    small[top : top + height, left : left + width] = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    path = folder / f"{sample.path.stem}.png"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", small)[1].tobytes())

    def moved(points: np.ndarray) -> np.ndarray:
        return ((points.reshape(-1, 2) * inner + corner) / _SIZE).astype(np.float32)

    boxes = as_boxes(moved(sample.boxes))
    kept = areas(boxes) * _SIZE.prod() >= _LEAST_AREA_PX
    outlines = [moved(outline) for outline in sample.outlines]
    return Sample(path, boxes[kept], sample.classes[kept], as_boxes(moved(sample.ignored)), outlines, sample.key)
