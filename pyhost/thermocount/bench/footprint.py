"""What the packaged plugin itself needs: cycles to its first count, and memory."""

import itertools
import json
import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import httpx

from thermocount.bench.job import BENCH, cost
from thermocount.data.simulator import square
from thermocount.emulator.cycles import counter_arguments, read_counts
from thermocount.emulator.device import Device
from thermocount.emulator.sensor import SENSOR_FPS
from thermocount.errors import UserError
from thermocount.plugin.build import build_targets
from thermocount.plugin.package import package

SIZE = (640, 480)

_MEMORY_FRAMES = 20
_PATIENCE_S = 120
# Each question is charged to the plugin, so they are few.
_POLL_S = 0.5


@dataclass(frozen=True)
class Footprint:
    start_cycles: int
    peak_memory_bytes: int


def measure_footprint(model: Path, arch: str) -> Footprint:
    """With the benchmark's site, at the larger picture size."""
    with tempfile.TemporaryDirectory(prefix="thermocount-") as scratch:
        folder = Path(scratch)
        site = folder / "site.json"
        site.write_text(json.dumps(json.loads((BENCH / "site.json").read_bytes()) | {"capture": SIZE}))
        return Footprint(
            _start_cycles(package(arch, model, site, folder), folder / "counts.jsonl"),
            _peak_memory(package("host", model, site, folder)),
        )


def _start_cycles(eap: Path, counts: Path) -> int:
    """The whole life of a plugin that gets one frame, so its stopping is counted too."""
    device = _device(eap, frames=1)
    marker = build_targets(device.target.name, "bench_exit_marker") / "libbench_exit_marker.so"
    device.qemu_options = [*counter_arguments(counts, cache=False), "-E", f"LD_PRELOAD={marker}"]
    with device:
        _wait_for_frames(device, 1)
    return cost(read_counts(counts)[-1])


def _peak_memory(eap: Path) -> int:
    """Of the host's build, since under QEMU the emulator's own memory would hide the plugin's."""
    with _device(eap, _MEMORY_FRAMES) as device:
        _wait_for_frames(device, _MEMORY_FRAMES)
        _get(device, "admin/picture.jpg")
        (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{device.pid}/status").read_text())
    return int(kilobytes) * 1024


def _device(eap: Path, frames: int) -> Device:
    return Device(eap, [frame.picture for frame in itertools.islice(square(*SIZE, SENSOR_FPS, 0), frames)])


def _get(device: Device, path: str) -> httpx.Response:
    url = f"http://127.0.0.1:{device.plugin_port}/local/thermocount/api/{path}"
    return httpx.get(url, timeout=_PATIENCE_S, trust_env=False).raise_for_status()


def _wait_for_frames(device: Device, frames: int) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while device.running and time.monotonic() < deadline:
        time.sleep(_POLL_S)
        try:
            if _get(device, "viewer/status").json()["frames"] >= frames:
                return
        except httpx.ConnectError:
            continue
    raise UserError(f"The plugin did not count. Its last words: {' '.join(device.log[-1:])}")
