"""Pictures and video with boxes, lines and zones drawn on them."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from thermocount import _core
from thermocount.data.sources import PICTURE_SUFFIXES, Grey, Pictures, Shot, Video
from thermocount.data.video_file import write_video
from thermocount.errors import UserError

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov")
# Blue, green, red.
_PERSON, _OTHER, _LINE, _ZONE, _MASK = (90, 255, 90), (255, 200, 60), (0, 215, 255), (255, 120, 255), (90, 90, 220)
_LEAST_WIDTH = 640

Messages = Iterable[tuple[Shot, str]]


def drawn(messages: Messages, source: Pictures | Video, site: _core.Site, out: Path) -> Iterator[tuple[Shot, str]]:
    """Passes frame messages on, and draws each: into a video, a picture, or a folder of pictures."""
    inputs = [source.path] if isinstance(source, Video) else source.paths
    suffix = out.suffix.lower()
    if any(out.resolve() in (path.resolve(), None if source.is_video else path.parent.resolve()) for path in inputs):
        raise UserError(f"--out {out} is where the source is. Choose another place, so that nothing is overwritten.")
    if suffix in PICTURE_SUFFIXES and (source.is_video or source.total != 1):
        raise UserError(f"--out {out} holds one picture. Name a folder, or a video ({', '.join(VIDEO_SUFFIXES)}).")
    if suffix and not out.is_dir() and suffix not in (*PICTURE_SUFFIXES, *VIDEO_SUFFIXES):
        raise UserError(f"--out takes a folder, a picture, or a video ({', '.join(VIDEO_SUFFIXES)}).")
    settings = json.loads(site.to_json())
    frames = (
        (shot, text, draw(_core.correct(shot.picture, site), json.loads(text), settings)) for shot, text in messages
    )
    if suffix in VIDEO_SUFFIXES:
        return _into_video(frames, out, source.fps or 1)
    return _into_pictures(frames, out, numbered=source.is_video)


def draw(picture: Grey, frame: dict[str, Any], settings: dict[str, Any]) -> np.ndarray:
    """Small pictures are enlarged first, so that the lines stay thin."""
    zoom = -(-_LEAST_WIDTH // max(picture.shape))
    canvas = cv2.cvtColor(cv2.resize(picture, None, fx=zoom, fy=zoom), cv2.COLOR_GRAY2BGR)
    size = np.array(canvas.shape[1::-1])
    shapes = [(area["polygon"], _ZONE) for area in settings["zones"]]
    shapes += [(area["polygon"], _MASK) for area in settings["masks"]]
    shapes += [([line["from"], line["to"]], _LINE) for line in settings["lines"]]
    for corners, colour in shapes:
        cv2.polylines(canvas, [(corners * size).astype(np.int32)], True, colour, 1, cv2.LINE_AA)
    for result in frame["results"]:
        left, top, right, bottom = (round(edge * zoom) for edge in result["bbox"])
        colour = _PERSON if result["class"] == "person" else _OTHER
        cv2.rectangle(canvas, (left, top), (right, bottom), colour)
        if "id" in result:
            cv2.putText(
                canvas, str(result["id"]), (left, top - 3), cv2.FONT_HERSHEY_SIMPLEX, 0.35, colour, 1, cv2.LINE_AA
            )
    caption = "No usable picture" if frame["count"] is None else f"People: {frame['count']}"
    cv2.rectangle(canvas, (0, 0), (16 + 10 * len(caption), 26), (0, 0, 0), cv2.FILLED)
    cv2.putText(canvas, caption, (8, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.55, _PERSON, 1, cv2.LINE_AA)
    return canvas


def _into_pictures(
    frames: Iterable[tuple[Shot, str, np.ndarray]], out: Path, numbered: bool
) -> Iterator[tuple[Shot, str]]:
    for number, (shot, text, canvas) in enumerate(frames, 1):
        path = out if out.suffix.lower() in PICTURE_SUFFIXES else out / (f"{number:06}.jpg" if numbered else shot.name)
        if path.suffix.lower() == ".pgm":  # It cannot hold colour.
            path = path.with_name(f"{path.name}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, canvas)[1].tobytes())
        yield shot, text


def _into_video(frames: Iterable[tuple[Shot, str, np.ndarray]], out: Path, fps: float) -> Iterator[tuple[Shot, str]]:
    with write_video(out, fps) as add:
        for shot, text, canvas in frames:
            add(canvas)
            yield shot, text
