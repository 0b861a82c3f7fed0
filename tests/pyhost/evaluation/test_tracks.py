import subprocess
import sys
from statistics import mean

import numpy as np
import pytest

from thermocount.data import mot
from thermocount.evaluation.track_crossings import THIRDS, Crossed, labelled_crossings, score_crossings
from thermocount.evaluation.tracks import Followed, Truth, evaluate_sequence
from thermocount.paths import SOURCES

# HOTA of the best of SORT, ByteTrack and OC-SORT: on every frame, and at the slower rate.
BEST_PEER = {"MOT17-02": (50.7, 2, 48.6), "MOT17-04": (83.7, 2, 77.0), "PETS09-S2L1": (34.9, 1.75, 32.9)}
TUNED_BYTETRACK_LINE_ERRORS = 152


def walk(person, xs, y=150, kind=1):
    return [[frame, person, x - 6, y - 30, x + 6, y, kind == 1, kind] for frame, x in enumerate(xs, 1)]


@pytest.fixture
def sequence(tmp_path):
    """Someone walks through all three lines, and a poster of a person hangs at the left."""
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\nseqLength=60\nimWidth=384\nimHeight=288\n")
    rows = walk(1, range(100, 280, 3)) + walk(2, [20] * 60, kind=8)
    (tmp_path / "gt.txt").write_text("".join(f"{r[0]},{r[1]},{r[2]},{r[3]},12,30,{r[6]:d},{r[7]},1\n" for r in rows))
    (tmp_path / "det.txt").write_text("".join(f"{r[0]},-1,{r[2]},{r[3]},12,30,0.9\n" for r in rows))
    return tmp_path


def test_exact_detections_score_fully_and_a_distractor_costs_nothing(sequence):
    scores = evaluate_sequence(sequence)
    assert scores.idf1 == 1
    assert scores.hota > 0.95
    assert (scores.crossings.actual, scores.crossings.recall, scores.crossings.precision) == (3, 1, 1)
    assert evaluate_sequence(sequence, from_s=2).crossings.actual == 2


def test_one_switch_half_way_halves_the_association(sequence):
    tracks = np.array(walk(1, range(100, 280, 3)), float)
    tracks[30:, mot.ID] = 2
    scores = Truth(mot.Sequence.read(sequence)).track_scores(Followed(list(range(1, 61)), tracks, []))
    assert scores == pytest.approx((0.5**0.5, 0.5))


def test_a_label_that_trembles_on_the_line_crosses_once():
    labels = np.array(walk(1, [188, 193, 191, 195, 200]), float)
    assert labelled_crossings(labels, THIRDS, (384, 288), 10) == [("1/2", "right", pytest.approx(0.225))]


def test_a_crossing_matches_once_by_line_and_direction_within_a_second():
    actual = [Crossed("a", "left", 5), Crossed("a", "left", 6), Crossed("a", "right", 20), Crossed("b", "left", 30)]
    counted = [Crossed("a", "left", t) for t in (5.9, 6.9, 6.95, 20, 30)] + [Crossed("b", "left", 31.1)]
    scores = score_crossings(actual, counted, unscored=[Crossed("a", "left", 30)])
    assert (scores.matched, scores.counted, scores.errors) == (2, 5, 5)


def test_hota_stays_above_the_peers(shared_data):
    fast, slow = [], []
    for name, (fast_peer, fps, slow_peer) in BEST_PEER.items():
        fast.append(100 * evaluate_sequence(shared_data / "mot" / name).hota - fast_peer)
        slow.append(100 * evaluate_sequence(shared_data / "mot" / name, fps=fps).hota - slow_peer)
    assert mean(fast) >= 0
    assert mean(slow) >= 5


def test_line_errors_stay_under_half_of_bytetrack_s(shared_data):
    runs = [(folder, fps) for folder in mot.sequences_in(shared_data / "mot") for fps in (8.3, 4.5, 2)]
    errors = sum(evaluate_sequence(folder, fps=fps).crossings.errors for folder, fps in runs)
    assert len(runs) == 15
    assert errors <= TUNED_BYTETRACK_LINE_ERRORS / 2


def bench(*arguments):
    return subprocess.run([sys.executable, "-m", "bench.tracking", *arguments], cwd=SOURCES).returncode


def test_walking_speed_is_within_five_percent():
    assert bench("walks") == 0


@pytest.mark.long
@pytest.mark.parametrize("part", ["peers", "idle", "cycles"])
def test_the_targets_are_met(shared_data, part):
    assert bench(part, "--data", shared_data) == 0
