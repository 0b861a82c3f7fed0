"""The sequences, and the runs on them that every tracker is scored on."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from thermocount.data import mot
from thermocount.evaluation.track_crossings import CrossingScores
from thermocount.evaluation.tracks import Followed, Truth, frames_at
from thermocount.replay import Recording

TUNED_ON = ("MOT17-02", "MOT20-01-half2", "PETS09-S2L1")
HELD_OUT = ("MOT17-04", "TUD-Campus")
LINE_RATES = (8.3, 4.5, 2.0)

Follower = Callable[[Recording], Followed]


class Trial:
    def __init__(self, folder: Path) -> None:
        self.sequence = mot.Sequence.read(folder)
        self.name = folder.name
        self.truth = Truth(self.sequence)
        self.detections = self.sequence.table("det")
        self.slow_step = round(self.sequence.fps / 2)

    def recording(self, frames: range | list[int]) -> Recording:
        return Recording(self.detections, frames, self.sequence.fps, self.sequence.size)

    def hota(self, follower: Follower, step: int) -> float:
        """In points, on every `step`th frame."""
        return 100 * self.truth.track_scores(follower(self.recording(range(1, self.sequence.length + 1, step))))[0]

    def crossings(self, follower: Follower, fps: float) -> CrossingScores:
        return self.truth.crossing_scores(follower(self.recording(frames_at(self.sequence, fps))).crossings)

    def line_errors(self, follower: Follower) -> int:
        return sum(self.crossings(follower, fps).errors for fps in LINE_RATES)


def as_thermal(follower: Follower) -> Follower:
    """With boxes as rough as a small thermal detector's: some lost, the rest shaken and less sure."""

    def follow(recording: Recording) -> Followed:
        random = np.random.default_rng(len(recording.frames))
        table = recording.table[np.isin(recording.table[:, mot.FRAME], recording.frames)]
        table = table[random.random(len(table)) > 0.1]
        sizes = table[:, [mot.RIGHT, mot.BOTTOM]] - table[:, [mot.LEFT, mot.TOP]]
        shift = random.normal(0, 0.03, sizes.shape) * sizes[:, 1:]
        growth = random.normal(0, 0.04, sizes.shape) * sizes
        table[:, mot.BOX] += np.hstack([shift - growth, shift + growth])
        table[:, mot.SCORE] *= random.uniform(0.55, 0.95, len(table))
        return follower(replace(recording, table=table))

    return follow
