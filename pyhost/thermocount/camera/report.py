"""How one camera is doing."""

from dataclasses import dataclass, field
from typing import Any

from thermocount.camera.vapix import Camera, PluginSilentError
from thermocount.errors import UserError


@dataclass
class Report:
    host: str
    name: str = ""
    ok: bool = False
    # What is wrong, when not ok.
    error: str | None = None
    model: str | None = None
    os: str | None = None
    # What the camera says of itself, by subject.
    camera: dict[str, str] = field(default_factory=dict)
    version: str | None = None
    # The plugin's own status, when it answered.
    status: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)
    backup: str | None = None
    # The end of the camera's log, where that may explain the error.
    log: list[str] = field(default_factory=list)

    def line(self) -> str:
        label = f"{self.host} ({self.name})" if self.name else self.host
        if not (self.ok and self.status):
            return " ".join([f"{label}: FAILED. {self.error}", *self.notes])
        facts = [f"counting {self.status['count']} people"]
        facts += [f"{fps:.1f} fps"] if (fps := self.status["fps"]) else []
        # Release 0.1.0 has no levels.
        facts += [f"crowding {level}"] if (level := self.status.get("level")) else []
        facts += [f"broker {self.status['broker']['state']}", f"{self.version} on {self.model}, AXIS OS {self.os}"]
        return " ".join([f"{label}: {'; '.join(facts)}.", *problems(self.status), *self.notes])

    def details(self) -> dict[str, str]:
        """All that docs/first-trial.md asks for."""
        status = self.status or {}
        speed = f", {extime:.3f} s a frame" if (extime := status.get("extime")) else ""
        network = {"network": status["backend"] + speed} if "backend" in status else {}
        return self.camera | network | status.get("platform", {})


def problems(status: dict[str, Any]) -> list[str]:
    return [problem["message"] for problem in status["problems"]]


def is_counting(status: dict[str, Any]) -> bool:
    return status["state"] == "online" and status["count"] is not None


def why_not_counting(status: dict[str, Any]) -> str:
    return " ".join(["ThermoCount runs but is not counting.", *(problems(status) or ["It has had no usable video."])])


def look(camera: Camera, report: Report, details: bool = False) -> None:
    """Fills in `report`, changing nothing on the camera."""
    device = camera.device()
    report.model, report.os = device.model, device.os_version
    if details:
        report.camera = {"chip": f"{device.soc}, {device.architecture}", "palette": camera.palette()}
    try:
        report.status = camera.plugin("GET", "viewer/status")
    except PluginSilentError:
        # Only this needs an administrator.
        application = camera.application()
        if not application:
            raise UserError("ThermoCount is not installed. Run deploy.") from None
        if not application.running:
            raise UserError("ThermoCount is stopped. Start it on the camera's Apps page, or run deploy.") from None
        raise
    report.version = report.status["version"]
    if not is_counting(report.status):
        raise UserError(why_not_counting(report.status))
    report.ok = True
