"""A video or a folder of pictures as the sensor's endless stream."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from thermocount.data.sources import open_source
from thermocount.emulator.sensor import SENSOR_FPS, Frame


def looped(path: Path) -> Iterator[Frame]:
    """At the sensor's spacing in the file's own time. A source that cannot be read fails here, not later."""
    frames = _frames(path)
    return itertools.chain([next(frames)], frames)


def _frames(path: Path) -> Iterator[Frame]:
    while True:
        source = open_source(path, fps=SENSOR_FPS)
        before_s = None
        for shot in source:
            interval_s = shot.time_s - before_s if source.is_video and before_s is not None else 1 / SENSOR_FPS
            before_s = shot.time_s
            yield Frame(shot.picture, shot.chroma, interval_s)
