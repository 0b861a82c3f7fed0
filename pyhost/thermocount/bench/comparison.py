"""The networks on which runtimes are compared, and which runtimes run each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from thermocount import _core
from thermocount.bench import networks
from thermocount.bench.networks import Workload
from thermocount.bench.peers import NCNN_SETTINGS, RUNTIMES, Result, run_on
from thermocount.data.simulator import square
from thermocount.model.graph import Graph
from thermocount.model.record import Record
from thermocount.model.runtimes import int8_input
from thermocount.progress import track


@dataclass(frozen=True)
class Comparison:
    macs: int
    results: dict[str, Result]


@dataclass(frozen=True)
class _Contest:
    workload: Callable[[], Workload]
    runtimes: Sequence[str] = RUNTIMES
    ncnn_settings: Sequence[str] = NCNN_SETTINGS


def detector_workload(graph: Graph, record: Record) -> Workload:
    """On a simulated square, at the sensor's size."""
    picture, layout = _core.prepare(next(square(384, 288, 1, 0)).picture, _core.ModelRecord(record.to_json()))
    return Workload(graph.resized(*layout.input), int8_input(picture))


def compare(graph: Graph, record: Record, arch: str) -> dict[str, Comparison]:
    """By network; `graph` is the one called "shipped"."""
    contests = {
        "shipped": _Contest(lambda: detector_workload(graph, record)),
        "mobilenet_v2": _Contest(networks.mobilenet_v2),
        # Only to tie the cost of a cache miss to ncnn's timing on real hardware.
        "mobilenet_v1": _Contest(networks.mobilenet_v1, ["ncnn"], NCNN_SETTINGS[:1]),
        # Only the settings that come near to winning on the small networks.
        "yolov5s": _Contest(networks.yolov5s, RUNTIMES, NCNN_SETTINGS[:2]),
    }
    comparisons = {}
    for name, contest in contests.items():
        workload = contest.workload()
        results = {
            runtime: run_on(runtime, workload, arch, contest.ncnn_settings)
            for runtime in track(contest.runtimes, f"Running {name}")
        }
        comparisons[name] = Comparison(sum(map(workload.graph.multiply_adds, workload.graph.operators)), results)
    return comparisons
