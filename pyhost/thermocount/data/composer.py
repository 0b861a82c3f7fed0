"""Crowds pasted into a real picture, in perspective."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp, log, pi

import numpy as np
from numpy.typing import NDArray

from thermocount.data.dataset import Boxes
from thermocount.data.simulator import figures
from thermocount.data.sprites import MIN_VISIBLE, Sprite, Stage

CLUTTER = -1
"""The class of a pasted thing that is nobody."""

_MOST_ENLARGEMENT = 2.5
_SEATED_SHARE = 0.1
_MOST_CLUTTER = 22


@dataclass
class Cast:
    """What can be pasted."""

    people: list[Sequence[Sprite]]
    """Groups drawn from equally often, however many each holds. The first stands in where a sprite is too small."""
    clutter: Sequence[Sprite] = ()
    others: dict[int, Sequence[Sprite]] = field(default_factory=dict)
    """Sprites of further classes, by class number."""
    person: int = 0


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return exp(rng.uniform(log(low), log(high)))


def drawn_sprites(kind: str, count: int, rng: np.random.Generator) -> list[Sprite]:
    """Simulated figures of one class, or `clutter`, seen as from street level up to a mast."""
    if kind == "clutter":
        return [figures.clutter(rng) for _ in range(count)]
    sprites = []
    for _ in range(count):
        looks = figures.Looks.random(rng)
        if kind == "person" and rng.random() < _SEATED_SHARE:
            solids = figures.person(looks, 0, 0, figures.Pose.seated(rng))
        elif kind == "person":
            stride = rng.choice([0.1, 0.7, 0.9, 1.1])
            solids = figures.person(looks, rng.uniform(0, 2 * pi), stride)
        else:
            solids = figures.bike() if kind == "bike" else figures.stroller()
        elevation = min(abs(rng.normal(0, 0.45)), 1.2)
        sprites.append(figures.draw(solids, rng.uniform(0, 2 * pi), elevation, 64, looks.seed).sprite)
    return sprites


def paste_crowd(
    stage: Stage, cast: Cast, people: int, height_px: float, rng: np.random.Generator
) -> tuple[Boxes, NDArray[np.int64], NDArray[np.float64], Boxes]:
    """Paints people about `height_px` tall. Gives the boxes, classes and visible shares, and the hidden people."""
    rows, columns = stage.picture.shape
    perspective = rng.uniform(0, 1.1)

    def height_at(row: float) -> float:
        return height_px * max(1 + perspective * (row - rows / 2 - height_px / 2) / rows, 0.6)

    placed: list[tuple[float, float, float, int, Sprite]] = []
    sociable = rng.uniform(0, 0.7)
    for _ in range(people):
        x, y = rng.uniform(0, columns), rng.uniform(0.6 * height_px, rows + 0.3 * height_px)
        if placed and rng.random() < sociable:
            y, x, height, _, _ = placed[rng.integers(len(placed))]
            x += height * rng.uniform(0.2, 0.5) * rng.choice((-1, 1))
            y += height * rng.normal(0, 0.12)
        height = height_at(y)
        # Two people cannot stand on one spot.
        if all(abs(x - u) > 0.19 * height or abs(y - v) > 0.25 * height for v, u, *_ in placed):
            sprite = _any(cast.people[rng.integers(len(cast.people))], rng)
            if height > _MOST_ENLARGEMENT * len(sprite.alpha):
                sprite = _any(cast.people[0], rng)
            placed.append((y, x, height * rng.normal(1, 0.06), cast.person, sprite))
    most_clutter = min(_MOST_CLUTTER, 1 + int(stage.picture.size / height_px**2))
    extras = [(CLUTTER, cast.clutter, int(rng.integers(most_clutter + 1)))] if cast.clutter else []
    extras += [(index, group, int(rng.random() < 0.12)) for index, group in cast.others.items()]
    for index, group, count in extras:
        for _ in range(count):
            y = rng.uniform(0, rows + 0.3 * height_px)
            size = log_uniform(rng, 0.25, 1.4) if index == CLUTTER else 0.62
            placed.append((y, rng.uniform(0, columns), height_at(y) * size, index, _any(group, rng)))
    placed.sort(key=lambda figure: figure[0])

    # At night people are warmer than everything; in the sun the ground passes them, in part or whole.
    contrast = max(log_uniform(rng, 45, 200), 1.6 * float(stage.picture[::8, ::8].std()))
    sunk = rng.choice((rng.uniform(-0.25, 0.2), rng.uniform(0.2, 0.9), 1.2), p=(0.7, 0.22, 0.08))
    clear = []
    for y, x, height, _, sprite in placed:
        width = height * sprite.aspect * rng.uniform(0.88, 1.15)
        box = (round(x - width / 2), round(y - height), round(x + width / 2), round(y))
        behind = stage.picture[max(box[1], 0) : max(box[3], 0), max(box[0], 0) : max(box[2], 0)]
        ground = float(behind[::2, ::2].mean()) if behind.size else 128
        span = contrast * rng.uniform(0.7, 1.2)
        cold = ground - span * (sunk + rng.normal(0, 0.07))
        # Keep the figure in sight where the picture has no room above or below its ground.
        if cold + 0.7 * span > 275 and ground > 200:
            cold = ground - 1.15 * span
        elif cold + 0.6 * span < 0:
            cold = ground
        before = behind.clip(0, 255)
        stage.paint(sprite, box, cold, cold + span)
        clear.append(behind.size > 0 and np.abs(behind.clip(0, 255) - before).mean() > 5 + 0.2 * before.std())
    classes = np.array([figure[3] for figure in placed], np.int64)
    real = classes != CLUTTER
    # A figure that melts into its ground counts as hidden: teaching it would teach seeing things.
    visible = np.where(clear, stage.visible(), np.minimum(stage.visible(), 0.9 * MIN_VISIBLE))
    boxes, hidden = stage.boxes(), (classes == cast.person) & stage.hidden(visible)
    return boxes[real], classes[real], visible[real], boxes[hidden]


def _any(sprites: Sequence[Sprite], rng: np.random.Generator) -> Sprite:
    sprite = sprites[int(rng.integers(len(sprites)))]
    return sprite.mirrored() if rng.random() < 0.5 else sprite
