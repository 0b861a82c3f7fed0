"""Measures the early warning against its targets, and exits with 1 if one is missed. Run it in the checkout."""

import argparse
import sys

import numpy as np

from bench.crowding.trials import SQUARES, hovering_alerts, leads_s, quiet_day
from bench.tracking.table import print_table
from thermocount.progress import track

_FILLS, _DAYS, _HOURS = 50, 3, 100
_LEAD_S = 60

parser = argparse.ArgumentParser(prog="python -m bench.crowding", description=__doc__)
parser.add_argument("--seed", type=int, default=2000, help="the first one; the rules were chosen on those under 2000")
first = parser.parse_args().seed

rows, grid_rows, met = [], [], True
for square in SQUARES:
    in_time = []
    for levels in (1, 3):
        fills = [leads_s(square, levels, first + run) for run in track(range(_FILLS), f"{square.name}, filling")]
        in_time += [np.mean([leads[n] >= _LEAD_S for leads in fills if len(leads) > n]) for n in range(levels)]
    days = [quiet_day(square, first + run) for run in track(range(_DAYS), f"{square.name}, days")]
    false, changes, raised_s = np.mean(days, axis=0)
    if square.metres:
        grid_rows.append([square.name, f"{changes:.0f}", f"{raised_s / 60:.0f}"])
    rows.append([square.name, *(f"{share:.0%}" for share in in_time), f"{false:.1f}"])
    met &= bool(min(in_time) >= 0.9 and false <= 1)
heads = ["Warned 60 s ahead", "filling to elevated", "filling to critical: of elevated", "of high", "of critical"]
print_table([*heads, "false warnings a day"], rows)
print_table(["The grid, in an ordinary day", "changes of level", "minutes above normal"], grid_rows)

hovers = np.array([hovering_alerts(70, first + run) for run in range(_HOURS)])
print(f"{np.sum(hovers == 1)} of {_HOURS} hours of hovering at the first threshold gave exactly one alert.")
if not (met and np.all(hovers == 1)):
    sys.exit("A target is missed.")
