"""Batches of randomly scaled, flipped and lit crops, with their points."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from thermocount import _core
from thermocount.data.points import Points, PointSample
from thermocount.data.sources import Grey, read_picture
from thermocount.model.record import InputScaling, Record

_PIXELS_KEPT = 2**31
_ZOOM_SPREAD = 0.28
_SCALING = InputScaling()


class Batch(NamedTuple):
    pictures: Tensor
    points: list[Tensor]
    """For each crop, rows of x, y in its pixels."""
    zooms: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(self.pictures.to(device), [points.to(device) for points in self.points], self.zooms.to(device))


@dataclass(frozen=True)
class Cropping:
    crops: int
    side: int
    zoom: tuple[float, float]
    on_people: float = 0
    """The share of crops that are placed over somebody: most of a picture's error is made where its crowd is."""
    relit: bool = False

    def random_zoom(self, random: np.random.Generator) -> float:
        """Mostly near 1, and now and then far from it."""
        while True:
            zoom = math.exp(random.laplace(0, _ZOOM_SPREAD))
            if self.zoom[0] <= zoom <= self.zoom[1]:
                return zoom


class Batches(Dataset):
    """The same step always gives the same batch, so a run can be resumed."""

    def __init__(self, samples: Sequence[PointSample], cropping: Cropping, record: Record, seed: int) -> None:
        self._samples, self._cropping, self._seed = samples, cropping, seed
        self._record = _core.ModelRecord(record.to_json())
        self._read = functools.lru_cache(_PIXELS_KEPT // record.pixel_budget)(self._read_sample)

    def __getitem__(self, step: int) -> Batch:
        random = np.random.default_rng([self._seed, step])
        numbers = random.integers(len(self._samples), size=self._cropping.crops)
        zooms = [self._cropping.random_zoom(random) for _ in numbers]
        made = (self._crop(*self._read(number), zoom, random) for number, zoom in zip(numbers, zooms, strict=True))
        crops, points = zip(*made, strict=True)
        # With the channel last in memory, as the fastest convolutions want it.
        pictures = torch.from_numpy(np.stack(crops)[..., None]).permute(0, 3, 1, 2)
        return Batch(pictures, [torch.from_numpy(each) for each in points], torch.tensor(zooms))

    def _read_sample(self, number: int) -> tuple[Grey, Points]:
        sample = self._samples[number]
        whole = read_picture(sample.path)
        prepared, layout = _core.prepare(whole, self._record)
        width, height = layout.content
        return prepared[:height, :width], sample.fractions(whole.shape) * np.array(layout.content, np.float32)

    def _crop(
        self, picture: Grey, points: Points, zoom: float, random: np.random.Generator
    ) -> tuple[np.ndarray, Points]:
        side = self._cropping.side
        size = np.array(picture.shape[::-1])
        window = np.minimum(size, round(side / zoom))
        if len(points) and random.random() < self._cropping.on_people:
            corner = points[random.integers(len(points))] - random.uniform(0, window)
        else:
            # Past the edges too, or the picture's border would seldom be seen.
            corner = random.uniform(-window / 4, size - window * 3 / 4)
        left, top = corner = corner.clip(0, size - window).astype(int)
        width, height = shown = (window * zoom).round().clip(1, side).astype(int)
        content = _resized(picture[top : top + window[1], left : left + window[0]], width, height)
        points = (points - corner) * (shown / window)
        points = points[((points >= 0) & (points < shown)).all(1)]
        if random.random() < 0.5:
            content, points[:, 0] = cv2.flip(content, 1).astype(np.uint8), width - points[:, 0]
        crop = np.zeros((side, side), np.float32)
        crop[:height, :width] = _relit(content, random) if self._cropping.relit else _scaled_grey(content)
        return crop, points.astype(np.float32)


def _resized(picture: Grey, width: int, height: int) -> Grey:
    method = cv2.INTER_AREA if width < picture.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, (int(width), int(height)), interpolation=method), np.uint8)


def _relit(content: Grey, random: np.random.Generator) -> np.ndarray:
    gamma, contrast = np.exp(random.normal(0, 0.2, 2))
    curve = (np.linspace(0, 1, 256) ** gamma - 0.5) * contrast + 0.5 + random.normal(0, 0.06)
    lit: np.ndarray = cv2.LUT(content, _scaled_grey(curve.clip(0, 1) * 255))
    if random.random() < 0.15:
        lit = cv2.GaussianBlur(lit, (0, 0), random.uniform(0.4, 1.0))
    if random.random() < 0.15:
        lit += random.standard_normal(lit.shape, np.float32) * random.uniform(0.01, 0.06)
    return lit


def _scaled_grey(grey: np.ndarray) -> np.ndarray:
    return (grey.astype(np.float32) - _SCALING.mean) / np.float32(_SCALING.std)
