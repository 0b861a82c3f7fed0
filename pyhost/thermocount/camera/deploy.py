"""Takes one camera from whatever it has to counting."""

import contextlib
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thermocount.camera import refusals, settings
from thermocount.camera.address import file_stem
from thermocount.camera.connection import NoReplyError
from thermocount.camera.packages import Packages
from thermocount.camera.refusals import RefusalError
from thermocount.camera.report import Report, is_counting, why_not_counting
from thermocount.camera.settings import Settings
from thermocount.camera.vapix import Application, Camera, PluginSilentError
from thermocount.errors import UserError
from thermocount.progress import say

_POLL_S = 0.5
_BROKER_PATIENCE_S = 10
_LOG_LINES = 10


@dataclass(frozen=True)
class Options:
    packages: Packages
    backups: Path
    allow_unsigned: bool = False
    replace_drawn: bool = False
    # How long the plugin may take to answer, and then to count.
    wait_s: float = 60


class Deployment:
    def __init__(self, camera: Camera, report: Report, options: Options) -> None:
        self._camera = camera
        self._report = report
        self._options = options

    def run(self, wanted: Settings) -> None:
        """Fills in the report as it goes; a UserError says where it stopped."""
        device = self._camera.device()
        self._report.model, self._report.os = device.model, device.os_version
        eap, version = self._options.packages.choose(device)
        before = self._camera.application()
        backup = self._back_up(before)
        say(f"{self._report.host}: installing {eap.name}, which can take a few minutes")
        try:
            self._install(eap, version, before)
            self._report.version = version
            self._start()
            self._configure(wanted, backup, device.model)
            self._confirm_counting()
        except RefusalError as refusal:
            if refusal.code in (refusals.COULD_NOT_START, refusals.UNSPECIFIED):
                self._attach_log(whole_system=True)
            raise
        except PluginSilentError as error:
            self._attach_log(whole_system=False)
            raise UserError("ThermoCount is installed but does not stay running. Its log should say why.") from error
        self._report.ok = True

    def _back_up(self, installed: Application | None) -> Settings:
        if not installed:
            return {}
        try:
            current = self._camera.plugin("GET", "admin/settings")
        except PluginSilentError:
            # The upgrade may be the cure, and it leaves the settings on the camera.
            self._report.notes.append("The old version did not answer, so its settings were not backed up.")
            return {}
        stem = file_stem(self._camera.address)
        self._report.backup = str(settings.save_backup(current, self._options.backups, stem))
        return current

    def _install(self, eap: Path, version: str, before: Application | None) -> None:
        try:
            self._upload(eap)
        except (RefusalError, NoReplyError) as error:
            if isinstance(error, RefusalError) and error.code != refusals.TIMED_OUT:
                raise
            # Only a change of version shows that an upload which timed out went through.
            after = self._camera.application()
            if not after or after.version != version or (before and before.version == version):
                raise

    def _upload(self, eap: Path) -> None:
        try:
            self._camera.upload(eap)
        except RefusalError as refusal:
            if refusal.code != refusals.UNSIGNED or not self._options.allow_unsigned:
                raise
            self._camera.allow_unsigned()
            self._report.notes.append("The camera now allows unsigned applications.")
            self._camera.upload(eap)

    def _start(self) -> None:
        try:
            self._camera.control("start")
        except RefusalError as refusal:
            # After a timeout, waiting for the plugin shows what happened.
            if refusal.code not in (refusals.ALREADY_RUNNING, refusals.TIMED_OUT):
                raise

    def _configure(self, wanted: Settings, backup: Settings, model: str) -> None:
        current = self._get_when_up("admin/settings", time.monotonic() + self._options.wait_s)
        if settings.drawn(backup) and not settings.drawn(current):
            current = backup
            self._camera.plugin("PUT", "admin/settings", backup)
            self._report.notes.append("The upgrade lost the settings; all but passwords are back from the backup.")
        patch, kept = settings.changes(current, wanted, model, self._options.replace_drawn)
        if patch:
            self._camera.plugin("PATCH", "admin/settings", patch)
        if kept:
            self._report.notes.append(f"Kept the camera's own {' and '.join(kept)}; --replace-drawn takes the file's.")

    def _confirm_counting(self) -> None:
        """Waits for the frame count to rise under the new settings, and a little for the broker."""
        started = time.monotonic()
        deadline = started + self._options.wait_s
        frames = None
        while True:
            status = self._report.status = self._get_when_up("viewer/status", deadline)
            # The count falls when a plugin that has crashed is started again.
            frames = status["frames"] if frames is None else min(frames, status["frames"])
            counting = is_counting(status) and status["frames"] > frames
            awaiting_broker = status["broker"]["state"] == "connecting"
            if counting and not (awaiting_broker and time.monotonic() < started + _BROKER_PATIENCE_S):
                return
            if not counting and time.monotonic() > deadline:
                raise UserError(why_not_counting(status))
            time.sleep(_POLL_S)

    def _get_when_up(self, path: str, deadline: float) -> dict[str, Any]:
        while time.monotonic() < deadline:
            with contextlib.suppress(PluginSilentError):
                return self._camera.plugin("GET", path)
            time.sleep(_POLL_S)
        return self._camera.plugin("GET", path)

    def _attach_log(self, whole_system: bool) -> None:
        with contextlib.suppress(UserError):
            self._report.log = self._camera.log(whole_system)[-_LOG_LINES:]
