"""Times a week's chart on a database of one week of one camera, and on one of a year of a hundred."""

import json
import statistics
from pathlib import Path

from sqlalchemy import text

from bench.hub.fleet import NEW_YEAR_S, window
from bench.hub.servers import HubProcess, metrics_of
from thermocount.hub.store import cameras, windows
from thermocount.hub.store.database import opened
from thermocount.hub.store.windows import WindowRecord
from thermocount.hub.times import DAY_S, iso
from thermocount.progress import track

_TURNS = 21
_WEEK_S = NEW_YEAR_S + 180 * DAY_S
_WEEK = f"from={iso(_WEEK_S)}&to={iso(_WEEK_S + 7 * DAY_S)}"
WEEK_CHARTS = {"week by hour": f"windows?every=hour&{_WEEK}", "week by 5 minutes": f"windows?every=300&{_WEEK}"}
_OTHERS = {"week as stored": f"windows?{_WEEK}", "all by day": "windows?every=day", "usual week": "usual"}
_COPIED = {"windows": "start_s, sequence, message", "hours": "start_s, totals"}


def fill(url: str, camera_count: int, days: int, zone_count: int) -> None:
    """The first camera's windows take the hub's own path, and the database copies them for the others."""
    first_s = _WEEK_S if days == 7 else NEW_YEAR_S
    names = [f"camera{number:03}" for number in range(camera_count)]
    zones = {f"zone {number}": window(1)["zones"]["steps"] for number in range(zone_count)}
    with opened(url) as database:
        for day in track(range(days), "Storing days"):
            starts = range(first_s + day * DAY_S, first_s + (day + 1) * DAY_S, 300)
            texts = (json.dumps(window(1 + (start_s - first_s) // 300, start_s, zones=zones)) for start_s in starts)
            with database.writing() as connection:
                windows.add(connection, [WindowRecord.of(names[0], message) for message in texts])
        for name in track(names[1:], "Storing cameras"):
            with database.writing() as connection:
                for table, columns in _COPIED.items():
                    copy = f"INSERT INTO {table} SELECT :name, {columns} FROM {table} WHERE camera = :first"
                    connection.execute(text(copy), {"name": name, "first": names[0]})
        with database.writing() as connection:
            row = {"source": "rest", "name": "", "heard_ms": None, "silent": False, "retired": False}
            cameras.save(connection, [row | {"id": name} for name in names])


def trial(folder: Path, url: str, camera_count: int, days: int, zone_count: int = 1) -> dict[str, dict[str, float]]:
    """For each request, its median time and the hub's mean CPU time. Each turn asks for another camera."""
    fill(url, camera_count, days, zone_count)
    with HubProcess(folder, f'database = "{url}"') as hub:

        def seconds(query: str, turn: int) -> float:
            reply = hub.http.get(f"api/cameras/camera{turn * 7 % camera_count:03}/{query}").raise_for_status()
            if "windows" in query and len(reply.json()) < 7:
                raise RuntimeError(f"{query} gave too few windows.")
            return reply.elapsed.total_seconds()

        def timed(query: str) -> dict[str, float]:
            before_s = metrics_of(hub.http)["process_cpu_seconds_total"]
            median_s = statistics.median(seconds(query, turn) for turn in range(_TURNS))
            cpu_s = (metrics_of(hub.http)["process_cpu_seconds_total"] - before_s) / _TURNS
            return {"ms": round(1000 * median_s, 1), "cpu_ms": round(1000 * cpu_s, 1)}

        return {name: timed(query) for name, query in (WEEK_CHARTS | _OTHERS).items()}
