"""Times `deploy` to one stand-in camera and to 50, each of which takes 10 s to install. Fails above 3x.

Every stand-in runs the uploaded host build until it counts. Real cameras each have a processor and these share this
machine's, so they are given light work.
"""

import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from thermocount.camera.login import PASSWORD_VARIABLE
from thermocount.camera.vapix import DeviceInfo
from thermocount.data.simulator import square
from thermocount.emulator.sensor import Frame
from thermocount.emulator.vapix import ACCOUNTS, StandInCamera
from thermocount.plugin.package import package

CAMERAS = 50
INSTALL_S = 10
TARGET_RATIO = 3
LIGHT_WORK = '{"capture": [160, 120], "max_fps": 1}'


def deploy_s(count: int, eap: Path, folder: Path) -> float:
    pictures = [Frame(frame.picture, interval_s=1) for frame in itertools.islice(square(160, 120, 1, 0), 20)]
    model = DeviceInfo("Q1951-E", "host", "11.11.192")
    with contextlib.ExitStack() as running:
        command: list[str | Path] = [Path(sys.executable).with_name("thermocount"), "deploy", "--eap", eap]
        for number in range(count):
            camera = StandInCamera(folder / str(number), lambda: itertools.cycle(pictures), model, install_s=INSTALL_S)
            command += ["--host", running.enter_context(camera).host]
        started = time.monotonic()
        environment = os.environ | {PASSWORD_VARIABLE: ACCOUNTS["root"].password}
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        return time.monotonic() - started


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "site.json").write_text(LIGHT_WORK)
        eap = package("host", site=folder / "site.json", out=folder)
        one, many = deploy_s(1, eap, folder / "one"), deploy_s(CAMERAS, eap, folder / "many")
    print(f"1 camera: {one:.1f} s; {CAMERAS} cameras: {many:.1f} s; {many / one:.2f}x (target {TARGET_RATIO}x)")
    return int(many > TARGET_RATIO * one)


if __name__ == "__main__":
    sys.exit(main())
