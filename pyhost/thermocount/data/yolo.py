"""YOLO folders: a text file of `class x y width height` rows for each picture."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import yaml
from numpy.typing import NDArray

from thermocount.data.dataset import DEFAULT_CLASSES, Boxes, Dataset, Sample, as_boxes, class_name
from thermocount.data.folders import child, files_in
from thermocount.data.rows import number_rows, text_lines
from thermocount.errors import UserError

MAX_CLASSES = 256
PICTURE_FOLDERS = ("images", "jpegimages")
# Exporters round a box a little past the picture's edge; beyond this it is in other units.
_ROUNDING = 0.05
_NAMES_KEY = re.compile(rb"^(\xef\xbb\xbf)?names *:", re.IGNORECASE | re.MULTILINE)


def read_yolo(name: str, pictures: Sequence[Path], folders: Sequence[Path]) -> Dataset:
    """Labels for one folder's `pictures`, with class names from the first of `folders` that gives any."""
    names = next(filter(None, map(_read_names, folders)), None)
    files = {kind: _text_files(pictures[0].parent, kind) for kind in ("labels", "ignore", "outlines", "hidden")}
    samples = [_read_sample(picture, files, len(names) if names else MAX_CLASSES) for picture in pictures]
    if not names:
        highest = max((int(index) for sample in samples for index in sample.classes), default=0)
        extra = range(len(DEFAULT_CLASSES), highest + 1)
        names = (*DEFAULT_CLASSES, *(f"class{index}" for index in extra))
    return Dataset(name, names, samples)


def write_yolo(
    picture_path: Path,
    picture: NDArray[np.uint8],
    boxes_px: Boxes,
    classes: Sequence[int] | NDArray[np.int64],
    ignored_px: Boxes | None = None,
    hidden_px: Boxes | None = None,
) -> None:
    """Saves a picture, and its labels where `read_yolo` looks for them."""
    picture_path.parent.mkdir(parents=True, exist_ok=True)
    picture_path.write_bytes(cv2.imencode(picture_path.suffix, picture)[1].tobytes())
    size = np.tile(picture.shape[::-1], 2)
    _write_rows(_beside(picture_path, "labels"), boxes_px / size, classes)
    for kind, boxes in (("ignore", ignored_px), ("hidden", hidden_px)):
        if boxes is not None and len(boxes):
            _write_rows(_beside(picture_path, kind), boxes / size, [0] * len(boxes))


def write_class_names(folder: Path, classes: Sequence[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "classes.txt").write_text("".join(f"{name}\n" for name in classes), "utf-8")


def read_data_yaml(folder: Path) -> dict[str, object]:
    """What the folder's `data.yaml` says, with keys in lower case; empty if there is none."""
    if not (path := _data_yaml(folder)):
        return {}
    try:
        settings = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path}: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise UserError(f'{path}: expected keys such as "names:".')
    return {str(key).lower(): value for key, value in settings.items()}


def _data_yaml(folder: Path) -> Path | None:
    """Under any other name too, if nothing else there lists classes."""
    files = files_in(folder, ".yaml", ".yml")
    if usual := [path for path in files if path.stem.lower() in ("data", "dataset")]:
        return usual[0]
    naming = [path for path in files if _NAMES_KEY.search(path.read_bytes())]
    return naming[0] if len(naming) == 1 and not _class_lists(folder) else None


def _class_lists(folder: Path) -> list[Path]:
    return [path for path in files_in(folder, ".txt") if path.stem.lower() == "classes"] or files_in(folder, ".names")


