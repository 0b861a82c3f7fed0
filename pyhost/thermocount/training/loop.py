"""The training loop of every network: schedule, averaged weights, checkpoints and early stopping."""

import copy
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from thermocount.progress import track
from thermocount.training.network import save_atomically

_AVERAGE_EVERY = 8
_MOST_WORKERS = 16


@dataclass(frozen=True)
class Schedule:
    epochs: int
    steps_an_epoch: int
    learning_rate: float
    strategy: str = "all"
    patience: int | None = None
    """Stop after this many epochs with no better score."""
    # A run's fingerprint takes the repr, and these do not make it another run.
    kept_layers: int = field(default=0, repr=False)
    """How many layers from the input never learn."""
    kept_statistics: bool = field(default=False, repr=False)
    """Normalise as the starting weights do. A small batch's own statistics are noisy enough to undo their skill."""
    keep_last: bool = field(default=False, repr=False)
    """Keep the last epoch's weights, not those that scored best."""
    slack: float | None = field(default=None, repr=False)
    """The score that may be given up to draw the kept weights back towards the starting ones. None leaves them."""

    def rate_at(self, step: int) -> float:
        """Warms up, holds, then falls to nothing. A run can be lengthened until the fall begins."""
        steps = self.epochs * self.steps_an_epoch
        return self.learning_rate * min((step + 1) / min(300, 0.05 * steps), 1, (steps - step) / (0.5 * steps))


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    scores: dict[str, float]
    """On each validation set."""
    seconds: float

    @property
    def score(self) -> float:
        return sum(self.scores.values()) / len(self.scores)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device.type))


def batches_from(batches: Dataset, steps: range, device: torch.device) -> Iterator[Any]:
    # On a CPU every core is better spent on the network; a GPU needs feeding.
    workers = min((os.cpu_count() or 1) - 1, _MOST_WORKERS) if device.type == "cuda" else 0
    loader = DataLoader(batches, batch_size=None, sampler=steps, num_workers=workers, pin_memory=workers > 0)
    return (batch.to(device) for batch in loader)


@dataclass(frozen=True)
class Course:
    """What differs from one kind of network to another."""

    batches: Dataset
    """The batch for each step, with `pictures` and `to(device)`."""
    loss: Callable[[Any, Any], Tensor]
    """Of the network's outputs and their batch."""
    optimisers: Callable[[Any], dict[str, torch.optim.Optimizer]]
    validate: Callable[[Any], dict[str, float]]
    freeze: Callable[[int], object]
    """Sets which layers learn in an epoch, counted from 1."""
    patience_from: int = 0
    """The epoch in which the last layers start to learn."""
    scores_are_errors: bool = False
    feed: Callable[[Dataset, range, torch.device], Iterator[Any]] = batches_from
    compiled: bool = False
    """Whether a GPU's steps are compiled, which takes minutes and needs batches of one shape."""
    kept: Callable[[Any, Epoch], Any] = lambda network, _: network
    """The network to save in place of the one that an epoch scored."""

    def best_of(self, history: list[Epoch]) -> Epoch:
        return (min if self.scores_are_errors else max)(history, key=lambda epoch: epoch.score)


def follow(course: Course, network: Any, schedule: Schedule, best: Path) -> Iterator[list[Epoch]]:
    """Trains, giving the history after each epoch, and has the network `save` its best weights as `best`.

    Goes on from the checkpoint beside that file if there is one.
    """
    device = best_device()
    network.to(device)
    average = copy.deepcopy(network).eval()
    optimisers = course.optimisers(network)
    parts: dict[str, Any] = {"network": network, "average": average, **optimisers}
    checkpoint = best.with_name("checkpoint.pt")
    history = _resume(checkpoint, parts) if checkpoint.exists() else []
    # The weights that are scored and kept are an average over the last part of each epoch.
    update_average = get_ema_multi_avg_fn(math.exp(-_AVERAGE_EVERY / (0.4 * schedule.steps_an_epoch)))
    loss_of = _loss_function(course, network, device)
    remaining = range(len(history) * schedule.steps_an_epoch, schedule.epochs * schedule.steps_an_epoch)
    batches = course.feed(course.batches, remaining, device)
    while len(history) < schedule.epochs and not _stalled(history, schedule, course):
        number, started, loss_sum = len(history) + 1, time.monotonic(), torch.zeros((), device=device)
        course.freeze(number)
        steps = range((number - 1) * schedule.steps_an_epoch, number * schedule.steps_an_epoch)
        for step in track(steps, f"Epoch {number}"):
            loss_sum += descend(loss_of(next(batches)), network, optimisers.values(), schedule.rate_at(step))
            if (steps.stop - 1 - step) % _AVERAGE_EVERY == 0:
                update_average(_floats(average), _floats(network), step)
        loss = loss_sum.item() / len(steps)
        history.append(Epoch(number, loss, course.validate(average), time.monotonic() - started))
        if schedule.keep_last or history[-1].score == course.best_of(history).score:
            course.kept(average, history[-1]).save(best)
        state = {name: part.state_dict() for name, part in parts.items()}
        save_atomically({**state, "history": [vars(e) for e in history]}, checkpoint)
        yield history


def descend(loss: Tensor, network: nn.Module, optimisers: Iterable[torch.optim.Optimizer], rate: float) -> Tensor:
    """A group of parameters with a `pace` learns at that share of the rate."""
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), 10, foreach=True)
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = rate * group.get("pace", 1)
        optimiser.step()
        optimiser.zero_grad()
    return loss.detach()


def muon_and_adam(
    network: nn.Module, mixing: Sequence[Tensor], decay: float = 0.01
) -> dict[str, torch.optim.Optimizer]:
    """Muon for the weights that mix channels: it needs far fewer steps than Adam, and steps are what we lack."""
    others = [each for each in network.parameters() if each.ndim > 1 and not any(each is weight for weight in mixing)]
    offsets = [parameter for parameter in network.parameters() if parameter.ndim == 1]
    groups = [{"params": others, "weight_decay": decay}, {"params": offsets, "weight_decay": 0}]
    return {
        "muon": torch.optim.Muon(mixing, weight_decay=0.04, adjust_lr_fn="match_rms_adamw"),
        "adam": torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True),
    }


def _loss_function(course: Course, network: nn.Module, device: torch.device) -> Callable[[Any], Tensor]:
    def loss_of(batch: Any) -> Tensor:
        with mixed_precision(device):
            outputs = network(batch.pictures)
        return course.loss(outputs, batch)

    compiled = course.compiled and device.type == "cuda"
    return torch.compile(loss_of, mode="reduce-overhead", dynamic=False) if compiled else loss_of


def _resume(checkpoint: Path, parts: dict[str, Any]) -> list[Epoch]:
    saved = torch.load(checkpoint, map_location="cpu")
    for name, part in parts.items():
        part.load_state_dict(saved[name])
    return [Epoch(**epoch) for epoch in saved["history"]]


def _stalled(history: list[Epoch], schedule: Schedule, course: Course) -> bool:
    if schedule.patience is None or not history:
        return False
    return len(history) - max(course.best_of(history).number, course.patience_from) >= schedule.patience


def _floats(network: nn.Module) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]


@torch.compiler.assume_constant_result
def _has_bfloat16(device_type: str) -> bool:
    return bool(torch.cuda.is_bf16_supported() if device_type == "cuda" else torch.cpu._is_avx512_bf16_supported())
