"""A frame message for each picture, from the host's runtimes or from the plugin's own binary."""

import itertools
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from thermocount import _core
from thermocount.data.sources import Shot


class Answer(NamedTuple):
    shot: Shot
    message: str
    warnings: list[str]
    crowd_map: str | None = None


def frame_answers(
    shots: Iterable[Shot],
    in_sequence: bool,
    model: Path | None,
    site: _core.Site,
    arch: str = "",
    with_map: bool = False,
) -> Iterator[Answer]:
    """With `arch`, from the plugin's own binary, which gives no map."""
    if arch:
        return _in_plugin(shots, in_sequence, arch, model, site)
    return _on_host(shots, in_sequence, model, site, with_map)


def _on_host(
    shots: Iterable[Shot], in_sequence: bool, model: Path | None, site: _core.Site, with_map: bool
) -> Iterator[Answer]:
    from thermocount.detector import Detector

    detector = Detector(model)
    for result in detector.process(shots, detector.pipeline(site, in_sequence)):
        events = result.events
        yield Answer(result.shot, result.message(), events.warnings, events.map_json() if with_map else None)


def _in_plugin(
    shots: Iterable[Shot], in_sequence: bool, arch: str, model: Path | None, site: _core.Site
) -> Iterator[Answer]:
    from thermocount.emulator.detect import detect

    sent, answered = itertools.tee(shots)
    with tempfile.TemporaryDirectory(prefix="thermocount-") as folder:
        site_file = Path(folder) / "site.json"
        site_file.write_text(site.to_json(), "utf-8")
        pictures = ((shot.name, shot.time_s if in_sequence else None, shot.picture) for shot in sent)
        for message in detect(pictures, arch, model, site_file):
            yield Answer(next(answered), message, json.loads(message)["warnings"])
