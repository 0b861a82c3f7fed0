"""The recipe of the shipped model."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thermocount.data.dataset import DEFAULT_CLASSES, Dataset
from thermocount.data.formats import read_dataset
from thermocount.data.simulator import Scene
from thermocount.data.sources import open_source, picture_paths, read_picture
from thermocount.data.synthesis import simulated_pictures, write_pictures
from thermocount.data.yolo import write_yolo
from thermocount.progress import track
from thermocount.training import teacher
from thermocount.training.job import Job
from thermocount.training.loop import Schedule
from thermocount.training.material import Source
from thermocount.training.network import Network

# These four supply pictures to the labelled m3svd set. The other clips are scenes never trained on.
_SEEN_CLIPS = ("0111_1803", "0112_1732", "0113_1714", "0118_1913")
_EPOCHS = 32
_FRAMES_APART = 40
_MOST_HEADS = 100


def shipped_job(data: Path, folder: Path, epochs: int | None = None, weights: Path | None = None) -> Job:
    start = Network.load(weights) if weights else None
    taught = folder / "taught"
    sources = shipped_sources(data)
    label_with_teacher(data, taught)
    sources.append(Source(read_dataset(taught / "streets", "train"), 9, (0.45, 1.45), ("person",), visible_light=True))
    sources.append(Source(_simulated(folder / "simulated"), 7, (0.7, 1.5), DEFAULT_CLASSES))
    schedule = Schedule(epochs or _EPOCHS, 1000, learning_rate=4e-3)
    # Validation has no street-level bikes or strollers, so it cannot vouch for either.
    return Job(DEFAULT_CLASSES, sources, shipped_validation(data, taught), schedule, start, may_report=("person",))


def shipped_sources(data: Path) -> list[Source]:
    def train(name: str) -> Dataset:
        return read_dataset(data / name, "train")

    person, every_class = ("person",), DEFAULT_CLASSES
    return [
        Source(train("thermal/ltd"), 25, (0.65, 1.9), person, cut_out=True),
        Source(train("thermal/ltd_backgrounds"), 4, (0.6, 2.0), every_class),
        Source(train("thermal/hit_uav"), 20, (0.75, 1.45), every_class),
        Source(train("thermal/dogs_people"), 3, (0.2, 0.9), every_class),
        Source(train("thermal/m3svd"), 3, (0.25, 1.3), person),
        Source(train("thermal/m3svd_backgrounds"), 3, (0.35, 1.3), person),
        Source(train("visible/coco"), 30, (0.4, 1.3), person, visible_light=True, cut_out=True),
    ]


def shipped_validation(data: Path, taught: Path) -> list[Dataset]:
    folders = (data / "thermal/ltd", data / "thermal/hit_uav", taught / "m3svd")
    return [read_dataset(folder, "val").with_classes(["person"]) for folder in folders]


def label_with_teacher(data: Path, taught: Path) -> None:
    """Writes the model-labelled sets: frames of the M3SVD clips, and ShanghaiTech's quieter streets."""
    finished = taught / "finished"
    if finished.exists():
        return
    find_people = teacher.load_teacher()
    for path, picture, heads in track(_unlabelled(data), "Labelling with the teacher"):
        found = find_people(picture)
        people, ignored = teacher.sort_by_score(*found) if heads is None else teacher.confirm_by_heads(*found, heads)
        if heads is None or len(people):
            write_yolo(taught / path, picture, people, [0] * len(people), ignored)
    finished.touch()


def _simulated(folder: Path) -> Dataset:
    """Whole scenes bring what pasting lacks: cars, riders, and views from above."""
    if not (folder / "classes.txt").exists():
        write_pictures(simulated_pictures(Scene(hot_things=14, vehicles=0.25, seed=1), (0, 16), set()), 1000, folder)
    return read_dataset(folder)


def _unlabelled(data: Path) -> Iterator[tuple[str, NDArray[np.uint8], NDArray[np.float32] | None]]:
    for clip in sorted((data / "video/m3svd").glob("*.mp4")):
        if clip.stem not in _SEEN_CLIPS:
            for number, shot in enumerate(islice(open_source(clip), 0, None, _FRAMES_APART)):
                yield f"m3svd/val/images/{clip.stem}_{number * _FRAMES_APART:04}.png", shot.picture, None
    streets = data / "crowd/shanghaitech_b/train"
    for path in picture_paths(streets / "images"):
        heads = np.loadtxt(streets / "points" / f"{path.stem}.txt", np.float32, ndmin=2)
        if len(heads) <= _MOST_HEADS:
            yield f"streets/train/images/{path.stem}.png", read_picture(path), heads
