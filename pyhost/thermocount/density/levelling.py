"""Takes out the overcount of dense crowds that training on zoomed crops leaves in whole pictures."""

import copy
from collections.abc import Sequence

import numpy as np
import torch

from thermocount.data.dataset import spread
from thermocount.data.points import PointSample
from thermocount.density.mobile import MobileCount
from thermocount.density.validation import density_maps
from thermocount.progress import track

_MOST_PICTURES = 400
_POWERS = np.linspace(0.85, 1.1, 26, dtype=np.float32)


@torch.no_grad()
def levelled(network: MobileCount, training: Sequence[PointSample]) -> MobileCount:
    """A copy in which each cell holds gain * people ** power, with the two that count these pictures best."""
    samples = spread(training, _MOST_PICTURES)
    actual = np.array([len(sample.points) for sample in samples])
    maps = density_maps(network, track(samples, "Levelling counts"))
    counts = np.array([[np.sum(cells**power) for power in _POWERS] for cells in maps]).T + 1e-6
    # The least absolute error is at the median ratio, weighted by the count.
    gains = np.quantile(actual / counts, 0.5, axis=1, weights=counts, method="inverted_cdf").clip(0.5, 2)
    best = np.abs(gains[:, None] * counts - actual).sum(1).argmin()
    result = copy.deepcopy(network)
    result.last.weight.mul_(float(_POWERS[best]))
    result.last.get_parameter("bias").mul_(float(_POWERS[best])).add_(float(np.log(gains[best])))
    return result
