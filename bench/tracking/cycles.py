"""Modelled Cortex-A9 cycles for the lens's pass, an empty night and a dense crowd."""

import shutil
from pathlib import Path

from bench.tracking.table import print_table
from thermocount.bench.job import BENCH, cost, job_for, our_program
from thermocount.model.tflite import read_tflite
from thermocount.paths import SHIPPED_MODEL


def measure_cycles(model: Path | None) -> bool:
    """Whether the lens costs at most 10 cycles a pixel, the idle mode saves four fifths, and crowding takes 0.5 M."""
    model = model or SHIPPED_MODEL
    with job_for(read_tflite(model.read_bytes(), str(model))) as job:
        shutil.copy(BENCH / "site.json", job.folder)
        labels, counts = job.run(our_program("bench_core", "armv7hf"))
    each = {label["name"]: cost(count) / label["units"] for label, count in zip(labels, counts, strict=True)}
    rows = [
        ["lens and rotation, a pixel", f"{each['lens']:.1f}"],
        ["rotation alone, a pixel", f"{each['rotation']:.1f}"],
        ["an empty night, a frame", f"{each['busy'] / 1e6:.1f} M"],
        ["the same in idle mode", f"{each['idle'] / 1e6:.1f} M, {each['busy'] / each['idle']:.1f}x fewer"],
        ["density and levels in a crowd at 640x480, a frame", f"{each['crowding'] / 1e6:.2f} M"],
        ["fixtures, among 100 boxes at 640x480, a frame", f"{each['fixtures'] / 1e6:.2f} M"],
    ]
    print_table(["At 384x288", "modelled cycles"], rows)
    return each["lens"] <= 10 and each["busy"] >= 5 * each["idle"] and each["crowding"] <= 5e5
