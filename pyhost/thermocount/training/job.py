"""What a training run is to do, worked out from the folders that the user names."""

import hashlib
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from thermocount.data.dataset import Dataset, spread
from thermocount.data.formats import read_dataset, sets_in, splits_of
from thermocount.errors import UserError
from thermocount.training.architecture import COARSEST_BLOCKS, detector_layers
from thermocount.training.fitting import STRATEGIES
from thermocount.training.loop import Schedule
from thermocount.training.material import Source
from thermocount.training.network import Network

_HELD_OUT_SHARE = 0.15
_EARLIER_SHARE = 0.3
_MOST_VALIDATION_PICTURES = 300
_MOST_SLACK = 0.1


@dataclass(frozen=True)
class Tutoring:
    """How a tutor learns the job's sources, before the detector does."""

    schedule: Schedule
    batch: int
    unlabelled: Source
    """Further pictures for the detector, which only the tutor's answers teach."""


@dataclass(frozen=True)
class Job:
    classes: tuple[str, ...]
    sources: Sequence[Source]
    validation: Sequence[Dataset]
    schedule: Schedule
    start: Network | None = None
    """The weights to fine-tune, or None to start from nothing."""
    earlier: Sequence[Dataset] = ()
    """Sets that are only watched, for what fine-tuning loses on them."""
    variety: float = 1.0
    batch: int = 10
    rounding_steps: int = 400
    seed: int = 0
    may_report: tuple[str, ...] | None = None
    """The classes that can be reported by default, if they prove precise enough. None is all."""
    tutoring: Tutoring | None = None

    def fingerprint(self) -> str:
        """Changes with the labels, the starting network or the schedule, but not with the number of epochs."""
        digest = hashlib.sha256(repr((self.classes, replace(self.schedule, epochs=0), self.seed)).encode())
        for sample in (sample for source in self.sources for sample in source.dataset.samples):
            digest.update(os.fsencode(sample.path.name) + sample.boxes.tobytes() + sample.classes.tobytes())
        if self.start:
            for weights in self.start.parameters():
                digest.update(weights.numpy(force=True).tobytes())
        else:
            digest.update(repr(detector_layers(len(self.classes), COARSEST_BLOCKS)).encode())
        return digest.hexdigest()


def plan_job(
    data: Sequence[Path],
    earlier: Sequence[Path],
    weights: Path | None,
    strategy: str,
    epochs: int | None,
    steps: int | None,
    transform: Callable[[Dataset], Dataset],
) -> Job:
    """Fine-tunes `weights`, or trains from nothing if there are none."""
    if strategy not in STRATEGIES:
        raise UserError(f'--strategy is one of {", ".join(STRATEGIES)}, not "{strategy}".')
    if strategy != "all" and not weights:
        raise UserError(f"--strategy {strategy} freezes layers, so it needs trained weights. Leave out --scratch.")
    start = Network.load(weights) if weights else None
    new, validation = _divide(data, transform)
    old, old_validation = _divide(earlier, transform)
    labelled = [name for dataset in new + old for name in dataset.labelled_classes()]
    if not any(dataset.labelled_classes() for dataset in new):
        raise UserError(f"{data[0]}: has no labelled boxes to learn from.")
    classes = tuple(dict.fromkeys(["person", *(start.classes if start else ()), *labelled]))
    zoom = (0.8, 1.25) if start else (0.6, 1.7)
    sources = _sources(new, 1 - _EARLIER_SHARE, zoom) + _sources(old, _EARLIER_SHARE, zoom)
    if start is None:
        return Job(classes, sources, validation, Schedule(epochs or 30, steps or 1000, 4e-3), earlier=old_validation)
    # A layer-wise strategy takes over 20 epochs to reach its last layers, which must still have time to learn.
    epochs = epochs or (30 if strategy == "all" else 50)
    schedule = Schedule(epochs, steps or 40, 1.5e-3, strategy, patience=10, slack=_noise_of(validation))
    return Job(classes, sources, validation, schedule, start, old_validation, variety=0.35, rounding_steps=100)


def _noise_of(validation: Sequence[Dataset]) -> float:
    """About two standard errors of its AP. The best epoch is partly the luckiest, by as much."""
    labels = sum(len(sample.boxes) for dataset in validation for sample in dataset.samples)
    return min(1 / math.sqrt(labels or 1), _MOST_SLACK)


def _divide(folders: Sequence[Path], transform: Callable[[Dataset], Dataset]) -> tuple[list[Dataset], list[Dataset]]:
    """Training and validation sets. If no set has a val split, each gives up its last pictures."""
    sets = [each for folder in folders for each in sets_in(folder)]
    training = [transform(read_dataset(folder, "train")) for folder in sets]
    validation = [transform(read_dataset(folder, "val")) for folder in sets if "val" in splits_of(folder)]
    if not any(dataset.labelled_classes() for dataset in validation):
        parts = [_parts(each) for each in training]
        training, validation = [kept for kept, _ in parts], [held_out for _, held_out in parts]
    thinned = [
        replace(dataset, samples=spread(dataset.samples, _MOST_VALIDATION_PICTURES))
        for dataset in validation
        if dataset.labelled_classes()
    ]
    return training, thinned


def _parts(dataset: Dataset) -> tuple[Dataset, Dataset]:
    """The end is held out, not every nth picture: neighbouring frames of a video are nearly the same."""
    cut = len(dataset.samples) - int(len(dataset.samples) * _HELD_OUT_SHARE)
    held_out = replace(dataset, name=f"{dataset.name} (held out)", samples=dataset.samples[cut:])
    if held_out.labelled_classes():
        return replace(dataset, samples=dataset.samples[:cut]), held_out
    return dataset, replace(dataset, name=f"{dataset.name} (trained on)")


def _sources(datasets: Sequence[Dataset], share: float, zoom: tuple[float, float]) -> list[Source]:
    """Shares go by the root of each set's size, so that a large set does not drown a small one."""
    roots = [len(dataset.samples) ** 0.5 for dataset in datasets]
    return [
        Source(
            dataset,
            share * root / sum(roots),
            zoom,
            # A set with no boxes at all is one of empty scenes.
            dataset.labelled_classes() or ("person",),
            visible_light=any(sample.outlines for sample in dataset.samples),
            cut_out=True,
        )
        for dataset, root in zip(datasets, roots, strict=True)
    ]
