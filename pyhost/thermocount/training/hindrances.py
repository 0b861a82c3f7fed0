"""What real sites have and the public sets lack. Each is drawn into a picture, and changes no label."""

import string
from collections.abc import Callable

import cv2
import numpy as np

from thermocount.data.composer import log_uniform
from thermocount.data.dataset import Boxes
from thermocount.data.sprites import Picture

Hindrance = Callable[[Picture, Boxes, np.random.Generator], None]
"""Takes the picture, and its people in pixels."""

_USUAL_HEIGHT_PX = 40
_LEAST_HEIGHT_PX = 18
_LETTERS = list(string.digits * 5 + string.ascii_letters + " :-/" * 5)
_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_PLAIN, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_COMPLEX)


def reflections(picture: Picture, people: Boxes, rng: np.random.Generator) -> None:
    """Wet ground and polished floors mirror warmth far better than light."""
    strength, mirrored = rng.uniform(0.15, 0.65), np.zeros_like(picture)
    for left, top, right, bottom in _standing(people).round().astype(int):
        body = picture[top:bottom, left:right][::-1]
        glow = cv2.blur(body - np.median(body[:, [0, -1]]), (1, 1 + len(body) // int(rng.integers(8, 30))))
        fading = np.linspace(strength, strength * rng.uniform(0.3, 1), len(body), dtype=np.float32)[:, None]
        floor = mirrored[bottom : bottom + len(body), left:right]
        floor[:] = (glow * fading)[: len(floor)]
    for left, top, right, bottom in people.round().astype(int):
        mirrored[top:bottom, left:right] = 0
    picture += mirrored


def umbrellas(picture: Picture, people: Boxes, rng: np.random.Generator) -> None:
    """They hide the head, which is the warmest part."""
    share, cover = rng.uniform(0.2, 0.9), np.zeros(picture.shape, np.uint8)
    for left, top, right, bottom in _standing(people):
        if rng.random() < share:
            x, y, across, up = rng.uniform((-0.08, 0.08, 0.22, 0.11), (0.08, 0.2, 0.34, 0.22)) * (bottom - top)
            rim = (round((left + right) / 2 + x), round(top + y))
            cv2.ellipse(cover, rim, (round(across), round(up)), rng.normal(0, 10), 170, 370, 255, -1)
    _paint(picture, cover, _grey_at(picture, rng.uniform(0, 0.6)) - rng.uniform(0, 20))


def bars(picture: Picture, people: Boxes, rng: np.random.Generator) -> None:
    """A railing, a fence or bare branches, thin enough to leave most of a person in sight."""
    rows, columns = picture.shape
    through, height = rng.uniform(0, (columns, rows)), _USUAL_HEIGHT_PX
    if len(standing := _standing(people)):
        box = standing[rng.integers(len(standing))]
        through, height = rng.uniform(box[:2], box[2:]), box[3] - box[1]
    cover, tangle = np.zeros(picture.shape, np.uint8), rng.choice((0, 0, 0.4))
    for angle in rng.choice((0, 0, np.pi / 2, np.pi / 2, rng.uniform(0, np.pi)), rng.integers(1, 3)):
        thickness = height * log_uniform(rng, 0.02, 0.09)
        gap, count = max(thickness * log_uniform(rng, 3.5, 10), 4), int(log_uniform(rng, 1, 40))
        slant = angle + rng.normal(0, 0.08)
        for number in range(-count // 2, count // 2):
            along = np.exp(1j * (slant + rng.normal(0, tangle)))
            middle = complex(*through) + 1j * along * gap * (number + 1)
            start, end = ((round(each.real), round(each.imag)) for each in middle + along * np.array([-3, 3]) * rows)
            # OpenCV draws thick lines a pixel wider than asked.
            cv2.line(cover, start, end, 255, max(round(thickness) - 1, 1))
    _paint(picture, cover, _grey_at(picture, rng.random()) + rng.normal(0, 15))


def lettering(picture: Picture, _people: Boxes, rng: np.random.Generator) -> None:
    """The time and name that a camera writes over its video. Letters stand in a row, as people do."""
    cover = np.zeros(picture.shape, np.uint8)
    for _ in range(rng.integers(1, 3)):
        font, height = _FONTS[rng.integers(len(_FONTS))], int(log_uniform(rng, 7, 26))
        text, place = "".join(rng.choice(_LETTERS, rng.integers(3, 30))), rng.integers(picture.shape[::-1]) // (3, 1)
        size = cv2.getFontScaleFromHeight(font, height)
        cv2.putText(cover, text, place.tolist(), font, size, 255, int(rng.integers(1, 3)))
    _paint(picture, cover, rng.choice((255, 255, 220, 0)))


def bad_pixels(picture: Picture, _people: Boxes, rng: np.random.Generator) -> None:
    """An ageing sensor's stuck pixels and uneven rows. Snow looks much the same."""
    stuck = tuple(rng.integers(picture.shape, size=(int(picture.size * log_uniform(rng, 1e-4, 3e-3)), 2)).T)
    picture += rng.normal(0, rng.uniform(0, 6), (len(picture), 1)).astype(np.float32)
    picture[stuck] = rng.choice((0, 255, 255), len(stuck[0]))


HINDRANCES: dict[Hindrance, float] = {reflections: 0.08, umbrellas: 0.05, bars: 0.13, lettering: 0.05, bad_pixels: 0.04}
"""From the farthest to the nearest, each with the share of training crops that get it."""


def _standing(people: Boxes) -> Boxes:
    widths, heights = (people[:, 2:] - people[:, :2]).T
    return np.asarray(people[(heights >= np.maximum(1.6 * widths, _LEAST_HEIGHT_PX)) & (widths >= 3)])


def _grey_at(picture: Picture, quantile: float) -> float:
    return float(np.quantile(picture[::8, ::8], quantile))


def _paint(picture: Picture, cover: np.ndarray, level: float) -> None:
    picture += (np.float32(level) - picture) * cv2.GaussianBlur(cover, (3, 3), 0.5) / np.float32(255)
