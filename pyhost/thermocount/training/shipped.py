"""The recipe of the shipped model."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from thermocount.data.dataset import DEFAULT_CLASSES, Dataset
from thermocount.data.formats import read_dataset
from thermocount.data.simulator import Camera, Scene
from thermocount.data.synthesis import Labelled, composed_pictures, simulated_pictures, write_pictures
from thermocount.progress import say
from thermocount.training.job import Job, Tutoring
from thermocount.training.loop import Schedule, best_device
from thermocount.training.material import Source
from thermocount.training.network import Network
from thermocount.training.outliner import with_outlines
from thermocount.training.taught import label_with_teacher, write_unlabelled

_EPOCHS_ON_A_GPU, _EPOCHS_ON_A_CPU = 60, 120
_CROPS_A_STEP = 128
_TAUGHT = "taught"
_TUTORS_SCHEDULE, _TUTORS_CROPS_A_STEP = Schedule(6, 700, 1.5e-3, keep_last=True), 64
# People a square metre; None is strolling.
_PACKINGS = (None, None, 0.7, 1.2, 1.7, 2.3, 3, 3.7, 4.5, 5.5, 6.5, 8)
_STEEP_TILTS_DEG = (65, 77, 88)


def shipped_job(data: Path, folder: Path, epochs: int | None = None, weights: Path | None = None) -> Job:
    start = Network.load(weights) if weights else None
    sources = shipped_sources(data, folder)
    on_cpu = best_device().type == "cpu"
    epochs = epochs or (_EPOCHS_ON_A_CPU if on_cpu else _EPOCHS_ON_A_GPU)
    # Val swings by more from epoch to epoch than the last ones gain, so its best epoch is only the luckiest.
    schedule = Schedule(epochs, 1000, 4e-3, keep_last=True)
    if start and on_cpu:
        # Small batches must tread softly on what large ones learnt. The first layer would cost a tenth of each step.
        schedule = replace(schedule, learning_rate=3e-4, kept_layers=1, kept_statistics=True)
    validation = _validation_sets(data, folder)
    # Validation has no street-level bikes or strollers, so it cannot vouch for either.
    job = Job(DEFAULT_CLASSES, sources, validation, schedule, start, rounding_steps=3000, may_report=("person",))
    if on_cpu:
        say(f"With no GPU, the tutor is left out and a step has {job.batch} crops, not {_CROPS_A_STEP}.")
        return job
    write_unlabelled(data / "video/m3svd", folder / "unlabelled")
    unlabelled = Source(read_dataset(folder / "unlabelled"), 9, (0.25, 1.5))
    return replace(job, batch=_CROPS_A_STEP, tutoring=Tutoring(_TUTORS_SCHEDULE, _TUTORS_CROPS_A_STEP, unlabelled))


def shipped_sources(data: Path, folder: Path) -> list[Source]:
    """Sets that are model-labelled or simulated are made in `folder`, once."""
    sources, taught = public_sources(data), folder / _TAUGHT
    label_with_teacher(data, taught)
    return [_outlined(each, taught) for each in sources + _taught_sources(taught)] + _made_sources(folder)


def public_sources(data: Path) -> list[Source]:
    def train(name: str) -> Dataset:
        return read_dataset(data / name, "train")

    person, every_class, photos = ("person",), DEFAULT_CLASSES, train("visible/coco")
    return [
        Source(train("thermal/ltd"), 22, (0.55, 1.8), person, cut_out=True),
        Source(train("thermal/ltd_backgrounds"), 3, (0.6, 2.0), every_class),
        Source(train("thermal/hit_uav"), 21, (0.75, 1.5), every_class, things=True),
        Source(train("thermal/dogs_people"), 2.5, (0.25, 1.1), every_class, things=True),
        Source(train("thermal/m3svd"), 1.5, (0.25, 1.3), person),
        Source(train("thermal/m3svd_backgrounds"), 2.5, (0.35, 1.3), person, things=True),
        Source(photos, 28, (0.37, 1.3), person, visible_light=True, cut_out=True, outlined=True, things=True),
    ]


def _validation_sets(data: Path, folder: Path) -> list[Dataset]:
    """The real ones have no crowd, and alone would choose a confidence that undercounts one."""
    held_out = (data / "thermal/ltd", data / "thermal/hit_uav", folder / _TAUGHT / "m3svd")
    real = [read_dataset(each, "val") for each in held_out]
    backgrounds = [read_dataset(data / f"thermal/{name}_backgrounds", "train") for name in ("ltd", "m3svd")]
    crowds = _written([composed_pictures([*real, *backgrounds], (384, 288), (1, 125), 6)], 100, folder / "composed")
    return [each.with_classes(["person"]) for each in (*real, crowds)]


def _taught_sources(taught: Path) -> list[Source]:
    clips, streets = (read_dataset(taught / name, "train") for name in ("m3svd", "streets"))
    return [
        Source(clips, 8, (0.25, 1.5), ("person",), cut_out=True, outlined=True),
        Source(streets, 9, (0.3, 1.45), ("person",), visible_light=True, cut_out=True, outlined=True),
    ]


def _outlined(source: Source, folder: Path) -> Source:
    if not source.outlined:
        return source
    name = source.dataset.name.removesuffix("/train")
    return replace(source, dataset=with_outlines(source.dataset, folder / f"{name}_outlines.json"))


def _made_sources(folder: Path) -> list[Source]:
    """Whole simulated scenes bring what pasting lacks: cars, riders, views from above, and crushes."""
    quiet = simulated_pictures(Scene(hot_things=16, vehicles=0.25, seed=1), (0, 10), set())
    crowds = [
        simulated_pictures(Scene(hot_things=3, seed=seed, per_m2=per_m2), (40, 700) if per_m2 else (40, 300), set())
        for seed, per_m2 in enumerate(_PACKINGS, 100)
    ]
    steep = [
        simulated_pictures(Scene(Camera(tilt_deg=tilt), hot_things=3, seed=seed), (0, 12), {"tilt_deg"})
        for seed, tilt in enumerate(_STEEP_TILTS_DEG, 200)
    ]
    return [
        Source(_written([quiet], 3500, folder / "simulated"), 11, (0.7, 1.5), DEFAULT_CLASSES),
        Source(_written(crowds, 900, folder / "crowds"), 9, (0.7, 1.4), DEFAULT_CLASSES),
        Source(_written(steep, 450, folder / "steep"), 2.5, (0.5, 1.2), DEFAULT_CLASSES),
    ]


def _written(kinds: list[Iterator[Labelled]], count: int, folder: Path) -> Dataset:
    if not (folder / "classes.txt").exists():
        write_pictures(chain.from_iterable(zip(*kinds, strict=True)), count, folder)
    return read_dataset(folder)
