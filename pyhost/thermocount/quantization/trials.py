"""What a trial of either kind of model needs: its pictures as the network gets them, and the model opened."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from thermocount import _core
from thermocount.data.dataset import Sample
from thermocount.data.points import PointSample
from thermocount.data.sources import read_picture
from thermocount.detector import Detector


def prepared(samples: Sequence[Sample | PointSample], record: _core.ModelRecord) -> list[np.ndarray]:
    return [_core.prepare(read_picture(sample.path), record)[0] for sample in samples]


def detector_for(content: bytes, suffix: str) -> Detector:
    """Through a file, so that the gate sees what `detect` will."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"model{suffix}")
        path.write_bytes(content)
        return Detector(path)
