"""Runs in the peers' own environment: pickled requests on standard input, replies on standard output."""

import pickle
import sys
import time
from contextlib import suppress
from typing import Any

import numpy as np
import supervision as sv
import trackers
from trackers.utils import state_representations as states

TRACKERS = {"SORT": trackers.SORTTracker, "ByteTrack": trackers.ByteTrackTracker, "OC-SORT": trackers.OCSORTTracker}
ESTIMATORS = (states.XYXYStateEstimator, states.XCYCSRStateEstimator, states.XCYCWHStateEstimator)
ANCHORS = (
    [sv.Position.BOTTOM_CENTER],
    [sv.Position.CENTER],
    [sv.Position.BOTTOM_LEFT, sv.Position.BOTTOM_RIGHT],
)


def follow(
    name: str,
    frames: dict[int, np.ndarray],
    fps: float,
    size: tuple[int, int],
    lines: list[Any],
    options: dict[str, Any],
) -> tuple[np.ndarray, list[tuple[str, str, int]], float]:
    """Tracks as MOTChallenge rows, crossings with the first frame beyond the line, and the tracker's seconds."""
    hold = options.pop("minimum_crossing_threshold", 1)
    anchors = ANCHORS[options.pop("anchors", 0)]
    absent = round(options.pop("absent_s", 1) * fps) + 1
    if "estimator" in options:
        options["state_estimator_class"] = ESTIMATORS[options.pop("estimator")]
    tracker = TRACKERS[name](frame_rate=fps, **options)
    # The lines run on past the picture, as boxes do.
    zones = {
        line["name"]: sv.LineZone(
            sv.Point(line["from"][0] * size[0], -size[1]),
            sv.Point(line["to"][0] * size[0], 2 * size[1]),
            anchors,
            hold,
            absent,
        )
        for line in lines
    }
    numbers, rows, crossings, seconds = list(frames), [np.empty((0, 8))], [], 0.0
    for index, (frame, boxes) in enumerate(frames.items()):
        detections = sv.Detections(boxes[:, :4], confidence=boxes[:, 4], class_id=np.zeros(len(boxes), int))
        began = time.process_time()
        tracked = tracker.update(detections)
        seconds += time.process_time() - began
        tracked = tracked[tracked.tracker_id >= 0]
        ones = np.ones(len(tracked))
        rows.append(np.column_stack([frame * ones, tracked.tracker_id, tracked.xyxy, ones, ones]))
        for line, zone in zones.items():
            for direction, crossed in zip(("right", "left"), zone.trigger(tracked), strict=True):
                crossings += [(line, direction, numbers[max(0, index - hold + 1)])] * int(crossed.sum())
    return np.concatenate(rows), crossings, seconds


if __name__ == "__main__":
    with suppress(EOFError):
        while True:
            pickle.dump(follow(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
