"""The whole path on labelled thermal video: pixels in, crossings out."""

import json
from pathlib import Path

from bench.tracking.table import print_table
from thermocount import _core
from thermocount.data.mot import sequences_in
from thermocount.data.sources import open_source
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
    """Whether the idle mode leaves every frame's count as it is."""
    detector, rows = Detector(model), []
    for folder in sequences_in(videos):
        idle, busy = (detector.pipeline(_core.Site(json.dumps({"idle": on})), video=True) for on in (True, False))
        shots = list(open_source(folder / "video.mp4", SENSOR_FPS))
        counts = ([json.loads(one.message())["count"] for one in detector.process(shots, way)] for way in (idle, busy))
        rows.append((folder.name, len(shots), sum(a != b for a, b in zip(*counts, strict=True))))
    print_table(["Clip", "frames", "counts that the idle mode changed"], rows)
    return not any(changed for _, _, changed in rows)
