"""Real people and things cut out of labelled pictures, ready to be pasted elsewhere."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from thermocount.data.dataset import Boxes, Sample, as_boxes
from thermocount.data.sprites import Picture, Sprite, smooth_noise

_MAX_HEIGHT_PX = 160
_SLIMNESS = 1.9
_THINGS_A_PICTURE = 3


def cut_people(
    picture: NDArray[np.uint8], sample: Sample, person: int, visible_light: bool, rng: np.random.Generator
) -> Iterator[Sprite]:
    """Each whole, upright person who stands apart from the others."""
    height, width = picture.shape
    boxes = as_boxes(sample.boxes * (width, height, width, height))
    for index in np.flatnonzero(sample.classes == person).tolist():
        left, top, right, bottom = boxes[index].round().astype(int)
        whole = min(left, top, width - right, height - bottom) >= 3
        # In photographs, a small or squat box is mostly a scrap of someone hidden.
        shortest, slimness = (56, _SLIMNESS) if visible_light else (24, 1.7)
        upright = bottom - top >= max(shortest, slimness * (right - left)) and right - left > 5
        if not (whole and upright and _stands_apart(boxes, index)):
            continue
        patch = picture[top - 3 : bottom + 3, left - 3 : right + 3].astype(np.float32)
        polygons = [p * (width, height) - (left - 3, top - 3) for p in sample.outlines]
        if visible_light:
            warmth, alpha = thermal_look(patch, polygons, rng)
        elif polygons:
            alpha = outline_mask(polygons, patch.shape)
            warmth = _own_warmth(patch, alpha)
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
        faint = bool(polygons) and sprite.warmth.sum() < 0.25 * sprite.alpha.sum()
        if fills_box and not faint and 0.35 < sprite.alpha.mean() / 255 < 0.72:
            yield sprite


def cut_things(picture: NDArray[np.uint8], sample: Sample, rng: np.random.Generator) -> Iterator[Sprite]:
    """A few patches that stand out from their ground and touch nothing labelled: shapes that are nobody."""
    taken = as_boxes(np.concatenate([sample.boxes, sample.ignored]) * np.tile(picture.shape[::-1], 2))
    regions, places = cv2.MSER.create(delta=6, min_area=90, max_area=6000).detectRegions(picture)
    free = [
        (region, (left, top, width, height))
        for region, (left, top, width, height) in zip(regions, places, strict=True)
        if height >= 20 and 0.2 < width / height < 1.3
        if not _shared_areas(taken, as_boxes([left, top, left + width, top + height])[0]).any()
    ]
    for index in rng.permutation(len(free))[:_THINGS_A_PICTURE]:
        region, (left, top, width, height) = free[index]
        solid = np.zeros((height, width), np.float32)
        solid[tuple((region - np.array([left, top])).T[::-1])] = 1
        solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        patch = picture[top : top + height, left : left + width].astype(np.float32)
        alpha = np.asarray(cv2.GaussianBlur(solid, (3, 3), 0.6, borderType=cv2.BORDER_CONSTANT), np.float32)
        yield Sprite.cut(_texture(patch, alpha, rng) + np.float32(rng.uniform(0.5, 0.85)), alpha)


def outline_mask(polygons: list[NDArray[np.float32]], shape: tuple[int, ...]) -> Picture:
    mask = np.zeros(shape, np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [((polygon - 0.5) * 8).astype(np.int32)], 255, shift=3)
    return np.asarray(cv2.GaussianBlur(mask, (3, 3), 0.6) / np.float32(255))


def thermal_look(
    photo: Picture, polygons: list[NDArray[np.float32]], rng: np.random.Generator
) -> tuple[Picture, Picture]:
    """Warmth and alpha, from 0 to 1, of the people outlined in a photograph. Most are dressed as thermal ones look."""
    alpha, levels = outline_mask(polygons, photo.shape), np.full(photo.shape, 0.65, np.float32)
    for polygon in sorted(polygons, key=lambda each: each[:, 1].max()):
        (left, top), (right, bottom) = polygon.min(0).astype(int), polygon.max(0).astype(int) + 1
        x, y = max(left, 0), max(top, 0)
        part = levels[y : max(bottom, 0), x : max(right, 0)]
        if not part.size:
            continue
        head = coat = legs = rng.uniform(0.55, 0.8)
        if bottom - top > _SLIMNESS * (right - left) and rng.random() < 0.7:
            head, coat, legs = rng.uniform((0.6, 0.15, 0.4), (1.05, 0.8, 0.9))
        heights = (np.arange(len(part)) + y - top) / (bottom - top)
        rows = np.interp(heights, (0.12, 0.19, 0.48, 0.58), (head, coat, coat, legs)).astype(np.float32)
        np.copyto(part, rows[:, None], where=outline_mask([polygon - (x, y)], part.shape) > 0.1)
    return _texture(photo, alpha, rng) + levels, alpha


def _texture(photo: Picture, alpha: Picture, rng: np.random.Generator) -> Picture:
    """Warmth around 0. A photograph's garments stay; most of their print goes."""
    smooth = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.7, 1.6))
    inside = smooth[alpha > 0.5] if alpha.max() > 0.5 else smooth
    detail = (smooth - inside.mean()) / (inside.std() + 10) * rng.uniform(-0.22, 0.22)
    return np.asarray(detail + smooth_noise(rng, photo.shape, rng.uniform(8, 30)) * rng.uniform(0.03, 0.14), np.float32)


def _own_warmth(patch: Picture, alpha: Picture) -> Picture:
    """From the ground, or the coldest garment if that is colder, to the skin."""
    coldest, warmest = np.percentile(patch[alpha >= alpha.max() / 2], (2, 98))
    coldest = min(coldest, np.median(patch[:, [0, -1]]))
    return np.asarray((patch - coldest) / max(warmest - coldest, 25), np.float32)


def _shared_areas(boxes: Boxes, box: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray((np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(1))


def _stands_apart(boxes: Boxes, index: int) -> bool:
    overlaps = _shared_areas(boxes, boxes[index])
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
