"""How one camera's picture differs from another's: lean, tone, sharpness and noise."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from thermocount.data.composer import log_uniform
from thermocount.data.dataset import Boxes, as_boxes
from thermocount.data.sprites import Picture, smooth_noise

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)


def leaning(lean: float, roll: float, rows: int, columns: int) -> NDArray[np.float64]:
    """The affine map, about a picture's middle, that moves feet `lean` heights to the right of heads.

    A wide lens that looks down does that towards its sides. With a `roll` of 1 the horizon turns too.
    """
    turn, middle = np.array([[1, lean], [-roll * lean, 1]]), np.array([columns, rows]) / 2
    return np.column_stack([turn, middle - turn @ middle])


def leant_boxes(boxes: Boxes, affine: NDArray[np.float64]) -> Boxes:
    """A person fills their box much as an ellipse does, so the moved corners would give too loose a one."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ affine[:, :2].T + affine[:, 2]
    halves = np.sqrt((boxes[:, 2:] - boxes[:, :2]) ** 2 @ affine[:, :2].T ** 2) / 2
    return as_boxes(np.hstack([centres - halves, centres + halves]))


def bend_tones(picture: NDArray[np.uint8], rng: np.random.Generator, strength: float) -> Picture:
    """A random rising curve, as another camera's histogram mapping would give."""
    knots = np.cumsum(np.exp(rng.normal(0, 0.45 * strength, 5)))
    gamma = log_uniform(rng, 0.55, 1.6) ** strength
    curve = np.interp(_LEVELS**gamma, np.linspace(0, 1, 6), [0, *(knots / knots[-1])])
    if rng.random() < 0.3 * strength:
        # Cameras spend their greys on what fills the picture, which leaves people flat and white.
        below = np.cumsum(np.bincount(picture[::2, ::2].ravel(), minlength=256))
        below = below / below[-1]
        if rng.random() < 0.5:
            curve += (below - curve) * rng.uniform(0.2, 0.8)
        else:
            coldest, warmest = curve[np.searchsorted(below, (rng.uniform(0, 0.1), rng.uniform(0.88, 0.99)))]
            curve = ((curve - coldest) / max(warmest - coldest, 0.2)).clip(0, 1)
    return np.asarray(cv2.LUT(picture, (curve * 255).astype(np.float32)))


def as_another_camera(picture: Picture, rng: np.random.Generator, strength: float) -> NDArray[np.uint8]:
    """Optics, gain and noise, on a finished scene."""
    if rng.random() < 0.4 * strength:
        picture = np.asarray(cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.4, 1.2)))
    if rng.random() < 0.25 * strength:
        # Detail enhancement and uncooled sensors put a dark halo around warm things.
        side = int(rng.choice((3, 5, 9, 21)))
        amount = rng.uniform(0.3, 1.1)
        picture = np.asarray(cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (side, side)), -amount, 0))
    mean, deviation = float(picture[::8, ::8].mean()), float(picture[::8, ::8].std())
    gain = min(log_uniform(rng, 0.5, 1.7), 85 / (deviation + 1)) ** strength
    level = mean + rng.uniform(0, strength) * (rng.uniform(50, 170) - mean)
    picture = picture * np.float32(gain) + np.float32(level - gain * mean)
    rows, columns = picture.shape
    if rng.random() < 0.3 * strength:
        picture += smooth_noise(rng, picture.shape, 90) * np.float32(rng.uniform(0, 18))
    if rng.random() < 0.6 * strength:
        noise = _noise_field(2 * rows, 2 * columns)[rng.integers(2), rng.integers(rows) :, rng.integers(columns) :]
        picture += noise[:rows, :columns] * np.float32(log_uniform(rng, 0.7, 7) * min(gain, 1))
        picture += rng.standard_normal(columns, np.float32) * np.float32(rng.exponential(0.5))
    return picture.clip(0, 255).astype(np.uint8)


def foliage(shape: tuple[int, int], rng: np.random.Generator) -> Picture:
    """Patches of speckle to add to a scene, as bushes and gravel make. From afar, a crowd looks much like it."""
    rows, columns = shape
    grain_px, upright = log_uniform(rng, 1.3, 5), rng.uniform(1, 2.5)
    fine = cv2.resize(smooth_noise(rng, (int(rows / upright), columns), grain_px), (columns, rows))
    speckle = fine + smooth_noise(rng, shape, 3 * grain_px) * np.float32(rng.uniform(0, 0.8))
    patches = (smooth_noise(rng, shape, rng.uniform(40, 150)) * 5).clip(0, 1)
    return np.asarray(patches * (speckle * np.float32(rng.uniform(8, 40)) + np.float32(rng.uniform(-30, 60))))


@cache
def _noise_field(rows: int, columns: int) -> Picture:
    """Fine and coarse noise. Cutting from it is far cheaper than drawing anew."""
    rng = np.random.default_rng(0)
    return np.stack([smooth_noise(rng, (rows, columns), grain_px) for grain_px in (1, 2)])
