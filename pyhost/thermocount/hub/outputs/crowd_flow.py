"""A window as NGSI v2 entities of the type CrowdFlowObserved: one for the camera, and one for each line."""

import re
import zlib
from typing import Any

from thermocount.hub.messages import Window
from thermocount.hub.times import iso

TYPE = "CrowdFlowObserved"
_KMH_PER_MPS = 3.6


def entities(id_prefix: str, camera: str, window: Window, congested: bool | None) -> dict[str, dict[str, Any]]:
    """The attributes of each, by id. A figure that is unknown has the value None."""
    start, end = iso(window.start.timestamp()), iso(window.end.timestamp())
    when = _typed("DateTime", dateObserved=end, dateObservedFrom=start, dateObservedTo=end)
    when |= _typed("Number", coverage=window.coverage)
    speed = None if window.speed_mps is None else round(window.speed_mps * _KMH_PER_MPS, 2)
    people = window.people
    scene = _typed("Number", peopleCount=window.visits, averageCrowdSpeed=speed)
    scene |= _typed("Number", peopleMean=people.mean, peopleMax=people.max) | _typed("Boolean", congested=congested)
    found = {id_prefix + camera: when | scene}
    for name, line in window.lines.items():
        both = None if line.left is None or line.right is None else line.left + line.right
        flow = _typed("Number", peopleCount=both, peopleCountTowards=line.right, peopleCountAway=line.left)
        found[f"{id_prefix}{camera}_{_plain(name)}"] = when | flow
    return found


def known(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: attribute for name, attribute in attributes.items() if attribute["value"] is not None}


def counts_people(attributes: dict[str, Any]) -> bool:
    return "peopleCount" in attributes or "peopleMean" in attributes


def _typed(kind: str, **values: Any) -> dict[str, Any]:
    return {name: {"type": kind, "value": value} for name, value in values.items()}


def _plain(name: str) -> str:
    """Orion refuses most punctuation and all accents. Names that lose some stay apart by a checksum."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", name)[:64]
    return name if plain == name else f"{plain}-{zlib.crc32(name.encode()):08x}"
