"""Pascal VOC: an XML file for each picture."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from thermocount.data.dataset import Dataset, Sample, as_boxes, boxes_between, class_name
from thermocount.data.sources import read_picture
from thermocount.errors import UserError

_EDGES = ("xmin", "ymin", "xmax", "ymax")


def read_voc(name: str, pictures: Sequence[Path], annotations: Sequence[Path]) -> Dataset:
    files = {path.stem: path for path in annotations}
    if not any(picture.stem in files for picture in pictures):
        raise UserError(f"{annotations[0]}: no picture has its name. Pascal VOC has an .xml file for each picture.")
    classes: dict[str, int] = {}
    samples = [
        _read_sample(picture, files[picture.stem], classes)
        if picture.stem in files
        else Sample(picture, as_boxes(), np.zeros(0, np.int64))
        for picture in pictures
    ]
    return Dataset(name, tuple(classes), samples)


def _read_sample(picture: Path, path: Path, classes: dict[str, int]) -> Sample:
    """Adds any new class to `classes`."""
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise UserError(f"{path}: is not XML in UTF-8 ({error}).") from None
    objects = root.findall("{*}object")
    try:
        corners = [[float(o.findtext(f"{{*}}bndbox/{{*}}{edge}", "")) for edge in _EDGES] for o in objects]
        size = [float(root.findtext(f"{{*}}size/{{*}}{side}") or 0) for side in ("width", "height")]
        # Some tools write a size of zero.
        boxes = boxes_between(corners, size if all(size) else read_picture(picture).shape[::-1])
    except ValueError:
        raise UserError(f"{path}: each <bndbox> needs a number in xmin, ymin, xmax and ymax.") from None
    numbers = np.array(
        [classes.setdefault(class_name(o.findtext("{*}name", "")), len(classes)) for o in objects], np.int64
    )
    difficult = np.array([o.findtext("{*}difficult", "0").strip().lower() in ("1", "true") for o in objects], bool)
    return Sample(picture, boxes[~difficult], numbers[~difficult], boxes[difficult])
