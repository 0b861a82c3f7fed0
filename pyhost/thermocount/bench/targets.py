"""The speed that the shipped model must reach on armv7hf, from bench/targets.json."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from thermocount.bench.job import BENCH, OURS, cost, cost_with_misses
from thermocount.bench.report import Report


@dataclass(frozen=True)
class Target:
    """`part` is the measurement that gives the figure: frame, peer or footprint."""

    name: str
    part: str
    measured: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least or 0) <= self.measured <= (self.at_most or self.measured)


def targets(report: Report) -> list[Target]:
    """Those for which the report has a figure."""
    if report.arch != "armv7hf" or not report.shipped:
        return []
    limits, figures = json.loads((BENCH / "targets.json").read_bytes()), dict(_figures(report))
    return [Target(name, measured=figures[name], **limit) for name, limit in limits.items() if name in figures]


def _figures(report: Report) -> Iterator[tuple[str, float]]:
    for costs in report.frames:
        yield f"M cycles for 100 people at {costs.size}", costs.cycles_at(100) / 1e6
        yield f"cycles for a further box at {costs.size}, at the steepest", costs.steepest_cycles_per_box()
    for network, comparison in report.comparisons.items():
        counts = {runtime: result.count for runtime, result in comparison.results.items()}
        if ours := counts.pop(OURS, None):
            for measure, note in ((cost, ""), (cost_with_misses, ", with misses")):
                yield (
                    f"lead over the best library on {network}{note}",
                    min(map(measure, counts.values())) / measure(ours),
                )
    if report.footprint:
        yield "M cycles from start to first count", report.footprint.start_cycles / 1e6
        yield "MB of memory at the peak", report.footprint.peak_memory_bytes / 1e6
