"""A frame message for each picture, from the host's runtimes or from the plugin's own binary."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from thermocount import _core
from thermocount.data.sources import Shot


def on_host(
    shots: Iterable[Shot], in_sequence: bool, model: Path | None, site: _core.Site
) -> Iterator[tuple[Shot, str]]:
    from thermocount.detector import Detector

    detector = Detector(model)
    for result in detector.process(shots, detector.pipeline(site, in_sequence)):
        yield result.shot, result.message()


def in_plugin(
    shots: Iterable[Shot], in_sequence: bool, arch: str, model: Path | None, site: _core.Site
) -> Iterator[tuple[Shot, str]]:
    from thermocount.emulator.detect import detect

    sent, answered = itertools.tee(shots)
    with tempfile.TemporaryDirectory(prefix="thermocount-") as folder:
        site_file = Path(folder) / "site.json"
        site_file.write_text(site.to_json(), "utf-8")
        pictures = ((shot.name, shot.time_s if in_sequence else None, shot.picture) for shot in sent)
        for message in detect(pictures, arch, model, site_file):
            yield next(answered), message
