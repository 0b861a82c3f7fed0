"""Scores a network in training, between the camera's own first and last stages."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from thermocount import _core
from thermocount.data.dataset import Dataset
from thermocount.data.sources import Grey
from thermocount.evaluation.detections import detect_in
from thermocount.evaluation.precision import Found, average_precision
from thermocount.model.record import Head, Record
from thermocount.training.architecture import HEAD_STRIDES, STRIDE


def record_for(classes: Sequence[str]) -> Record:
    heads = tuple(Head("centre", stride, f"scores_{stride}", f"boxes_{stride}") for stride in HEAD_STRIDES)
    return Record(tuple(classes), heads, reported=(classes[0],), stride=STRIDE)


class Validation:
    """Gives each set's AP@0.5: of people, or if it labels none, the mean of its classes."""

    def __init__(self, datasets: Sequence[Dataset], classes: Sequence[str]) -> None:
        self._datasets = datasets
        self._record = _core.ModelRecord(record_for(classes).to_json())

    def __call__(self, network: torch.nn.Module) -> dict[str, float]:
        scores = {}
        for dataset in self._datasets:
            by_class = {name: ap.ap50 for name, ap in average_precision(dataset, self._find(network, dataset)).items()}
            if by_class:
                scores[dataset.name] = by_class.get("person", sum(by_class.values()) / len(by_class))
        return scores

    def _find(self, network: torch.nn.Module, dataset: Dataset) -> Found:
        device = next(network.parameters()).device

        @torch.inference_mode()
        def detect(picture: Grey, min_confidence: float) -> NDArray[np.float32]:
            prepared, layout = _core.prepare(picture, self._record)
            outputs = network(torch.from_numpy(prepared)[None].to(device))
            tensors = [(output.permute(0, 2, 3, 1).contiguous().cpu().numpy(), 1.0, 0) for output in outputs]
            return _core.decode(tensors, self._record, layout, min_confidence)

        return detect_in(dataset, detect, self._record.classes)
