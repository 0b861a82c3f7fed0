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
_REACH_CELLS = 4
_BOX_WEIGHT = 2.0
_IMITATED_DENSITY = 0.5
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
    """Rows of crop, class, left, top, right, bottom. A box of no size is no object."""
    people: Tensor
    """[crop, 1, y, x] at the density's stride: the people in each cell, hidden ones too."""
    counted: Tensor
    """The same shape: 1 where `people` is known."""

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device, non_blocking=True) for tensor in self))


def detection_loss(outputs: list[Tensor], batch: Batch) -> Tensor:
    """No shape depends on a tensor's values, so that a GPU never waits for the host."""
    longer_side = (batch.objects[:, 4:] - batch.objects[:, 2:4]).amax(1)
    by_head = []
    for stride, scores, boxes in zip(HEAD_STRIDES, outputs[0:-1:2], outputs[1::2], strict=True):
        low, high = _SIZES_PX[stride]
        near = (longer_side > low / _TOLERANCE) & (longer_side < high * _TOLERANCE)
        own = (longer_side >= low) & (longer_side < high)
        step = stride // HEAD_STRIDES[0]
        taught = batch.taught[:, :, step // 2 :: step, step // 2 :: step]
        by_head.append(_cell_losses(scores, boxes, taught, batch.objects, near[:, None], own[:, None], stride))
    return _weighed(by_head, density_losses(outputs[-1], batch.people, batch.counted), batch)


def imitation_loss(outputs: list[Tensor], answers: list[Tensor], batch: Batch) -> Tensor:
    """How far the outputs are from another network's. Scores matter everywhere; boxes only where there is something."""
    answers, by_head = [each.float() for each in answers], []
    for scores, boxes, true_scores, true_boxes in zip(
        outputs[0:-1:2], outputs[1::2], answers[0:-1:2], answers[1::2], strict=True
    ):
        true_scores = true_scores.clamp(min=_SURELY_NOBODY)
        chances = true_scores.sigmoid()
        misses, least = (
            functional.binary_cross_entropy_with_logits(each, chances, reduction="none")
            for each in (scores, true_scores)
        )
        shifts, stretches = (boxes - true_boxes).abs().split(2, 1)
        misfit = (shifts / true_boxes[:, 2:].exp().clamp(min=1) + stretches / 2).sum(1, keepdim=True)
        by_head.append((misses - least) * chances.maximum(scores.detach().sigmoid()) + misfit * chances**3)
    people = answers[-1].exp()
    return _weighed(by_head, density_losses(outputs[-1], people, torch.ones_like(people)) * _IMITATED_DENSITY, batch)


def _weighed(by_head: list[Tensor], density_by_crop: Tensor, batch: Batch) -> Tensor:
    """The loss a person, from each head's loss in each cell."""
    crop_weights = (_USUAL_IN_A_CROP / batch.people.sum((1, 2, 3)).clamp(min=_USUAL_IN_A_CROP)).sqrt()
    total = (density_by_crop * crop_weights).sum()
    nearby = functional.avg_pool2d(batch.people, _NEARBY_CELLS, 1, _NEARBY_CELLS // 2, divisor_override=1)
    room = (_USUAL_NEARBY / nearby.clamp(min=_USUAL_NEARBY)) ** 0.7
    for stride, losses in zip(HEAD_STRIDES, by_head, strict=True):
        weights = functional.interpolate(room, scale_factor=DENSITY_STRIDE / stride)
        total = total + _HEAD_WEIGHTS[stride] * (losses * weights).sum()
    return total / (batch.people * room).sum().clamp(min=len(batch.pictures))


def _cell_losses(
    scores: Tensor, boxes: Tensor, taught: Tensor, objects: Tensor, near: Tensor, own: Tensor, stride: int
) -> Tensor:
    """In the shape of `scores`. The tensors in between have a row for each object and a column for each near cell."""
    crops, classes, rows, columns = scores.shape
    corners = objects[:, None, 2:] / stride
    cells, nearness = _cells_around(corners)
    x, y = cells.unbind(2)
    crop, kind = objects[:, :1].long(), objects[:, 1:2].long()
    inside = near & (x >= 0) & (x < columns) & (y >= 0) & (y < rows) & (nearness > 0.02)
    wanted = inside & own
    # Cells past an edge wrap around to others, and add nothing there.
    cell = (y * columns + x) % (rows * columns)
    place = (crop * classes + kind) * rows * columns + cell
    logits = scores.flatten()

    def most_by_place(values: Tensor) -> Tensor:
        return torch.zeros_like(logits).scatter_reduce(0, place.flatten(), values.flatten().float(), "amax")

    by_cell = boxes.permute(0, 2, 3, 1).reshape(crops * rows * columns, 4)
    guess = by_cell.index_select(0, (crop * rows * columns + cell).flatten()).view(*cell.shape, 4)
    centre, half = cells + 0.5 + guess[..., :2], guess[..., 2:].clamp(-5, 5).exp() / 2
    found, slack = _overlap(torch.cat([centre - half, centre + half], 2), corners)
    iou = found.detach() * wanted
    # The network has a say in which cells answer: the middle of a seated or half-hidden person shows little of them.
    fit = (nearness * logits.detach()[place].sigmoid()).sqrt() * (iou + 0.02) ** 3 * wanted
    fit = fit / fit.amax(1, keepdim=True).clamp(min=1e-12)
    # A cell between two people answers for the one that it fits better. A compiled step may round `fit` two ways.
    fit = fit * (fit >= most_by_place(fit)[place] * 0.9999)
    target = most_by_place(fit * ((iou.amax(1, keepdim=True) - 0.075) * 1.6).clamp(0.2, 1))

    weight = taught.flatten() * torch.where(most_by_place(wanted) > 0, 1, _BACKGROUND_WEIGHT)
    weight = (weight * (1 - most_by_place(inside & ~wanted))).maximum(most_by_place(wanted & (nearness > 0.1)))
    weight = weight * ((logits >= _SURELY_NOBODY) | (target > 0))
    misses = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    score_losses = misses * (logits.sigmoid() - target).square() * weight
    box_losses = fit / fit.sum(1, keepdim=True).clamp(min=1) * (1 - found + slack)
    return score_losses.index_add(0, place.flatten(), _BOX_WEIGHT * box_losses.flatten()).view(scores.shape)


def _cells_around(corners: Tensor) -> tuple[Tensor, Tensor]:
    """The cells around each box's centre, and their nearness to it: 1 for the nearest, falling with the box's size."""
    centres, sizes = (corners[..., :2] + corners[..., 2:]) / 2, corners[..., 2:] - corners[..., :2]
    steps = torch.arange(-_REACH_CELLS, _REACH_CELLS + 1, device=corners.device)
    cells = centres.floor().long() + torch.cartesian_prod(steps, steps)
    spread = torch.stack([sizes[..., 0] * 0.15, sizes[..., 1] * 0.1], 2).clamp(0.55, 1.8)
    distance = ((cells + 0.5 - centres) / spread).square().sum(2) / 2
    return cells, (distance.amin(1, keepdim=True) - distance).exp()


def _overlap(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The IoU, and the share of the two boxes' hull that neither covers. Their difference is the generalised IoU."""
    (a_low, a_high), (b_low, b_high) = a.split(2, -1), b.split(2, -1)
    shared = _area((a_high.minimum(b_high) - a_low.maximum(b_low)).clamp(min=0))
    union = _area(a_high - a_low) + _area(b_high - b_low) - shared
    hull = _area(a_high.maximum(b_high) - a_low.minimum(b_low))
    return shared / union, (hull - union) / hull


def _area(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 1]
