"""The stored costs that `bench --check` holds each change to."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from thermocount.bench.frames import FrameCosts
from thermocount.bench.job import BENCH
from thermocount.errors import UserError

STORED = BENCH / "baseline.json"
TOLERANCE = 0.03

_VERSION = 1
_FIGURES = {"base_cycles": "the base cost", "cycles_per_box": "the cost of a box"}


def regressions(measured: Iterable[FrameCosts], path: Path = STORED) -> list[str]:
    """A sentence for each figure that is more than TOLERANCE above its baseline."""
    baselines = _read(path)
    found = []
    for costs in measured:
        for key, figure in _FIGURES.items():
            try:
                rise = getattr(costs, key) / baselines[_name(costs)][key] - 1
            except (KeyError, TypeError, ZeroDivisionError) as error:
                raise UserError(f"{path} has no {key} for {_name(costs)}. Store it with --update.") from error
            if rise > TOLERANCE:
                found.append(f"At {costs.size}, {figure} is {rise:.1%} above its baseline.")
    return found


def store(measured: Iterable[FrameCosts], path: Path = STORED) -> None:
    """Baselines for other architectures and sizes stay."""
    baselines = _read(path) if path.exists() else {}
    for costs in measured:
        baselines[_name(costs)] = {key: getattr(costs, key) for key in _FIGURES}
    path.write_text(json.dumps({"version": _VERSION, "baselines": baselines}, indent=2) + "\n")


def _name(costs: FrameCosts) -> str:
    return f"{costs.arch} {costs.size}"


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())["baselines"])
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not a file of baselines. Write one with --update.") from error
