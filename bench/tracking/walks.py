"""Simulated walks at known speeds, seen as boxes that shake by a pixel and sometimes go missing."""

import json
from dataclasses import replace

import numpy as np

from bench.tracking.table import print_table
from thermocount import _core
from thermocount.data.simulator import Camera
from thermocount.replay import Recording, new_scene, replay

_SQUARE = Camera()
_VIEWS = {
    "6 m up, 28° down": _SQUARE,
    "4 m up, horizon in view": replace(_SQUARE, mast_m=4, tilt_deg=10),
    "15 m up, 60° down": replace(_SQUARE, mast_m=15, tilt_deg=60, fov_deg=70),
}
_SPEEDS_MPS = (0.7, 1.4, 3.0)
_RATES = (8.3, 2.0)
_BODY_M = np.array([0.55, 1.7])
_FARTHEST_M = 70


def crowd(people: int, seconds: float, fps: float, camera: Camera = _SQUARE, speed_mps: float = 1.4) -> Recording:
    """Each walks straight on; whoever leaves the view is replaced by someone somewhere else."""
    random = np.random.default_rng(0)
    size = np.array([camera.width, camera.height])
    places, steps = np.full((people, 2), np.nan), np.zeros((people, 2))
    rows = []
    frames = range(1, round(seconds * fps) + 1)
    for frame in frames:
        places += steps
        while True:
            feet, px_per_m = camera.to_picture(places)
            gone = ~(((feet > 0) & (feet < size)).all(axis=1) & (places[:, 1] < _FARTHEST_M))
            if not gone.any():
                break
            places[gone] = camera.to_ground(random.random((gone.sum(), 2)) * size)
            headings = random.uniform(0, 2 * np.pi, gone.sum())
            steps[gone] = np.column_stack([np.sin(headings), np.cos(headings)]) * speed_mps / fps
        bodies = px_per_m[:, None] * _BODY_M
        corner = feet - bodies * [0.5, 1] + random.normal(0, 1, feet.shape)
        ones = np.ones(people)
        seen = np.column_stack([frame * ones, -ones, corner, corner + bodies, 0.7 * ones, ones])
        rows.append(seen[random.random(people) > 0.05])
    return Recording(np.concatenate(rows), frames, fps, (camera.width, camera.height))


def measure_speeds() -> bool:
    """Whether every reported speed is within 5%."""
    errors = {
        name: [_error(camera, speed, fps) for fps in _RATES for speed in _SPEEDS_MPS] for name, camera in _VIEWS.items()
    }
    heads = ["Error of `speed_mps`", *(f"{speed} m/s, {fps:g} fps" for fps in _RATES for speed in _SPEEDS_MPS)]
    print_table(heads, ([name, *(f"{error:+.1%}" for error in row)] for name, row in errors.items()))
    return all(abs(error) <= 0.05 for row in errors.values() for error in row)


def _error(camera: Camera, speed_mps: float, fps: float) -> float:
    ground = {"height_m": camera.mast_m, "tilt_deg": camera.tilt_deg, "fov_deg": camera.fov_deg}
    scene = new_scene(_core.Site(json.dumps({"ground": ground})))
    for _ in replay(crowd(8, 200, fps, camera, speed_mps), scene):
        pass
    (window,) = scene.finish(200)
    return json.loads(window.to_json())["speed_mps"] / speed_mps - 1
