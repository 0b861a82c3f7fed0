"""Hands a model to a program under QEMU's cycle counter, and collects what it counted."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thermocount.emulator.cycles import Count, counter_arguments, read_counts
from thermocount.errors import UserError
from thermocount.model.description import model_json
from thermocount.model.graph import Graph
from thermocount.model.tflite import write_tflite
from thermocount.paths import SOURCES
from thermocount.plugin.build import build_targets, require_tools
from thermocount.plugin.targets import target

BENCH = SOURCES / "bench"
OURS = "thermocount"
ARCHITECTURES = ("armv7hf", "aarch64")

# The cycles that one L1 miss adds, for every runtime alike; docs/performance.md derives it.
MISS_CYCLES = 25


@dataclass(frozen=True)
class Program:
    """QEMU with its own options, then a guest program that takes a job folder next."""

    name: str
    arch: str
    qemu: Sequence[str]
    guest: Sequence[str]


def our_program(name: str, arch: str) -> Program:
    """One of the C++ programs in bench/, built if need be."""
    if arch not in ARCHITECTURES:
        raise UserError(f"The benchmark counts ARM instructions. Choose --arch {' or '.join(ARCHITECTURES)}.")
    require_tools(arch, to_run=True)
    return Program(name, arch, target(arch).launcher(), [str(build_targets(arch, name) / name)])


@dataclass(frozen=True)
class Job:
    folder: Path

    def run(self, program: Program, *arguments: object) -> tuple[list[Any], list[Count]]:
        """The lines of JSON that the program printed, and the count of each stretch that it marked."""
        counts = self.folder / "counts.jsonl"
        # The simulated cache is a Cortex-A9's.
        counter = counter_arguments(counts, cache=program.arch == "armv7hf")
        command = [*program.qemu, *counter, *program.guest, self.folder, *arguments]
        # The environment's size would move the guest's stack, and with it the cache misses.
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env={})
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
            raise UserError(f"{program.name} failed: {cause}")
        return [json.loads(line) for line in done.stdout.splitlines()], read_counts(counts)


@contextlib.contextmanager
def job_for(graph: Graph) -> Iterator[Job]:
    content = write_tflite(graph)
    with tempfile.TemporaryDirectory(prefix="thermocount-") as folder:
        Path(folder, "model.tflite").write_bytes(content)
        Path(folder, "model.json").write_text(model_json(content))
        yield Job(Path(folder))


def total(counts: Sequence[Count]) -> Count:
    first = counts[0]
    return Count(
        None if first.cycles is None else sum(count.cycles or 0 for count in counts),
        sum(count.instructions for count in counts),
        None if first.l1_misses is None else sum(count.l1_misses or 0 for count in counts),
    )


def cost(count: Count) -> int:
    """Modelled cycles; instructions on aarch64, which has no table of costs."""
    return count.instructions if count.cycles is None else count.cycles


def cost_with_misses(count: Count) -> int:
    return cost(count) + MISS_CYCLES * (count.l1_misses or 0)
