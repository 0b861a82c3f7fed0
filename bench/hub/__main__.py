"""Measures the hub against its targets, and exits with 1 if one is missed. Run it in the repository's root."""

import argparse
import json
import sys
import tempfile
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bench.hub import chart, disk, intake, kills
from bench.hub.servers import Postgres, postgres
from thermocount.progress import say

_MOST_CHART_MS = 300
_MOST_CHART_RATIO = 3


def _url(server: Postgres | None, file: Path) -> str:
    return server.new_database() if server else f"sqlite:///{file}"


def _mqtt(folder: Path, server: Postgres | None, cameras: int | None) -> tuple[dict[str, Any], bool]:
    cameras = cameras or 1000
    outcome = intake.trial(folder, _url(server, folder / "hub.db"), cameras, seconds=60)
    return asdict(outcome), outcome.frames_a_second >= 0.98 * cameras and not outcome.frames_lost + outcome.windows_lost


def _chart(folder: Path, server: Postgres | None, cameras: int | None) -> tuple[dict[str, Any], bool]:
    week = chart.trial(folder, _url(server, folder / "week.db"), 1, days=7)
    year = chart.trial(folder, _url(server, folder / "year.db"), cameras or 100, days=365)
    met = all(year[n]["ms"] < min(_MOST_CHART_MS, _MOST_CHART_RATIO * week[n]["ms"]) for n in chart.WEEK_CHARTS)
    return {"week_stored": week, "year_stored": year}, met


def _zones(folder: Path, server: Postgres | None, _: int | None) -> tuple[dict[str, Any], bool]:
    """The most zones that a site file allows, which has no target."""
    return chart.trial(folder, _url(server, folder / "hub.db"), 1, days=365, zone_count=64), True


def _kills(folder: Path, server: Postgres | None, _: int | None) -> tuple[dict[str, Any], bool]:
    outcome = kills.trial(folder, server, kills=10, a_round=2500, cameras_answer=True)
    return asdict(outcome), not outcome.lost + outcome.doubled + outcome.wrong_sums


def _disk(folder: Path, server: Postgres | None, _: int | None) -> tuple[dict[str, Any], bool]:
    """Figures for sizing, which have no target."""
    return disk.trial(folder, _url(server, folder / "hub.db")), True


def main() -> int:
    parts = {"mqtt": _mqtt, "chart": _chart, "zones": _zones, "kills": _kills, "disk": _disk}
    parser = argparse.ArgumentParser(prog="python -m bench.hub", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--postgresql", action="store_true", help="instead of SQLite")
    parser.add_argument("--cameras", type=int, help="instead of the target's number, for mqtt and chart")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, postgres() if options.postgresql else nullcontext() as server:
        figures, met = parts[options.part](Path(folder), server, options.cameras)
    print(json.dumps(figures, indent=1))
    if not met:
        say("The target is missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
