"""What a whole frame costs, from pixels to the serialized message, against its box count."""

import itertools
import shutil
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from thermocount.bench.job import BENCH, cost, job_for, our_program
from thermocount.bench.line import fit_line
from thermocount.emulator.cycles import Count
from thermocount.model.graph import Graph

BOX_COUNTS = (0, 10, 25, 50, 75, 100, 250, 1000)
SIZES = ((384, 288), (640, 480))


@dataclass(frozen=True)
class Frame:
    """The mean frame at one box count. `stages` divides its cycles."""

    boxes: int
    cycles: int
    instructions: int
    l1_misses: int
    stages: dict[str, int]


@dataclass(frozen=True)
class FrameCosts:
    """On aarch64, which has no table of costs, every instruction counts as one cycle."""

    arch: str
    width: int
    height: int
    base_cycles: int
    cycles_per_box: int
    frames: list[Frame]

    @property
    def size(self) -> str:
        return f"{self.width}x{self.height}"

    def cycles_at(self, boxes: int) -> int:
        return next(frame.cycles for frame in self.frames if frame.boxes == boxes)

    def steepest_cycles_per_box(self) -> float:
        """The most that a further box costs between two box counts, which shows any bend in the line."""
        return max((b.cycles - a.cycles) / (b.boxes - a.boxes) for a, b in itertools.pairwise(self.frames))


def measure_frames(graph: Graph, arch: str, size: tuple[int, int]) -> FrameCosts:
    program = our_program("bench_frame", arch)
    with job_for(graph) as job:
        shutil.copy(BENCH / "site.json", job.folder)
        labels, counts = job.run(program, *size, *BOX_COUNTS)
    stages: dict[int, dict[str, list[Count]]] = defaultdict(lambda: defaultdict(list))
    for label, count in zip(labels, counts, strict=True):
        stages[label["boxes"]][label["stage"]].append(count)
    frames = [_mean_frame(boxes, stages[boxes]) for boxes in BOX_COUNTS]
    line = fit_line(BOX_COUNTS, [frame.cycles for frame in frames])
    return FrameCosts(arch, *size, round(line.base), round(line.per_box or 0), frames)


def _mean_frame(boxes: int, stages: dict[str, list[Count]]) -> Frame:
    cycles = {name: round(fmean(map(cost, counts))) for name, counts in stages.items()}
    instructions = sum(fmean(count.instructions for count in counts) for counts in stages.values())
    misses = sum(fmean(count.l1_misses or 0 for count in counts) for counts in stages.values())
    return Frame(boxes, sum(cycles.values()), round(instructions), round(misses), cycles)
