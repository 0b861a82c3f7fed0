"""Windows and alerts from a video or from stored boxes, as the camera would have sent them."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from thermocount import _core
from thermocount.analysis import stored_frames
from thermocount.data.sources import Grey, open_sequence
from thermocount.errors import UserError
from thermocount.progress import say, track
from thermocount.replay import Recording, new_scene, replay

DETECTION_SUFFIXES = (".txt", ".csv", ".tsv")
_MOST_PATHS = 1000
_MOST_SAMPLES = 4000
_MOST_BACKDROPS = 32
_PATH_STEP_PX = 3


class Thinned(list[Any]):
    """An even sample of a stream of any length: when it is full, every other item goes."""

    def __init__(self, most: int) -> None:
        self._most, self._step, self._seen = most, 1, -1

    def wants_next(self) -> bool:
        self._seen += 1
        if len(self) >= self._most and self._seen % (2 * self._step) == 0:
            del self[1::2]
            self._step *= 2
        return self._seen % self._step == 0


@dataclass
class Notes:
    """What a report shows beside the windows."""

    size: tuple[int, int] = (1, 1)
    backdrops: Thinned = field(default_factory=lambda: Thinned(_MOST_BACKDROPS))
    counts: Thinned = field(default_factory=lambda: Thinned(_MOST_SAMPLES))
    paths: dict[int, list[tuple[float, float]]] = field(default_factory=dict)
    crossings: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, time_s: float, events: _core.Events) -> None:
        frame = json.loads(events.frame_json())
        if frame["width"]:
            self.size = frame["width"], frame["height"]
        if self.counts.wants_next():
            self.counts.append((time_s, frame["count"]))
        for crossing in events.crossings:
            if crossing.class_name == "person":
                self.crossings[crossing.line, crossing.direction].append(crossing.time_s)
        for result in frame["results"]:
            if result["class"] == "person" and "id" in result:
                self._extend_path(result["id"], result["bbox"])

    def _extend_path(self, person: int, box: list[float]) -> None:
        feet = (box[0] + box[2]) / 2, box[3]
        path = self.paths.setdefault(person, [feet])
        if abs(feet[0] - path[-1][0]) + abs(feet[1] - path[-1][1]) >= _PATH_STEP_PX:
            path.append(feet)
        if len(self.paths) > _MOST_PATHS:
            del self.paths[next(iter(self.paths))]

    def backdrop(self) -> Grey | None:
        """The scene without its passers-by."""
        alike = [picture for picture in self.backdrops if picture.shape[::-1] == self.size]
        return np.median(alike, axis=0).astype(np.uint8) if alike else None


@dataclass
class Analysis:
    """Of one source: pass its events to `messages`."""

    site: _core.Site
    start_s: float = 0
    notes: Notes | None = None
    _ending: tuple[_core.Scene, float] | None = None

    def of_detections(self, path: Path, fps: float | None, size: tuple[int, int] | None) -> Iterator[_core.Events]:
        width, height = json.loads(self.site.to_json())["capture"]
        recording, scene = Recording.read(path, fps, size, (width, height)), new_scene(self.site)
        if not recording.frames:
            raise UserError(f"{path} has no rows, so there is no time to report on.")
        for frame, events in track(replay(recording, scene, self.start_s), path.name, len(recording.frames)):
            if self.notes:
                self.notes.add(self.start_s + recording.time_s(frame), events)
            yield events
        self._ending = scene, self.start_s + recording.time_s(recording.frames[-1]) + recording.step_s

    def of_frames(self, source: str) -> Iterator[_core.Events]:
        scene, before_s, step_s, warned = stored_frames.scene_for(self.site), None, 0.0, False
        frames = track(stored_frames.read_frames(source), "Frames")
        for time_s, events, had_density in stored_frames.replay_frames(frames, scene, self.start_s):
            if had_density and not warned:
                warned = True
                say("Warning: some people were counted by density. Messages keep only boxes, so counts will be lower.")
            if before_s is not None and time_s > before_s:
                step_s = min(time_s - before_s, step_s or math.inf)
                self._ending = scene, time_s + step_s
            before_s = time_s
            if self.notes:
                self.notes.add(time_s, events)
            yield events
        if not self._ending:
            raise UserError("The frame messages span no time. For a folder of pictures, give `detect` --fps.")

    def of_video(self, path: Path, fps: float | None, model: Path | None) -> Iterator[_core.Events]:
        from thermocount.detector import Detector

        source, detector = open_sequence(path, fps), Detector(model)
        pipeline = detector.pipeline(self.site, video=True)
        for shot, events, *_ in detector.process(track(source, path.name, source.total), pipeline, self.start_s):
            self._ending = pipeline.scene, self.start_s + shot.time_s + 1 / (source.fps or 1)
            if self.notes:
                self.notes.add(self.start_s + shot.time_s, events)
                if self.notes.backdrops.wants_next():
                    self.notes.backdrops.append(_core.correct(shot.picture, self.site))
            yield events

    def messages(
        self, steps: Iterator[_core.Events], watch: Callable[[_core.Events], None]
    ) -> Iterator[_core.Window | _core.Alert]:
        """In order of time. The last, partial window too, even if the source then turns out to be damaged."""
        fault = None
        try:
            for events in steps:
                watch(events)
                if window := events.window:
                    yield window
                yield from events.alerts
        except UserError as error:
            fault = error
        if self._ending:
            scene, end_s = self._ending
            yield from scene.finish(end_s)
        if fault:
            raise fault
