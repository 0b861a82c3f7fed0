"""The empty scene: paving that the sun has warmed or not, and buildings where the ground ends."""

import cv2
import numpy as np

from thermocount.data.simulator.camera import Camera
from thermocount.data.sprites import Picture, smooth_noise

_TEXELS = 1024
_SIDE_M = 128


def scenery(camera: Camera, sun: float, rng: np.random.Generator) -> Picture:
    """Grey levels before the sensor's gain. `sun` runs from 0 at night to 1 at noon."""
    metres_from_texels = np.array([[_SIDE_M / _TEXELS, 0, -_SIDE_M / 2], [0, _SIDE_M / _TEXELS, -8], [0, 0, 1]])
    size = (camera.width, camera.height)
    picture = cv2.warpPerspective(
        _paving(sun, rng), camera.homography @ metres_from_texels, size, borderMode=cv2.BORDER_REFLECT
    )
    far_m = camera.focal_px / 6
    skyline = round(camera.to_picture(np.array([[0, far_m]]))[0][0, 1])
    if skyline > 0:
        picture[:skyline] = _buildings(camera.width, skyline, sun, rng)[: camera.height]
    return np.asarray(picture)


def _paving(sun: float, rng: np.random.Generator) -> Picture:
    shape = (_TEXELS, _TEXELS)
    ground = 70 + smooth_noise(rng, shape, 60) * 4 + smooth_noise(rng, shape, 3) * rng.uniform(0.5, 3)
    for _ in range(25):  # paths, kerbs and lawns
        start, end = rng.integers(0, _TEXELS, (2, 2)).tolist()
        cv2.line(ground, start, end, 70 + rng.normal(0, 6 + 12 * sun), int(rng.choice((1, 2, 12, 30))))
    joints = rng.integers(8, 40)
    ground[::joints] -= 4
    ground[:, ::joints] -= 4
    sunlit = (smooth_noise(rng, shape, rng.uniform(25, 120)) * 3 + 2).clip(0, 1)
    return np.asarray(ground + 110 * sun * sunlit, np.float32)


def _buildings(width: int, height: int, sun: float, rng: np.random.Generator) -> Picture:
    picture = np.full((height, width), 25, np.float32)
    left = 0
    while left < width:
        right, top = left + int(rng.integers(30, 140)), max(height - rng.integers(25, 140), 0)
        front = picture[top:, left:right]
        front[:] = rng.uniform(60, 90) + sun * rng.uniform(0, 90)
        rows, columns = np.ogrid[: front.shape[0], : front.shape[1]]
        storey, bay = rng.integers(14, 24), rng.integers(8, 20)
        front[(rows % storey > storey / 2.5) & (columns % bay > bay / 2)] += rng.normal(15, 25)
        front[:4] += sun * 60  # a hot roof
        left = right
    return picture + smooth_noise(rng, picture.shape, 10) * 3
