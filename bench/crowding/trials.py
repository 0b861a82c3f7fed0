"""Visitors through the core's scene at a frame a second, and what it warned of."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bench.crowding.visitors import DAY_S, PICTURE, Visitors, detector, filling, ordinary_day, wandering
from thermocount import _core

_LEVELS = ("normal", "elevated", "high", "critical")
_CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]]
_BEFORE_FILLING_S = 600
_HOUR_S = 3600
Alert = dict[str, Any]


@dataclass(frozen=True)
class Square:
    name: str
    metres: tuple[int, int] | None

    @property
    def thresholds(self) -> list[float]:
        """The default ones, in people."""
        return [per_m2 * self.metres[0] * self.metres[1] for per_m2 in (2, 3.5, 5)] if self.metres else [70, 120, 175]

    def site(self) -> _core.Site:
        ground = self.metres and {"image": _CORNERS, "metres": np.multiply(_CORNERS, self.metres).tolist()}
        return _core.Site(json.dumps({"ground": ground}))

    def watch(self, visitors: Visitors, length_s: int, rng: np.random.Generator) -> Iterator[tuple[int, list[Alert]]]:
        """The true count and the alerts of each second."""
        scene, detect = _core.Scene(self.site(), ["person"], 0.5), detector(rng)
        for time_s in range(length_s):
            places = visitors.places(time_s)
            alerts = scene.update(time_s, PICTURE, detect(places)).alerts
            yield len(places), [json.loads(alert.to_json()) for alert in alerts]


SQUARES = (Square("no calibration", None), Square("80 m²", (10, 8)), Square("300 m²", (20, 15)))


def leads_s(square: Square, levels: int, seed: int) -> list[int]:
    """As it fills to a fifth over that many levels: how long before each one the scene's alerts told of it."""
    rng = np.random.default_rng([1, levels, seed])
    takes_s, thresholds = int(rng.integers(300, 1201)), square.thresholds[:levels]
    usual = rng.uniform(0.05, 0.3) * thresholds[0]
    visitors = filling(usual, 1.2 * thresholds[-1], _BEFORE_FILLING_S, takes_s, rng)
    counts, told_s = [], [_BEFORE_FILLING_S + takes_s] * levels
    for time_s, (count, alerts) in enumerate(square.watch(visitors, _BEFORE_FILLING_S + takes_s, rng)):
        counts.append(count)
        for alert in alerts:
            if alert["scope"] == "scene" and time_s >= _BEFORE_FILLING_S:
                told = _LEVELS.index(alert["level"]) + (alert["next_level_s"] is not None)
                told_s[:told] = [min(time_s, before_s) for before_s in told_s[:told]]
    passed = [np.greater(counts, threshold) for threshold in thresholds]
    return [int(above.argmax()) - told for above, told in zip(passed, told_s, strict=True) if above.any()]


class Day(NamedTuple):
    false_warnings: int
    """Every forecast, and every raised level of the scene."""
    grid_changes: int
    grid_raised_s: int


def quiet_day(square: Square, seed: int) -> Day:
    rng = np.random.default_rng([2, seed])
    false_warnings, changes, raised_s, raised = 0, 0, 0, False
    for _, alerts in square.watch(ordinary_day(square.thresholds[0], rng), DAY_S, rng):
        for alert in alerts:
            scope, level = alert["scope"], alert["level"]
            false_warnings += alert["next_level_s"] is not None or (scope == "scene" and level != "normal")
            if scope == "grid":
                changes += level != alert["previous"]
                raised = level != "normal"
        raised_s += raised
    return Day(false_warnings, changes, raised_s)


def hovering_alerts(threshold: float, seed: int) -> int:
    """In an hour in which the count wanders around a threshold by 5%, and is off by 5% more in each frame."""
    rng = np.random.default_rng([3, seed])
    watch, drift = _core.LevelWatch(_core.Site()), wandering(0.05, 60, rng)
    counts = (threshold * (1 + next(drift) + noise) for noise in rng.normal(0, 0.05, _HOUR_S))
    return sum(watch.update(time_s, round(count)) is not None for time_s, count in enumerate(counts))
