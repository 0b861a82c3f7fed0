"""Ours and the peers on the same detections. Each function prints Markdown, and says if its target is met."""

import json
import time
from functools import partial
from pathlib import Path
from statistics import mean

from bench.tracking.peers import NAMES, Peers
from bench.tracking.table import print_table
from bench.tracking.trials import HELD_OUT, LINE_RATES, Trial
from bench.tracking.tuning import bytetrack, ours
from bench.tracking.walks import crowd
from thermocount import _core
from thermocount.evaluation.track_crossings import THIRDS
from thermocount.replay import new_scene, replay

TUNED_BYTETRACK = Path(__file__).with_name("tuned_bytetrack.json")


def _name(trial: Trial) -> str:
    return f"{trial.name} (held out)" if trial.name in HELD_OUT else trial.name


def compare_hota(peers: Peers, trials: list[Trial], slow: bool) -> bool:
    rows, leads = [], []
    for trial in trials:
        step = trial.slow_step if slow else 1
        theirs = [trial.hota(partial(peers.follow, name, lines=[], options={}), step) for name in NAMES]
        own = trial.hota(ours(), step)
        leads.append(own - max(theirs))
        rows.append([_name(trial), *(f"{hota:.1f}" for hota in (*theirs, own)), f"{leads[-1]:+.1f}"])
    rows.append(["mean", "", "", "", "", f"{mean(leads):+.1f}"])
    print_table([f"HOTA, {'about 2 fps' if slow else 'every frame'}", *NAMES, "ours", "lead"], rows)
    return mean(leads) >= (5 if slow else 0)


def compare_lines(peers: Peers, trials: list[Trial]) -> bool:
    followers = (bytetrack(peers, json.loads(TUNED_BYTETRACK.read_text())), ours())
    rates = (*LINE_RATES, _core.LEAST_TRACKING_FPS)
    scores = {(t, fps): [t.crossings(follower, fps) for follower in followers] for t in trials for fps in rates}

    def errors(some: list[Trial], *at: float) -> list[int]:
        return [sum(scores[trial, fps][side].errors for trial in some for fps in at) for side in (0, 1)]

    def row(name: str, some: list[Trial]) -> list[object]:
        pairs = [errors(some, fps) for fps in LINE_RATES] + [errors(some, *LINE_RATES), errors(some, rates[-1])]
        return [name, sum(scores[trial, rates[0]][0].actual for trial in some), *(f"{a} / {b}" for a, b in pairs)]

    heads = [
        "Errors, ByteTrack / ours",
        "crossings",
        *(f"{fps:g} fps" for fps in LINE_RATES),
        "sum",
        f"{rates[-1]} fps",
    ]
    print_table(heads, [*(row(_name(trial), [trial]) for trial in trials), row("all", trials)])
    theirs, own = errors(trials, *LINE_RATES)
    return own <= theirs / 2


def compare_speed(peers: Peers) -> bool:
    recording = crowd(people=50, seconds=120, fps=8.3)
    peers.follow("ByteTrack", recording, [], {})
    scene = new_scene(_core.Site(json.dumps({"lines": THIRDS})))
    began = time.process_time()
    frames = sum(1 for _ in replay(recording, scene))
    own, theirs = frames / (time.process_time() - began), frames / peers.last_seconds
    print_table(["Frames a second, 50 people", "ByteTrack", "ours"], [["one core", f"{theirs:,.0f}", f"{own:,.0f}"]])
    return own >= 10 * theirs
