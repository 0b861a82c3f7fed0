"""Labelled pictures, whatever form they were stored in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Item = TypeVar("Item")
Boxes = NDArray[np.float32]
"""Rows of left, top, right, bottom."""

DEFAULT_CLASSES = ("person", "bike", "stroller")
_SYNONYMS = {
    "people": "person",
    "persons": "person",
    "pedestrian": "person",
    "human": "person",
    "bicycle": "bike",
    "pram": "stroller",
    "carrozzina": "stroller",
}


def class_name(written: str) -> str:
    """The one spelling of a class, so that sets and models can be matched by name."""
    name = written.strip().lower()
    return _SYNONYMS.get(name, name)


def as_boxes(rows: ArrayLike = ()) -> Boxes:
    return np.asarray(rows, np.float32).reshape(-1, 4)


def boxes_between(corners: ArrayLike, size: ArrayLike) -> Boxes:
    """In fractions of `size`, from rows of two opposite corners in pixels. A tool keeps them as they were drawn."""
    pixels, sides = as_boxes(corners).reshape(-1, 2, 2), np.asarray(size, float)
    if not (np.isfinite(pixels).all() and (sides > 0).all()):
        raise ValueError("a box or a picture's size is not a usable number")
    return as_boxes((np.sort(pixels, axis=1) / sides).clip(0, 1))


def spread(samples: Sequence[Item], most: int) -> list[Item]:
    """At even steps, from the first."""
    count = min(most, len(samples))
    return [samples[i * len(samples) // count] for i in range(count)]


def areas(boxes: Boxes) -> NDArray[np.float32]:
    return np.asarray((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]))


@dataclass(frozen=True)
class Sample:
    """One picture's labels, in fractions of its size."""

    path: Path
    boxes: Boxes
    classes: NDArray[np.int64]
    ignored: Boxes = field(default_factory=as_boxes)
    """Places that are neither scored nor learnt from."""
    outlines: Sequence[NDArray[np.float32]] = ()
    """Polygons around people, where the set has them."""
    key: int | str | None = None
    """The picture's id in a COCO file."""
    hidden: Boxes = field(default_factory=as_boxes)
    """People in view who are too hidden for a box. A set that lists any in a picture lists all."""


@dataclass(frozen=True)
class Dataset:
    name: str
    classes: tuple[str, ...]
    samples: Sequence[Sample]
    category_ids: Mapping[int, int] = field(default_factory=dict)
    """The class number of each category id in a COCO file."""

    def labelled_classes(self) -> tuple[str, ...]:
        """Classes with a box somewhere. The others may be in the pictures, unlabelled."""
        used = {int(index) for sample in self.samples for index in sample.classes}
        return tuple(name for index, name in enumerate(self.classes) if index in used)

    def with_classes(self, classes: Sequence[str]) -> "Dataset":
        """The same set numbered by `classes`, less the boxes of any other class."""
        numbers = np.array([classes.index(n) if n in classes else -1 for n in self.classes], np.int64)
        samples = []
        for sample in self.samples:
            renumbered = numbers[sample.classes]
            known = renumbered >= 0
            samples.append(replace(sample, boxes=sample.boxes[known], classes=renumbered[known]))
        return Dataset(self.name, tuple(classes), samples)
