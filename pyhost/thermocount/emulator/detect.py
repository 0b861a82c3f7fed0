"""Pictures through the plugin's own binary, as a camera would process them."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thermocount.emulator.larod import Larod
from thermocount.emulator.launch import plain_command
from thermocount.errors import UserError
from thermocount.plugin.build import require_tools
from thermocount.plugin.eap import unpack
from thermocount.plugin.package import package
from thermocount.plugin.targets import target


def detect(
    pictures: Iterable[tuple[str, float | None, NDArray[np.uint8]]],
    arch: str,
    model: Path | None = None,
    site: Path | None = None,
    min_confidence: float | None = None,
) -> Iterator[str]:
    """A frame message for each (name, seconds into the video or None, grey picture)."""
    require_tools(arch, to_run=True)
    with tempfile.TemporaryDirectory(prefix="thermocount-") as scratch:
        folder = Path(scratch)
        unpack(package(arch, model, site, folder), folder)
        if min_confidence is not None:
            settings = json.loads((folder / "site.json").read_bytes()) if site else {}
            (folder / "site.json").write_text(json.dumps(settings | {"confidence": min_confidence}))
        command = [*plain_command(target(arch), folder, folder, "", []), "--detect"]
        pipe = subprocess.PIPE
        with Larod().link() as larod:
            environment = os.environ | {"STANDIN_LAROD_FD": str(larod)}
            plugin = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, pass_fds=[larod])
        with plugin:
            assert plugin.stdin and plugin.stdout
            for name, seconds, picture in pictures:
                with suppress(BrokenPipeError):
                    plugin.stdin.write(_packed(name, seconds, picture))
                    plugin.stdin.flush()
                if not (message := plugin.stdout.readline()):
                    cause = plugin.communicate()[1].decode(errors="replace").partition("\n")[0]
                    raise UserError(cause or f"The plugin stopped on {name}.")
                yield message.decode().rstrip("\n")


def _packed(name: str, seconds: float | None, picture: NDArray[np.uint8]) -> bytes:
    """As plugin_cpp/app/batch.h describes."""
    height, width = picture.shape
    text = name.encode(errors="replace")
    header = f"{width} {height} {-1 if seconds is None else round(seconds * 1e6)} {len(text)}\n"
    return header.encode() + text + picture.tobytes()
