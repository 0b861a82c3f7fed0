import json
from dataclasses import replace

import numpy as np
import pytest

from command_line import thermocount
from pyhost.model.networks import detector
from thermocount.bench import manual
from thermocount.bench.frames import Frame, FrameCosts
from thermocount.bench.line import fit_line
from thermocount.bench.report import Report
from thermocount.bench.targets import targets
from thermocount.model.convert import qdq_to_tflite
from thermocount.model.tflite import read_tflite


def saved_model(path, **shape):
    path.write_bytes(qdq_to_tflite(detector(qdq=True, **shape)))
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved_model(tmp_path_factory.mktemp("bench") / "small.tflite", stages=((16, 1), (16, 1)))


@pytest.fixture(scope="module")
def stored(model):
    """The report of a run that wrote its baseline beside the model."""
    options = ["--baseline", model.with_suffix(".json"), "--plot", model.with_suffix(".png")]
    (report,) = thermocount("bench", "--model", model, "--size", "384x288", "--update", "--json", *options).messages
    return report


def check(model, baseline):
    return thermocount("bench", "--model", model, "--size", "384x288", "--check", "--baseline", baseline)


def test_the_report_has_each_box_count_a_line_through_them_and_a_plot(model, stored):
    assert (stored["width"], stored["height"]) == (384, 288)
    assert [frame["boxes"] for frame in stored["frames"]] == [0, 10, 25, 50, 75, 100, 250, 1000]
    assert stored["cycles_per_box"] > 1000
    for frame in stored["frames"]:
        assert frame["cycles"] == pytest.approx(stored["base_cycles"] + frame["boxes"] * stored["cycles_per_box"], 0.03)
    assert model.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_a_second_run_gives_the_same_figures_and_passes_the_check(model, stored):
    outcome = check(model, model.with_suffix(".json"))
    assert not outcome.failed
    assert f"{stored['base_cycles'] / 1e6:.2f} M + {stored['cycles_per_box']:,} a box" in outcome.out


def test_one_more_block_in_the_network_fails_the_check(model, stored, tmp_path):
    outcome = check(saved_model(tmp_path / "slower.tflite", stages=((16, 2), (16, 1))), model.with_suffix(".json"))
    assert outcome.failed
    assert "the base cost is" in outcome.err
    assert "a box is" not in outcome.err


def test_boxes_that_cost_4_percent_more_fail_the_check_and_2_percent_in_the_base_does_not(model, stored, tmp_path):
    figures = {"base_cycles": stored["base_cycles"] / 1.02, "cycles_per_box": stored["cycles_per_box"] / 1.04}
    (tmp_path / "old.json").write_text(json.dumps({"version": 1, "baselines": {"armv7hf 384x288": figures}}))
    outcome = check(model, tmp_path / "old.json")
    assert outcome.failed
    assert outcome.err.splitlines()[-1] == "At 384x288, the cost of a box is 4.0% above its baseline."


def test_the_layers_add_up_to_the_network(model, stored):
    (report,) = thermocount("bench", "--model", model, "--layers", "--json").messages
    graph = read_tflite(model.read_bytes())
    assert sum(layer["macs"] for layer in report["layers"]) == sum(map(graph.multiply_adds, graph.operators))
    cycles = sum(layer["cycles"] for layer in report["layers"])
    assert cycles == pytest.approx(stored["frames"][0]["stages"]["network"], 0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--size", "large"], "--size takes two whole numbers"),
        (["--arch", "host"], "counts ARM instructions"),
        (["--model", "absent.tflite"], "absent.tflite"),
        (["--check", "--update"], "Give one of them"),
        (["--check", "--baseline", "absent.json"], "absent.json"),
        (["--update", "--model", "mine.tflite"], "--baseline"),
        (["--camera", "cam", "--peers"], "--camera only reads"),
    ],
)
def test_a_mistake_gets_one_line_before_anything_is_measured(arguments, cause):
    assert cause in thermocount("bench", *arguments).refusal


def test_means_of_many_frames_weigh_as_those_frames_would():
    boxes, costs, frames = [0, 5, 40], [1.0, 1.4, 2.1], [300, 20, 1]
    per_box, base = np.polyfit(np.repeat(boxes, frames), np.repeat(costs, frames), 1)
    line = fit_line(boxes, costs, frames)
    assert (line.base, line.per_box) == pytest.approx((base, per_box))
    assert fit_line([3], [0.5], [10]).per_box is None


def report_of(cycles_at_100):
    frames = [Frame(boxes, cycles, 1, 1, {}) for boxes, cycles in ((0, 49_000_000), (100, cycles_at_100))]
    return Report("armv7hf", shipped=True, frames=[FrameCosts("armv7hf", 384, 288, 49_000_000, 7, frames)])


def test_only_the_shipped_model_is_held_to_the_targets():
    assert [target.met for target in targets(report_of(50_000_000))] == [True, True]
    assert [target.met for target in targets(report_of(50_600_000))] == [False, False]
    assert targets(replace(report_of(50_600_000), shipped=False)) == []


def test_an_update_replaces_only_the_measured_tables_of_the_manual(tmp_path, monkeypatch):
    page, rest = tmp_path / "performance.md", "<!-- end -->\nText\n<!-- armv7hf peers -->\nkept\n<!-- end -->\n"
    page.write_text(f"<!-- armv7hf frames 384x288 -->\nstale\n{rest}")
    monkeypatch.setattr(manual, "MANUAL", page)
    manual.update_manual(report_of(50_000_000))
    assert "49.00 M + 7 a box" in page.read_text()
    assert "stale" not in page.read_text()
    assert page.read_text().endswith(rest)
