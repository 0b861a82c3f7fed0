"""Divides the folders that the user names into pictures to learn from and pictures to judge by."""

from collections.abc import Sequence
from pathlib import Path

from thermocount.data.dataset import spread
from thermocount.data.formats import sets_in, splits_of
from thermocount.data.points import PointSample, PointSet, read_points

_HELD_OUT_SHARE = 0.1
_MOST_VALIDATION_PICTURES = 300


def divide(folders: Sequence[Path]) -> tuple[list[PointSample], list[PointSet]]:
    """A set with no val split gives up its last pictures, since neighbouring frames of a video are nearly the same."""
    training: list[PointSample] = []
    validation = []
    for folder in (each for named in folders for each in sets_in(named)):
        whole = read_points(folder, "train")
        kept = len(whole.samples)
        if "val" in splits_of(folder):
            judged = read_points(folder, "val")
        elif held_out := int(kept * _HELD_OUT_SHARE):
            kept -= held_out
            judged = PointSet(f"{whole.name} (held out)", whole.samples[kept:])
        else:
            judged = PointSet(f"{whole.name} (trained on)", whole.samples)
        training += whole.samples[:kept]
        validation.append(PointSet(judged.name, spread(judged.samples, _MOST_VALIDATION_PICTURES)))
    return training, validation
