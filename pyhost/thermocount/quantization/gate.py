"""Scores a model on pictures that calibration has not seen: by their labels, or else by what the float model finds."""

from dataclasses import replace

import numpy as np

from thermocount.data.dataset import Dataset, Sample, class_name
from thermocount.detector import Detector
from thermocount.evaluation.detections import detect_in
from thermocount.evaluation.precision import Found, mean_ap50

MAX_LOSS = 0.01

# A float box between this share of the threshold and the threshold is neither demanded nor held against a model.
_DOUBTFUL_SHARE = 0.5
_LEAST_FLOAT_AP = 0.05


class Gate:
    """For the classes that the model reports by default. `fault` says why these pictures prove nothing, if so."""

    def __init__(self, float_model: Detector, pictures: Dataset) -> None:
        record = float_model.record
        self._pictures = pictures.with_classes([class_name(name) for name in record.reported])
        found = self._detections(float_model)
        self.compared_by, whom = "labels", "almost none of the labelled people"
        if not self._pictures.labelled_classes():
            self.compared_by, whom = "agreement", "nobody"
            labelled = [_labelled(*pair, record.confidence) for pair in zip(pictures.samples, found, strict=True)]
            self._pictures = replace(self._pictures, samples=labelled)
        self.float_ap = mean_ap50(self._pictures, found)
        self.fault = ""
        if self.float_ap < _LEAST_FLOAT_AP or not any((rows[:, 4] >= record.confidence).any() for rows in found):
            self.fault = f"The float model finds {whom} in {pictures.name}, so int8 cannot be checked there."

    def score(self, model: Detector) -> float:
        """AP at an IoU of 0.5."""
        return mean_ap50(self._pictures, self._detections(model))

    def _detections(self, model: Detector) -> Found:
        return detect_in(self._pictures, model.detect, model.record.classes)


def _labelled(sample: Sample, rows: np.ndarray, threshold: float) -> Sample:
    sure = rows[:, 4] >= threshold
    doubtful = ~sure & (rows[:, 4] >= _DOUBTFUL_SHARE * threshold)
    return replace(sample, boxes=rows[sure, :4], classes=rows[sure, 5].astype(np.int64), ignored=rows[doubtful, :4])
