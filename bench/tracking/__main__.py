"""Measures the core against its targets, and exits with 1 if one is missed. Run it in the repository's root."""

import argparse
import json
import sys
from pathlib import Path

from bench.tracking import comparison, cycles, fixtures, tuning, videos, walks
from bench.tracking.peers import open_peers
from bench.tracking.trials import HELD_OUT, TUNED_ON, Trial

_PARTS = {
    "peers": "HOTA and line errors beside the peers'",
    "rate": "frames a second beside ByteTrack's",
    "walks": "walking speed on simulated walks",
    "video": "crossings from labelled thermal video",
    "idle": "counts on labelled video with and without the idle mode",
    "fixtures": "boxes that are left out as scenery, rightly and wrongly",
    "cycles": "modelled cycles for the lens, an empty night and a dense crowd",
    "tune": "search for each side's best settings",
}
_TRIALS = 200


def _measure(part: str, data: Path, model: Path | None) -> bool:
    match part:
        case "walks":
            return walks.measure_speeds()
        case "video":
            return videos.measure_crossings(data / "video", model)
        case "idle":
            return videos.compare_idle(data / "video", model)
        case "fixtures":
            return fixtures.measure_fixtures(data / "video" / "m3svd", model)
        case "cycles":
            return cycles.measure_cycles(model)
    with open_peers() as peers:
        if part == "rate":
            return comparison.compare_speed(peers)
        trials = [Trial(data / "mot" / name) for name in TUNED_ON]
        if part == "tune":
            print("For plugin_cpp/analytics/tuning.h:", json.dumps(tuning.tune_ours(trials, _TRIALS)))
            print(f"For {comparison.TUNED_BYTETRACK.name}:", json.dumps(tuning.tune_bytetrack(peers, trials, _TRIALS)))
            return True
        trials += [Trial(data / "mot" / name) for name in HELD_OUT]
        met = [comparison.compare_hota(peers, trials, slow) for slow in (False, True)]
        return comparison.compare_lines(peers, trials) and all(met)


parser = argparse.ArgumentParser(prog="python -m bench.tracking", description=__doc__)
parser.add_argument("part", choices=_PARTS, help="; ".join(f"{name}: {text}" for name, text in _PARTS.items()))
parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder with mot/ and video/")
parser.add_argument("--model", type=Path, help="by default the shipped one")
arguments = parser.parse_args()
if not _measure(arguments.part, arguments.data, arguments.model):
    sys.exit("A target is missed.")
