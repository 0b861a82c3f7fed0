"""Scores on still pictures: real, composed and empty."""

from dataclasses import replace
from pathlib import Path

from bench.tracking.table import print_table
from thermocount.data import synthesis
from thermocount.data.dataset import Dataset
from thermocount.data.formats import read_dataset
from thermocount.data.simulator import Scene
from thermocount.evaluation.comparison import model_entry
from thermocount.evaluation.scores import Scores, score, score_by_crowd_size

LEAST_AP = {
    ("thermal/ltd", "val"): 0.90,
    ("thermal/ltd", "test"): 0.62,
    ("thermal/hit_uav", "test"): 0.70,
    ("thermal-eval/camel", "test"): 0.62,
    ("thermal-eval/lsifir", "test"): 0.90,
}
_MOST_INT8_LOSS, _MOST_BLACK_HOT_LOSS = 0.01, 0.03
_LEAST_CROWD_AP, _MOST_COUNT_ERROR_PCT = 0.85, 8
_EMPTY_PICTURES, _MOST_FALSE_SHARE = 500, 0.01


def measure_real_sets(data: Path, model: Path, _scratch: Path) -> bool:
    rows, met = [], []
    for (name, split), least in LEAST_AP.items():
        dataset = read_dataset(data / name, split)
        runs = (scores_of(dataset, model), scores_of(dataset, model.with_suffix(".onnx"), ""))
        int8, unrounded, black_hot = (
            each.classes["person"] for each in (*runs, scores_of(dataset, model, inverted=True))
        )
        figures = (int8.ap50, unrounded.ap50, black_hot.ap50, int8.precision or 0, int8.recall)
        rows.append([dataset.name, f"{least:.2f}", *(f"{each:.3f}" for each in figures), f"{runs[0].count_error:.2f}"])
        met += [
            int8.ap50 >= least,
            unrounded.ap50 - int8.ap50 <= _MOST_INT8_LOSS,
            int8.ap50 - black_hot.ap50 <= _MOST_BLACK_HOT_LOSS,
        ]
    print_table(["Person AP@0.5", "target", "int8", "float", "black-hot", "precision", "recall", "count off by"], rows)
    return all(met)


def measure_other_classes(data: Path, model: Path, _scratch: Path) -> bool:
    """No target: these figures say why a class is not reported."""
    rows = [
        [kind, name, each.labels, *(f"{figure or 0:.2f}" for figure in (each.ap50, each.precision, each.recall))]
        for name in ("thermal/hit_uav", "thermal-eval/camel", "thermal-eval/td4pwmr")
        for kind, each in scores_of(read_dataset(data / name, "test"), model, "").classes.items()
        if kind != "person"
    ]
    print_table(["Class", "test set", "labels", "AP@0.5", "precision", "recall"], rows)
    return True


def measure_crowds(data: Path, model: Path, scratch: Path) -> bool:
    synthesis.write_pictures(
        synthesis.composed_pictures(real_test_sets(data), (384, 288), (1, 125), seed=0), 300, scratch
    )
    dataset = read_dataset(scratch)
    entry = model_entry(dataset, model, None, "host", inverted=False)
    by_size = score_by_crowd_size(dataset, entry.found, entry.confidence)
    figures = {size: (part.classes["person"].ap50, part.count_error_pct or 0) for size, part in by_size.items()}
    rows = [[size, by_size[size].pictures, f"{ap:.3f}", f"{error:.1f}%"] for size, (ap, error) in figures.items()]
    print_table(["People", "pictures", "AP@0.5", "count off by"], rows)
    return all(ap >= _LEAST_CROWD_AP and error <= _MOST_COUNT_ERROR_PCT for ap, error in figures.values())


def measure_empty_scenes(data: Path, model: Path, scratch: Path) -> bool:
    sets = [replace(each, samples=[s for s in each.samples if not len(s.boxes)]) for each in real_test_sets(data)]
    sets = [each for each in sets if each.samples]
    lacking = _EMPTY_PICTURES - sum(len(each.samples) for each in sets)
    synthesis.write_pictures(synthesis.simulated_pictures(Scene(), (0, 0), set()), lacking, scratch)
    sets.append(replace(read_dataset(scratch), name="simulated"))
    false = [scores_of(each, model).empty_with_false_person for each in sets]
    rows = [[each.name, len(each.samples), count] for each, count in zip(sets, false, strict=True)]
    print_table(["Pictures with no labels", "pictures", "with a person found"], rows)
    return sum(false) <= _MOST_FALSE_SHARE * _EMPTY_PICTURES


def real_test_sets(data: Path) -> list[Dataset]:
    return [read_dataset(data / name, split) for name, split in LEAST_AP if split == "test"]


def scores_of(dataset: Dataset, model: Path, arch: str = "host", inverted: bool = False) -> Scores:
    """By default in the plugin's own engine."""
    entry = model_entry(dataset, model, None, arch, inverted)
    return score(dataset, entry.found, entry.confidence)
