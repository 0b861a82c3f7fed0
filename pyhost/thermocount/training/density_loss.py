"""What the density head is taught: the people in each cell, spread around their feet."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from thermocount.data.dataset import Boxes
from thermocount.training.architecture import DENSITY_STRIDE

# Feet that a crowd hides can only be placed to within a part of their owner's height.
_SPREAD_A_HEIGHT, _LEAST_SPREAD_CELLS = 0.13, 0.6
# By the side of the squares of cells that are compared. The large ones make the totals right.
_WEIGHTS = {1: 0.2, 4: 0.5, 8: 0.9}
_MOST_LOG_PEOPLE = 5


def people_by_cell(people: Boxes, rows: int, columns: int) -> NDArray[np.float32]:
    """A map that sums to the number of boxes."""
    cells = people / DENSITY_STRIDE
    spread = np.maximum((cells[:, 2:] - cells[:, :2]).max(1) * _SPREAD_A_HEIGHT, _LEAST_SPREAD_CELLS)[:, None]

    def along(places: NDArray[np.floating], length: int) -> NDArray[np.float32]:
        shares = np.exp(-0.5 * ((np.arange(length) + 0.5 - places[:, None]) / spread) ** 2)
        return np.asarray(shares / shares.sum(1, keepdims=True), np.float32)

    return along(cells[:, 3], rows).T @ along(cells[:, 0::2].mean(1), columns)


def density_losses(log_people: Tensor, people: Tensor, taught: Tensor) -> Tensor:
    """For each crop. Poisson's deviance is least at the expected count, so hidden people are guessed without bias."""
    guess, truth = log_people.clamp(max=_MOST_LOG_PEOPLE).exp() * taught, people * taught
    total = guess.new_zeros(len(guess))
    for side, weight in _WEIGHTS.items():
        guessed, true = (functional.avg_pool2d(each, side, divisor_override=1) + 1e-8 for each in (guess, truth))
        total = total + weight * (guessed - true + true * (true / guessed).log()).sum((1, 2, 3))
    return total
