"""Training crops: mosaics of labelled pictures, with crowds pasted in."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from thermocount.data.composer import Cast, log_uniform, paste_crowd
from thermocount.data.cutouts import thermal_look
from thermocount.data.dataset import Boxes, Sample, areas, as_boxes
from thermocount.data.sprites import MIN_VISIBLE, Picture, Stage
from thermocount.training.architecture import DENSITY_STRIDE
from thermocount.training.augment import as_another_camera, bend_tones, foliage
from thermocount.training.crop import CELL, CROP_COLUMNS, CROP_ROWS, PADDING, Crop, clipped_boxes
from thermocount.training.density_loss import people_by_cell
from thermocount.training.hindrances import HINDRANCES
from thermocount.training.loss import Batch
from thermocount.training.material import Source, picture_of, prepared_zoom

_SMALLEST_TILE_PX = 32
_UNZOOMED_SHARE = 0.2
_PACKED_EVERY = 20
_LEANING_SHARE, _MOST_LEAN = 0.18, 0.55
# Of a box's width. Most boxes here hug an exact outline, and those that people draw leave room.
_SIDE_MARGIN = 0.03


class Batches(torch.utils.data.Dataset[Batch]):
    """Batch `step` depends on the seed and the step alone, so a resumed run goes on as it would have."""

    def __init__(
        self, sources: Sequence[Source], classes: Sequence[str], cast: Cast | None, size: int, variety: float, seed: int
    ) -> None:
        """`variety` runs from 0, pictures much as they are, to 1, for cameras never seen."""
        self._sources = sources
        self._samples = [source.dataset.with_classes(classes).samples for source in sources]
        self._person = classes.index("person")
        self._complete = [np.isin([*classes, "person"], source.complete) for source in sources]
        self._odds = np.array([source.share for source in sources]) / sum(source.share for source in sources)
        self._empty = [s for samples in self._samples for s in samples if not len(s.boxes) and not len(s.ignored)]
        self._cast, self._size, self._variety, self._seed = cast, size, variety, seed

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self._seed, step])
        numbers = range(step * self._size, (step + 1) * self._size)
        # Every run keeps seeing dense crowds, so that fine-tuning on a quiet site does not forget them.
        crops = [self._crop(rng, packed=number % _PACKED_EVERY == 0) for number in numbers]
        pictures = np.stack([as_another_camera(crop.picture, rng, _mostly(self._variety, rng)) for crop in crops])
        black_hot = rng.random(self._size) < 0.45 * self._variety
        pictures[black_hot] = 255 - pictures[black_hot]
        rows = [(number, index, *box) for number, crop in enumerate(crops) for index, box in crop.objects]
        objects = np.array(rows, np.float32).reshape(-1, 6)
        margins = (objects[:, 4] - objects[:, 2]) * _SIDE_MARGIN * self._variety
        objects[:, 2::2] += margins[:, None] * (-1, 1)
        taught, step = np.stack([crop.taught for crop in crops]), DENSITY_STRIDE // CELL
        counted = taught[:, -1:, step // 2 :: step, step // 2 :: step]
        people = np.stack([people_by_cell(np.concatenate(crop.people), *counted.shape[2:])[None] for crop in crops])
        return Batch(*map(torch.from_numpy, (pictures, taught[:, :-1], objects, people, counted)))

    def _crop(self, rng: np.random.Generator, packed: bool) -> Crop:
        cells = (len(self._complete[0]), CROP_ROWS // CELL, CROP_COLUMNS // CELL)
        crop = Crop(np.full((CROP_ROWS, CROP_COLUMNS), PADDING, np.float32), np.ones(cells, np.uint8))
        self._fill(crop, 0, 0, CROP_COLUMNS, CROP_ROWS, rng)
        if self._empty and rng.random() < 0.2 * self._variety:
            # Another scene's texture, laid over this one, keeps the few real cameras from being learnt by heart.
            other = picture_of(self._empty[rng.integers(len(self._empty))].path)
            other = other[rng.integers(len(other) // 2) :, rng.integers(other.shape[1] // 2) :]
            texture = cv2.resize(other, (CROP_COLUMNS, CROP_ROWS)).astype(np.float32)
            crop.picture += (texture - texture.mean()) * np.float32(rng.uniform(-0.4, 0.4))
        if rng.random() < 0.08 * self._variety:
            crop.picture += foliage((CROP_ROWS, CROP_COLUMNS), rng) * crop.bare_ground()
        if self._cast and (packed or rng.random() < (0.3 if crop.objects else 0.6) * self._variety):
            _paste(crop, self._cast, packed, rng)
        for hindrance, share in HINDRANCES.items():
            if rng.random() < share * self._variety:
                hindrance(crop.picture, crop.boxes(), rng)
        if rng.random() < _LEANING_SHARE * self._variety:
            return crop.leant(rng.uniform(-_MOST_LEAN, _MOST_LEAN), rng.random())
        return crop

    def _fill(self, crop: Crop, left: int, top: int, width: int, height: int, rng: np.random.Generator) -> None:
        """Puts a picture in the region's corner, and others in whatever room is left."""
        if min(width, height) < _SMALLEST_TILE_PX:
            return
        number = rng.choice(len(self._odds), p=self._odds)
        source, samples = self._sources[number], self._samples[number]
        sample = samples[int(rng.integers(len(samples)))]
        tile, boxes, ignored, hidden = _cut_tile(sample, source, width, height, rng, self._variety)
        rows, columns = tile.shape
        crop.picture[top : top + rows, left : left + columns] = tile
        cells = np.s_[:, top // CELL : (top + rows) // CELL, left // CELL : (left + columns) // CELL]
        crop.taught[cells] = self._complete[number][:, None, None]
        (corner,) = as_boxes([left, top] * 2)
        ignored, _ = clipped_boxes(ignored, columns, rows)
        for box in ignored[areas(ignored) > 0]:
            # Where a set lists its hidden people, their number is known even though their boxes are not taught.
            crop.ignore(box + corner, slice(-1 if len(hidden) else None))
        boxes, classes = np.concatenate([boxes, hidden]), np.append(sample.classes, [self._person] * len(hidden))
        clipped, visible = clipped_boxes(boxes, columns, rows)
        clipped += corner
        for index in np.flatnonzero(visible[: len(sample.boxes)]):
            crop.add(sample.classes[index], clipped[index], visible[index])
        crop.people.append(clipped[(classes == self._person) & (visible >= MIN_VISIBLE)])
        self._fill(crop, left + columns, top, width - columns, rows, rng)
        self._fill(crop, left, top + rows, width, height - rows, rng)


def _mostly(variety: float, rng: np.random.Generator) -> float:
    """A network this small must see plain pictures too, or it spends itself on the distorted ones."""
    return variety * min(rng.uniform(0.2, 1.3), 1)


def _cut_tile(
    sample: Sample, source: Source, width: int, height: int, rng: np.random.Generator, variety: float
) -> tuple[Picture, Boxes, Boxes, Boxes]:
    """Part of a picture, zoomed to at most `width` by `height`, with its boxes, ignored places and hidden people."""
    picture = picture_of(sample.path)
    size = np.array(picture.shape[::-1])
    zoom = np.full(2, prepared_zoom(*picture.shape))
    # Zooming softens a picture, and a camera's own pixels are sharp.
    if source.visible_light or rng.random() > _UNZOOMED_SHARE:
        zoom *= log_uniform(rng, *source.zoom) * np.array([log_uniform(rng, 0.85, 1.18) ** variety, 1])
    focus = rng.uniform(0, size)
    if len(sample.boxes) and rng.random() < 0.8:
        box = sample.boxes[rng.integers(len(sample.boxes))] * np.tile(size, 2)
        focus, tall = (box[:2] + box[2:]) / 2, (box[3] - box[1]) * zoom[1]
        if tall > 1.15 * height:
            zoom *= rng.uniform(0.6, 1.15) * height / tall
        elif tall < 70 and rng.random() < 0.75:
            # Small people leave room for further scenes.
            width, height = (side // 2 if side > 200 else side for side in (width, height))
    tile_size = np.minimum((width, height), size * zoom).astype(int) // CELL * CELL
    tile_size = np.maximum(tile_size, CELL)
    span = np.minimum(size, np.maximum((tile_size / zoom).round(), 1)).astype(int)
    start = (focus - span * rng.uniform(0.2, 0.8, 2)).clip(0, size - span).astype(int)
    window: np.ndarray = picture[start[1] : start[1] + span[1], start[0] : start[0] + span[0]]
    window = cv2.resize(window, tile_size.tolist(), interpolation=cv2.INTER_AREA if zoom[1] < 0.8 else cv2.INTER_LINEAR)
    scale, shift = size * tile_size / span, -start * tile_size / span
    if rng.random() < 0.5:
        window = cv2.flip(window, 1)
        scale[0], shift[0] = -scale[0], tile_size[0] - shift[0]
    if not len(sample.boxes) + len(sample.ignored) + len(sample.hidden) and rng.random() < 0.4 * variety:
        window = cv2.flip(window, 0)  # empty scenes are few, and one upside down is a new one

    def moved(boxes: Boxes) -> Boxes:
        return as_boxes(np.sort(boxes.reshape(-1, 2, 2) * scale + shift, axis=1))

    tile = bend_tones(np.asarray(window, np.uint8), rng, _mostly(variety, rng))
    if source.visible_light:
        tile = _as_thermal(tile, [outline * scale + shift for outline in sample.outlines], rng)
    return tile, moved(sample.boxes), moved(sample.ignored), moved(sample.hidden)


def _as_thermal(photo: Picture, outlines: list[NDArray[np.float32]], rng: np.random.Generator) -> Picture:
    """Light and dark say nothing of warmth; where people are outlined, they are made to glow."""
    if rng.random() < 0.5:
        photo = 255 - photo
    if not outlines or rng.random() < 0.25:
        return photo
    warmth, mask = thermal_look(photo, outlines, rng)
    contrast, level = rng.uniform(0.25, 0.8), rng.uniform(50, 130)
    scene = (photo - photo.mean()) * np.float32(contrast) + np.float32(level)
    span = rng.uniform(70, 190)
    people = warmth * np.float32(span) + np.float32(level - span * rng.uniform(0, 0.5))
    return np.asarray(scene + (people - scene) * mask)


def _paste(crop: Crop, cast: Cast, packed: bool, rng: np.random.Generator) -> None:
    if packed:
        height_px = log_uniform(rng, 16, 70)
        count = log_uniform(rng, 0.15, 1) * min(9 * crop.picture.size / height_px**2, 300)
    else:
        height_px = log_uniform(rng, 14, 100) if rng.random() < 0.75 else log_uniform(rng, 70, 340)
        count = log_uniform(rng, 1, np.clip(2.2 * crop.picture.size / height_px**2, 2, 30))
    if height_px < 60 and rng.random() < 0.6:
        # To one camera, everybody looks alike.
        cast = replace(cast, people=[cast.people[rng.integers(len(cast.people))]])
    stage = Stage(crop.picture)
    boxes, classes, visible, hidden = paste_crowd(stage, cast, round(count), height_px, rng)
    crop.people += [boxes[(classes == cast.person) & (visible >= MIN_VISIBLE)], hidden]
    earlier, crop.objects = crop.objects, []
    for index, box in earlier:
        # A box is about half body, so covering half of it can hide the whole person.
        crop.add(index, box, 1 - 1.3 * stage.covered(box))
    for index, box, share in zip(classes, boxes, visible, strict=True):
        crop.add(index, box, share)
