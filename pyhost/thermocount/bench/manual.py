"""Keeps the figures in docs/performance.md as `bench` measured them."""

import re

from thermocount.bench.plot import plot_frames
from thermocount.bench.report import Report
from thermocount.bench.tables import tables
from thermocount.paths import IN_CHECKOUT, SOURCES

MANUAL = SOURCES / "docs" / "performance.md"
_PLOT = SOURCES / "docs" / "performance.png"


def update_manual(report: Report) -> None:
    """Each table stands between <!-- its name --> and <!-- end -->. Those that were not measured stay."""
    if not IN_CHECKOUT:
        return
    made = tables(report)

    def filled(place: re.Match[str]) -> str:
        return f"<!-- {place[1]} -->\n{made[place[1]]}\n<!-- end -->" if place[1] in made else place[0]

    MANUAL.write_text(re.sub(r"<!-- ([\w ]+) -->.*?<!-- end -->", filled, MANUAL.read_text(), flags=re.DOTALL))
    if report.arch == "armv7hf" and len(report.frames) > 1:
        plot_frames(report.frames, _PLOT)
