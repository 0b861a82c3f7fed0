"""Real people cut out of labelled pictures, ready to be pasted elsewhere."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from thermocount.data.dataset import Boxes, Sample, as_boxes
from thermocount.data.sprites import Picture, Sprite, smooth_noise

_MAX_HEIGHT_PX = 160


def cut_people(picture: NDArray[np.uint8], sample: Sample, person: int, rng: np.random.Generator) -> Iterator[Sprite]:
    """Each whole, upright person who stands apart from the others."""
    height, width = picture.shape
    boxes = as_boxes(sample.boxes * (width, height, width, height))
    for index in np.flatnonzero(sample.classes == person).tolist():
        left, top, right, bottom = boxes[index].round().astype(int)
        whole = min(left, top, width - right, height - bottom) >= 3
        # In photographs, a small or squat box is mostly a scrap of someone hidden.
        shortest, slimness = (56, 1.9) if sample.outlines else (24, 1.7)
        upright = bottom - top >= max(shortest, slimness * (right - left)) and right - left > 5
        if not (whole and upright and _stands_apart(boxes, index)):
            continue
        patch = picture[top - 3 : bottom + 3, left - 3 : right + 3].astype(np.float32)
        if sample.outlines:
            polygons = [p * (width, height) - (left - 3, top - 3) for p in sample.outlines]
            alpha = outline_mask(polygons, patch.shape)
            warmth = thermal_look(patch, alpha, rng)
        else:
            warmth, alpha = _split_by_warmth(patch)
        if (bottom - top) > _MAX_HEIGHT_PX:
            zoom = _MAX_HEIGHT_PX / (bottom - top)
            warmth, alpha = (
                cv2.resize(plane, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA).astype(np.float32)
                for plane in (warmth, alpha)
            )
        sprite = Sprite.cut(warmth, alpha)
        fills_box = sprite.alpha.size > 0.7 * alpha[3:-3, 3:-3].size
        if fills_box and 0.35 < sprite.alpha.mean() / 255 < 0.72:
            yield sprite


def outline_mask(polygons: list[NDArray[np.float32]], shape: tuple[int, ...]) -> Picture:
    mask = np.zeros(shape, np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [((polygon - 0.5) * 8).astype(np.int32)], 255, shift=3)
    return np.asarray(cv2.GaussianBlur(mask, (3, 3), 0.6) / np.float32(255))


def thermal_look(photo: Picture, mask: Picture, rng: np.random.Generator) -> Picture:
    """Warmth from 0 to 1 for people in a photograph: its garments stay, most of its print goes."""
    smooth = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.7, 1.6))
    inside = smooth[mask > 0.5] if mask.max() > 0.5 else smooth
    detail = (smooth - inside.mean()) / (inside.std() + 10) * rng.uniform(-0.22, 0.22)
    blotches = smooth_noise(rng, photo.shape, rng.uniform(8, 30)) * rng.uniform(0.03, 0.14)
    return np.asarray(detail + blotches + rng.uniform(0.55, 0.8), np.float32)


def _stands_apart(boxes: Boxes, index: int) -> bool:
    sides = np.minimum(boxes[:, 2:], boxes[index, 2:]) - np.maximum(boxes[:, :2], boxes[index, :2])
    overlaps = sides.clip(0).prod(1)
    return bool(overlaps.sum() < 1.05 * overlaps[index])


def _split_by_warmth(patch: Picture) -> tuple[Picture, Picture]:
    """Warmth and alpha of a person against the ground on either side. Empty if it is cluttered."""
    sides = cv2.blur(patch[:, [0, 1, -2, -1]], (1, 3))
    ground = np.linspace(sides[:, :2].mean(1), sides[:, 2:].mean(1), patch.shape[1], axis=1)
    above = (patch - ground).astype(np.float32)
    peak = float(np.percentile(above, 98))
    if peak < 25 or np.abs(sides[:, 0] - sides[:, 3]).mean() > 0.12 * peak:
        return above, np.zeros_like(above)
    # Half-way up the nearest edge, so that a cool coat is kept and a hot face does not bloom.
    nearby = np.maximum(cv2.dilate(above, np.ones((5, 5), np.uint8)), 0.25 * peak)
    alpha = (above / nearby * 2.5 - 0.5).clip(0, 1)
    solid = (alpha > 0.5).astype(np.uint8)
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(solid, contours, -1, 1, -1)
    alpha = np.maximum(alpha, cv2.erode(solid, np.ones((3, 3), np.uint8)))
    return above / (peak * np.maximum(alpha, 0.6)), alpha
