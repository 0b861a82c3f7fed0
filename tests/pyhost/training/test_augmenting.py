import cv2
import numpy as np
import pytest

from thermocount.data.dataset import as_boxes
from thermocount.training.augment import bend_tones, leaning, leant_boxes
from thermocount.training.hindrances import HINDRANCES, bars, reflections, umbrellas

PERSON = as_boxes([100, 60, 124, 130])
BODY = np.s_[60:130, 100:124]


def night():
    picture = np.full((240, 256), 40, np.float32)
    return cv2.ellipse(picture, (112, 95), (11, 34), 0, 0, 360, 200, -1)


def hindered(hindrance, seed, people=PERSON):
    picture = night()
    hindrance(picture, people, np.random.default_rng(seed))
    return picture


@pytest.mark.parametrize(("lean", "roll"), [(0.5, 0), (-0.3, 0.5), (0.55, 1)])
def test_a_leant_box_stays_tight_around_its_person(lean, roll):
    affine = leaning(lean, roll, 240, 256)
    left, top, width, height = cv2.boundingRect((cv2.warpAffine(night(), affine, (256, 240)) > 120).astype(np.uint8))
    np.testing.assert_allclose(leant_boxes(PERSON, affine), [[left, top, left + width, top + height]], atol=1.5)


def test_every_tone_curve_rises_even_in_a_blank_picture():
    ramp, rng = np.tile(np.arange(256, dtype=np.uint8), (4, 1)), np.random.default_rng(0)
    for _ in range(200):
        assert (np.diff(bend_tones(ramp, rng, 1)[0]) >= 0).all()
        assert np.isfinite(bend_tones(ramp * 0, rng, 1)).all()


def test_a_reflection_lies_under_the_feet_and_spares_whoever_stands_there():
    glow = hindered(reflections, 0) - night()
    assert 10 < glow[130:200, 100:124].max() < 110
    assert np.count_nonzero(glow) == np.count_nonzero(glow[130:200, 100:124])
    nearer = hindered(reflections, 0, np.vstack([PERSON, [90, 125, 140, 205]]))
    assert np.array_equal(nearer[:205], night()[:205])


def test_umbrellas_hide_heads_and_leave_legs():
    pictures = np.array([hindered(umbrellas, seed) for seed in range(20)])
    assert (pictures[:, 64, 112] < 50).sum() > 5
    assert (pictures[:, 90:] == night()[90:]).all()


def test_bars_cross_a_person_but_leave_most_of_them_in_sight():
    hidden = [(hindered(bars, seed)[BODY] < 120)[night()[BODY] > 120].mean() for seed in range(100)]
    assert np.median(hidden) > 0.05
    assert max(hidden) < 0.6


@pytest.mark.parametrize("hindrance", HINDRANCES)
def test_a_hindrance_takes_people_of_any_size_at_any_edge_or_nobody(hindrance):
    rng = np.random.default_rng(0)
    pictures = []
    for seed in range(60):
        corners = rng.uniform(-60, 300, (seed % 20, 2))
        anywhere = as_boxes(np.hstack([corners, corners + rng.uniform(0, (40, 200), corners.shape)]))
        people = np.vstack([PERSON[: seed % 2], anywhere])
        pictures.append(hindered(hindrance, seed, people.clip(0, (256, 240) * 2)))
    assert np.isfinite(pictures).all()
    assert sum(not np.array_equal(picture, night()) for picture in pictures) > 20
