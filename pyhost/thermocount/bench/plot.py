"""Draws execution time against box count."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from thermocount.bench.frames import FrameCosts
from thermocount.bench.hardware import CameraCosts
from thermocount.bench.line import Line
from thermocount.errors import UserError

# A name, box counts, their costs, and the line through them.
_Series = tuple[str, list[int], list[float], Line]


def plot_frames(measured: Sequence[FrameCosts], path: Path) -> None:
    series = [
        (
            f"{costs.size}: {costs.base_cycles / 1e6:.1f} M + {costs.cycles_per_box:,} a box",
            [frame.boxes for frame in costs.frames],
            [frame.cycles / 1e6 for frame in costs.frames],
            Line(costs.base_cycles / 1e6, costs.cycles_per_box / 1e6),
        )
        for costs in measured
    ]
    unit = "modelled Cortex-A9 cycles" if measured[0].arch == "armv7hf" else "aarch64 instructions"
    _save(series, f"Millions of {unit}", path)


def plot_camera(costs: CameraCosts, path: Path) -> None:
    boxes, seconds = [sample.boxes for sample in costs.samples], [sample.mean_s for sample in costs.samples]
    _save(
        [(f"{costs.width}x{costs.height}", boxes, seconds, Line(costs.base_s, costs.seconds_per_box))], "Seconds", path
    )


def _save(series: Sequence[_Series], unit: str, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, boxes, costs, line in series:
        (points,) = axes.plot(boxes, costs, "o", label=name, clip_on=False)
        axes.axline((0, line.base), slope=line.per_box or 0, color=points.get_color(), linewidth=1)
    top = 1.15 * max(max(costs) for _, _, costs, _ in series)
    axes.set(title="A whole frame, from pixels to the message", xlabel="Boxes", ylabel=unit, ylim=(0, top))
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        figure.savefig(path, dpi=110)
    except ValueError as error:
        raise UserError(f"{path}: a plot's name must end in .png, .svg or .pdf.") from error
