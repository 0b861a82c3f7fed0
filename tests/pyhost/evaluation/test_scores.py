import json
from pathlib import Path

import numpy as np
import pytest
from faster_coco_eval import COCO, COCOeval_faster

from command_line import thermocount
from thermocount.data.dataset import Dataset, Sample, as_boxes
from thermocount.data.formats import read_dataset
from thermocount.evaluation import precision
from thermocount.evaluation.scores import best_confidence, confusion, score, score_by_crowd_size

CLASSES = ("person", "bike", "stroller")


def box(slot):
    """One of 400 places that do not overlap."""
    left, top = slot % 20 / 20, slot // 20 / 20
    return [left, top, left + 0.04, top + 0.04]


def labelled(*pictures, ignored=()):
    """Each picture is a list of (slot, class)."""
    samples = [
        Sample(Path(), as_boxes([box(s) for s, _ in each]), np.array([c for _, c in each], int), as_boxes(ignored))
        for each in pictures
    ]
    return Dataset("set", CLASSES, samples)


def found(*pictures):
    """Each picture is a list of (slot, confidence, class)."""
    return [np.array([[*box(slot), *rest] for slot, *rest in each], np.float32).reshape(-1, 6) for each in pictures]


def test_a_worked_case():
    # Right, wrong, right: precision is 1 up to half of the people and 2/3 from there.
    scores = score(labelled([(0, 0), (1, 0)]), found([(0, 0.9, 0), (5, 0.8, 0), (1, 0.3, 0)]), 0.5)
    person = scores.classes["person"]
    assert [person.ap50, person.ap50_95] == pytest.approx([(51 + 50 * 2 / 3) / 101] * 2)
    assert (person.precision, person.recall, person.f1, scores.count_error) == (0.5, 0.5, 0.5, 0)


def as_coco(pictures, crowds=()):
    rows = [(n, row, 0) for n, each in enumerate(pictures) for row in each.tolist()]
    rows += [(n, [*box, 1, kind], 1) for n, each in enumerate(crowds) for box in each.tolist() for kind in (0, 1)]
    annotations = [
        {"id": number, "image_id": picture, "category_id": int(kind), "score": confidence, "iscrowd": crowd}
        | {"bbox": [left, top, right - left, bottom - top], "area": 1}
        for number, (picture, (left, top, right, bottom, confidence, kind), crowd) in enumerate(rows, 1)
    ]
    images = [{"id": number} for number in range(len(pictures))]
    return COCO({"images": images, "categories": [{"id": 0}, {"id": 1}], "annotations": annotations})


@pytest.mark.parametrize("seed", range(20))
def test_recall_and_ap_are_those_of_the_coco_library_on_the_whole_set(seed, monkeypatch):
    monkeypatch.setattr(precision, "_PICTURES_AT_ONCE", 5)
    monkeypatch.setattr(precision, "_MOST_BOXES", 20)
    rng = np.random.default_rng(seed)

    def rows(most):
        """On a coarse grid, so that overlaps and confidences often tie."""
        corners = rng.integers(4, size=(count := rng.integers(most), 2))
        boxes = np.hstack([corners, corners + rng.integers(6, 9, (count, 2))]) / 16
        return np.column_stack([boxes, rng.integers(1, 9, count) / 8, rng.integers(2, size=count)]).astype(np.float32)

    labels, detections = [rows(9) for _ in range(12)], [rows(20) for _ in range(12)]
    crowds = [rows(2)[:, :4] for _ in labels]
    samples = [Sample(Path(), a[:, :4], a[:, 5].astype(int), b) for a, b in zip(labels, crowds, strict=True)]
    scorer = COCOeval_faster(as_coco(labels, crowds), as_coco(detections), "bbox", print_function=lambda *_: None)
    scorer.evaluate()
    scorer.accumulate()
    ours = score(Dataset("set", CLASSES, samples), detections, 0).classes
    assert np.allclose([each.recall for each in ours.values()], scorer.eval["recall"][0, :, 0, -1])
    curves = [scorer.eval["precision"][:, :, kind, 0, -1].copy() for kind in (0, 1)]
    assert [(each.ap50, each.ap50_95) for each in ours.values()] == [(each[0].mean(), each.mean()) for each in curves]


