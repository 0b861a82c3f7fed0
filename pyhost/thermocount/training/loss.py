"""What the detector is taught: the cells near a box's centre give the box, and score by how well they give it."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from thermocount.training.architecture import DENSITY_STRIDE, HEAD_STRIDES
from thermocount.training.density_loss import density_losses

# The longer side of the boxes that each head finds, in pixels. People stay at the finest
# head for as long as it can see them whole, since a crowd's people share cells on a coarser grid.
_SIZES_PX = {4: (0, 58), 8: (52, 130), 16: (116, 10_000)}
# Just outside its sizes, a head may answer or not.
_TOLERANCE = 1.25
_WINDOW = torch.cartesian_prod(torch.arange(-4, 5), torch.arange(-4, 5))
_BOX_WEIGHT = 2.0
# Crops are fuller than streets, and a new camera brings clutter that no crop had. So a box on nobody costs more.
_BACKGROUND_WEIGHT = 2.5
# Pushed further, a class that a head never finds grows huge weights, which coarsen the int8 scores of all classes.
_SURELY_NOBODY = -7
# Few large people fit in a crop, so each must count for more.
_HEAD_WEIGHTS = {4: 1.0, 8: 1.25, 16: 2.5}
# Each person in a fuller place weighs less, or pasted crowds would drown the real pictures.
_USUAL_IN_A_CROP, _USUAL_NEARBY, _NEARBY_CELLS = 13, 5, 13


class Batch(NamedTuple):
    pictures: Tensor
    """[crop, y, x], grey."""
    taught: Tensor
    """[crop, class, y, x] at the finest head's stride: 1 where the lack of a box means that there is none."""
    objects: Tensor
    """Rows of crop, class, left, top, right, bottom."""
    people: Tensor
    """[crop, 1, y, x] at the density's stride: the people in each cell, hidden ones too."""
    counted: Tensor
    """The same shape: 1 where `people` is known."""

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))


def detection_loss(outputs: list[Tensor], batch: Batch) -> Tensor:
    crop_weights = (_USUAL_IN_A_CROP / batch.people.sum((1, 2, 3)).clamp(min=_USUAL_IN_A_CROP)).sqrt()
    total = (density_losses(outputs[-1], batch.people, batch.counted) * crop_weights).sum()
    nearby = functional.avg_pool2d(batch.people, _NEARBY_CELLS, 1, _NEARBY_CELLS // 2, divisor_override=1)
    room = (_USUAL_NEARBY / nearby.clamp(min=_USUAL_NEARBY)) ** 0.7
    longer_side = (batch.objects[:, 4:] - batch.objects[:, 2:4]).amax(1)
    for stride, scores, boxes in zip(HEAD_STRIDES, outputs[0:-1:2], outputs[1::2], strict=True):
        low, high = _SIZES_PX[stride]
        near = (longer_side >= low / _TOLERANCE) & (longer_side < high * _TOLERANCE)
        own = ((longer_side >= low) & (longer_side < high))[near]
        step = stride // HEAD_STRIDES[0]
        taught = batch.taught[:, :, step // 2 :: step, step // 2 :: step]
        losses = _cell_losses(scores, boxes, taught, batch.objects[near], own, stride)
        weights = functional.interpolate(room, scale_factor=DENSITY_STRIDE / stride)
        total = total + _HEAD_WEIGHTS[stride] * (losses * weights).sum()
    return total / (batch.people * room).sum().clamp(min=len(batch.pictures))


def _cell_losses(scores: Tensor, boxes: Tensor, taught: Tensor, objects: Tensor, own: Tensor, stride: int) -> Tensor:
    """In the shape of `scores`. The tensors in between have a row for each object and a column for each near cell."""
    _, classes, rows, columns = scores.shape
    corners = objects[:, None, 2:] / stride
    cells, nearness = _cells_around(corners)
    x, y = cells.unbind(2)
    crop, kind = (objects[:, column, None].long().expand_as(x) for column in (0, 1))
    inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows) & (nearness > 0.02)
    place = (((crop * classes + kind) * rows + y) * columns + x).where(inside, 0)
    wanted = inside & own[:, None]

    guess = boxes[crop[wanted], :, y[wanted], x[wanted]]
    centre, half = cells[wanted] + 0.5 + guess[:, :2], guess[:, 2:].clamp(max=5).exp() / 2
    found, slack = _overlap(torch.cat([centre - half, centre + half], 1), corners.expand(-1, len(_WINDOW), -1)[wanted])
    iou = torch.zeros_like(nearness).masked_scatter_(wanted, found.detach())
    logits = scores.flatten()
    # The network has a say in which cells answer: the middle of a seated or half-hidden person shows little of them.
    fit = (nearness * logits.detach()[place].sigmoid()).sqrt() * (iou + 0.02) ** 3 * wanted
    fit = fit / fit.amax(1, keepdim=True).clamp(min=1e-12)
    # A cell between two people answers for the one that it fits better.
    best_fit = logits.new_zeros(len(logits)).scatter_reduce_(0, place[wanted], fit[wanted], "amax")
    fit = fit * (fit >= best_fit[place])
    quality = ((iou.amax(1, keepdim=True) - 0.075) * 1.6).clamp(0.2, 1)
    target = torch.zeros_like(best_fit).scatter_reduce_(0, place[wanted], (fit * quality)[wanted], "amax")

    weight = taught.flatten() * _BACKGROUND_WEIGHT
    weight[place[wanted]] /= _BACKGROUND_WEIGHT
    weight[place[inside & ~wanted]] = 0
    weight[place[wanted & (nearness > 0.1)]] = 1
    weight[(logits < _SURELY_NOBODY) & (target == 0)] = 0
    misses = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    score_losses = misses * (logits.sigmoid() - target).square() * weight
    box_losses = (fit / fit.sum(1, keepdim=True).clamp(min=1))[wanted] * (1 - found + slack)
    return score_losses.index_add(0, place[wanted], _BOX_WEIGHT * box_losses).view(scores.shape)


def _cells_around(corners: Tensor) -> tuple[Tensor, Tensor]:
    """The cells around each box's centre, and their nearness to it: 1 for the nearest, falling with the box's size."""
    centres, sizes = (corners[..., :2] + corners[..., 2:]) / 2, corners[..., 2:] - corners[..., :2]
    cells = centres.floor().long() + _WINDOW.to(corners.device)
    spread = (sizes * sizes.new_tensor([0.15, 0.1])).clamp(0.55, 1.8)
    distance = ((cells + 0.5 - centres) / spread).square().sum(2) / 2
    return cells, (distance.amin(1, keepdim=True) - distance).exp()


def _overlap(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The IoU, and the share of the two boxes' hull that neither covers. Their difference is the generalised IoU."""
    shared = (a[:, 2:].minimum(b[:, 2:]) - a[:, :2].maximum(b[:, :2])).clamp(min=0).prod(1)
    union = (a[:, 2:] - a[:, :2]).prod(1) + (b[:, 2:] - b[:, :2]).prod(1) - shared
    hull = (a[:, 2:].maximum(b[:, 2:]) - a[:, :2].minimum(b[:, :2])).prod(1)
    return shared / union, (hull - union) / hull
