"""Processor time for one frame on this machine, with one thread."""

import time
from collections.abc import Callable
from pathlib import Path

from thermocount import _core
from thermocount.data.simulator import square
from thermocount.detector import Detector
from thermocount.model.runtimes import open_runtime

_RUNS = 100


def measure_host(model: Path) -> dict[str, float]:
    """Milliseconds for `detect`'s whole frame, and for each library's network alone."""
    picture = next(square(384, 288, 1, 0)).picture
    detector, lite = Detector(model), open_runtime(model)
    prepared, _ = _core.prepare(picture, _core.ModelRecord(lite.record.to_json()))
    times = {
        "detect: prepare, network, decode": _fastest_ms(lambda: detector.detect(picture)),
        "LiteRT: int8 network alone": _fastest_ms(lambda: lite.run(prepared)),
    }
    if (float_model := model.with_suffix(".onnx")).exists():
        runtime = open_runtime(float_model)
        times["ONNX Runtime: float network alone"] = _fastest_ms(lambda: runtime.run(prepared))
    return times


def _fastest_ms(work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.process_time()
        work()
        return time.process_time() - began

    return round(1000 * min(once() for _ in range(_RUNS)), 2)
