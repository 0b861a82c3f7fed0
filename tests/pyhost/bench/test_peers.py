import pytest

from command_line import thermocount
from pyhost.model.networks import detector
from thermocount.bench import peers
from thermocount.bench.comparison import detector_workload
from thermocount.bench.job import OURS, cost
from thermocount.errors import UserError
from thermocount.model.convert import qdq_to_tflite
from thermocount.model.tflite import read_tflite


@pytest.fixture(scope="module")
def workload():
    graph = read_tflite(qdq_to_tflite(detector(qdq=True, stages=((16, 1), (16, 1)))))
    return detector_workload(graph, graph.record)


@pytest.mark.parametrize("arch", ["armv7hf", pytest.param("aarch64", marks=pytest.mark.long)])
@pytest.mark.parametrize("runtime", peers.RUNTIMES)
def test_each_runtime_computes_what_litert_does_and_its_work_is_counted(workload, runtime, arch):
    result = peers.run_on(runtime, workload, arch, ["default"])
    assert result.correlation > 0.98
    # No kernel on these cores does more than 16 multiply-adds in an instruction.
    assert cost(result.count) > sum(map(workload.graph.multiply_adds, workload.graph.operators)) / 16


def test_a_runtime_that_computes_something_else_is_refused(workload, monkeypatch):
    expected = peers.expected_outputs(workload)
    monkeypatch.setattr(peers, "expected_outputs", lambda _: [expected[0][::-1], *expected[1:]])
    with pytest.raises(UserError, match="does not agree with LiteRT"):
        peers.run_on(OURS, workload, "armv7hf")


@pytest.mark.long
def test_the_whole_comparison_meets_every_target():
    (report,) = thermocount("bench", "--peers", "--footprint", "--check", "--json").messages
    assert set(report["peers"]["shipped"]) == {"thermocount", "xnnpack", "ncnn", "tflite-runtime"}
    reference = report["peer_details"]["mobilenet_v1"]
    count = reference["results"]["ncnn"]["count"]
    with_misses = count["cycles"] + report["miss_cycles"] * count["l1_misses"]
    assert with_misses / reference["macs"] == pytest.approx(0.59, abs=0.02)
