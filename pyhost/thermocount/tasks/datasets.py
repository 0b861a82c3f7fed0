"""The commands that make labelled pictures: simulate and collect."""

import re
from pathlib import Path

from invoke import Context, task

from thermocount.errors import UserError
from thermocount.progress import say, track
from thermocount.tasks import options

_MOST_PEOPLE = 1000


@task(
    iterable=["compose"],
    auto_shortflags=False,
    help={
        "out": "a new folder",
        "pictures": "write this many separate scenes, as a YOLO folder",
        "seconds": "without --pictures: the length of a video, written as a MOTChallenge sequence (default 30)",
        "people": "a number or, for pictures, a range such as 0-150 (default 16, or 0-60 for pictures)",
        "per_m2": "pack the people this densely, standing; no more are drawn than fill the view",
        "size": "WxH (default 384x288)",
        "fps": "of the video (default 8.3)",
        "mast": "the camera's height in metres",
        "tilt": "degrees below the horizontal",
        "fov": "degrees across the picture",
        "sun": "0 at night to 1 at noon, when people are colder than the ground",
        "compose": "paste this labelled set's real people into its empty pictures; can be repeated",
        "seed": "the same seed gives the same scenes",
    },
)
def simulate(
    _: Context,
    compose: list[str],
    out: str = "",
    pictures: str = "",
    seconds: str = "",
    people: str = "",
    per_m2: str = "",
    size: str = "384x288",
    fps: str = "",
    mast: str = "",
    tilt: str = "",
    fov: str = "",
    sun: str = "",
    seed: str = "",
) -> None:
    """Write simulated thermal scenes with exact labels. In pictures, whatever is not given varies."""
    from thermocount.data import synthesis
    from thermocount.data.formats import read_dataset
    from thermocount.data.simulator import Camera, Scene

    count = options.whole("--pictures", pictures, 1, 1_000_000)
    crowd = _people(people or ("0-60" if count else "16"))
    width, height = options.pair("--size", size) or (384, 288)
    if not 32 <= min(width, height) <= max(width, height) <= 2048:
        raise UserError("--size takes 32 to 2048 pixels each way.")
    if not count and (compose or crowd[0] != crowd[1]):
        raise UserError("--compose and a range of --people make pictures, not video. Add --pictures.")
    given = {
        "mast_m": options.number("--mast", mast, 1.5, 200),
        "tilt_deg": options.number("--tilt", tilt, 0, 90),
        "fov_deg": options.number("--fov", fov, 2, 140),
        "sun": options.number("--sun", sun, 0, 1),
    }
    fixed = {key: value for key, value in given.items() if value is not None}
    camera = Camera(width, height, **{key: value for key, value in fixed.items() if key != "sun"})
    packing = options.number("--per-m2", per_m2, 0.1, 10)
    if packing and compose:
        raise UserError("--per-m2 needs a simulated ground, which --compose has not.")
    scene = Scene(camera, crowd[0], fixed.get("sun", Scene.sun), seed=options.seed(seed), per_m2=packing)
    folder = _new_folder(out)
    if not count:
        length_s = options.number("--seconds", seconds, 0.1, 86_400) or 30
        synthesis.write_sequence(scene, options.rate(fps) or 8.3, length_s, folder)
    elif compose:
        datasets = [read_dataset(Path(each), "train") for each in compose]
        synthesis.write_pictures(
            synthesis.composed_pictures(datasets, (width, height), crowd, scene.seed), count, folder
        )
    else:
        synthesis.write_pictures(synthesis.simulated_pictures(scene, crowd, set(fixed)), count, folder)
    say(f"Wrote {folder}")


@task(
    auto_shortflags=False,
    help={
        "source": "a video, a folder of pictures, or a stream such as rtsp://camera/axis-media/media.amp",
        "out": "a new folder",
        "frames": "how many to keep (default 100)",
        "site": "a site file, for its lens and rotation",
        "model": "the .tflite or .onnx whose boxes the labels start from; by default the shipped model",
        "fps": "how many frames a second to look at (default 2)",
        "minutes": "how long to watch a stream (default 10); Ctrl-C ends it sooner",
    },
)
def collect(
    _: Context,
    source: str,
    out: str = "",
    frames: str = "",
    site: str = "",
    model: str = "",
    fps: str = "",
    minutes: str = "",
) -> None:
    """Pick varied and uncertain frames for labelling, with a model's boxes as a starting point."""
    from thermocount.analysis.collection import pick_frames, stream_pictures, write_picks
    from thermocount.data.sources import open_source
    from thermocount.detector import Detector
    from thermocount.model.runtimes import open_runtime
    from thermocount.site import load_site

    if not open_runtime(model).record.heads:
        raise UserError(f"--model {model} gives no boxes for the labels to start from. Give a detector.")
    folder, count, rate = _new_folder(out), options.whole("--frames", frames, 1, 2_000) or 100, options.rate(fps) or 2
    settings, detector = load_site(site), Detector(model or None)
    if "://" in source:
        seconds = 60 * (options.number("--minutes", minutes, 0.01, 10_080) or 10)
        pictures = track(stream_pictures(source, rate, seconds), "Watching", round(rate * seconds))
    else:
        shots = open_source(source, rate)
        pictures = (shot.picture for shot in track(shots, Path(source).name, shots.total))
    picks = pick_frames(pictures, detector, settings, count)
    write_picks(picks, detector, settings.confidence or detector.record.confidence, folder)
    say(f"Wrote {len(picks)} model-labelled frames to {folder}. Correct them, then run `train --data {folder}`.")


def _people(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", text)
    if not found or not int(found[1]) <= int(found[2] or found[1]) <= _MOST_PEOPLE:
        raise UserError(f'--people takes a number up to {_MOST_PEOPLE}, or a range such as 0-150, not "{text}".')
    return int(found[1]), int(found[2] or found[1])


def _new_folder(out: str) -> Path:
    if not out:
        raise UserError("Give --out a folder to write into.")
    if Path(out).exists() and any(Path(out).iterdir()):
        raise UserError(f"{out} is not empty. Choose a new folder, so that no labels are overwritten.")
    return Path(out)
