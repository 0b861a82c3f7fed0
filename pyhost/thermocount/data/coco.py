"""COCO JSON: one file that holds every picture's boxes."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from thermocount.data.dataset import Dataset, Sample, as_boxes, class_name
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
    except (TypeError, ValueError) as error:
        raise UserError(f"{path}: is not a file of COCO labels ({error}).") from None


def _dataset(name: str, coco: Any, path: Path, pictures: Sequence[Path]) -> Dataset:
    names = {category["id"]: class_name(category["name"]) for category in coco["categories"]}
    classes = tuple(dict.fromkeys(names.values()))
    by_picture = defaultdict(list)
    for annotation in coco["annotations"]:
        by_picture[annotation["image_id"]].append(annotation)
    files = {picture.name.lower(): picture for picture in pictures}
    samples = []
    for image in coco["images"]:
        picture = files.get(PureWindowsPath(image["file_name"]).name.lower())
        if picture is None:
            raise UserError(f'{path}: names the picture "{image["file_name"]}", which is not in the set.')
        annotations = by_picture[image["id"]]
        boxes = as_boxes([annotation["bbox"] for annotation in annotations])
        boxes[:, 2:] += boxes[:, :2]
        boxes = as_boxes((boxes / ([float(image["width"]), float(image["height"])] * 2)).clip(0, 1))
        crowd = np.array([bool(annotation.get("iscrowd")) for annotation in annotations], bool)
        numbers = np.array([classes.index(names[annotation["category_id"]]) for annotation in annotations], np.int64)
        samples.append(Sample(picture, boxes[~crowd], numbers[~crowd], boxes[crowd], key=image["id"]))
    return Dataset(name, classes, samples, {key: classes.index(value) for key, value in names.items()})
