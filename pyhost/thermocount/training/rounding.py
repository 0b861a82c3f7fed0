"""Quantization-aware steps: the int8 network learns to answer as the float one does."""

import torch
from torch import Tensor

from thermocount.progress import track
from thermocount.training.crops import Batches
from thermocount.training.folded import FoldedNetwork
from thermocount.training.loop import Schedule, batches_from, best_device, descend
from thermocount.training.loss import imitation_loss
from thermocount.training.network import Network

_CALIBRATION_CROPS = 96
_LEARNING_RATE = 4e-4


def calibration_crops(batches: Batches) -> Tensor:
    pictures: list[Tensor] = []
    while sum(map(len, pictures)) < _CALIBRATION_CROPS:
        pictures.append(batches[len(pictures)].pictures)
    return torch.cat(pictures).to(best_device())


def learn_rounding(folded: FoldedNetwork, network: Network, batches: Batches, steps: int) -> None:
    optimiser = torch.optim.AdamW(folded.parameters(), weight_decay=0, betas=(0.9, 0.99), fused=True)
    schedule, numbers = Schedule(1, steps, _LEARNING_RATE), range(steps)
    for step, batch in zip(track(numbers, "Learning int8"), batches_from(batches, numbers, best_device()), strict=True):
        with torch.no_grad():
            wanted = network(batch.pictures)
        descend(imitation_loss(folded(batch.pictures), wanted, batch), folded, [optimiser], schedule.rate_at(step))
