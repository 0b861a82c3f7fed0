"""The application manager of the VAPIX stand-in. It refuses what a camera refuses, and runs what it installs."""

import re
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from thermocount.camera.vapix import DeviceInfo, version_numbers
from thermocount.emulator.device import Device
from thermocount.emulator.sensor import Video
from thermocount.errors import UserError
from thermocount.plugin import eap
from thermocount.plugin.manifest import Manifest, setup

# Gives each newly installed plugin its video.
VideoSource = Callable[[], Video]

# Stands for the signature that Axis appends, whose real form is not public.
SIGNATURE = b"signed by the stand-in"

_LOWEST_OS = {"1.5.0": (11, 8), "1.7.0": (11, 10), "1.7.1": (12, 0), "1.7.2": (12, 1), "2.0.0": (12, 10)}


class Applications:
    """Holds one application. Each call gives Axis's error number, or 0."""

    def __init__(self, camera: DeviceInfo, folder: Path, video: VideoSource, install_s: float) -> None:
        self._camera = camera
        self._folder = folder
        self._video = video
        self._install_s = install_s
        self._installed: dict[str, Any] = {}
        self._uploading = threading.Lock()
        self.allow_unsigned = camera.os < (12,)
        self.device: Device | None = None

    @property
    def running(self) -> bool:
        return bool(self.device and self.device.running)

    def upload(self, package: bytes) -> int:
        if not self._uploading.acquire(blocking=False):
            return 12
        try:
            return self._install(package)
        finally:
            self._uploading.release()

    def control(self, action: str, name: str) -> int:
        if not name or action not in ("start", "stop", "restart", "remove"):
            return 1
        if not self.device or name != self._installed["appName"]:
            return 4
        if action == "start" and self.running:
            return 6
        if action == "stop" and not self.running:
            return 7
        self.device.stop()
        if action in ("start", "restart"):
            self.device.start()
        if action == "remove":
            self.switch_off()
            self._installed = {}
            shutil.rmtree(self._folder / "package")
        return 0

    def switch_off(self) -> None:
        device, self.device = self.device, None
        if device:
            device.__exit__()

    def listing(self) -> str:
        reply = ElementTree.Element("reply", result="ok")
        if fields := self._installed:
            ElementTree.SubElement(
                reply,
                "application",
                Name=fields["appName"],
                NiceName=fields.get("friendlyName", fields["appName"]),
                Vendor=fields["vendor"],
                Version="{}.{}-{}".format(*fields["version"].split(".")),
                Status="Running" if self.running else "Stopped",
            )
        return ElementTree.tostring(reply, encoding="unicode")

    def _install(self, package: bytes) -> int:
        file = self._folder / "upload.eap"
        file.write_bytes(package)
        try:
            manifest, files = eap.read(file)
        except UserError:
            return 1
        if not _is_valid(manifest, files):
            return 29
        if not self._is_compatible(manifest):
            return 5
        if not (self.allow_unsigned or package.endswith(SIGNATURE)):
            return 2
        fields = setup(manifest)
        if self._installed and any(fields.get(key) != self._installed.get(key) for key in ("vendor", "vendorId")):
            return 27

        was_running = self.running
        self.switch_off()
        time.sleep(self._install_s)
        self.device, self._installed = Device(file, self._video(), self._folder / "package"), fields
        if was_running:
            self.device.start()
        return 0

    def _is_compatible(self, manifest: Manifest) -> bool:
        fields, schema, os = setup(manifest), manifest["schemaVersion"], self._camera.os
        if fields["architecture"] not in (self._camera.architecture, "all") or os < _LOWEST_OS[schema]:
            return False
        if schema != "2.0.0":
            return os < (13,)
        return any(
            version_numbers(span["min"]) <= os < (*version_numbers(span["max"]), 10**9)
            for span in fields["compatibleOsVersions"]
        )


def _is_valid(manifest: Manifest, files: dict[str, bytes]) -> bool:
    fields, schema = setup(manifest), manifest.get("schemaVersion")
    patterns = {
        "appName": r"[A-Za-z]\w{1,25}",
        "vendor": ".+",
        "version": r"\d+\.\d+\.\d+",
        "runMode": "respawn|once|never",
        "vendorId": "[A-Fa-f0-9]{10}" if schema == "2.0.0" else "",
        "embeddedSdkVersion": "" if schema == "2.0.0" else r"3\.0",
    }
    return (
        schema in _LOWEST_OS
        and all(re.fullmatch(pattern, str(fields.get(key, ""))) for key, pattern in patterns.items())
        and ("compatibleOsVersions" in fields) == (schema == "2.0.0")
        and f'APPNAME="{fields["appName"]}"\n'.encode() in files["package.conf"]
        and "param.conf" in files
        and bool(files.get("LICENSE"))
    )
