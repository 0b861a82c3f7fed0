"""The recipe of the shipped model."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from thermocount.data.dataset import DEFAULT_CLASSES, Dataset
from thermocount.data.formats import read_dataset
from thermocount.data.simulator import Scene
from thermocount.data.synthesis import Labelled, simulated_pictures, write_pictures
from thermocount.training.job import Job
from thermocount.training.loop import Schedule
from thermocount.training.material import Source
from thermocount.training.network import Network
from thermocount.training.taught import label_with_teacher

_EPOCHS = 120
# People a square metre; None is strolling.
_PACKINGS = (None, None, 0.7, 1.2, 1.7, 2.3, 3, 3.7, 4.5, 5.5, 6.5, 8)


def shipped_job(data: Path, folder: Path, epochs: int | None = None, weights: Path | None = None) -> Job:
    start = Network.load(weights) if weights else None
    public, taught = public_sources(data), folder / "taught"
    label_with_teacher(data, taught)
    # The first layer soon has its edges and blobs, and costs a tenth of each step.
    rate, kept_layers = (2.5e-3, 1) if start else (4e-3, 0)
    # Val swings by more from epoch to epoch than the last ones gain, so its best epoch is only the luckiest.
    schedule = Schedule(epochs or _EPOCHS, 1000, rate, kept_layers=kept_layers, keep_last=True)
    held_out = (data / "thermal/ltd", data / "thermal/hit_uav", taught / "m3svd")
    validation = [read_dataset(each, "val").with_classes(["person"]) for each in held_out]
    # Validation has no street-level bikes or strollers, so it cannot vouch for either.
    return Job(DEFAULT_CLASSES, public + _made_sources(folder), validation, schedule, start, may_report=("person",))


def public_sources(data: Path) -> list[Source]:
    def train(name: str) -> Dataset:
        return read_dataset(data / name, "train")

    person, every_class = ("person",), DEFAULT_CLASSES
    return [
        Source(train("thermal/ltd"), 25, (0.65, 1.7), person, cut_out=True),
        Source(train("thermal/ltd_backgrounds"), 4, (0.6, 2.0), every_class),
        Source(train("thermal/hit_uav"), 23, (0.75, 1.45), every_class),
        Source(train("thermal/dogs_people"), 2.5, (0.25, 1.1), every_class),
        Source(train("thermal/m3svd"), 2, (0.25, 1.3), person),
        Source(train("thermal/m3svd_backgrounds"), 3, (0.35, 1.3), person),
        Source(train("visible/coco"), 24, (0.37, 1.3), person, visible_light=True, cut_out=True),
    ]


def _made_sources(folder: Path) -> list[Source]:
    """Whole simulated scenes bring what pasting lacks: cars, riders, views from above, and crushes."""
    quiet = simulated_pictures(Scene(hot_things=16, vehicles=0.25, seed=1), (0, 10), set())
    crowds = [
        simulated_pictures(Scene(hot_things=3, seed=seed, per_m2=per_m2), (40, 700) if per_m2 else (40, 300), set())
        for seed, per_m2 in enumerate(_PACKINGS, 100)
    ]
    in_turn = chain.from_iterable(zip(*crowds, strict=True))
    return [
        Source(read_dataset(folder / "taught/m3svd", "train"), 12, (0.25, 1.5), ("person",), cut_out=True),
        Source(read_dataset(folder / "taught/streets", "train"), 7, (0.45, 1.45), ("person",), visible_light=True),
        Source(_written(quiet, 2000, folder / "simulated"), 9, (0.7, 1.5), DEFAULT_CLASSES),
        Source(_written(in_turn, 900, folder / "crowds"), 9, (0.7, 1.4), DEFAULT_CLASSES),
    ]


def _written(pictures: Iterator[Labelled], count: int, folder: Path) -> Dataset:
    if not (folder / "classes.txt").exists():
        write_pictures(pictures, count, folder)
    return read_dataset(folder)
