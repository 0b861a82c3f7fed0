"""The straight line of a frame's cost against its box count."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Line:
    """`per_box` is unknown until two box counts have been seen."""

    base: float
    per_box: float | None


def fit_line(boxes: Sequence[int], costs: Sequence[float], frames: Sequence[int] | None = None) -> Line:
    """Least squares. Where each cost is a mean, `frames` says of how many."""
    if len(set(boxes)) < 2:
        return Line(float(np.average(costs, weights=frames)), None)
    per_box, base = np.polyfit(boxes, costs, 1, w=None if frames is None else np.sqrt(frames))
    return Line(float(base), float(per_box))
