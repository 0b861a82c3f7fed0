"""COCO JSON: one file that holds every picture's boxes."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from thermocount.data.dataset import Dataset, Sample, boxes_between, class_name
from thermocount.errors import UserError


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: is not JSON ({error}).") from None


def read_coco(name: str, path: Path, pictures: Sequence[Path]) -> Dataset:
    try:
        return _dataset(name, read_json(path), path, pictures)
    except KeyError as error:
        raise UserError(f"{path}: is not a file of COCO labels: {error} is missing.") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise UserError(f"{path}: is not a file of COCO labels ({error}).") from None


def _dataset(name: str, coco: Any, path: Path, pictures: Sequence[Path]) -> Dataset:
    names = {category["id"]: class_name(category["name"]) for category in coco["categories"]}
    classes = tuple(dict.fromkeys(names.values()))
    by_picture = defaultdict(list)
    for annotation in coco["annotations"]:
        by_picture[str(annotation["image_id"])].append(annotation)
    files = {_plain(picture.name): picture for picture in pictures}
    samples = []
    for image in coco["images"]:
        picture = files.get(_plain(PureWindowsPath(image["file_name"]).name))
        if picture is None:
            raise UserError(f'{path}: names the picture "{image["file_name"]}", which is not in the set.')
        annotations = by_picture[str(image["id"])]
        sized = np.array([annotation["bbox"] for annotation in annotations], np.float32).reshape(len(annotations), 2, 2)
        boxes = boxes_between(sized.cumsum(1), (image["width"], image["height"]))
        crowd = np.array([int(annotation.get("iscrowd") or 0) for annotation in annotations], bool)
        numbers = np.array([classes.index(names[annotation["category_id"]]) for annotation in annotations], np.int64)
        samples.append(Sample(picture, boxes[~crowd], numbers[~crowd], boxes[crowd], key=image["id"]))
    if not samples:
        raise UserError(f"{path}: names no pictures.")
    return Dataset(name, classes, samples, {key: classes.index(value) for key, value in names.items()})


def _plain(name: str) -> str:
    """macOS stores a letter and its accent apart."""
    return unicodedata.normalize("NFC", name).lower()
