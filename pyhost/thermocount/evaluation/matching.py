"""Pairs one picture's detections with its labels, by COCO's rules."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thermocount.data.dataset import Boxes, Sample

FALSE = -1
_LEAST_OVERLAP = 0.5


class Matching(NamedTuple):
    """One picture's detections at some confidence, less those in ignored places."""

    rows: NDArray[np.float32]
    labels: NDArray[np.int64]
    """The label that each row matches, or FALSE."""


def match(sample: Sample, rows: NDArray[np.float32], confidence: float, across_classes: bool = False) -> Matching:
    """Each row, best first, takes the free label that it overlaps most."""
    rows = rows[rows[:, 4] >= confidence]
    rows = rows[np.argsort(-rows[:, 4], kind="stable")]
    shares = overlaps(rows, sample.boxes, inside=False)
    if not across_classes:
        shares *= rows[:, 5:] == sample.classes
    near_rows, near_labels = np.nonzero(shares >= _LEAST_OVERLAP)
    order = np.lexsort((-near_labels, -shares[near_rows, near_labels], near_rows))
    labels = np.full(len(rows), FALSE)
    taken: set[int] = set()
    for row, label in zip(near_rows[order].tolist(), near_labels[order].tolist(), strict=True):
        if labels[row] == FALSE and label not in taken:
            labels[row] = label
            taken.add(label)
    ignored = (overlaps(rows, sample.ignored, inside=True) >= _LEAST_OVERLAP).any(1)
    kept = (labels != FALSE) | ~ignored
    return Matching(rows[kept], labels[kept])


def overlaps(rows: NDArray[np.float32], others: Boxes, inside: bool) -> NDArray[np.float64]:
    """Intersection over union or, with `inside`, over each row's box alone."""
    left, top, right, bottom = rows[:, :4].T[..., None].astype(np.float64)
    other_left, other_top, other_right, other_bottom = others.T.astype(np.float64)
    width = np.maximum(np.minimum(right, other_right) - np.maximum(left, other_left), 0)
    shared = width * np.maximum(np.minimum(bottom, other_bottom) - np.maximum(top, other_top), 0)
    area = (right - left) * (bottom - top)
    whole = area if inside else area + (other_right - other_left) * (other_bottom - other_top) - shared
    return np.asarray(shared / np.where(shared > 0, whole, 1))
