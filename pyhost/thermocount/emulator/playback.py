"""A video or a folder of pictures as the sensor's endless stream."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from thermocount.data.sources import open_source
from thermocount.emulator.sensor import SENSOR_FPS, Frame


def looped(path: Path) -> Iterator[Frame]:
    """At the sensor's spacing in the file's own time. A source that cannot be read fails here, not later."""
    frames = _frames(path)
    return itertools.chain([next(frames)], frames)


def _frames(path: Path) -> Iterator[Frame]:
    noise = np.random.default_rng(0)
    shown = np.empty(0, np.uint8)
    while True:
        source = open_source(path, fps=SENSOR_FPS)
        before_s = None
        for shot in source:
            interval_s = shot.time_s - before_s if source.is_video and before_s is not None else 1 / SENSOR_FPS
            before_s = shot.time_s
            chroma = None if shot.chroma is None else shot.chroma.reshape(len(shot.chroma), -1, 2)
            picture = shot.picture
            # A file can repeat a picture exactly. A sensor never does, so the plugin would call it frozen.
            if np.array_equal(picture, shown):
                picture = picture ^ noise.integers(0, 2, picture.shape, np.uint8)
            shown = shot.picture
            yield Frame(picture, chroma, interval_s)
