"""Searches for each side's best settings, on the same sequences and with the same number of trials."""

import json
from functools import partial
from statistics import mean

from bench.tracking.peers import Peers
from bench.tracking.search import Options, Range, minimize
from bench.tracking.trials import Follower, Trial, as_thermal
from thermocount import _core
from thermocount.evaluation.track_crossings import THIRDS
from thermocount.evaluation.tracks import follow

_BYTETRACK = {
    "lost_track_buffer": (30, Range(5, 150, whole=True)),
    "track_activation_threshold": (0.7, Range(0.1, 0.95)),
    "minimum_consecutive_frames": (2, Range(1, 3, whole=True)),
    "minimum_iou_threshold": (0.1, Range(0.001, 0.6)),
    "high_conf_det_threshold": (0.6, Range(0.1, 0.95)),
    "estimator": (0, Range(0, 2, whole=True)),
    "minimum_crossing_threshold": (1, Range(1, 4, whole=True)),
    "anchors": (0, Range(0, 2, whole=True)),
    "absent_s": (1.0, Range(0.1, 10)),
}
# Ours may move by a factor of three. These limits hold it to what users count on: a runner who is followed,
# an id that a newcomer does not inherit, and a box that does not wander on long after its person.
_FACTOR = 3
_LIMITS = {"start_speed": Range(0.6, 2), "lost_s": Range(1.5, 4), "coast_s": Range(0.1, 0.6)}


def ours(tuning: Options | None = None, confidence: float | None = None) -> Follower:
    return partial(follow, site=_core.Site(json.dumps({"lines": THIRDS, "confidence": confidence})), tuning=tuning)


def bytetrack(peers: Peers, options: Options) -> Follower:
    return partial(peers.follow, "ByteTrack", lines=THIRDS, options=options)


def tune_bytetrack(peers: Peers, sequences: list[Trial], trials: int) -> Options:
    """For the fewest line errors, which is all that it is compared on."""
    return minimize(
        lambda options: sum(sequence.line_errors(bytetrack(peers, options)) for sequence in sequences),
        {name: start for name, (start, _) in _BYTETRACK.items()},
        {name: limits for name, (_, limits) in _BYTETRACK.items()},
        trials,
    )


def tune_ours(sequences: list[Trial], trials: int) -> Options:
    """For line errors and HOTA together, on the boxes as they are and made rough."""

    def cost(tuning: Options) -> float:
        followers = (ours(tuning), as_thermal(ours(tuning, confidence=0.4)))
        errors = mean(sum(sequence.line_errors(follower) for sequence in sequences) for follower in followers)
        hota = mean(
            one.hota(follower, step) for one in sequences for follower in followers for step in (1, one.slow_step)
        )
        return errors - 15 * hota

    start = {name: float(f"{value:.3g}") for name, value in _core.tracker_tuning().items()}
    ranges = {name: Range(value / _FACTOR, value * _FACTOR) for name, value in start.items()}
    return minimize(cost, start, ranges | _LIMITS, trials)
