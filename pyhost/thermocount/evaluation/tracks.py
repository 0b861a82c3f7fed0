"""Scores for tracks and line counts on a labelled MOTChallenge sequence."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import motrics
import numpy as np

from thermocount import _core
from thermocount.data import mot
from thermocount.data.sources import Thinner, open_source
from thermocount.errors import UserError
from thermocount.evaluation.track_crossings import THIRDS, Crossed, CrossingScores, labelled_crossings, score_crossings
from thermocount.progress import track
from thermocount.replay import Recording, new_scene, people_tracked, replay
from thermocount.site import load_site

SENSOR_FPS = 8.3
# Riders, people who never move, distractors and reflections: a match with one is neither right nor wrong.
_UNSCORED_CLASSES = (2, 7, 8, 12)


class Followed(NamedTuple):
    """What a tracker and a line counter made of some frames."""

    frames: list[int]
    tracks: mot.Table
    crossings: list[Crossed]


@dataclass(frozen=True)
class SequenceScores:
    name: str
    fps: float
    hota: float
    idf1: float
    crossings: CrossingScores


class Truth:
    """A sequence's labels, ready to score many runs."""

    def __init__(self, sequence: mot.Sequence, lines: list[dict[str, Any]] = THIRDS) -> None:
        self.sequence = sequence
        self._labels = sequence.table("gt")
        self._people = self._labels[(self._labels[:, mot.SCORE] > 0) & (self._labels[:, mot.CLASS] == mot.PEDESTRIAN)]
        unscored = self._labels[np.isin(self._labels[:, mot.CLASS], _UNSCORED_CLASSES)]
        self._crossings = labelled_crossings(self._people, lines, sequence.size, sequence.fps)
        self._unscored_crossings = labelled_crossings(unscored, lines, sequence.size, sequence.fps)

    def track_scores(self, followed: Followed) -> tuple[float, float]:
        """HOTA and IDF1, from 0 to 1, on the frames that were followed."""
        frames = followed.frames
        tracks = map(_without_unscored, mot.by_frame(followed.tracks, frames), mot.by_frame(self._labels, frames))
        both = (*_ids_and_boxes(mot.by_frame(self._people, frames)), *_ids_and_boxes(tracks))
        return motrics.compute_hota(*both).hota, motrics.compute_identity(*both).idf1

    def crossing_scores(self, counted: list[Crossed], from_s: float = 0) -> CrossingScores:
        actual, counted = ([one for one in some if one.time_s >= from_s] for some in (self._crossings, counted))
        return score_crossings(actual, counted, self._unscored_crossings)


def evaluate_sequence(
    folder: Path, model: Path | None = None, fps: float | None = None, site: Path | None = None, from_s: float = 0
) -> SequenceScores:
    """From its video through `model`, by default at the sensor's rate; or, with no video, from its det.txt.

    The first `from_s` seconds are followed but not scored.
    """
    sequence = mot.Sequence.read(folder)
    settings = json.loads(load_site(site).to_json())
    settings["lines"] = settings["lines"] or THIRDS
    truth, scored_site = Truth(sequence, settings["lines"]), _core.Site(json.dumps(settings))
    fps = min(fps or (SENSOR_FPS if sequence.video else sequence.fps), sequence.fps)
    if sequence.video:
        followed = _follow_video(sequence, sequence.video, model, fps, scored_site)
    else:
        recording = Recording(sequence.table("det"), frames_at(sequence, fps), sequence.fps, sequence.size)
        followed = follow(recording, scored_site)
    scored = followed._replace(frames=[frame for frame in followed.frames if frame > from_s * sequence.fps])
    return SequenceScores(
        folder.name, fps, *truth.track_scores(scored), truth.crossing_scores(scored.crossings, from_s)
    )


def frames_at(sequence: mot.Sequence, fps: float) -> list[int]:
    thinner = Thinner(fps, sequence.fps)
    return [frame + 1 for frame in range(sequence.length) if thinner.keeps(frame / sequence.fps)]


def follow(recording: Recording, site: _core.Site, tuning: Mapping[str, float] | None = None) -> Followed:
    scene = new_scene(site, tuning)
    return _gather(replay(recording, scene), scene, person=0)


def _follow_video(sequence: mot.Sequence, video: Path, model: Path | None, fps: float, site: _core.Site) -> Followed:
    from thermocount.detector import Detector

    detector = Detector(model)
    if "person" not in detector.record.classes:
        raise UserError(f'{model} has no class "person".')
    pipeline = detector.pipeline(site, video=True)
    source, thinner = open_source(video, sequence.fps), Thinner(fps, sequence.fps)
    shots = (shot for shot in track(source, sequence.folder.name, source.total) if thinner.keeps(shot.time_s))
    steps = (
        (round(result.shot.time_s * sequence.fps) + 1, result.events) for result in detector.process(shots, pipeline)
    )
    return _gather(steps, pipeline.scene, detector.record.classes.index("person"))


def _gather(steps: Iterator[tuple[int, _core.Events]], scene: _core.Scene, person: int) -> Followed:
    frames, tables, crossings = [], [np.empty((0, 8))], []
    for frame, events in steps:
        frames.append(frame)
        tables.append(people_tracked(scene, frame, person))
        crossings += [Crossed(c.line, c.direction, c.time_s) for c in events.crossings if c.class_name == "person"]
    return Followed(frames, np.concatenate(tables), crossings)


def _without_unscored(tracks: mot.Table, labels: mot.Table) -> mot.Table:
    unscored = [kind in _UNSCORED_CLASSES for kind in labels[:, mot.CLASS].tolist()]
    if not any(unscored):
        return tracks
    matches = motrics.match_boxes(_boxes(labels), _boxes(tracks)).matches
    return np.delete(tracks, [found for label, found in matches if unscored[label]], axis=0)


def _ids_and_boxes(tables: Iterable[mot.Table]) -> tuple[list[list[int]], list[np.ndarray]]:
    frames = list(tables)
    return [table[:, mot.ID].astype(int).tolist() for table in frames], [_boxes(table) for table in frames]


def _boxes(table: mot.Table) -> np.ndarray:
    return np.ascontiguousarray(table[:, mot.BOX])
