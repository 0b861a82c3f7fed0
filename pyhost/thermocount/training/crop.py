"""One training crop in the making: its picture, its labels, and the places that teach."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from thermocount.data.dataset import Boxes, areas, as_boxes
from thermocount.data.sprites import MIN_VISIBLE, Picture
from thermocount.training.architecture import HEAD_STRIDES
from thermocount.training.augment import leaning, leant_boxes

# Large enough to hold somebody who fills the frame.
CROP_ROWS, CROP_COLUMNS = 320, 256
CELL = HEAD_STRIDES[0]
PADDING = 128
_SMALLEST_BOX_PX = 6


@dataclass
class Crop:
    picture: Picture
    taught: NDArray[np.uint8]
    """A plane for each class, and a last one for the density."""
    objects: list[tuple[int, NDArray[np.float32]]] = field(default_factory=list)
    people: list[Boxes] = field(default_factory=lambda: [as_boxes()])
    """Everybody in view, hidden or not."""

    def ignore(self, box: NDArray[np.float32], classes: slice | int) -> None:
        left, top, right, bottom = (box / CELL).astype(int).clip(0)
        self.taught[classes, top : bottom + 1, left : right + 1] = 0

    def add(self, index: int, box: NDArray[np.float32], visible: float) -> None:
        width, height = box[2] - box[0], box[3] - box[1]
        if visible >= MIN_VISIBLE and max(width, height) >= _SMALLEST_BOX_PX and min(width, height) >= 2:
            self.objects.append((index, box))
        elif visible > MIN_VISIBLE / 2:
            self.ignore(box + np.array([width, height, -width, -height], np.float32) * np.float32(0.25), index)

    def leant(self, lean: float, roll: float) -> "Crop":
        def warped(plane: np.ndarray, method: int, margin: int) -> np.ndarray:
            affine = leaning(lean, roll, *plane.shape)
            return cv2.warpAffine(plane, affine, plane.shape[::-1], flags=method, borderValue=margin)

        def moved(boxes: Boxes) -> tuple[Boxes, NDArray[np.float32]]:
            affine = leaning(lean, roll, CROP_ROWS, CROP_COLUMNS)
            return clipped_boxes(leant_boxes(boxes, affine), CROP_COLUMNS, CROP_ROWS)

        taught = np.stack([warped(plane, cv2.INTER_NEAREST, 1) for plane in self.taught])
        people, visible = moved(np.concatenate(self.people))
        crop = Crop(warped(self.picture, cv2.INTER_LINEAR, PADDING), taught, people=[people[visible >= MIN_VISIBLE]])
        for (index, _), box, share in zip(self.objects, *moved(self.boxes()), strict=True):
            crop.add(index, box, share)
        return crop

    def boxes(self) -> Boxes:
        return as_boxes([box for _, box in self.objects])

    def bare_ground(self) -> Picture:
        """1 where there is known to be nobody and nothing labelled, fading to 0 near those."""
        bare = self.taught[-1].astype(np.float32)
        for box in np.concatenate([*self.people, self.boxes()]):
            left, top, right, bottom = (box / CELL + (-2, -2, 3, 3)).clip(0).astype(int)
            bare[top:bottom, left:right] = 0
        return np.asarray(cv2.resize(cv2.blur(bare, (3, 3)), (CROP_COLUMNS, CROP_ROWS)))


def clipped_boxes(boxes: Boxes, columns: int, rows: int) -> tuple[Boxes, NDArray[np.float32]]:
    """The part of each box that is in a picture, and its share of the whole."""
    clipped = as_boxes(boxes.clip(0, (columns, rows) * 2))
    return clipped, areas(clipped) / areas(boxes).clip(min=1e-3)
