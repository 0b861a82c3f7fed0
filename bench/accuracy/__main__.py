"""Measures the detector against its targets, and exits with 1 if one is missed. Run it in the repository's root."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.accuracy import adaptation, crowds, hindered, pictures, sizes
from thermocount.paths import SHIPPED_MODEL

_PARTS: dict[str, Callable[[Path, Path, Path], bool]] = {
    "real": pictures.measure_real_sets,
    "sizes": sizes.measure_sizes,
    "hindered": hindered.measure_hindered,
    "classes": pictures.measure_other_classes,
    "crowds": pictures.measure_crowds,
    "dense": crowds.measure_counts,
    "crush": crowds.measure_crushes,
    "empty": pictures.measure_empty_scenes,
    "adapt": adaptation.measure_fine_tuning,
}

parser = argparse.ArgumentParser(prog="python -m bench.accuracy", description=__doc__)
parser.add_argument("parts", nargs="+", choices=_PARTS)
parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder with the data sets")
parser.add_argument("--model", type=Path, default=SHIPPED_MODEL, help="a .tflite, with its .onnx and .pt beside it")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    met = [_PARTS[part](arguments.data, arguments.model, Path(scratch, part)) for part in arguments.parts]
if not all(met):
    sys.exit("A target is missed.")
