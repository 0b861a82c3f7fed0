"""Average precision, from the COCO library.

Given a whole set, the library needs over 1 kB for each box, and a detector has a thousand faint ones in a picture.
Nearly all are strays that touch no label, and so are false at every threshold of overlap. The library therefore judges
strays once and in batches, the other boxes for each threshold, and then draws that threshold's curve from both.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from faster_coco_eval.core.cocoeval import Params
from faster_coco_eval.faster_eval_api_cpp import COCOevalAccumulate
from numpy.typing import NDArray

from thermocount.data.dataset import Dataset, Sample
from thermocount.evaluation.matching import overlaps
from thermocount.progress import track

Found = Sequence[NDArray[np.float32]]
"""For each sample, rows of left, top, right, bottom (as fractions), confidence and the data set's class number."""
_Pictures = list[list[dict[str, object]]]
"""Each picture's COCO annotations."""

# COCO's own limit of 100 would cap recall in a crowd.
_MOST_BOXES = 5_000
_PICTURES_AT_ONCE = 100
_THRESHOLDS = Params("bbox").iouThrs
# Below the lowest threshold by more than rounding.
_STRAY_OVERLAP = 0.49


class Precision(NamedTuple):
    ap50: float
    ap50_95: float


def average_precision(dataset: Dataset, found: Found) -> dict[str, Precision]:
    """For each class that the set labels. A detection in an ignored place counts neither way."""
    curves = {name: _curves(dataset, found, name, _THRESHOLDS) for name in dataset.labelled_classes()}
    return {name: Precision(float(np.mean(each[0])), float(np.mean(each))) for name, each in curves.items()}


def mean_ap50(dataset: Dataset, found: Found) -> float:
    """Over the classes that the set labels; 0 if it labels none."""
    curves = [_curves(dataset, found, name, _THRESHOLDS[:1]) for name in dataset.labelled_classes()]
    return fmean([np.mean(curve) for (curve,) in curves] or [0])


def _curves(dataset: Dataset, found: Found, name: str, thresholds: Sequence[float]) -> list[np.ndarray]:
    """One class's precision by recall, for each threshold of overlap."""
    samples, kind = dataset.samples, dataset.classes.index(name)
    near, stray_ranks = _ranked(samples, found, kind)
    records: dict[float, list[object]] = {threshold: [] for threshold in thresholds}
    for first in range(0, len(samples), _PICTURES_AT_ONCE):
        part = slice(first, first + _PICTURES_AT_ONCE)
        detections = [[_entry(box, score=-rank) for *box, rank in rows.tolist()] for rows in near[part]]
        scorer = _scorer([_labels(sample, kind) for sample in samples[part]], detections)
        for threshold in thresholds:
            records[threshold] += _judged(scorer, threshold)
    strays: list[object] = []
    for first in track(range(0, len(stray_ranks), _MOST_BOXES), "Scoring"):
        ranks = stray_ranks[first : first + _MOST_BOXES].tolist()
        strays += _judged(_scorer([[]], [[_entry([0, 0, 0, 0], score=-rank) for rank in ranks]]), _THRESHOLDS[0])
    scorer.params.imgIds = list(range(len(samples) + len(strays)))
    return [COCOevalAccumulate(scorer.params, each + strays)["precision"].ravel() for each in records.values()]


def _ranked(samples: Sequence[Sample], found: Found, kind: int) -> tuple[list[np.ndarray], NDArray[np.intp]]:
    """Each picture's boxes near a label with their ranks, and the strays' ranks. Ranks keep ties in COCO's order."""
    near, confidences, is_near = [], [], []
    for sample, rows in zip(samples, found, strict=True):
        labels, rows = sample.boxes[sample.classes == kind], rows[rows[:, 5] == kind]
        rows = rows[np.argsort(-rows[:, 4], kind="stable")[:_MOST_BOXES]]
        shares = np.hstack([overlaps(rows, labels, inside=False), overlaps(rows, sample.ignored, inside=True)])
        confidences.append(-rows[:, 4])
        is_near.append((shares > _STRAY_OVERLAP).any(1))
        near.append(rows[is_near[-1], :4])
    order = np.argsort(np.concatenate(confidences), kind="stable")
    near_by_rank = np.concatenate(is_near)[order]
    ranks = np.flatnonzero(near_by_rank)[np.argsort(order[near_by_rank])]
    by_picture = np.split(ranks, np.cumsum([len(boxes) for boxes in near[:-1]], dtype=int))
    return [np.column_stack(pair) for pair in zip(near, by_picture, strict=True)], np.flatnonzero(~near_by_rank)


def _labels(sample: Sample, kind: int) -> list[dict[str, object]]:
    own = [_entry(box) for box in sample.boxes[sample.classes == kind].tolist()]
    return own + [_entry(box, iscrowd=1) for box in sample.ignored.tolist()]


def _scorer(labels: _Pictures, detections: _Pictures) -> COCOeval_faster:
    scorer = COCOeval_faster(
        _coco(labels), _coco(detections), "bbox", print_function=lambda *_: None, separate_eval=True
    )
    scorer.params.maxDets = [_MOST_BOXES]
    scorer.params.areaRng, scorer.params.areaRngLbl = [[0, 1e10]], ["all"]
    return scorer


def _judged(scorer: COCOeval_faster, threshold: float) -> list[object]:
    """The library's record of each picture's matches."""
    scorer.params.iouThrs = np.array([threshold])
    scorer.evaluate()
    return list(scorer._evalImgs_cpp)


def _coco(pictures: _Pictures) -> COCO:
    annotations = []
    for image, entries in enumerate(pictures):
        for entry in entries:
            annotations.append(entry)
            entry["id"], entry["image_id"] = len(annotations), image
    images = [{"id": image} for image in range(len(pictures))]
    return COCO({"images": images, "categories": [{"id": 0}], "annotations": annotations})


def _entry(box: list[float], **extra: float) -> dict[str, object]:
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    return {"category_id": 0, "bbox": [left, top, width, height], "area": width * height, "iscrowd": 0, **extra}
