"""The bindings, against OpenCV and worked cases. U numbers are faults that users of other tools reported."""

import json

import cv2
import numpy as np
import pytest

from thermocount import _core
from thermocount.model.record import Head, Record

RECORD = _core.ModelRecord(Record(("person",), (Head("centre", 4, "scores", "boxes"),), pixel_budget=172032).to_json())
MATRIX = np.array([[230.0, 0, 195.5], [0, 228, 141], [0, 0, 1]])
K = np.array([0.1, -0.03, 0.004, -0.001])


def lens_site(size=(384, 288), **more):
    lens = {"size": size, "fx": 230, "fy": 228, "cx": 195.5, "cy": 141, "k": K.tolist(), **more.pop("lens", {})}
    return _core.Site(json.dumps({"lens": lens, **more}))


def noise(width, height):
    return np.random.default_rng(0).integers(0, 256, (height, width), np.uint8)


def test_shrinking_agrees_with_opencv_s_area_averaging():
    picture = noise(640, 480)
    prepared, layout = _core.prepare(picture, RECORD)
    width, height = layout.content
    assert layout.input == prepared.shape[::-1] == (480, 352)
    difference = prepared[:height, :width].astype(int) - cv2.resize(
        picture, layout.content, interpolation=cv2.INTER_AREA
    )
    assert np.abs(difference).max() <= 2
    assert abs(difference.mean()) < 0.1


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_u15_a_box_comes_back_from_the_network_where_it_was(dtype):
    picture = np.zeros((417, 1001), np.uint8)
    picture[300:400, 920:970] = 255
    prepared, layout = _core.prepare(picture, RECORD)
    left, top, width, height = cv2.boundingRect((prepared > 128).astype(np.uint8))
    assert layout.to_input([920, 300, 970, 400]) == pytest.approx((left, top, left + width, top + height), abs=0.6)

    left, top, right, bottom = np.divide(layout.to_input([920, 300, 970, 400]), 4)
    x, y = (left + right) / 2, (top + bottom) / 2
    scores, boxes = np.full((*np.array(prepared.shape) // 4, 1), -3.0), np.zeros((*np.array(prepared.shape) // 4, 4))
    scores[int(y), int(x)] = 2
    boxes[int(y), int(x)] = x % 1 - 0.5, y % 1 - 0.5, np.log(right - left), np.log(bottom - top)
    scale = 1 / 40 if dtype is np.int8 else 1
    outputs = [((values / scale).round(4 * (scale == 1)).astype(dtype), scale, 0) for values in (scores, boxes)]
    (found,) = _core.decode(outputs, RECORD, layout, 0.5)
    assert found[:4] == pytest.approx([920, 300, 970, 400], abs=1)


@pytest.mark.parametrize("zoom", [1, 0.8])
def test_the_lens_agrees_with_opencv_s_fisheye_within_half_a_pixel(zoom):
    straight = MATRIX * [[zoom, 1, 1], [1, zoom, 1], [1, 1, 1]]
    maps = cv2.fisheye.initUndistortRectifyMap(MATRIX, K, np.eye(3), straight, (384, 288), cv2.CV_32FC1)
    for positions, expected in zip(np.indices((288, 384))[::-1], maps, strict=True):
        # A zigzag of 8 grey levels a pixel shows in the result where each pixel was taken from.
        def zigzag(at):
            return 8 * np.abs(at % 60 - 30)

        result = _core.correct(zigzag(positions).astype(np.uint8), lens_site(lens={"zoom": zoom}))
        assert np.abs(result - zigzag(expected.clip(0, positions.max()))).max() / 8 < 0.15


def test_rotation_follows_the_lens_and_a_lens_scales_to_the_picture():
    picture = cv2.resize(noise(24, 18), (384, 288), interpolation=cv2.INTER_CUBIC)
    corrected = _core.correct(picture, lens_site())
    assert np.array_equal(_core.correct(picture, lens_site(rotation=90)), np.rot90(corrected, -1))
    doubled = _core.correct(cv2.resize(picture, (768, 576)), lens_site())
    assert np.abs(cv2.resize(doubled, (384, 288)).astype(int) - corrected).mean() < 0.6


@pytest.mark.parametrize("box", [[0, 0, np.nan, 9, 1, 0], [9, 0, 0, 9, 1, 0], [0, 0, 9, 9, 1, 1], [0, 0, 9]])
def test_a_box_that_makes_no_sense_is_refused(box):
    with pytest.raises(ValueError, match=r"[Bb]ox"):
        _core.Scene(_core.Site(), ["person"], 0.5).update(0, (384, 288), np.array([box]))
