"""The commands that run the core on files: detect, track, insights and calibrate-lens."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from invoke import Context, task

from thermocount import progress
from thermocount.errors import UserError
from thermocount.tasks import options

_MODEL_HELP = 'a .tflite or .onnx file, or "crowd" for ordinary cameras; by default the shipped thermal model'
_GOOD_REACH = 0.75


@task(
    help={
        "source": "a picture, a folder of pictures or a video",
        "model": _MODEL_HELP,
        "arch": "run the plugin's own binary: armv7hf, aarch64 or host",
        "site": "a site file with zones, masks, lens and rotation",
        "min_confidence": "0.01 to 1; by default the site file's, or else the model's",
        "fps": "thin a video to this rate, or take a folder as a sequence at this rate",
        "out": "also draw the boxes and any dense crowd into this folder, picture or .mp4",
    },
    auto_shortflags=False,
)
def detect(
    _: Context,
    source: str,
    model: str = "",
    arch: str = "",
    site: str = "",
    min_confidence: str = "",
    fps: str = "",
    out: str = "",
) -> None:
    """Print a frame message for each picture."""
    from thermocount.analysis.frame_messages import frame_answers
    from thermocount.data.sources import open_source
    from thermocount.site import load_site

    settings = load_site(site)
    settings.confidence = options.confidence(min_confidence) or settings.confidence
    pictures = open_source(source, options.rate(fps))
    shots = progress.track(pictures, Path(source).name, pictures.total)
    model_path, warn = Path(model) if model else None, _Warner()
    messages = frame_answers(shots, bool(pictures.fps), model_path, settings, arch, with_map=bool(out))
    if out:
        from thermocount.analysis.drawing import drawn

        messages = drawn(messages, pictures, settings, Path(out))
    for shot, message, warnings, _map in messages:
        warn(shot.name, warnings)
        print(message, flush=True)


@task(
    help={
        "detections": "a MOTChallenge file: frame, id, left, top, width, height, confidence",
        "fps": "frames a second; by default from seqinfo.ini",
        "size": "the picture's WxH, so that tracks end where they leave it; by default from seqinfo.ini",
        "min_confidence": "boxes from this up start tracks (default 0.5); weaker ones only continue them",
    },
    auto_shortflags=False,
)
def track(_: Context, detections: str, fps: str = "", size: str = "", min_confidence: str = "") -> None:
    """Print MOTChallenge tracks for MOTChallenge detections."""
    from thermocount import _core
    from thermocount.data.mot import format_rows
    from thermocount.replay import Recording, new_scene, people_tracked, replay

    site = _core.Site()
    site.confidence = options.confidence(min_confidence)
    recording, scene = (
        Recording.read(Path(detections), options.rate(fps), options.pair("--size", size)),
        new_scene(site),
    )
    if recording.step_s * _core.LEAST_TRACKING_FPS > 1:
        raise UserError(f"Tracking needs {_core.LEAST_TRACKING_FPS:g} frames a second, not {1 / recording.step_s:.3g}.")
    if not recording.frames:
        progress.say(f"{detections} has no rows, so there are no tracks.")
    for frame, _events in progress.track(replay(recording, scene), Path(detections).name, len(recording.frames)):
        print(format_rows(people_tracked(scene, frame)), end="")


@task(
    help={
        "source": "a video, a folder, MOTChallenge detections (.txt, .csv), or frame messages (.jsonl, a hub's URL)",
        "site": "a site file with lines, zones and the ground",
        "fps": "frames a second of detections or a folder; a video is thinned to it",
        "size": "the WxH that detections refer to; by default from seqinfo.ini, or else the site's capture",
        "model": _MODEL_HELP,
        "start": "when the recording began, such as 2026-05-04T10:15:00+02:00; by default 1970",
        "report": "also write this HTML page, with the heat map, the paths and the counts",
        "alerts": "also print an alert message whenever a crowding level changes",
    },
    auto_shortflags=False,
)
def insights(
    _: Context,
    source: str,
    site: str = "",
    fps: str = "",
    size: str = "",
    model: str = "",
    start: str = "",
    report: str = "",
    alerts: bool = False,
) -> None:
    """Print a window message for each five minutes of a recording."""
    from thermocount._core import Window
    from thermocount.analysis.insights import DETECTION_SUFFIXES, Analysis, Notes
    from thermocount.analysis.stored_frames import is_stored
    from thermocount.site import load_site

    page = options.html_file("--report", report)
    path, analysis, warn = Path(source), Analysis(load_site(site), _time(start), Notes() if page else None), _Warner()
    if is_stored(source):
        steps = analysis.of_frames(source)
    elif path.suffix.lower() in DETECTION_SUFFIXES:
        steps = analysis.of_detections(path, options.rate(fps), options.pair("--size", size))
    else:
        steps = analysis.of_video(path, options.rate(fps), Path(model) if model else None)
    reported = []
    for message in analysis.messages(steps, lambda events: warn(path.name, events.warnings)):
        if alerts or isinstance(message, Window):
            print(message.to_json(), flush=True)
        reported += [message] if page else []
    if page and analysis.notes:
        from thermocount.analysis.insights_report import report_page

        options.write_page(page, report_page(path.name, analysis.site, reported, analysis.notes))


@task(
    help={
        "source": "a folder of pictures, or a video, of a chessboard held at several places and tilts",
        "board": "the inner corners, where four squares meet, as COLUMNSxROWS (default 9x6)",
    },
    auto_shortflags=False,
)
def calibrate_lens(_: Context, source: str, board: str = "9x6") -> None:
    """Print a site file with the "lens" that straightens the camera's picture."""
    from thermocount.analysis.lens import calibrate
    from thermocount.data.sources import open_source

    corners = options.pair("--board", board)
    if not corners or not 3 <= min(corners) <= max(corners) <= 100:
        raise UserError("--board needs 3 to 100 inner corners each way.")
    pictures = open_source(source, fps=2)
    found = calibrate(progress.track(pictures, "Finding the board", pictures.total), corners)
    progress.say(f"{found.views} views fit to {found.error_px:.2f} pixels.")
    if found.reach < _GOOD_REACH:
        progress.say("The board stayed away from the picture's corners, so they are a guess. Add views there.")
    print(json.dumps({"lens": found.lens}))


class _Warner:
    """Says each thing that is wrong with the picture once."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def __call__(self, name: str, codes: Iterable[str]) -> None:
        from thermocount._core import WARNINGS

        for code in sorted(set(codes) - self._said):
            self._said.add(code)
            progress.say(f"Warning: {name}: {WARNINGS[code]}")


def _time(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text or "1970-01-01")
    except ValueError:
        raise UserError(f'--start takes a time such as 2026-05-04T10:15:00+02:00, not "{text}".') from None
    if not 1970 <= moment.year < 3000:
        raise UserError("--start must be after 1970.")
    return max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
