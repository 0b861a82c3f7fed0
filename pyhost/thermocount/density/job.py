"""What a density model's training run is to do: each architecture's recipe, and what the user changes in it."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch

from thermocount.data.points import PointSample, PointSet
from thermocount.data.sources import read_picture
from thermocount.density.crops import Batches, Cropping
from thermocount.density.losses import matching_loss, poisson_loss
from thermocount.density.mobile import MobileCount
from thermocount.density.network import SIDE_STEP, DensityNetwork
from thermocount.density.pictures import divide
from thermocount.density.validation import count_errors
from thermocount.density.weights import ARCHITECTURES, load_network, on_backbone
from thermocount.errors import UserError
from thermocount.paths import CROWD_MODEL
from thermocount.progress import track
from thermocount.training.loop import Course, Schedule, muon_and_adam

_MOBILE_CROPS = Cropping(12, 224, zoom=(0.45, 2.4), on_people=0.25, relit=True)
_VGGT_CROPS = Cropping(1, 512, zoom=(0.75, 1.25))
_SHARE_WITH_BATCH_NORM = 1 / 15


@dataclass(frozen=True)
class Choices:
    architecture: str
    weights: Path | None
    backbone: str
    scratch: bool
    """With none of these three, `crowd` starts from the shipped weights and `vggt-count` from ImageNet's."""
    epochs: int | None
    steps: int | None
    loss_weights: tuple[float, float]
    """Of optimal transport and of total variation, for `vggt-count`."""
    seed: int


@dataclass(frozen=True)
class Job:
    network: DensityNetwork
    course: Course
    schedule: Schedule
    training: Sequence[PointSample]
    validation: Sequence[PointSet]
    fine_tunes: bool
    fingerprint: str
    """Changes with the labels, the starting weights or the method, but not with the number of epochs."""


class _Steady(Schedule):
    def rate_at(self, step: int) -> float:
        return self.learning_rate


def plan_job(data: Sequence[Path], choices: Choices) -> Job:
    training, validation = divide(data)
    if not any(len(sample.points) for sample in training):
        raise UserError(f"{data[0]}: has no labelled people to learn from.")
    longest_side = _check(training)
    if choices.architecture == MobileCount.architecture and not (choices.backbone or choices.scratch):
        choices = replace(choices, weights=choices.weights or CROWD_MODEL.with_suffix(".pt"))
    torch.manual_seed(choices.seed)
    network = _starting_network(choices)
    validate = partial(count_errors, sets=validation)
    if isinstance(network, MobileCount):
        epochs, steps, rate = (10, 100, 5e-4) if choices.weights else (60, 500, 1.5e-3)
        schedule = Schedule(choices.epochs or epochs, choices.steps or steps, rate)
        batches = Batches(training, _MOBILE_CROPS, network.record, choices.seed)
        freeze = partial(_freeze_mobile, network, choices, schedule)
        course = Course(batches, poisson_loss, _mobile_optimisers, validate, freeze, scores_are_errors=True)
    else:
        schedule = _Steady(choices.epochs or 200, choices.steps or 2000, 1e-5)
        side = min(_VGGT_CROPS.side, -(-longest_side // SIDE_STEP) * SIDE_STEP)
        batches = Batches(training, replace(_VGGT_CROPS, side=side), network.record, choices.seed)
        loss = partial(matching_loss, weights=choices.loss_weights)
        course = Course(batches, loss, _vggt_optimisers, validate, lambda _: network.train(), scores_are_errors=True)
    fingerprint = _fingerprint(network, training, schedule, choices)
    return Job(network, course, schedule, training, validation, bool(choices.weights), fingerprint)


def _check(samples: Sequence[PointSample]) -> int:
    """Finds a damaged picture or stray points now, not hours into the run. Gives the longest side."""
    shapes = [read_picture(sample.path).shape for sample in track(samples, "Checking pictures")]
    for sample, shape in zip(samples, shapes, strict=True):
        sample.fractions(shape)
    return max(map(max, shapes))


def _starting_network(choices: Choices) -> DensityNetwork:
    kind = ARCHITECTURES[choices.architecture]
    if not choices.weights:
        return kind() if choices.scratch else on_backbone(kind, choices.backbone or kind.backbone)
    network = load_network(choices.weights)
    if not isinstance(network, kind):
        raise UserError(f"{choices.weights}: is for --arch {network.architecture}, not {kind.architecture}.")
    return network


def _freeze_mobile(network: MobileCount, choices: Choices, schedule: Schedule, epoch: int) -> None:
    """Batch norm only gets a run started: while it follows each batch, a crop's count depends on the other crops."""
    network.train(not choices.weights and epoch <= max(1, round(schedule.epochs * _SHARE_WITH_BATCH_NORM)))
    if not choices.scratch:
        network.stem.eval().requires_grad_(False)


def _mobile_optimisers(network: MobileCount) -> dict[str, torch.optim.Optimizer]:
    return muon_and_adam(network, network.mixing_weights())


def _vggt_optimisers(network: DensityNetwork) -> dict[str, torch.optim.Optimizer]:
    return {"adam": torch.optim.Adam(network.parameters(), weight_decay=1e-4, fused=True)}


def _fingerprint(network: DensityNetwork, samples: Sequence[PointSample], schedule: Schedule, choices: Choices) -> str:
    digest = hashlib.sha256(repr((replace(schedule, epochs=0), choices.loss_weights, choices.seed)).encode())
    for sample in samples:
        digest.update(os.fsencode(sample.path.name) + sample.points.tobytes())
    for weights in network.parameters():
        digest.update(weights.numpy(force=True).tobytes())
    return digest.hexdigest()
