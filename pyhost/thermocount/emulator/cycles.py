"""The QEMU plugin that counts a guest's modelled Cortex-A9 cycles between markers."""

import json
from dataclasses import dataclass
from pathlib import Path

from thermocount.plugin.build import build_targets


@dataclass(frozen=True)
class Count:
    """One stretch between markers. aarch64 has no cycles; misses need the simulated cache."""

    cycles: int | None
    instructions: int
    l1_misses: int | None


def counter_arguments(out: Path, cache: bool = True) -> list[str]:
    """QEMU's arguments for counting into `out`. Without the cache it runs several times faster."""
    library = build_targets("host", "cycle_counter") / "libcycle_counter.so"
    options = [str(library), f"out={out}", f"cache={'on' if cache else 'off'}"]
    # QEMU reads a doubled comma as a comma in a name.
    return ["-plugin", ",".join(option.replace(",", ",,") for option in options)]


def read_counts(out: Path) -> list[Count]:
    """A count for each pair of markers, in the order that the guest passed them."""
    return [Count(**json.loads(line)) for line in out.read_text().splitlines()]
