"""How well a detector's boxes and counts agree with a data set's labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from thermocount.data.dataset import Dataset
from thermocount.evaluation.matching import match
from thermocount.evaluation.precision import Found, average_precision

CROWD_SIZES = {"0-10": (0, 10), "11-25": (11, 25), "26-50": (26, 50), "51-75": (51, 75), "76+": (76, 10**9)}
NOTHING = "nothing"


@dataclass(frozen=True)
class ClassScores:
    labels: int
    precision: float | None
    recall: float
    f1: float
    ap50: float
    ap50_95: float


@dataclass(frozen=True)
class Scores:
    """Precision, recall and counts are at one confidence; AP is over all. Counts are of people."""

    pictures: int
    classes: dict[str, ClassScores]
    map50: float | None
    map50_95: float | None
    count_error: float
    """Mean absolute error, in people a picture."""
    count_error_pct: float | None
    empty_pictures: int
    empty_with_false_person: int


def score(dataset: Dataset, found: Found, confidence: float) -> Scores:
    matchings = [match(sample, rows, confidence) for sample, rows in zip(dataset.samples, found, strict=True)]
    detected = np.concatenate([matching.rows[:, 5] for matching in matchings])
    right = np.concatenate([matching.labels >= 0 for matching in matchings])
    labelled = np.concatenate([sample.classes for sample in dataset.samples])
    classes = {}
    for name, curve in average_precision(dataset, found).items():
        index = dataset.classes.index(name)
        labels, tries, hits = (int(np.sum(some == index)) for some in (labelled, detected, detected[right]))
        precision = hits / tries if tries else None
        classes[name] = ClassScores(labels, precision, hits / labels, 2 * hits / (tries + labels), *curve)
    actual = people_in(dataset)
    counted = np.array([np.sum(matching.rows[:, 5] == _person(dataset)) for matching in matchings])
    errors = np.abs(counted - actual)
    return Scores(
        pictures=len(actual),
        classes=classes,
        map50=float(np.mean([each.ap50 for each in classes.values()])) if classes else None,
        map50_95=float(np.mean([each.ap50_95 for each in classes.values()])) if classes else None,
        count_error=float(errors.mean()),
        count_error_pct=float(100 * errors.sum() / actual.sum()) if actual.any() else None,
        empty_pictures=int(np.sum(actual == 0)),
        empty_with_false_person=int(np.count_nonzero(counted[actual == 0])),
    )


def score_by_crowd_size(dataset: Dataset, found: Found, confidence: float) -> dict[str, Scores]:
    people, scores = people_in(dataset), {}
    for name, (fewest, most) in CROWD_SIZES.items():
        if chosen := np.flatnonzero((people >= fewest) & (people <= most)).tolist():
            part = replace(dataset, samples=[dataset.samples[index] for index in chosen])
            scores[name] = score(part, [found[index] for index in chosen], confidence)
    return scores


def confusion(dataset: Dataset, found: Found, confidence: float) -> dict[str, dict[str, int]]:
    """For each labelled class, and for `NOTHING`, how often it was taken for each class or for nothing."""
    names = (*dataset.classes, NOTHING)
    counts = np.zeros((len(names), len(names)), int)
    labelled = [dataset.classes.index(name) for name in dataset.labelled_classes()]
    for sample, rows in zip(dataset.samples, found, strict=True):
        rows, labels = match(sample, rows[np.isin(rows[:, 5], labelled)], confidence, across_classes=True)
        np.add.at(counts, (np.append(sample.classes, -1)[labels], rows[:, 5].astype(int)), 1)
        np.add.at(counts[:, -1], np.delete(sample.classes, labels[labels >= 0]), 1)
    return {
        names[row]: {names[column]: int(counts[row, column]) for column in (*labelled, -1)} for row in (*labelled, -1)
    }


def best_confidence(results: Sequence[tuple[Dataset, Found]]) -> float:
    """The confidence with the least count error, each set weighing the same."""
    candidates = np.arange(0.15, 0.801, 0.01)
    total = np.zeros(len(candidates))
    for dataset, found in results:
        actual = people_in(dataset)
        for sample, rows, people in zip(dataset.samples, found, actual, strict=True):
            scores = match(sample, rows[rows[:, 5] == _person(dataset)], candidates[0]).rows[:, 4]
            total += np.abs((scores[:, None] >= candidates).sum(0) - people) / max(actual.sum(), len(actual))
    return round(float(np.median(candidates[total <= total.min() + 1e-9])), 2)


def scored_classes(dataset: Dataset) -> set[str]:
    """People are counted even where the set labels none."""
    return {*dataset.labelled_classes(), "person"} & {*dataset.classes}


def people_in(dataset: Dataset) -> NDArray[np.int64]:
    return np.array([np.sum(sample.classes == _person(dataset)) for sample in dataset.samples])


def _person(dataset: Dataset) -> int:
    return dataset.classes.index("person") if "person" in dataset.classes else -1
