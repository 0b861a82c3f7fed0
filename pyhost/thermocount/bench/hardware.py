"""The execution times that the plugin has recorded on a real camera."""

from dataclasses import dataclass

from thermocount.bench.line import fit_line
from thermocount.camera.vapix import Camera
from thermocount.errors import UserError


@dataclass(frozen=True)
class Timing:
    boxes: int
    frames: int
    mean_s: float
    min_s: float
    max_s: float


@dataclass(frozen=True)
class CameraCosts:
    width: int
    height: int
    base_s: float
    seconds_per_box: float | None
    samples: list[Timing]


def read_camera(camera: Camera) -> CameraCosts:
    reply = camera.plugin("GET", "viewer/timing")
    try:
        samples = [
            Timing(int(row["boxes"]), int(row["frames"]), *(float(row[key]) for key in ("mean_s", "min_s", "max_s")))
            for row in reply["samples"]
        ]
        size = int(reply["width"]), int(reply["height"])
    except (KeyError, TypeError, ValueError) as error:
        raise UserError("Its execution times are not in the form that ThermoCount sends.") from error
    if not samples:
        raise UserError("The network has not run on it yet. Try again when someone has been in view.")
    line = fit_line([s.boxes for s in samples], [s.mean_s for s in samples], [s.frames for s in samples])
    return CameraCosts(*size, line.base, line.per_box, samples)
