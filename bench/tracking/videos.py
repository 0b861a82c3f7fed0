"""The whole path on labelled thermal video: pixels in, crossings out."""

import json
from pathlib import Path

import numpy as np

from bench.tracking.table import print_table
from thermocount import _core
from thermocount.data.mot import sequences_in
from thermocount.data.sources import Shot, open_source
from thermocount.detector import Detector
from thermocount.evaluation.tracks import SENSOR_FPS, evaluate_sequence

_CLIPS = ("camel-03", "camel-18")
_LEAST = 0.8


def measure_crossings(videos: Path, model: Path | None) -> bool:
    scores = [evaluate_sequence(videos / name, model) for name in _CLIPS]
    shares = [(one.crossings.recall or 0, one.crossings.precision or 0) for one in scores]
    rows = [
        [
            one.name,
            one.crossings.actual,
            one.crossings.counted,
            *(f"{share:.2f}" for share in pair),
            f"{100 * one.hota:.1f}",
        ]
        for one, pair in zip(scores, shares, strict=True)
    ]
    print_table(["Clip", "crossings", "counted", "recall", "precision", "HOTA"], rows)
    return min(map(min, shares)) >= _LEAST


def compare_idle(videos: Path, model: Path | None) -> bool:
    """Whether the idle mode leaves every count as it is. The clips are seldom empty, so their thirds are shown too."""
    detector, whole, thirds = Detector(model), np.zeros(3, int), np.zeros(3, int)
    for folder in sequences_in(videos):
        shots = list(open_source(folder / "video.mp4", SENSOR_FPS))
        whole += _with_and_without_idle(detector, shots)
        for third in range(3):
            cut = [shot._replace(picture=np.array_split(shot.picture, 3, axis=1)[third]) for shot in shots]
            thirds += _with_and_without_idle(detector, cut)
    print_table(["Clips", "frames", "skipped", "counts that changed"], [["whole", *whole], ["in thirds", *thirds]])
    return not whole[-1]


def _with_and_without_idle(detector: Detector, shots: list[Shot]) -> tuple[int, int, int]:
    sites = (_core.Site(json.dumps({"idle": on})) for on in (True, False))
    idle, busy = (list(detector.process(shots, detector.pipeline(site, video=True))) for site in sites)
    counts = ([json.loads(result.message())["count"] for result in run] for run in (idle, busy))
    changed = sum(a != b for a, b in zip(*counts, strict=True))
    return len(shots), sum(not result.network_ran for result in idle), changed
