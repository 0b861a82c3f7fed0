"""The detector's course: its optimisers and its layer-wise strategies."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import nn

from thermocount.training.crops import Batches
from thermocount.training.lessons import lesson_loss, lessons_from
from thermocount.training.loop import Course, Epoch, Schedule, follow, muon_and_adam
from thermocount.training.loss import detection_loss
from thermocount.training.network import Network

STRATEGIES = ("all", "top-down", "bottom-up")
_LAYERS_AN_EPOCH = 3
# Over a long run, less lets the heads' weights grow until their int8 steps are coarse.
_DECAY = 0.05
# Of the way back to the starting weights, the furthest first.
_DRAWN_BACK_SHARES = (0.35, 0.2)


def learning_layers(names: list[str], strategy: str, epoch: int) -> list[str]:
    """The layers that learn in `epoch`, counted from 1. The rest are frozen."""
    count = _LAYERS_AN_EPOCH * epoch
    return {"all": names, "bottom-up": names[:count], "top-down": names[-count:]}[strategy]


def fit(
    network: Network,
    batches: Batches,
    schedule: Schedule,
    validate: Callable[[Network], dict[str, float]],
    folder: Path,
    tutor: nn.Module | None = None,
) -> Iterator[list[Epoch]]:
    """Trains, giving the history after each epoch, and keeps the best weights in `detector.pt`."""

    def freeze(epoch: int) -> None:
        learning = learning_layers(list(network.units)[schedule.kept_layers :], schedule.strategy, epoch)
        for name, unit in network.units.items():
            unit.requires_grad_(name in learning).train(name in learning and not schedule.kept_statistics)

    all_learn = 0 if schedule.strategy == "all" else math.ceil(len(network.layers) / _LAYERS_AN_EPOCH)
    course = Course(batches, detection_loss, _optimisers, validate, freeze, patience_from=all_learn)
    if schedule.slack is not None:
        course = replace(course, kept=partial(_drawn_back, copy.deepcopy(network), validate, schedule.slack))
    if tutor:
        course = replace(course, loss=lesson_loss, feed=partial(lessons_from, tutor), compiled=True)
    return follow(course, network, schedule, folder / "detector.pt")


def _drawn_back(
    start: Network, validate: Callable[[Network], dict[str, float]], slack: float, learnt: Network, epoch: Epoch
) -> Network:
    """A few frames of one scene make a network forget all others. Part of the way back, it knows both."""
    for share in _DRAWN_BACK_SHARES:
        between = learnt.moved_towards(start, share)
        if replace(epoch, scores=validate(between)).score >= epoch.score - slack:
            return between
    return learnt


def _optimisers(network: Network) -> dict[str, torch.optim.Optimizer]:
    weights = [(layer, network.get_parameter(f"units.{layer.name}.weight")) for layer in network.layers]
    mixing = [weight for layer, weight in weights if layer.kind == "conv" and layer.inputs > 1]
    return muon_and_adam(network, mixing, _DECAY)
