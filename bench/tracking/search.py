"""One search for both sides, so that each is tuned as much as the other."""

import math
import random
from collections.abc import Callable, Mapping
from typing import NamedTuple

from thermocount.progress import track

Options = dict[str, float]


class Range(NamedTuple):
    least: float
    most: float
    whole: bool = False


def minimize(cost: Callable[[Options], float], start: Options, ranges: Mapping[str, Range], trials: int) -> Options:
    """Changes two options at a time, and keeps each change that is no worse."""
    chance = random.Random(0)
    best, least_cost = dict(start), cost(start)
    for _ in track(range(trials), "Tuning"):
        changed = best | {name: _near(best[name], ranges[name], chance) for name in chance.sample(sorted(ranges), 2)}
        if (changed_cost := cost(changed)) <= least_cost:
            best, least_cost = changed, changed_cost
    return best


def _near(value: float, limits: Range, chance: random.Random) -> float:
    if limits.whole:
        return chance.randint(int(limits.least), int(limits.most))
    return float(f"{min(max(value * math.exp(chance.gauss(0, 0.35)), limits.least), limits.most):.2g}")
