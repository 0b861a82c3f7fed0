"""The model-labelled sets of the shipped recipe: thermal clips, and streets with labelled heads."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from thermocount.data.dataset import Boxes, as_boxes
from thermocount.data.points import read_points
from thermocount.data.sources import Grey, open_source, read_picture
from thermocount.data.yolo import write_class_names, write_yolo
from thermocount.progress import track
from thermocount.training import teacher

# These scenes train nothing, so they show how the model does where it has never been.
_VALIDATION_CLIPS = ("0111_1716", "0112_1707", "1208_1654")
_FRAMES_APART, _UNLABELLED_FRAMES_APART = 20, 5
_MOST_HEADS = 100
_CHANGED_GREY = 14
_LEAST_CHANGED_PX = 30


def label_with_teacher(data: Path, folder: Path) -> None:
    finished = folder / "finished"
    if finished.exists():
        return
    find_people = teacher.load_teacher()
    for name, picture, background in track(_clip_frames(data / "video/m3svd"), "Labelling clips"):
        people, doubtful = teacher.sort_by_score(*find_people(picture))
        ignored = np.concatenate([doubtful, unexplained_changes(picture, background, people)])
        write_yolo(folder / "m3svd" / name, picture, people, [0] * len(people), ignored)
    for street in track(read_points(data / "crowd/shanghaitech_b", "train").samples, "Labelling streets"):
        if len(street.points) <= _MOST_HEADS:
            picture = read_picture(street.path)
            people, missed = teacher.confirm_by_heads(*find_people(picture), street.points)
            if len(people):
                name = f"streets/train/images/{street.path.stem}.png"
                write_yolo(folder / name, picture, people, [0] * len(people), missed, missed)
    finished.touch()


def write_unlabelled(clips: Path, folder: Path) -> None:
    """More frames of the training clips, each ignored as a whole: only a tutor has anything to say of them."""
    if (folder / "classes.txt").exists():
        return
    training = [clip for clip in sorted(clips.glob("*.mp4")) if clip.stem not in _VALIDATION_CLIPS]
    for clip in track(training, "Unpacking clips"):
        for number, shot in enumerate(islice(open_source(clip), 2, None, _UNLABELLED_FRAMES_APART)):
            everything = as_boxes([0, 0, *shot.picture.shape[::-1]])
            write_yolo(folder / f"images/{clip.stem}_{number:04}.png", shot.picture, as_boxes(), [], everything)
    write_class_names(folder, ["person"])


def unexplained_changes(picture: Grey, background: Grey, people: Boxes) -> Boxes:
    """Where a still camera's picture differs from its empty scene, outside `people`: someone the teacher missed."""
    difference = picture.astype(np.float32) - background
    changed = (np.abs(difference - np.median(difference)) > _CHANGED_GREY).astype(np.uint8)
    for left, top, right, bottom in (people + np.array([-3, -3, 4, 4])).clip(0).astype(int):
        changed[top:bottom, left:right] = 0
    solid = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, _, blobs, _ = cv2.connectedComponentsWithStats(cv2.dilate(solid, np.ones((9, 3), np.uint8)))
    blobs = blobs[1:][blobs[1:, cv2.CC_STAT_AREA] >= _LEAST_CHANGED_PX]
    return as_boxes(np.hstack([blobs[:, :2], blobs[:, :2] + blobs[:, 2:4]]))


def _clip_frames(clips: Path) -> Iterator[tuple[str, Grey, Grey]]:
    """Each frame's name and picture, and its clip's empty scene."""
    for clip in sorted(clips.glob("*.mp4")):
        pictures = [shot.picture.copy() for shot in islice(open_source(clip), 0, None, _FRAMES_APART)]
        split = "val" if clip.stem in _VALIDATION_CLIPS else "train"
        # People are warmer than these scenes, so a low quantile is empty even where they stand for long.
        background = np.quantile(pictures, 0.2, axis=0).astype(np.uint8)
        for number, picture in enumerate(pictures):
            yield f"{split}/images/{clip.stem}_{number * _FRAMES_APART:04}.png", picture, background
