"""Scores a network in training, between the camera's own first and last stages."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from thermocount import _core
from thermocount.data.dataset import Dataset
from thermocount.data.sources import Grey
from thermocount.evaluation.detections import detect_in
from thermocount.evaluation.precision import Found, mean_ap50
from thermocount.training.architecture import record_for


class Validation:
    """Gives each set's AP@0.5."""

    def __init__(self, datasets: Sequence[Dataset], classes: Sequence[str]) -> None:
        self._datasets = datasets
        self._record = _core.ModelRecord(record_for(classes).to_json())

    def __call__(self, network: torch.nn.Module) -> dict[str, float]:
        return {dataset.name: mean_ap50(dataset, self._find(network, dataset)) for dataset in self._datasets}

    def _find(self, network: torch.nn.Module, dataset: Dataset) -> Found:
        device = next(network.parameters()).device

        @torch.inference_mode()
        def detect(picture: Grey, min_confidence: float) -> NDArray[np.float32]:
            prepared, layout = _core.prepare(picture, self._record)
            outputs = network(torch.from_numpy(prepared)[None].to(device))
            tensors = [(output.permute(0, 2, 3, 1).contiguous().cpu().numpy(), 1.0, 0) for output in outputs]
            return _core.decode(tensors, self._record, layout, min_confidence)

        return detect_in(dataset, detect, self._record.classes)
