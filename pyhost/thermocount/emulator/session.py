"""What `run` does: one emulated camera with its page, until the user stops it."""

import socket
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from thermocount.emulator import proxy
from thermocount.emulator.device import Device
from thermocount.emulator.playback import looped
from thermocount.errors import UserError
from thermocount.plugin.build import require_tools
from thermocount.plugin.package import package
from thermocount.progress import say
from thermocount.site import load_site

_POLL_S = 0.1


@contextmanager
def emulated_camera(
    source: Path | None, eap: Path | None, arch: str, site: Path | None, port: int | None, in_container: bool = False
) -> Iterator[tuple[Device, str]]:
    """The running device and its page's address. The user's files are checked before the slow build."""
    frames = looped(source) if source else None
    settings = load_site(site) if site else None
    if not eap:
        require_tools(arch, to_run=True)
    with ExitStack() as stack:
        server = stack.enter_context(proxy.listen(port, in_container))
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="thermocount-")))
        device = Device(eap or package(arch, out=scratch), frames)
        # The same camera to a broker each time, and another one on another port.
        device.id = f"02{zlib.crc32(f'{socket.gethostname()}:{server.server_port}'.encode()):010x}"
        if settings and site:
            # As it is, since the checked form leaves the password out.
            (device.localdata / "site.json").write_bytes(site.read_bytes())
        device.on_log = say
        stack.enter_context(device)
        address = stack.enter_context(proxy.serve(device, server))
        _wait_for_page(device)
        yield device, address


def wait_for_end(device: Device) -> None:
    """Only ever ends by an exception: Ctrl-C, or the plugin's or the source's failure."""
    while True:
        _check(device)
        time.sleep(_POLL_S)


def _wait_for_page(device: Device) -> None:
    while True:
        _check(device)
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", device.plugin_port)) == 0:
                return
        time.sleep(_POLL_S)


def _check(device: Device) -> None:
    if device.sensor.failure:
        raise device.sensor.failure
    if device.running:
        return
    if device.exit_code == 1:
        # The plugin has said why, in one line.
        raise SystemExit(1)
    raise UserError(f"The plugin stopped with exit code {device.exit_code}.")
