"""Writes simulated and composed scenes as data sets and sequences."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from thermocount.data.composer import Cast, log_uniform, paste_crowd
from thermocount.data.cutouts import cut_people
from thermocount.data.dataset import DEFAULT_CLASSES, Boxes, Dataset
from thermocount.data.simulator import Scene, film
from thermocount.data.sources import Grey, read_picture
from thermocount.data.sprites import MIN_VISIBLE, Stage
from thermocount.data.yolo import write_class_names, write_yolo
from thermocount.errors import UserError
from thermocount.progress import track

Labelled = tuple[Grey, Boxes, NDArray[np.int64], NDArray[np.float64], Boxes]
"""A picture; the box, class and visible share of each figure in it; and the people too hidden to be labelled."""

# MOTChallenge's numbers for a pedestrian, a bicycle and another unpowered vehicle.
_MOT_CLASSES = (1, 4, 6)


def simulated_pictures(scene: Scene, people: tuple[int, int], fixed: set[str]) -> Iterator[Labelled]:
    """Each a scene of its own. Whatever `fixed` does not name varies: mast_m, tilt_deg, fov_deg and sun."""
    rng = np.random.default_rng(scene.seed)
    while True:
        mast_m = scene.camera.mast_m if "mast_m" in fixed else log_uniform(rng, 3, 14)
        # Aimed at a distance, and zoomed so that people there are 20 to 70 pixels tall in 288.
        distance_m = mast_m * log_uniform(rng, 1.2, 6)
        span_m = log_uniform(rng, 10, 32)
        view = {
            "mast_m": mast_m,
            "tilt_deg": np.degrees(np.arcsin(mast_m / distance_m)),
            "fov_deg": min(np.degrees(2 * np.arctan(span_m / 2 / distance_m)), 90),
        }
        varied = replace(
            scene,
            camera=replace(scene.camera, **{key: value for key, value in view.items() if key not in fixed}),
            sun=scene.sun if "sun" in fixed else rng.uniform(0, 1) ** 2,
            people=int(rng.integers(people[0], people[1] + 1)),
            seed=int(rng.integers(2**31)),
        )
        frame = next(film(varied, 1))
        yield frame.picture, frame.boxes, frame.classes, frame.visible, frame.hidden


def composed_pictures(
    datasets: Sequence[Dataset], size: tuple[int, int], people: tuple[int, int], seed: int
) -> Iterator[Labelled]:
    """The sets' own people, pasted into those of their pictures that have no labels."""
    rng = np.random.default_rng(seed)
    samples = [sample for dataset in datasets for sample in dataset.with_classes(DEFAULT_CLASSES).samples]
    empty = [sample.path for sample in samples if not len(sample.boxes) and not len(sample.ignored)]
    sprites = [
        sprite
        for sample in track(samples, "Cutting out")
        for sprite in cut_people(read_picture(sample.path), sample, 0, bool(sample.outlines), rng)
    ]
    if not empty or not sprites:
        lack = "pictures with nobody in them" if sprites else "whole people, 24 pixels tall, who stand out and apart"
        raise UserError(f"{datasets[0].name}: has no {lack}. Add a set that has, with another --compose.")
    while True:
        background = cv2.resize(read_picture(empty[rng.integers(len(empty))]), size, interpolation=cv2.INTER_AREA)
        stage, count = Stage(background.astype(np.float32)), int(rng.integers(people[0], people[1] + 1))
        labels = paste_crowd(stage, Cast([sprites]), count, size[1] * log_uniform(rng, 0.08, 0.16), rng)
        yield stage.picture.clip(0, 255).astype(np.uint8), *labels


def write_pictures(pictures: Iterator[Labelled], count: int, folder: Path) -> None:
    """A YOLO folder. Figures that are mostly hidden are places to ignore."""
    for number, labelled in enumerate(track(islice(pictures, count), "Drawing", count)):
        picture, boxes, classes, visible, hidden = labelled
        seen, glimpsed = visible >= MIN_VISIBLE, (visible > 0) & (visible < MIN_VISIBLE)
        write_yolo(folder / f"images/{number:06}.png", picture, boxes[seen], classes[seen], boxes[glimpsed], hidden)
    write_class_names(folder, DEFAULT_CLASSES)


def write_sequence(scene: Scene, fps: float, seconds: float, folder: Path) -> None:
    """A MOTChallenge sequence, with ground.csv for where everyone stood and site.json for the ground plane."""
    from thermocount.data.video_file import write_video

    camera, length = scene.camera, max(round(fps * seconds), 1)
    frames = film(scene, fps)
    frames = chain([next(frames)], frames)  # An impossible scene is refused before any file is made.
    (folder / "gt").mkdir(parents=True)
    with (
        (folder / "gt/gt.txt").open("w") as labels,
        (folder / "ground.csv").open("w") as ground,
        write_video(folder / "video.mp4", fps) as add,
    ):
        ground.write("frame,id,class,x_m,y_m\n")
        for number, frame in enumerate(track(islice(frames, length), "Filming", length), 1):
            add(frame.picture)
            for box, kind, key, visible, (x_m, y_m) in zip(
                frame.boxes, frame.classes, frame.ids, frame.visible, frame.ground_m, strict=True
            ):
                place = ",".join(f"{value:.0f}" for value in (*box[:2], *(box[2:] - box[:2])))
                labels.write(f"{number},{key},{place},{int(kind == 0)},{_MOT_CLASSES[kind]},{visible:.2f}\n")
                ground.write(f"{number},{key},{DEFAULT_CLASSES[kind]},{x_m:.3f},{y_m:.3f}\n")
    (folder / "seqinfo.ini").write_text(
        f"[Sequence]\nname=simulated\nvideo=video.mp4\nframeRate={fps:g}\nseqLength={length}\n"
        f"imWidth={camera.width}\nimHeight={camera.height}\n"
    )
    (folder / "site.json").write_text(json.dumps(camera.site()))