def _read_names(folder: Path) -> tuple[str, ...] | None:
    names = read_data_yaml(folder).get("names")
    if isinstance(names, dict) and all(str(key).isdecimal() and int(key) < MAX_CLASSES for key in names):
        numbered = {int(key): name for key, name in names.items()}
        names = [numbered.get(index, f"class{index}") for index in range(max(numbered, default=-1) + 1)]
    if names is None and (lists := _class_lists(folder)):
        names = [line for _, line in text_lines(lists[0])]
        if not names:
            raise UserError(f"{lists[0]}: is empty. Give a class name on each line.")
    if names is not None and (not isinstance(names, list) or any(isinstance(name, list | dict) for name in names)):
        raise UserError(f'{_data_yaml(folder)}: "names" must be a list, such as [person, bike].')
    return tuple(class_name(str(name)) for name in names) if names else None


def _beside(picture: Path, kind: str) -> Path:
    """Where a picture's `kind` of text file is written: `images/` in its path turns into `kind/`."""
    parts = list(picture.with_suffix(".txt").parts)
    for depth in (-2, -3):
        if len(parts) >= -depth and parts[depth].lower() == "images":
            parts[depth] = kind
            return Path(*parts)
    return Path(*parts) if kind == "labels" else picture.parent / kind / parts[-1]


def _text_files(pictures: Path, kind: str) -> dict[str, Path]:
    """That `kind` of file for a folder of pictures, by the picture's stem. A later place outranks an earlier one."""
    pictures = Path(os.path.normpath(pictures.absolute()))
    places = [pictures if kind == "labels" else None, child(pictures, kind)]
    if pictures.name.lower() in PICTURE_FOLDERS:
        places.append(child(pictures.parent, kind))
    elif pictures.parent.name.lower() in PICTURE_FOLDERS:
        places.append(child(child(pictures.parents[1], kind), pictures.name.lower()))
    return {path.stem: path for place in places for path in files_in(place, ".txt")}


def _read_sample(picture: Path, files: dict[str, dict[str, Path]], class_count: int) -> Sample:
    classes, shapes = _read_rows(files["labels"].get(picture.stem), class_count)
    ignored, outlines, hidden = (
        _read_rows(files[kind].get(picture.stem), MAX_CLASSES)[1] for kind in ("ignore", "outlines", "hidden")
    )
    polygons = [np.array(outline, np.float32).reshape(-1, 2) for outline in outlines]
    return Sample(picture, _boxes(shapes), np.array(classes, np.int64), _boxes(ignored), polygons, None, _boxes(hidden))


def _boxes(shapes: list[list[float]]) -> Boxes:
    """Each shape is a centre and a size, or a polygon."""
    sized = as_boxes([shape[:4] for shape in shapes])
    boxes = np.hstack([sized[:, :2] - sized[:, 2:] / 2, sized[:, :2] + sized[:, 2:] / 2])
    for row, shape in enumerate(shapes):
        if len(shape) > 4:
            boxes[row] = min(shape[::2]), min(shape[1::2]), max(shape[::2]), max(shape[1::2])
    return as_boxes(boxes.clip(0, 1))


def _read_rows(path: Path | None, class_count: int) -> tuple[list[int], list[list[float]]]:
    """Each row's class, and each row's shape."""
    classes, shapes = [], []
    for where, (index, *shape) in number_rows(path, "class x y width height") if path else ():
        if len(shape) < 4 or len(shape) % 2:
            raise UserError(f'{where}: has {1 + len(shape)} numbers, not "class x y width height".')
        if not (0 <= index < class_count and index == int(index)):
            raise UserError(f"{where}: the class is {index:g}, not one of 0 to {class_count - 1}.")
        if not all(-_ROUNDING <= value <= 1 + _ROUNDING for value in shape):
            raise UserError(f"{where}: positions must be fractions of the picture, from 0 to 1.")
        classes.append(int(index))
        shapes.append(shape)
    return classes, shapes


def _write_rows(path: Path, boxes: Boxes, classes: Sequence[int] | NDArray[np.int64]) -> None:
    boxes = boxes.clip(0, 1)
    rows = np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(
            f"{index} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n"
            for index, (x, y, width, height) in zip(classes, rows, strict=True)
        )
    )
