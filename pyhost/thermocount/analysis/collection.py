"""Picks the frames of a recording that are most worth labelling: unlike each other, and hard for the model."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import cv2
import numpy as np
from numpy.typing import NDArray

from thermocount import _core
from thermocount.data.sources import FrameConverter, Grey
from thermocount.data.yolo import write_class_names, write_yolo
from thermocount.detector import Detector
from thermocount.errors import UserError

_THUMBNAIL = (32, 24)
_LEAST_CONFIDENCE = 0.15
_TIMEOUT_S = 10


class Pick(NamedTuple):
    number: int
    picture: Grey
    rows: NDArray[np.float32]


def pick_frames(pictures: Iterable[Grey], detector: Detector, site: _core.Site, count: int) -> list[Pick]:
    """Holds only `count` frames at a time: each new one pushes out the frame that adds least. Ctrl-C ends it early."""
    picks: list[Pick] = []
    looks = np.zeros((count + 1, 2 * _THUMBNAIL[0] * _THUMBNAIL[1]), np.float32)
    distances, doubts = np.full((count + 1, count + 1), np.inf), np.zeros(count + 1)
    spare = None
    with suppress(KeyboardInterrupt):
        for number, raw in enumerate(pictures):
            picture = _core.correct(raw, site)
            pick = Pick(number, picture, detector.detect(picture, _LEAST_CONFIDENCE))
            slot = len(picks) if spare is None else spare
            picks[slot : slot + 1] = [pick]
            looks[slot] = _look(pick)
            apart = np.linalg.norm(looks[: len(picks)] - looks[slot], axis=1)
            apart[slot] = np.inf
            distances[slot, : len(picks)] = distances[: len(picks), slot] = apart
            doubts[slot] = np.sum(4 * pick.rows[:, 4] * (1 - pick.rows[:, 4]))
            if len(picks) > count:
                spare = int(np.argmin(distances.min(1) * np.sqrt(1 + doubts)))
    return sorted((pick for slot, pick in enumerate(picks) if slot != spare), key=lambda pick: pick.number)


def write_picks(picks: list[Pick], detector: Detector, confidence: float, folder: Path) -> None:
    """Pictures with their labels beside them and classes.txt, as Yolo_Label opens them."""
    record = detector.record
    write_class_names(folder, record.classes)
    reported = [record.classes.index(name) for name in record.reported]
    for number, picture, rows in picks:
        rows = rows[(rows[:, 4] >= confidence) & np.isin(rows[:, 5], reported)]
        write_yolo(folder / f"frame_{number:07}.png", picture, rows[:, :4], rows[:, 5].astype(np.int64))


def stream_pictures(url: str, fps: float, seconds: float) -> Iterator[Grey]:
    """Errors name the host alone, since the address can hold a password."""
    import av

    host, taken = urlsplit(url).netloc.rpartition("@")[2], 0
    try:
        with av.open(url, options={"rtsp_transport": "tcp"}, timeout=_TIMEOUT_S) as container:
            start_s, converter = None, FrameConverter()
            for frame in container.decode(video=0):
                if frame.time is None or frame.is_corrupt:
                    continue  # As a stream's first frames can be.
                start_s = frame.time if start_s is None else start_s
                if frame.time - start_s >= seconds:
                    return
                if (frame.time - start_s) * fps >= taken:
                    taken += 1
                    yield converter.grey(frame)
    except av.FFmpegError as error:
        if not taken:  # A stream that breaks later has still given frames worth keeping.
            raise UserError(f"Cannot read the stream at {host}: {error.strerror}.") from None


def _look(pick: Pick) -> NDArray[np.float32]:
    """The scene at a glance, whatever its gain, and where the people are in it."""
    scene = cv2.resize(pick.picture, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)
    people = np.zeros_like(scene)
    for box in (pick.rows[:, :4] * np.tile(np.divide(_THUMBNAIL, pick.picture.shape[::-1]), 2)).astype(int).clip(0):
        people[box[1] : box[3] + 1, box[0] : box[2] + 1] = 1
    return np.concatenate([(scene - scene.mean()) / (scene.std() + 1), people], axis=None)
