"""One network on our engine and on the best libraries: same file, same input, same counter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thermocount.bench.job import OURS, Job, cost, job_for, our_program, total
from thermocount.bench.ncnn_format import write_ncnn
from thermocount.bench.networks import Workload
from thermocount.bench.peer_programs import SCRIPTS, peer_program
from thermocount.emulator.cycles import Count
from thermocount.errors import UserError
from thermocount.model.runtimes import interpreter_for

RUNTIMES = (OURS, *SCRIPTS)

# The options that change how ncnn runs an int8 network on one core; each is tried, and the best counts.
NCNN_SETTINGS = ("default", "use_bf16_storage=1", "use_sgemm_convolution=0", "use_packing_layout=0")

# Runtimes round differently, and ncnn keeps sums of branches as floats, so outputs are alike, not equal.
MIN_CORRELATION = 0.95


@dataclass(frozen=True)
class Result:
    """`correlation` is with LiteRT's outputs on the host: the lowest over the network's outputs."""

    setting: str
    count: Count
    correlation: float


def run_on(runtime: str, workload: Workload, arch: str, ncnn_settings: Sequence[str] = NCNN_SETTINGS) -> Result:
    """The runtime at its cheapest setting. Fails if it does not compute what LiteRT does."""
    program = our_program("bench_network", arch) if runtime == OURS else peer_program(runtime, arch)
    expected = expected_outputs(workload)
    with job_for(workload.graph) as job:
        workload.input.tofile(job.folder / "input.bin")
        if runtime == "ncnn":
            write_ncnn(workload.graph, job.folder)
        reports, counts = job.run(program, *(ncnn_settings if runtime == "ncnn" else ()))
        stretches = iter(counts)
        results = [
            Result(
                report["setting"],
                total([next(stretches) for _ in range(report["stretches"])]),
                _correlation(job, number, expected),
            )
            for number, report in enumerate(reports)
        ]
    agreeing = [result for result in results if result.correlation >= MIN_CORRELATION]
    if not agreeing:
        raise UserError(f"{runtime} does not agree with LiteRT: the correlation is {results[0].correlation:.3f}.")
    return min(agreeing, key=lambda result: cost(result.count))


def expected_outputs(workload: Workload) -> list[np.ndarray]:
    interpreter = interpreter_for(workload.graph)
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], workload.input)
    interpreter.invoke()
    return [interpreter.get_tensor(output["index"]).ravel() for output in interpreter.get_output_details()]


def _correlation(job: Job, number: int, expected: list[np.ndarray]) -> float:
    values = np.fromfile(job.folder / f"output_{number}.bin", np.float32)
    outputs = np.split(values, np.cumsum([len(output) for output in expected])[:-1])
    return float(np.min([np.corrcoef(ours, theirs)[0, 1] for ours, theirs in zip(outputs, expected, strict=True)]))
