"""People, bikes and strollers as rounded solids, drawn from any side and height."""

from dataclasses import dataclass
from math import cos, pi, sin
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from thermocount.data.sprites import Sprite, smooth_noise

Point = tuple[float, float, float]
"""Metres to the figure's right, ahead of it, and up from the ground."""

Solid = tuple[Point, Point, Point, Point, float]
"""The hull of two ellipsoids (centre, radii, centre, radii), and its warmth from 0 to 1."""

_TURN = np.linspace(0, 2 * pi, 12, endpoint=False)
_CIRCLE = np.stack([np.cos(_TURN), np.sin(_TURN)], axis=1)


@dataclass(frozen=True)
class Looks:
    """What stays the same about someone from frame to frame."""

    seed: int
    height_m: float
    build: float
    coat: float
    sleeves: float
    trousers: float
    shins: float
    hair: float
    hem_m: float
    bag: bool
    bent_arms: tuple[float, float]

    @staticmethod
    def random(rng: np.random.Generator) -> "Looks":
        summer = rng.random() < 0.45
        coat = rng.uniform(0.45, 0.9) if summer else rng.uniform(0.05, 0.65)
        trousers = rng.uniform(0.35, 0.9)
        return Looks(
            seed=int(rng.integers(2**31)),
            height_m=rng.normal(1.71, 0.09) if rng.random() < 0.95 else rng.uniform(1.1, 1.5),
            build=rng.uniform(0.88, 1.15) * (1 if summer else 1.14),
            coat=coat,
            sleeves=0.92 if summer and rng.random() < 0.7 else coat + rng.uniform(-0.05, 0.15),
            trousers=trousers,
            shins=0.88 if summer and rng.random() < 0.4 else trousers + rng.uniform(-0.15, 0.1),
            hair=rng.uniform(0.25, 0.95),
            hem_m=rng.uniform(0.5, 0.75) if rng.random() < 0.2 else rng.uniform(0.82, 0.95),
            bag=rng.random() < 0.35,
            bent_arms=(rng.choice([0.2, 0.4, 1.3, 2.2]), rng.choice([0.2, 0.3, 0.5, 1.4])),
        )


@dataclass(frozen=True)
class Drawing:
    sprite: Sprite
    box_m: NDArray[np.float64]
    """The sprite's box from the point where the figure stands, in metres across the view."""


class Pose(NamedTuple):
    """What is added to an upright walker: the angles of the limbs, in radians forwards from straight down."""

    thigh: float = 0
    knee: float = 0
    arm: float = 0
    lean_m: float = 0
    rise_m: float = 0

    @staticmethod
    def seated(rng: np.random.Generator) -> "Pose":
        """On a bench, on the ground or on their heels."""
        return Pose(rng.uniform(1.3, 2.3), rng.uniform(0.6, 2.4), rng.uniform(0, 0.8), rng.uniform(-0.08, 0.3))


UPRIGHT, RIDING = Pose(), Pose(thigh=0.8, knee=1.0, arm=0.6, lean_m=0.22, rise_m=0.08)