def test_a_second_box_on_one_person_is_false():
    scores = score(labelled([(0, 0)]), found([(0, 0.9, 0), (0, 0.8, 0)]), 0.5)
    assert (scores.classes["person"].precision, scores.count_error_pct) == (0.5, 100)


def test_a_crowd_is_not_capped_at_a_hundred():
    crowd, boxes = labelled([(slot, 0) for slot in range(400)], []), found([(slot, 0.9, 0) for slot in range(400)], [])
    by_size = score_by_crowd_size(crowd, boxes, 0.5)
    assert list(by_size) == ["0-10", "76+"]
    assert by_size["76+"].classes["person"].ap50 == 1


def test_ignored_places_and_unlabelled_classes_count_neither_way():
    scores = score(labelled([(0, 0)], ignored=[[0.2, 0, 1, 1]]), found([(9, 0.9, 0), (2, 0.9, 1), (0, 0.8, 0)]), 0.5)
    assert list(scores.classes) == ["person"]
    assert (scores.map50, scores.classes["person"].precision, scores.count_error) == (1, 1, 0)


def test_false_people_in_empty_pictures_are_counted():
    scores = score(labelled([], [], []), found([(0, 0.9, 0)], [(0, 0.2, 0)], []), 0.5)
    assert (scores.empty_with_false_person, scores.empty_pictures, scores.map50) == (1, 3, None)


def test_confusion_tells_a_wrong_class_from_a_miss():
    table = confusion(labelled([(0, 0), (1, 1), (2, 1)]), found([(0, 0.9, 0), (1, 0.9, 0), (7, 0.9, 1)]), 0.5)
    assert table == {
        "person": {"person": 1, "bike": 0, "nothing": 0},
        "bike": {"person": 1, "bike": 0, "nothing": 1},
        "nothing": {"person": 0, "bike": 1, "nothing": 0},
    }


def test_the_best_confidence_lies_between_the_false_boxes_and_the_true():
    results = [(labelled([(0, 0), (1, 0)]), found([(0, 0.7, 0), (1, 0.405, 0), (5, 0.295, 0)]))]
    assert best_confidence(results) == 0.35


def test_models_and_other_detectors_results_are_compared_side_by_side(tmp_path):
    data = tmp_path / "<b>set"
    thermocount("simulate", "--out", data, "--pictures", 4, "--people", 12, "--sun", 0)
    results = [
        {"image_id": int(sample.path.stem), "category_id": int(kind), "bbox": [x, y, u - x, v - y], "score": 0.9}
        for sample in read_dataset(data).samples
        for kind, (x, y, u, v) in zip(sample.classes, (sample.boxes * (384, 288, 384, 288)).tolist(), strict=True)
    ]
    (tmp_path / "exact.json").write_text(json.dumps(results))
    report = tmp_path / "report.html"
    (exact,) = thermocount("evaluate", "--data", data, "--predictions", tmp_path / "exact.json", "--json").messages
    (ours,) = thermocount("evaluate", "--data", data, "--report", report, "--json").messages
    (engine,) = thermocount("evaluate", "--data", data, "--arch", "host", "--json").messages
    assert (exact["models"][0]["map50_95"], exact["models"][0]["count_error"]) == (1, 0)
    precision, on_engine = (each["models"][0]["classes"]["person"]["ap50"] for each in (ours, engine))
    assert precision > 0.7
    assert on_engine == pytest.approx(precision, abs=0.05)
    assert "<b>" not in report.read_text()
    assert "Worst pictures" in report.read_text()

    (tmp_path / "other.json").write_text(json.dumps([{**results[0], "image_id": 99}]))
    assert (
        '"99" is no picture'
        in thermocount("evaluate", "--data", data, "--predictions", tmp_path / "other.json").refusal
    )
