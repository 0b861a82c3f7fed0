"""Pictures and video with boxes, crowds, lines and zones drawn on them."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from thermocount import _core
from thermocount.analysis.frame_messages import Answer
from thermocount.data.sources import PICTURE_SUFFIXES, Grey, Pictures, Video
from thermocount.data.video_file import write_video
from thermocount.errors import UserError

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov")
# Blue, green, red.
_PERSON, _OTHER, _LINE, _ZONE, _MASK = (90, 255, 90), (255, 200, 60), (0, 215, 255), (255, 120, 255), (90, 90, 220)
_LEAST_WIDTH = 640
_FULL_CELL = 0.05  # The least number of people in a cell that gets the hottest colour.
_MOST_TINT = 0.65

_Drawings = Iterable[tuple[Answer, np.ndarray]]


def drawn(answers: Iterable[Answer], source: Pictures | Video, site: _core.Site, out: Path) -> Iterator[Answer]:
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
    frames = ((answer, _draw_answer(answer, site, settings)) for answer in answers)
    if suffix in VIDEO_SUFFIXES:
        return _into_video(frames, out, source.fps or 1)
    return _into_pictures(frames, out, numbered=source.is_video)


def draw_density(picture: Grey, density: np.ndarray) -> np.ndarray:
    """In BGR, tinted where the map that lies over it holds people."""
    heat = cv2.resize(density / max(float(density.max()), _FULL_CELL), picture.shape[::-1]).clip(0, 1)
    colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_TURBO)
    tint = np.minimum(4 * heat, _MOST_TINT).astype(np.float32)
    return cv2.blendLinear(colours, cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR), tint, 1 - tint)


def _draw_answer(answer: Answer, site: _core.Site, settings: dict[str, Any]) -> np.ndarray:
    """Small pictures are enlarged first, so that the lines stay thin."""
    picture, frame = _core.correct(answer.shot.picture, site), json.loads(answer.message)
    zoom = -(-_LEAST_WIDTH // max(picture.shape))
    picture = cv2.resize(picture, None, fx=zoom, fy=zoom).astype(np.uint8)
    if answer.crowd_map and frame["count_from"] != "boxes":
        cells = json.loads(answer.crowd_map)
        canvas = draw_density(picture, np.reshape(cells["people"], (cells["rows"], -1)).astype(np.float32))
    else:
        canvas = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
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
    if frame["count"] is not None and frame["level"] != "normal":
        caption += f", crowding {frame['level']}"
    cv2.rectangle(canvas, (0, 0), (16 + 10 * len(caption), 26), (0, 0, 0), cv2.FILLED)
    cv2.putText(canvas, caption, (8, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.55, _PERSON, 1, cv2.LINE_AA)
    return canvas


def _into_pictures(frames: _Drawings, out: Path, numbered: bool) -> Iterator[Answer]:
    for number, (answer, canvas) in enumerate(frames, 1):
        path = (
            out
            if out.suffix.lower() in PICTURE_SUFFIXES
            else out / (f"{number:06}.jpg" if numbered else answer.shot.name)
        )
        if path.suffix.lower() in (".pgm", ".jfif"):  # OpenCV writes no colour under these names.
            path = path.with_name(f"{path.name}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, canvas)[1].tobytes())
        yield answer


def _into_video(frames: _Drawings, out: Path, fps: float) -> Iterator[Answer]:
    with write_video(out, fps) as add:
        for answer, canvas in frames:
            add(canvas)
            yield answer
