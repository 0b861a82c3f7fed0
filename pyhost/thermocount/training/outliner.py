"""Outlines from a large segmenter, for people who have only boxes."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from thermocount.data.dataset import Dataset
from thermocount.data.sources import Grey
from thermocount.progress import track
from thermocount.training.loop import best_device, mixed_precision
from thermocount.training.material import picture_of

OUTLINER = "facebook/sam-vit-base"
# The segmenter takes seconds over a sheet of 1,024 pixels a side whatever it shows, so people share one.
_ROWS, _COLUMNS, _CELL = 4, 8, np.array([128, 256])
_MARGIN = np.array([0.2, 0.08])
_SMALLEST_PIECE_PX = 150
_SHORTEST_PERSON_PX = 20

Outline = list[NDArray[np.float32]]
"""One person's polygons, in pixels."""


def with_outlines(dataset: Dataset, store: Path) -> Dataset:
    """Pictures that have none get them, if all their people are large enough. `store` keeps them for the next time."""
    if not store.exists():
        store.write_text(json.dumps(_outlines_by_name(dataset.with_classes(["person"]))))
    found = json.loads(store.read_text())
    samples = [
        replace(each, outlines=each.outlines or [np.array(p, np.float32) for p in found.get(each.path.name, ())])
        for each in dataset.samples
    ]
    return replace(dataset, samples=samples)


def _outlines_by_name(dataset: Dataset) -> dict[str, list[list[float]]]:
    """In fractions of each picture."""
    people = []
    for sample in (each for each in dataset.samples if not each.outlines):
        boxes = sample.boxes * np.tile(picture_of(sample.path).shape[::-1], 2)
        if (boxes[:, 3] - boxes[:, 1] >= _SHORTEST_PERSON_PX).all():
            people += [(sample.path, box) for box in boxes]
    outlines = outline_people((picture_of(path), box) for path, box in people)
    found: dict[str, list[list[float]]] = {}
    for (path, _), outline in zip(track(people, f"Outlining {dataset.name}"), outlines, strict=True):
        size = picture_of(path).shape[::-1]
        found.setdefault(path.name, []).extend((polygon / size).round(5).tolist() for polygon in outline)
    return found


def outline_people(people: Iterable[tuple[Grey, NDArray[np.float32]]]) -> Iterator[Outline]:
    """For each picture and box in it."""
    from transformers import SamModel

    device, people = best_device(), iter(people)
    model = SamModel.from_pretrained(OUTLINER).to(device).eval()
    corners = [_CELL * (column, row) for row in range(_ROWS) for column in range(_COLUMNS)]
    inset = _CELL * _MARGIN / (1 + 2 * _MARGIN)
    prompts = torch.tensor([[[*(corner + inset), *(corner + _CELL - inset)] for corner in corners]]).float()
    while group := list(islice(people, len(corners))):
        sheet = np.zeros((_ROWS * _CELL[1], _COLUMNS * _CELL[0]), np.float32)
        cells = [np.s_[top : top + _CELL[1], left : left + _CELL[0]] for left, top in corners]
        for cell, (picture, box) in zip(cells, group, strict=False):
            sheet[cell] = _patch(picture, box)
        with torch.inference_mode(), mixed_precision(device):
            pixels = torch.from_numpy(sheet).expand(1, 3, -1, -1).to(device)
            found = model(pixel_values=pixels, input_boxes=prompts.to(device), multimask_output=False)
        for cell, (_, box), logits in zip(cells, group, found.pred_masks[0, :, 0].float().cpu().numpy(), strict=False):
            yield _polygons_of(cv2.resize(logits, sheet.shape)[cell] > 0, box)


def _polygons_of(mask: NDArray[np.bool_], box: NDArray[np.float32]) -> Outline:
    """From a mask of the box and its margin to the picture's pixels."""
    corner, step = _window(box)
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    pieces = (cv2.approxPolyDP(each, 1.2, closed=True)[:, 0] for each in contours)
    return [
        (corner + (piece + 0.5) * step).clip(box[:2], box[2:]).astype(np.float32)
        for piece in pieces
        if cv2.contourArea(piece) >= _SMALLEST_PIECE_PX
    ]


def _window(box: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The corner of a box's cell in its picture, and the picture's pixels in one of the cell's."""
    size = box[2:] - box[:2]
    return box[:2] - size * _MARGIN, size * (1 + 2 * _MARGIN) / _CELL


def _patch(picture: Grey, box: NDArray[np.float32]) -> NDArray[np.float32]:
    corner, step = _window(box)
    to_picture = np.column_stack([np.diag(step), corner + step / 2 - 0.5])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(picture, to_picture, _CELL.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray((patch - patch.mean()) / (patch.std() + 5), np.float32)
