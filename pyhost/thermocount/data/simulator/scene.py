"""A thermal scene in motion, with exact labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import cos, pi, sin
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from thermocount.data.dataset import DEFAULT_CLASSES, Boxes
from thermocount.data.simulator import figures
from thermocount.data.simulator.camera import Camera, Points
from thermocount.data.simulator.scenery import scenery
from thermocount.data.simulator.throng import Throng
from thermocount.data.simulator.walkers import Walker, Walkers
from thermocount.data.sprites import Sprite, Stage

# Small figures are drawn larger and shrunk, so that their edges are soft.
_LEAST_PX_PER_M = 28
_SCENERY = -1
_CLOTHES_GREY, _SKIN_GREY = 70, 205


@dataclass(frozen=True)
class Scene:
    camera: Camera = field(default_factory=Camera)
    people: int = 16
    sun: float = 0.1
    """From 0 at night to 1 at noon, when the ground is warmer than people's clothes."""
    vehicles: float = 0.08
    """The share of people with a bike or a stroller."""
    hot_things: int = 8
    noise: float = 1.5
    """In grey levels."""
    gain_jumps_a_minute: float = 2
    seed: int = 0
    per_m2: float | None = None
    """If given, people do not stroll, but stand packed this densely."""


@dataclass(frozen=True)
class Frame:
    """A row for each figure that is at least partly in sight."""

    picture: NDArray[np.uint8]
    boxes: Boxes
    classes: NDArray[np.int64]
    ids: NDArray[np.int64]
    visible: NDArray[np.float64]
    ground_m: Points
    hidden: Boxes
    """People in view who are too hidden to be labelled, those wholly out of sight too."""


class _Figure(NamedTuple):
    position: Points
    sprite: Sprite
    box_m: Points
    kind: int = _SCENERY
    id: int = 0


def film(scene: Scene, fps: float) -> Iterator[Frame]:
    """Frames without end."""
    rng = np.random.default_rng(scene.seed)
    camera = scene.camera
    background = scenery(camera, scene.sun, rng)
    walkers = (
        Throng(camera, scene.people, scene.per_m2, rng)
        if scene.per_m2
        else Walkers(camera, scene.people, scene.vehicles, rng)
    )
    things = [_hot_thing(camera, walkers.spot(), rng) for _ in range(scene.hot_things)]
    columns = rng.normal(0, scene.noise / 3, camera.width)
    gain = 1.0
    while True:
        cast = things + [figure for walker in walkers.all for figure in _figures_of(walker, camera)]
        cast.sort(key=lambda figure: -float(np.hypot(*figure.position)))
        positions = np.array([figure.position for figure in cast]).reshape(-1, 2)
        stage = Stage(background.copy())
        for figure, foot, px_per_m in zip(cast, *camera.to_picture(positions), strict=True):
            left, top, right, bottom = (np.tile(foot, 2) + figure.box_m * px_per_m).round().astype(int)
            stage.paint(figure.sprite, (left, top, right, bottom), _CLOTHES_GREY + 25 * scene.sun, _SKIN_GREY)
        signal = (cv2.GaussianBlur(stage.picture, (0, 0), 0.6) - 100) * gain + 100
        picture = (signal + columns + rng.standard_normal(signal.shape, np.float32) * scene.noise).clip(0, 255)
        kinds, ids = np.array([(figure.kind, figure.id) for figure in cast], np.int64).reshape(-1, 2).T
        boxes, visible = stage.boxes(), stage.visible()
        seen = (kinds != _SCENERY) & (visible > 0)
        hidden = boxes[(kinds == 0) & stage.hidden(visible)]
        yield Frame(
            picture.astype(np.uint8), boxes[seen], kinds[seen], ids[seen], visible[seen], positions[seen], hidden
        )
        walkers.advance(1 / fps)
        if rng.random() < scene.gain_jumps_a_minute / 60 / fps:
            gain = rng.uniform(0.55, 1.3)


def square(width: int = 384, height: int = 288, fps: float = 8.3, seed: int = 0) -> Iterator[Frame]:
    """An evening on a town square."""
    return film(Scene(Camera(width, height), seed=seed), fps)


def _figures_of(walker: Walker, camera: Camera) -> Iterator[_Figure]:
    riding = walker.vehicle == "bike"
    stride = 0.5 if riding else min(walker.speed_mps / 1.4, 1.1)
    body = figures.person(walker.looks, walker.phase, stride, figures.RIDING if riding else figures.UPRIGHT)
    yield _posed(body, walker.position, walker.heading, camera, walker.looks.seed)._replace(kind=0, id=walker.id)
    if walker.vehicle:
        position = walker.position + (0 if riding else 0.85) * np.array([sin(walker.heading), cos(walker.heading)])
        vehicle = _posed(figures.bike() if riding else figures.stroller(), position, walker.heading, camera, 0)
        yield vehicle._replace(kind=DEFAULT_CLASSES.index(walker.vehicle), id=walker.vehicle_id)


def _posed(solids: list[figures.Solid], position: Points, heading: float, camera: Camera, seed: int) -> _Figure:
    bearing, elevation = camera.angles_to(*position)
    px_per_m = float(camera.to_picture(position[None])[1][0])
    drawing = figures.draw(solids, heading - bearing, elevation, min(max(px_per_m, _LEAST_PX_PER_M), 300), seed)
    return _Figure(position, drawing.sprite, drawing.box_m)


def _hot_thing(camera: Camera, position: Points, rng: np.random.Generator) -> _Figure:
    if rng.random() < 0.15:
        return _posed(figures.car(rng.uniform(0.4, 1)), position, rng.uniform(0, 2 * pi), camera, 0)
    sprite = figures.clutter(rng)
    height_m = rng.uniform(2, 4) if sprite.aspect < 0.3 else rng.uniform(0.4, 1.3)
    half_width_m = height_m * min(sprite.aspect, 2) / 2
    return _Figure(position, sprite, np.array([-half_width_m, -height_m, half_width_m, 0]))
