"""Trains a YOLO11n if there is none, takes it to int8, and exits with 1 if it misses a target on the way."""

import argparse
import sys
from pathlib import Path

import numpy as np

from bench.accuracy.pictures import LEAST_AP
from bench.tracking.table import print_table
from bench.yolo.peer import run_with_ultralytics
from thermocount.data.dataset import spread
from thermocount.data.formats import read_dataset
from thermocount.data.sources import read_picture
from thermocount.detector import Detector
from thermocount.evaluation.detections import detect_in
from thermocount.evaluation.precision import mean_ap50
from thermocount.model.runtimes import load_graph
from thermocount.plugin.model import packaged_model
from thermocount.quantization.boxes import Options, quantize
from thermocount.quantization.gate import MAX_LOSS

_HERE = Path(__file__).parent
_COMPARED_PICTURES = 50


def boxes_match(data: Path, weights: Path) -> bool:
    """On pictures that neither side resizes."""
    paths = [each.path for each in spread(read_dataset(data / "thermal/ltd", "val").samples, _COMPARED_PICTURES)]
    run_with_ultralytics(_HERE / "predict.py", weights, weights.with_suffix(".npz"), *paths)
    detector = Detector(weights.with_suffix(".onnx"))
    pairs = list(
        zip(
            (detector.detect(read_picture(path)) for path in paths),
            np.load(weights.with_suffix(".npz")).values(),
            strict=True,
        )
    )
    ours, theirs = (sum(map(len, side)) for side in zip(*pairs, strict=True))
    apart = max(np.abs(found[:, :4] - row).max(axis=1).min(initial=np.inf) for found, rows in pairs for row in rows)
    print(
        f"We find {ours} boxes and Ultralytics {theirs}. Each of theirs is within {apart:.4f} pixels of one of ours.\n"
    )
    return ours == theirs and apart <= 1


def int8_holds(data: Path, exact: Path) -> bool:
    outcome = quantize(exact, data / "thermal/ltd", Options())
    int8 = exact.with_suffix(".tflite")
    int8.write_bytes(outcome.content)
    graph, _ = load_graph(int8)
    multiply_adds = sum(map(graph.multiply_adds, graph.operators))
    print(f"{outcome.method}; {multiply_adds / 1e6:.0f} M multiply-adds. {packaged_model(int8).advice()[0]}\n")
    detectors, scores = (Detector(int8), Detector(exact)), {}
    for name, split in LEAST_AP:
        dataset = read_dataset(data / name, split).with_classes(["person"])
        scores[dataset.name] = [mean_ap50(dataset, detect_in(dataset, each.detect, each.classes)) for each in detectors]
    print_table(
        ["Person AP@0.5", "int8", "float"], ([name, *(f"{ap:.3f}" for ap in aps)] for name, aps in scores.items())
    )
    return all(unrounded - rounded <= MAX_LOSS for rounded, unrounded in scores.values())


parser = argparse.ArgumentParser(prog="python -m bench.yolo", description=__doc__)
parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder with the data sets")
parser.add_argument("--weights", type=Path, default=Path("runs/yolo/yolo11n.pt"), help="where the model is kept")
parser.add_argument("--run", type=Path, default=Path("runs/shipped"), help="where `reproduce` keeps the sets it makes")
parser.add_argument("--minutes", type=float, default=60, help="of processor time, for training")
arguments = parser.parse_args()
if not arguments.weights.exists():
    arguments.weights.parent.mkdir(parents=True, exist_ok=True)
    run_with_ultralytics(_HERE / "train.py", arguments.data, arguments.run, arguments.weights, arguments.minutes)
if not boxes_match(arguments.data, arguments.weights) & int8_holds(
    arguments.data, arguments.weights.with_suffix(".onnx")
):
    sys.exit("A target is missed.")
