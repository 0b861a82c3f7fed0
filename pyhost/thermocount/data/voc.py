"""Pascal VOC: an XML file for each picture."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from thermocount.data.dataset import Dataset, Sample, as_boxes, class_name
from thermocount.data.sources import read_picture
from thermocount.errors import UserError


def read_voc(name: str, pictures: Sequence[Path], annotations: Path) -> Dataset:
    files = {path.stem: path for path in annotations.iterdir() if path.suffix.lower() == ".xml"}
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
        objects = root.findall("object")
        boxes = as_boxes(
            [[float(o.findtext(f"bndbox/{e}", "")) for e in ("xmin", "ymin", "xmax", "ymax")] for o in objects]
        )
        size = [float(root.findtext(f"size/{side}") or 0) for side in ("width", "height")]
    except ElementTree.ParseError as error:
        raise UserError(f"{path}: is not XML ({error}).") from None
    except ValueError:
        raise UserError(f"{path}: each <bndbox> needs a number in xmin, ymin, xmax and ymax.") from None
    # Some tools write a size of zero.
    boxes = as_boxes((boxes / np.tile(size if all(size) else read_picture(picture).shape[::-1], 2)).clip(0, 1))
    numbers = np.array(
        [classes.setdefault(class_name(o.findtext("name", "")), len(classes)) for o in objects], np.int64
    )
    difficult = np.array([o.findtext("difficult", "0").strip() == "1" for o in objects], bool)
    return Sample(picture, boxes[~difficult], numbers[~difficult], boxes[difficult])
