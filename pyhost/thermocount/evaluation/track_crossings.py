"""Line crossings of labelled tracks, and how well counted ones match them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from thermocount.data import mot

MATCH_S = 1.0
THIRDS = [{"name": name, "from": [x, 0], "to": [x, 1]} for name, x in (("1/3", 1 / 3), ("1/2", 0.5), ("2/3", 2 / 3))]
"""The lines that are scored unless a site file has its own."""


class Crossed(NamedTuple):
    line: str
    direction: str
    time_s: float


@dataclass
class CrossingScores:
    actual: int = 0
    counted: int = 0
    matched: int = 0
    recall: float | None = field(init=False)
    precision: float | None = field(init=False)

    def __post_init__(self) -> None:
        self.recall = self.matched / self.actual if self.actual else None
        self.precision = self.matched / self.counted if self.counted else None

    @property
    def errors(self) -> int:
        """Misses and false counts."""
        return self.actual + self.counted - 2 * self.matched

    def __add__(self, other: "CrossingScores") -> "CrossingScores":
        return CrossingScores(self.actual + other.actual, self.counted + other.counted, self.matched + other.matched)


def labelled_crossings(
    labels: mot.Table, lines: list[dict[str, Any]], size: tuple[int, int], fps: float
) -> list[Crossed]:
    """Every step of the feet over a line, except those taken back within a second.

    It shares no code with the camera's counter, which it judges.
    """
    found = []
    for person in np.unique(labels[:, mot.ID]):
        rows = labels[labels[:, mot.ID] == person]
        feet = np.column_stack([rows[:, [mot.LEFT, mot.RIGHT]].mean(axis=1), rows[:, mot.BOTTOM]]) / size
        for line in lines:
            along = np.subtract(line["to"], line["from"])
            offsets = feet.clip(0, 1) - line["from"]
            right, way = offsets @ [along[1], -along[0]], offsets @ along / (along @ along)
            steps: list[Crossed] = []
            for i in np.flatnonzero(np.diff(right >= 0)):
                share = right[i] / (right[i] - right[i + 1])
                if not 0 <= way[i] + share * (way[i + 1] - way[i]) <= 1:
                    continue
                frame = rows[i, mot.FRAME] + share * (rows[i + 1, mot.FRAME] - rows[i, mot.FRAME])
                step = Crossed(line["name"], "right" if right[i] < 0 else "left", (frame - 1) / fps)
                if steps and steps[-1].direction != step.direction and step.time_s - steps[-1].time_s < MATCH_S:
                    steps.pop()
                else:
                    steps.append(step)
            found += steps
    return found


def score_crossings(actual: list[Crossed], counted: list[Crossed], unscored: Iterable[Crossed] = ()) -> CrossingScores:
    """A match has the same line and direction within a second. One with an `unscored` crossing is dropped."""
    left_over = _unmatched(counted, actual)
    matched = len(counted) - len(left_over)
    return CrossingScores(len(actual), matched + len(_unmatched(left_over, unscored)), matched)


def _unmatched(counted: list[Crossed], actual: Iterable[Crossed]) -> list[Crossed]:
    """Taking the earliest that fits, in time order, gives the most matches."""
    waiting = sorted(actual, reverse=True)
    left_over = []
    for crossing in sorted(counted):
        while waiting and waiting[-1] < crossing._replace(time_s=crossing.time_s - MATCH_S):
            waiting.pop()
        if waiting and waiting[-1] <= crossing._replace(time_s=crossing.time_s + MATCH_S):
            waiting.pop()
        else:
            left_over.append(crossing)
    return left_over
