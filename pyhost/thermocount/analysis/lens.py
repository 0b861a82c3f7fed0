"""Fisheye coefficients from pictures of a chessboard."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from thermocount.data.sources import Grey, Shot
from thermocount.errors import UserError

LEAST_VIEWS = 5
_MOST_VIEWS = 40
_WORST_ERROR_PX = 1.5
_LEAST_MOVE = 0.02  # Of the picture's width, for a view to count as new.


@dataclass(frozen=True)
class Calibration:
    lens: dict[str, Any]
    """The site file's "lens"."""
    views: int
    error_px: float
    reach: float
    """How far towards the picture's corners the board was seen, from 0 to 1."""


def calibrate(shots: Iterable[Shot], board: tuple[int, int]) -> Calibration:
    """`board` counts the inner corners, where four squares meet."""
    views: list[np.ndarray] = []
    size = None
    for shot in shots:
        height, width = shot.picture.shape
        if (size := size or (width, height)) != (width, height):
            raise UserError(f"{shot.name} is {width}x{height}, but the pictures before it are {size[0]}x{size[1]}.")
        corners = _find_corners(shot.picture, board)
        if corners is not None and all(np.abs(corners - view).mean() > _LEAST_MOVE * width for view in views):
            views.append(corners)
    if size is None or len(views) < LEAST_VIEWS:
        raise UserError(
            f"Found {len(views)} different views of a board with {board[0]}x{board[1]} inner corners, and need "
            f"{LEAST_VIEWS}. Check --board, and that the squares differ in warmth."
        )
    return _fit(views[:: -(-len(views) // _MOST_VIEWS)], board, size)


def _find_corners(picture: Grey, board: tuple[int, int]) -> np.ndarray | None:
    # Which squares look bright depends on whether the board is warmer or colder than what it mirrors.
    for candidate in (picture, ~picture):
        found, corners = cv2.findChessboardCornersSB(candidate, board, flags=cv2.CALIB_CB_ACCURACY)
        if found:
            return corners.reshape(1, -1, 2).astype(np.float64)
    return None


def _fit(views: list[np.ndarray], board: tuple[int, int], size: tuple[int, int]) -> Calibration:
    grid = np.array([[(x, y, 0) for y in range(board[1]) for x in range(board[0])]], np.float64)
    centre = (np.array(size) - 1) / 2
    # The two highest terms swing wildly beyond the board's reach, and a thermal lens does not need them.
    flags = cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_RECOMPUTE_EXTRINSIC | cv2.CALIB_FIX_SKEW
    flags |= cv2.CALIB_FIX_K3 | cv2.CALIB_FIX_K4
    fits = []
    for focal in np.array([0.5, 1, 2]) * size[0]:
        guess = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]])
        try:
            fits.append(cv2.fisheye.calibrate([grid] * len(views), views, size, guess, np.zeros(4), flags=flags)[:3])
        except cv2.error:
            continue  # From this guess the solver met a singular step; another may do.
    if not (fits := [fit for fit in fits if fit[0] <= _WORST_ERROR_PX]):
        raise UserError("No lens fits these pictures. Keep the board flat and sharp, and tilt it in several ways.")
    error_px, matrix, k = min(fits, key=lambda fit: fit[0])
    values = {"fx": matrix[0, 0], "fy": matrix[1, 1], "cx": matrix[0, 2], "cy": matrix[1, 2]}
    lens = {"size": list(size)} | {name: round(float(value), 3) for name, value in values.items()}
    reach = np.linalg.norm(np.concatenate(views) - centre, axis=-1).max() / np.linalg.norm(centre)
    return Calibration(lens | {"k": k.ravel().round(6).tolist()}, len(views), error_px, float(reach))
