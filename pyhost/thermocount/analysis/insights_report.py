"""One self-contained HTML page: where people stood and walked, and how many, over time."""

import functools
import io
import json
import operator
from datetime import UTC, datetime
from html import escape
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from thermocount import _core
from thermocount.analysis.insights import Notes
from thermocount.html_page import image, page, shown, table

_DAY_S = 86400
_WAYS = {"leftwards": "#4cc2ff", "rightwards": "#ff8a3d"}
_PLOT_STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "date.converter": "concise",
}


def report_page(source: str, site: _core.Site, messages: list[_core.Window | _core.Alert], notes: Notes) -> str:
    windows = [message for message in messages if isinstance(message, _core.Window)]
    alerts = [json.loads(message.to_json()) for message in messages if isinstance(message, _core.Alert)]
    settings = json.loads(site.to_json())
    total = json.loads(functools.reduce(operator.add, windows).to_json())
    with matplotlib.rc_context(_PLOT_STYLE):
        heat, paths, counts = _heat(total, settings, notes), _paths(settings, notes), _counts(notes)
    figures = {
        "people on average": shown(total["people"]["mean"]),
        "people at the peak": shown(total["people"]["max"]),
        "walking speed": shown(total["speed_mps"], " m/s", 2),
        "time in view": shown(total["dwell_s"], " s"),
        f"keep {settings['distancing_m']:g} m apart": shown(total["distancing_pct"], "%"),
    }
    lines = [[name, line["left"], line["right"]] for name, line in total["lines"].items()]
    zones = [
        [name, zone["mean"], zone["max"], zone["visits"], zone["dwell_s"]] for name, zone in total["zones"].items()
    ]
    reason = total["reason"] or ("" if settings["ground"] else 'the site file has no "ground"')
    remark = f". A dash is a figure that cannot be known: {reason}." if reason else ""
    body = f"""<p>{escape(source + remark)}</p>
<div class="figures">{"".join(f"<div><b>{value}</b>{name}</div>" for name, value in figures.items())}</div>
<div class="pair"><div><h2>Where people stood</h2>{heat}</div><div><h2>Paths</h2>{paths}</div></div>
<h2>Counts over time</h2>{counts}
{_alert_table(alerts)}
{table("Lines", ["Line", "Left", "Right"], lines)}
{table("Zones", ["Zone", "Mean people", "Peak", "Visits", "Mean stay (s)"], zones)}
{_window_table([json.loads(window.to_json()) for window in windows])}"""
    return page(settings["name"] or source, body)


def _alert_table(alerts: list[dict[str, Any]]) -> str:
    rows = [
        [alert["timestamp"], alert["zone"] or alert["scope"]]
        + [alert[key] for key in ("level", "people", "per_m2", "next_level_s")]
        for alert in alerts
    ]
    return table("Crowding alerts", ["Time (UTC)", "Place", "Level", "People", "People a m²", "Next level (s)"], rows)


def _window_table(windows: list[dict[str, Any]]) -> str:
    heads = ["From (UTC)", "Coverage (%)", "Mean people", "Peak"]
    heads += [f"{name} {way}" for name in windows[0]["lines"] for way in ("left", "right")]
    rows = [
        [window["from"], 100 * window["coverage"], window["people"]["mean"], window["people"]["max"]]
        + [line[way] for line in window["lines"].values() for way in ("left", "right")]
        for window in windows
    ]
    return table("Windows", heads, rows)


def _scene(settings: dict[str, Any], notes: Notes) -> tuple[Figure, Axes]:
    width, height = notes.size
    figure = Figure(figsize=(6, 6 * min(height / width, 2) + 0.7), layout="constrained")
    axes = figure.subplots()
    backdrop = notes.backdrop()
    axes.imshow([[40]] if backdrop is None else backdrop, "gray", vmin=0, vmax=255, extent=(0, width, height, 0))
    shapes = [(zone["name"], [*zone["polygon"], zone["polygon"][0]], "cyan") for zone in settings["zones"]]
    for name, corners, colour in shapes + [
        (line["name"], [line["from"], line["to"]], "gold") for line in settings["lines"]
    ]:
        points = np.multiply(corners, notes.size)
        axes.plot(*points.T, color=colour, linewidth=1.2, scalex=False, scaley=False)
        label = {"facecolor": "black", "alpha": 0.6, "linewidth": 0, "pad": 2}
        axes.text(points[0, 0] + 3, points[0, 1] + 3, name, color=colour, va="top", bbox=label, clip_on=True)
    axes.set_axis_off()
    axes.set_anchor("N")
    return figure, axes


def _heat(total: dict[str, Any], settings: dict[str, Any], notes: Notes) -> str:
    figure, axes = _scene(settings, notes)
    heat = np.ma.masked_equal(np.array(total["heatmap"] or [[0]], float), 0)
    cells = axes.imshow(heat, "plasma", alpha=0.7, vmin=0, extent=(0, notes.size[0], notes.size[1], 0))
    figure.colorbar(cells, location="bottom", label="person-seconds", aspect=40, pad=0.02)
    return _image(figure, "Heat map over the scene")


def _paths(settings: dict[str, Any], notes: Notes) -> str:
    figure, axes = _scene(settings, notes)
    paths = [path for path in notes.paths.values() if len(path) > 2]
    colours = [_WAYS["rightwards" if path[-1][0] >= path[0][0] else "leftwards"] for path in paths]
    opacity = min(0.9, 9 / (len(paths) or 1) ** 0.5)
    axes.add_collection(LineCollection(paths, colors=colours, linewidths=1, alpha=opacity), autolim=False)
    keys = [Line2D([], [], color=colour, label=way) for way, colour in _WAYS.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    return _image(figure, "Paths over the scene")


def _counts(notes: Notes) -> str:
    """A recording with no date is timed from its start."""
    first_s, last_s = notes.counts[0][0], notes.counts[-1][0]
    dated = first_s >= _DAY_S

    def on_axis(times_s: list[float]) -> list[Any]:
        return [datetime.fromtimestamp(time_s, UTC) for time_s in times_s] if dated else times_s

    figure = Figure(figsize=(11, 5 if notes.crossings else 2.8), layout="constrained")
    people, *crossed = figure.subplots(2 if notes.crossings else 1, sharex=True, squeeze=False)[:, 0]
    times_s, counts = zip(*notes.counts, strict=True)
    people.step(on_axis(list(times_s)), np.array(counts, float), where="post", color="#1c2430", linewidth=1)
    people.set(ylabel="people in view", ylim=(0, None))
    for axes in crossed:
        for (line, direction), crossings in sorted(notes.crossings.items()):
            steps = on_axis([first_s, *sorted(crossings), max(last_s, *crossings)])
            axes.step(steps, [*range(len(crossings) + 1), len(crossings)], where="post", label=f"{direction}: {line}")
        axes.set(ylabel="crossings so far", ylim=(0, None))
        axes.legend(frameon=False, loc="upper left", ncols=4)
    for axes in figure.axes:
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.axes[-1].set_xlabel("UTC" if dated else "seconds")
    return _image(figure, "People and crossings over time")


def _image(figure: Figure, description: str) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=130)
    return image(file.getvalue(), "png", description)
