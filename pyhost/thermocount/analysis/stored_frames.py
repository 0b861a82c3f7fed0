"""Frame messages, from a file or a hub, through the core's tracker and insights once more."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from thermocount import _core
from thermocount.data.dataset import DEFAULT_CLASSES
from thermocount.data.mot import MOST_BOXES_IN_A_FRAME
from thermocount.errors import UserError

_LONGEST_LINE = 200 * MOST_BOXES_IN_A_FRAME
_CLASSES = list(dict.fromkeys((*DEFAULT_CLASSES, "car", "motorbike", "other")))
_EVERY_BOX = 0.01


class Replayed(NamedTuple):
    time_s: float
    events: _core.Events
    had_density: bool
    """Its count was more than its boxes, which are all that a message keeps."""


def is_stored(source: str) -> bool:
    return _is_url(source) or Path(source).suffix.lower() in (".jsonl", ".ndjson")


def read_frames(source: str) -> Iterator[Any]:
    if _is_url(source):
        from thermocount.analysis.hub_client import stored_frames

        yield from stored_frames(source)
        return
    with Path(source).open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
            try:
                yield from [json.loads(line)] if line.strip() else []
            except (ValueError, RecursionError):
                raise UserError(f"{source}, line {number}: expected a whole frame message in UTF-8 text.") from None


def scene_for(site: _core.Site) -> _core.Scene:
    """The messages' boxes have passed a threshold already."""
    return _core.Scene(site, _CLASSES, site.confidence or _EVERY_BOX)


def replay_frames(frames: Iterable[Any], scene: _core.Scene, start_s: float = 0) -> Iterator[Replayed]:
    last_s = -1.0
    for number, frame in enumerate(frames, 1):
        try:
            time_s = start_s + datetime.fromisoformat(frame["timestamp"]).timestamp()
            if time_s < last_s:
                raise UserError(f"Frame message {number} is earlier than the one before it. Sort them by time.")
            had_density = frame.get("count_from") in ("density", "mixed")
            if frame["count"] is None:
                events = scene.tick(time_s)
            else:
                size = frame["width"], frame["height"]
                events = scene.update(time_s, size, _boxes(frame["results"]), may_hide_people=had_density)
        except (KeyError, TypeError, ValueError):
            raise UserError(
                f"Message {number} is no frame message with timestamp, width, height, count and results."
            ) from None
        last_s = time_s
        yield Replayed(time_s, events, had_density)


def _is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _boxes(results: list[dict[str, Any]]) -> np.ndarray:
    if len(results) > MOST_BOXES_IN_A_FRAME:
        raise UserError(f"A frame message has more than {MOST_BOXES_IN_A_FRAME:,} boxes.")
    return np.array(
        [
            [*box["bbox"], box["confidence"], _CLASSES.index(box["class"] if box["class"] in _CLASSES else "other")]
            for box in results
        ],
        np.float32,
    )
