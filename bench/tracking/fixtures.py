"""What leaving out fixtures gains on simulated scenes, and what it costs on real ones where people keep still."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.tracking.table import print_table
from thermocount import _core
from thermocount.data.dataset import as_boxes
from thermocount.data.simulator import Camera, Scene, film
from thermocount.data.sources import Shot, open_source
from thermocount.detector import Detector
from thermocount.evaluation.matching import overlaps
from thermocount.progress import track

_SCENES, _LENGTH_S, _FPS = 24, 60, 2
_FROM_S = 10  # Nothing is left out before.
_MOST_PEOPLE_LOST = 0.01


def measure_fixtures(clips: Path, model: Path | None) -> bool:
    """Whether half the false boxes go, and at most one in a hundred of the true ones."""
    detector = Detector(model)
    simulated = np.sum([_simulated(detector, seed) for seed in track(range(_SCENES), "scenes")], axis=0)
    real = np.sum([_real(detector, clip) for clip in track(sorted(clips.glob("*.mp4")), "clips")], axis=0)
    rows = {"simulated, on nobody": simulated[0], "simulated, on people": simulated[1], "M3SVD, all": real}
    print_table(["Boxes", "found", "left out"], ([name, *counts] for name, counts in rows.items()))
    false, *true = (left_out / found for found, left_out in rows.values())
    return bool(false >= 0.5 and max(true) <= _MOST_PEOPLE_LOST)


def _simulated(detector: Detector, seed: int) -> NDArray[np.int64]:
    """Boxes found and left out: of those that touch nobody, and of the others."""
    rng = np.random.default_rng(seed)
    camera = Camera(mast_m=rng.uniform(4, 10), tilt_deg=rng.uniform(20, 45), fov_deg=rng.uniform(35, 70))
    frames = list(islice(film(Scene(camera, seed % 4 * 3, rng.random() ** 2, seed=seed), _FPS), _LENGTH_S * _FPS))
    shots = [Shot(frame.picture, number / _FPS, "") for number, frame in enumerate(frames)]
    counts = np.zeros((2, 2), int)
    for number, box, left_out in _boxes(detector, shots):
        touches = overlaps(as_boxes([box]), frames[number].boxes, inside=False).any()
        counts[int(touches)] += 1, left_out
    return counts


def _real(detector: Detector, clip: Path) -> NDArray[np.int64]:
    left_out = [out for _, _, out in _boxes(detector, list(open_source(clip, _FPS)))]
    return np.array([len(left_out), sum(left_out)])


def _boxes(detector: Detector, shots: list[Shot]) -> Iterator[tuple[int, list[float], bool]]:
    """Each box that counts without the rule: its frame, its edges, and whether the rule leaves it out."""
    sites = (_core.Site(json.dumps({"ignore_fixtures": on, "idle": False})) for on in (False, True))
    runs = [detector.process(shots, detector.pipeline(site, video=True)) for site in sites]
    for number, results in enumerate(zip(*runs, strict=True)):
        every, kept = ([found["bbox"] for found in json.loads(result.message())["results"]] for result in results)
        if shots[number].time_s >= _FROM_S:
            yield from ((number, box, box not in kept) for box in every)
