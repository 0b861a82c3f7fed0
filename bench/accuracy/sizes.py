"""The same pictures as smaller and larger sensors would give them. There is no target."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from bench.tracking.table import print_table
from thermocount.data.formats import read_dataset
from thermocount.data.sources import Grey
from thermocount.detector import Detector
from thermocount.evaluation.detections import detect_in
from thermocount.evaluation.precision import mean_ap50

_SETS = (("thermal/ltd", "val"), ("thermal-eval/camel", "test"), ("thermal-eval/lsifir", "test"))
_WIDTHS = (160, 384, 640)


def measure_sizes(data: Path, model: Path, _scratch: Path) -> bool:
    detector, rows = Detector(model), []
    for name, split in _SETS:
        dataset = read_dataset(data / name, split).with_classes(["person"])
        found = (detect_in(dataset, partial(_detect_at, detector, width), detector.record.classes) for width in _WIDTHS)
        rows.append([dataset.name, *(f"{mean_ap50(dataset, each):.3f}" for each in found)])
    print_table(["Person AP@0.5", *(f"{width} wide" for width in _WIDTHS)], rows)
    return True


def _detect_at(detector: Detector, width: int, picture: Grey, min_confidence: float) -> NDArray[np.float32]:
    zoom = width / picture.shape[1]
    resized = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    rows = detector.detect(np.asarray(resized, np.uint8), min_confidence)
    rows[:, :4] /= zoom
    return rows