def person(looks: Looks, phase: float, stride: float, pose: Pose = UPRIGHT) -> list[Solid]:
    """Someone at `phase` of their gait. `stride` is 0 standing and 1 at a brisk walk."""
    b = looks.build
    lean = 0.04 * stride + pose.lean_m
    solids: list[Solid] = []
    for side, bend in zip((-1, 1), looks.bent_arms, strict=True):
        swing = side * stride * sin(phase)
        lift = max(0.0, side * stride * cos(phase))
        thigh = 0.42 * swing + 0.15 * lift + pose.thigh
        shin = thigh - 0.1 * stride - 0.75 * lift - pose.knee
        hip = (side * 0.09 * b, 0.0, 0.9)
        knee = _limb(hip, thigh, 0.43, side * 0.01)
        ankle = _limb(knee, shin, 0.41, side * (0.03 - 0.04 * stride))
        toe = (ankle[0] + side * 0.03, ankle[1] + 0.15, ankle[2] - 0.03)
        shoulder = (side * 0.185 * b, lean, 1.38)
        elbow = _limb(shoulder, pose.arm or -0.4 * swing, 0.29, side * 0.045)
        wrist = _limb(elbow, bend - 0.4 * swing, 0.27, -side * 0.05 * bend)
        solids += [
            _rod(hip, 0.09 * b, knee, 0.062 * b, looks.trousers),
            _rod(knee, 0.062 * b, ankle, 0.043 * b, looks.shins),
            _rod(ankle, 0.045, toe, 0.035, looks.shins * 0.7),
            _rod(shoulder, 0.055 * b, elbow, 0.046 * b, looks.coat + 0.06),
            _rod(elbow, 0.046 * b, wrist, 0.036 * b, looks.sleeves),
            _rod(wrist, 0.04, wrist, 0.04, 0.5 + looks.sleeves / 2),
        ]
    chest, hem = (0.185 * b, 0.12 * b, 0.13), ((0.17 + (0.9 - looks.hem_m) / 8) * b, 0.125 * b, 0.05)
    solids += [
        ((0, lean, 1.33), chest, (0, 0, looks.hem_m), hem, looks.coat),
        _rod((0, lean + 0.01, 1.46), 0.055, (0, lean + 0.02, 1.54), 0.05, 0.95),
        _rod((0, lean + 0.05, 1.56), 0.068, (0, lean + 0.05, 1.61), 0.074, 1.0),
        _rod((0, lean, 1.6), 0.086, (0, lean + 0.01, 1.63), 0.088, looks.hair),
    ]
    if looks.bag:
        radii = (0.14, 0.09, 0.09)
        solids.append(((0, lean - 0.18, 1.3), radii, (0, -0.2, 1.02), radii, looks.coat * 0.3))
    scale = looks.height_m / 1.72

    def placed(point: Point, rise: float = 0) -> Point:
        return (point[0] * scale, point[1] * scale, point[2] * scale + rise)

    rise = pose.rise_m
    return [(placed(p, rise), placed(r), placed(q, rise), placed(s), warmth) for p, r, q, s, warmth in solids]


def bike() -> list[Solid]:
    crank, saddle, stem = (0.0, 0.1, 0.3), (0.0, -0.05, 0.92), (0.0, 0.55, 0.98)
    rear, front = (0.0, -0.35, 0.34), (0.0, 0.72, 0.34)
    bar = ((-0.28, 0.52, 1.02), (0.28, 0.52, 1.02))
    tubes = [(crank, saddle), (crank, stem), (saddle, stem), (rear, saddle), (rear, crank)]
    frame = [_rod(p, 0.025, q, 0.025, 0.3) for p, q in [*tubes, (front, stem), bar]]
    return frame + _wheel(rear, 0.32) + _wheel(front, 0.32)


def stroller() -> list[Solid]:
    tub, hood = (0.22, 0.2, 0.15), (0.23, 0.2, 0.22)
    solids: list[Solid] = [
        ((0, -0.12, 0.6), tub, (0, 0.25, 0.55), tub, 0.35),
        ((0, -0.15, 0.78), hood, (0, -0.12, 0.78), hood, 0.25),
        _rod((0, 0.08, 0.76), 0.07, (0, 0.1, 0.76), 0.07, 0.95),
        _rod((-0.22, -0.55, 1.02), 0.02, (0.22, -0.55, 1.02), 0.02, 0.5),
    ]
    for x in (-0.24, 0.24):
        solids += [_rod((x, -0.55, 1.02), 0.02, (x, 0.3, 0.12), 0.02, 0.3)]
        solids += [_rod((x, 0, 0.5), 0.02, (x, -0.3, 0.12), 0.02, 0.3)]
        solids += _wheel((x, -0.3, 0.13), 0.11) + _wheel((x, 0.3, 0.13), 0.11)
    return solids


def car(engine: float) -> list[Solid]:
    """`engine` is the warmth of its bonnet and tyres."""
    corner, pane = (0.25, 0.5, 0.32), (0.15, 0.45, 0.4)
    solids: list[Solid] = [((0, 1.5, 0.62), (0.8, 0.6, 0.3), (0, 1.5, 0.5), (0.8, 0.6, 0.3), engine)]
    for x in (-0.62, 0, 0.62):
        solids.append(((x, -1.6, 0.62), corner, (x, 1.2, 0.62), corner, 0.4))
        solids.append(((x * 0.85, -1, 1.08), pane, (x * 0.85, 0.3, 1.08), pane, 0.15))
    tyre = (0.1, 0.31, 0.31)
    return solids + [((x, y, 0.31), tyre, (x, y, 0.31), tyre, engine) for x in (-0.82, 0.82) for y in (-1.3, 1.3)]


