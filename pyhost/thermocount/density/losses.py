"""How far a density map is from a batch's points."""

import torch
from torch import Tensor
from torch.nn import functional

from thermocount.density.crops import Batch
from thermocount.density.network import STRIDE

_SPREAD_CELLS = 0.6
_NEAR_CELLS, _FAR_CELLS = 4, 14
_FAR_WEIGHT = 0.3
# DM-Count's: the entropy's weight in square pixels, Sinkhorn's rounds, and the least divisor.
_ENTROPY, _ROUNDS, _TINY = 10, 100, 1e-16


def poisson_loss(log_people: Tensor, batch: Batch) -> Tensor:
    """The likelihood of the points in each cell and each small window, and the count's error in large windows.

    It is unbiased where heads are unclear, and takes a small part of the time that optimal transport does.
    """
    people = log_people.exp()
    wanted = torch.stack([_spread(points, *people.shape[2:]) for points in batch.points])[:, None]
    cells = functional.poisson_nll_loss(log_people, wanted, reduction="none")
    near, wanted_near = _window_sums(people, _NEAR_CELLS), _window_sums(wanted, _NEAR_CELLS)
    windows = functional.poisson_nll_loss(near, wanted_near, log_input=False, eps=1e-6, reduction="none")
    miscounts = _window_sums(people - wanted, _FAR_CELLS).abs()
    # Each cell lies in four windows.
    by_crop = cells.sum((1, 2, 3)) + windows.sum((1, 2, 3)) / 4 + _FAR_WEIGHT * miscounts.sum((1, 2, 3)) / 4
    # Shrunken crops hold most of the people, and would teach it to take any crowd for a farther, denser one.
    return (by_crop * batch.zooms**2).mean()


def matching_loss(people: Tensor, batch: Batch, weights: tuple[float, float]) -> Tensor:
    """DM-Count's: the count's error, optimal transport, and total variation times the count."""
    transport_weight, variation_weight = weights
    total = people.new_zeros(())
    for cells, points in zip(people[:, 0], batch.points, strict=True):
        total = total + (cells.sum() - len(points)).abs()
        if len(points):
            shares = cells / (cells.sum() + 1e-6)
            variation = (shares * len(points) - _dots(points, *cells.shape)).abs().sum()
            # This has the gradient of the transport's cost, and next to no value.
            transport = (shares * transport_prices(shares.detach(), points)).sum()
            total = total + transport_weight * transport + variation_weight * variation
    return total / len(people)


def transport_prices(shares: Tensor, points: Tensor) -> Tensor:
    """How much more than average it costs to move a cell's share to the points: Sinkhorn's dual potential."""
    gaps = _squared_gaps(points.double(), *shares.shape)
    # The kernel is the product of these, so it never has to be held for every point and cell.
    down, across = ((each * -(STRIDE**2) / _ENTROPY).clamp_min(-80).exp() for each in gaps)
    given = shares.double()
    of_points = down.new_full((len(points), 1), 1 / len(points))
    for _ in range(_ROUNDS):
        of_cells = given / ((down * of_points).T @ across + _TINY)
        of_points = 1 / len(points) / (((down @ of_cells) * across).sum(1, keepdim=True) + _TINY)
    prices = _ENTROPY * (of_cells + _TINY).log()
    return (prices - (prices * given).sum()).float()


def _dots(points: Tensor, rows: int, columns: int) -> Tensor:
    column, row = (points // STRIDE).long().T
    cells = row.clamp(0, rows - 1) * columns + column.clamp(0, columns - 1)
    return cells.bincount(minlength=rows * columns).view(rows, columns)


def _window_sums(people: Tensor, cells: int) -> Tensor:
    return functional.avg_pool2d(people, cells, cells // 2, padding=cells // 2, divisor_override=1)


def _squared_gaps(points: Tensor, rows: int, columns: int) -> tuple[Tensor, Tensor]:
    """In cells, from each point to the middle of each row and of each column."""
    x, y = (points / STRIDE - 0.5).T
    down, across = (torch.arange(count, device=points.device) for count in (rows, columns))
    return (y[:, None] - down).square(), (x[:, None] - across).square()


def _spread(points: Tensor, rows: int, columns: int) -> Tensor:
    """A small Gaussian for each point, which sums to one even at an edge."""
    # The floor keeps denormal numbers, which are slow, out of the tails.
    exponents = ((gaps / (-2 * _SPREAD_CELLS**2)).clamp_min(-30) for gaps in _squared_gaps(points, rows, columns))
    down, across = (each.softmax(1) for each in exponents)
    return down.T @ across
