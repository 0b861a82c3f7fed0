"""Batches with the tutor's answers. Making them costs more than learning from them, so each is shown several times."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import Dataset

from thermocount.training.loop import batches_from, mixed_precision
from thermocount.training.loss import Batch, detection_loss, imitation_loss

_SHOWINGS = 3
_BATCHES_BETWEEN_SHOWINGS = 40
# A compiled step wants one shape for every batch. This is twice the mean, which a GPU's large batches do not reach.
_OBJECT_ROWS_A_CROP = 48


class Lesson(NamedTuple):
    batch: Batch
    answers: list[Tensor]

    @property
    def pictures(self) -> Tensor:
        return self.batch.pictures

    def mirrored(self) -> "Lesson":
        pictures, taught, objects, people, counted = self.batch
        crop, kind, left, top, right, bottom = objects.unbind(1)
        width = pictures.shape[-1]
        objects = torch.stack([crop, kind, width - right, top, width - left, bottom], 1)
        answers = [each.flip(-1) for each in self.answers]
        for boxes in answers[1::2]:
            boxes[:, 0].neg_()
        return Lesson(Batch(pictures.flip(-1), taught.flip(-1), objects, people.flip(-1), counted.flip(-1)), answers)

    def half_inverted(self, parity: int) -> "Lesson":
        """Black-hot must get the answers of white-hot."""
        pictures = self.pictures.clone()
        pictures[parity::2].bitwise_not_()
        return self._replace(batch=self.batch._replace(pictures=pictures))


def lesson_loss(outputs: list[Tensor], lesson: Lesson) -> Tensor:
    """The tutor also answers where labels are missing, and is less sure than they are of what can hardly be seen."""
    return detection_loss(outputs, lesson.batch) + imitation_loss(outputs, lesson.answers, lesson.batch)


def lessons_from(tutor: nn.Module, batches: Dataset, steps: range, device: torch.device) -> Iterator[Lesson]:
    answer = torch.compile(tutor.to(device).eval(), disable=device.type != "cuda")
    fresh = batches_from(batches, range(steps.start // _SHOWINGS, steps.stop // _SHOWINGS + 1), device)
    recent: deque[Lesson] = deque(maxlen=_SHOWINGS * _BATCHES_BETWEEN_SHOWINGS)
    for step in steps:
        showing = step % _SHOWINGS
        if showing == 0 or not recent:
            batch = next(fresh)
            with torch.no_grad(), mixed_precision(device):
                answers = [each.half() for each in answer(batch.pictures)]
            spare_rows = max(_OBJECT_ROWS_A_CROP * len(batch.pictures) - len(batch.objects), 0)
            recent.appendleft(
                Lesson(batch._replace(objects=functional.pad(batch.objects, (0, 0, 0, spare_rows))), answers)
            )
        lesson = recent[min(showing * _BATCHES_BETWEEN_SHOWINGS, len(recent) - 1)]
        lesson = lesson.half_inverted(showing % 2) if showing else lesson
        yield lesson.mirrored() if showing % 2 else lesson