def draw(solids: list[Solid], heading: float, elevation: float, px_per_m: float, seed: int) -> Drawing:
    """Heading 0 faces away from the camera, which looks down by `elevation`; both in radians."""
    across = np.array([cos(heading), sin(heading), 0])
    ahead = np.array([-sin(heading), cos(heading), 0])
    up = np.array([0, 0, 1])
    view = np.stack([across, -(ahead * sin(elevation) + up * cos(elevation))])
    shapes = np.array([solid[:4] for solid in solids], np.float64)
    centres, radii = shapes[:, 0::2], shapes[:, 1::2]
    # An ellipsoid's outline touches each direction of the view at one point.
    directions = (_CIRCLE @ view) * radii[:, :, None]
    directions /= np.linalg.norm(directions, axis=3, keepdims=True)
    points = (centres[:, :, None] + directions * radii[:, :, None]).reshape(len(solids), -1, 3)
    outlines = points @ view.T
    corner, far_corner = outlines.min((0, 1)), outlines.max((0, 1))
    width, height = np.ceil((far_corner - corner) * px_per_m).astype(int)
    subpixels = (((outlines - corner) * px_per_m - 0.5) * 16).astype(np.int32)
    depths = centres.mean(1) @ (ahead * cos(elevation) - up * sin(elevation))
    canvas = np.zeros((height, width), np.uint8)
    for index in np.argsort(-depths):
        level = 1 + 254 * min(max(solids[index][4], 0), 1)
        cv2.fillConvexPoly(canvas, cv2.convexHull(subpixels[index]), level, shift=4)
    alpha = (canvas > 0).astype(np.float32)
    rng = np.random.default_rng(seed)
    folds = sum(
        cv2.resize(rng.standard_normal(grid, np.float32), (width, height)) * strength
        for grid, strength in (((7, 3), rng.uniform(0.03, 0.12)), ((22, 8), rng.uniform(0.01, 0.07)))
    )
    # Surfaces seen edge-on radiate less, so a figure's rim looks cooler.
    rim = cv2.GaussianBlur(alpha, (0, 0), 0.03 * px_per_m, borderType=cv2.BORDER_CONSTANT)
    warmth = (canvas / np.float32(255) + folds) * (0.6 + 0.4 * rim)
    return Drawing(Sprite.cut(warmth, alpha), np.concatenate([corner, far_corner]))


def clutter(rng: np.random.Generator) -> Sprite:
    """A warm thing that is not a person: a post, lamp, sign, bin, window, bush or machine."""
    size = 64
    canvas = np.zeros((size, size), np.uint8)
    kind = rng.integers(5)
    if kind == 0:
        canvas[:, 32 : 32 + rng.integers(3, 20)] = rng.integers(60, 256)
    if kind <= 1:
        canvas[8:, 31 : 32 + rng.integers(1, 5)] = rng.integers(30, 256)
        cv2.ellipse(canvas, (32, 10), rng.integers(2, 11, 2).tolist(), 0, 0, 360, 255, -1)
    elif kind == 2:
        canvas[:, : rng.integers(16, size)] = rng.integers(100, 256)
        canvas[:: rng.integers(12, 70)] = canvas[:, :: rng.integers(10, 70)] = 0
    elif kind == 3:
        y, x = np.ogrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
        blob = smooth_noise(rng, canvas.shape, rng.uniform(4, 20)) * 0.4 + 0.8
        canvas[blob > (x * rng.uniform(1, 3)) ** 2 * 2 + y**2 * 2] = 200
    else:
        narrow = rng.uniform(0.3, 1)
        for _ in range(rng.integers(1, 5)):
            corners = (rng.uniform(0, size, (5, 2)) * (narrow, 1)).astype(np.int32)
            cv2.fillConvexPoly(canvas, cv2.convexHull(corners), int(rng.integers(40, 256)))
    texture = smooth_noise(rng, canvas.shape, rng.uniform(4, 30)) * rng.uniform(0, 0.25)
    return Sprite.cut(canvas / np.float32(255) + texture, (canvas > 0).astype(np.float32))


def _limb(joint: Point, angle: float, length: float, outwards: float) -> Point:
    return (joint[0] + outwards, joint[1] + length * sin(angle), joint[2] - length * cos(angle))


def _rod(start: Point, start_radius: float, end: Point, end_radius: float, warmth: float) -> Solid:
    return (start, (start_radius,) * 3, end, (end_radius,) * 3, warmth)


def _wheel(hub: Point, radius: float) -> list[Solid]:
    rim = [(hub[0], hub[1] + radius * y, hub[2] + radius * z) for y, z in _CIRCLE]
    return [_rod(p, 0.025, q, 0.025, 0.45) for p, q in zip(rim, rim[1:] + rim[:1], strict=True)]
