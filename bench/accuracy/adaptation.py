"""Fine-tuning on the first third of a clip, scored on the rest. These weights are never shipped."""

import time
from pathlib import Path

import numpy as np

from bench.accuracy.pictures import scores_of
from bench.tracking.table import print_table
from thermocount.data import mot
from thermocount.data.dataset import as_boxes
from thermocount.data.formats import read_dataset
from thermocount.data.sources import open_source
from thermocount.data.yolo import write_yolo
from thermocount.evaluation.tracks import evaluate_sequence
from thermocount.training.fitting import STRATEGIES
from thermocount.training.job import plan_job
from thermocount.training.run import train

_RUNS = [(clip, strategy) for clip in ("camel-03", "camel-18") for strategy in STRATEGIES]
_FRAMES = 100
_MOST_SECONDS, _LEAST_GAP_CLOSED, _LEAST_CROSSING_SHARE = 600, 1 / 3, 0.92


def measure_fine_tuning(data: Path, model: Path, scratch: Path) -> bool:
    rows, met, elsewhere = [], [], read_dataset(data / "thermal/ltd", "val")
    for clip, strategy in _RUNS:
        sequence, folder = mot.Sequence.read(data / "video" / clip), scratch / clip / strategy
        _write_frames(sequence, folder / "frames")
        began = time.monotonic()
        job = plan_job([folder / "frames"], [], model.with_suffix(".pt"), strategy, None, None, lambda same: same)
        tuned = Path(train(job, folder / "run").model)
        seconds = time.monotonic() - began
        rest = read_dataset(folder / "frames", "test")
        before, after = (scores_of(rest, each).classes["person"].ap50 for each in (model, tuned))
        crossings = evaluate_sequence(sequence.folder, tuned, from_s=sequence.length / 3 / sequence.fps).crossings
        closed, shares = (after - before) / (1 - before), (crossings.recall or 0, crossings.precision or 0)
        figures = (before, after, closed, *shares, scores_of(elsewhere, tuned).classes["person"].ap50)
        rows.append([clip, strategy, f"{seconds:.0f}", *(f"{each:.2f}" for each in figures)])
        met += [seconds <= _MOST_SECONDS, closed >= _LEAST_GAP_CLOSED, min(shares) >= _LEAST_CROSSING_SHARE]
    headings = ["AP before", "after", "gap closed", "crossing recall", "precision", "AP on ltd/val"]
    print_table(["Clip", "strategy", "seconds", *headings], rows)
    return all(met)


def _write_frames(sequence: mot.Sequence, folder: Path) -> None:
    third = sequence.length // 3
    splits = {
        int(frame): split
        for split, first, last in (("train", 1, third), ("test", third + 1, sequence.length))
        for frame in np.linspace(first, last, _FRAMES)
    }
    labels = sequence.table("gt")
    people = labels[(labels[:, mot.SCORE] > 0) & (labels[:, mot.CLASS] == mot.PEDESTRIAN)]
    for frame, shot in enumerate(open_source(sequence.folder / "video.mp4"), 1):
        if frame in splits:
            boxes = as_boxes(people[people[:, mot.FRAME] == frame, mot.BOX])
            write_yolo(folder / splits[frame] / f"images/{frame:06}.png", shot.picture, boxes, [0] * len(boxes))
