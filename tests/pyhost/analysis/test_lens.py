import json

import cv2
import numpy as np
import pytest

from command_line import thermocount
from thermocount import _core

MATRIX = np.array([[250.0, 0, 195], [0, 250, 140], [0, 0, 1]])
K = np.array([0.08, -0.02, 0, 0])
POSES = [  # A rotation vector, and where the board's middle is, in squares.
    ((0, 0, 0.1), (0, 0, 11)),
    ((0.5, 0, 0), (0, 2, 12)),
    ((-0.5, 0.1, 0), (0, -2, 12)),
    ((0.3, -0.5, 0.05), (-4, -2.5, 12)),
    ((-0.3, -0.5, 0), (-4, 2.5, 12)),
    ((0.3, 0.5, -0.05), (4, -2.5, 12)),
    ((-0.3, 0.5, 0), (4, 2.5, 12)),
]


def photograph(rays, rotation, middle):
    """A board of 10x7 squares, traced at twice the size."""
    turn = cv2.Rodrigues(np.array(rotation, float))[0]
    on_board = rays @ np.linalg.inv(np.column_stack([turn[:, 0], turn[:, 1], middle])).T
    x, y = (on_board[..., :2] / on_board[..., 2:] + [5, 3.5]).transpose(2, 0, 1)
    dark = (x > 0) & (x < 10) & (y > 0) & (y < 7) & ((np.floor(x) + np.floor(y)) % 2 == 0)
    return cv2.GaussianBlur(cv2.resize(np.where(dark, 60, 190).astype(np.uint8), (384, 288)), (0, 0), 0.7)


def test_calibration_finds_the_lens_that_took_the_pictures(tmp_path):
    pixels = np.indices((576, 768))[::-1].transpose(1, 2, 0) / 2 - 0.25
    rays = cv2.fisheye.undistortPoints(pixels.reshape(1, -1, 2), MATRIX, K).reshape(pixels.shape)
    rays = np.dstack([rays, np.ones(rays.shape[:2])])
    for number, pose in enumerate(POSES):
        cv2.imwrite(tmp_path / f"{number}.png", photograph(rays, *pose))

    (site,) = thermocount("calibrate-lens", tmp_path).messages
    _core.Site(json.dumps(site))
    lens = site["lens"]
    found = np.array([[lens["fx"], 0, lens["cx"]], [0, lens["fy"], lens["cy"]], [0, 0, 1]])
    probes = np.array([[[-0.6, -0.4], [0.6, 0.4], [0.3, -0.2], [0, 0]]])
    bent = cv2.fisheye.distortPoints(probes, found, np.array(lens["k"]))
    assert bent == pytest.approx(cv2.fisheye.distortPoints(probes, MATRIX, K), abs=1.5)


def test_pictures_with_no_board_are_explained(tmp_path):
    cv2.imwrite(tmp_path / "wall.png", np.zeros((60, 80), np.uint8))
    assert (
        "Found 0 different views of a board with 7x5"
        in thermocount("calibrate-lens", tmp_path, "--board", "7x5").refusal
    )
