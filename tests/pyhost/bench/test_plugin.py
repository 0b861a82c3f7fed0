"""Measurements of the packaged plugin."""

import pytest

from command_line import thermocount
from thermocount.bench.footprint import measure_footprint
from thermocount.camera.vapix import DeviceInfo
from thermocount.data.simulator import square
from thermocount.emulator.vapix import ACCOUNTS, StandInCamera
from thermocount.paths import SHIPPED_MODEL


@pytest.fixture
def camera(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("THERMOCOUNT_PASSWORD", ACCOUNTS["root"].password)
    monkeypatch.chdir(tmp_path)
    info = DeviceInfo("Q1951-E", "host", "11.11.192")
    with StandInCamera(tmp_path / "camera", lambda: (frame.picture for frame in square()), info) as running:
        yield running


def test_a_cameras_own_times_are_fitted_in_seconds(camera, eap, tmp_path):
    assert thermocount("bench", "--camera", camera.host).refusal.endswith("does not answer. Run logs to see why.")
    assert not thermocount("deploy", "--host", camera.host, "--eap", eap("host")).failed

    (report,) = thermocount("bench", "--camera", camera.host, "--json").messages
    assert (report["width"], report["height"]) == (384, 288)
    assert all(0 < row["min_s"] <= row["mean_s"] <= row["max_s"] for row in report["samples"])
    frames = sum(row["frames"] for row in report["samples"])
    mean_s, boxes = (sum(row[key] * row["frames"] for row in report["samples"]) / frames for key in ("mean_s", "boxes"))
    assert report["base_s"] + (report["seconds_per_box"] or 0) * boxes == pytest.approx(mean_s)

    assert "Mean, s" in thermocount("bench", "--camera", camera.host).out
    assert (tmp_path / "dist" / "bench.png").exists()


def test_the_footprint_covers_a_whole_frame_and_the_pictures_in_memory():
    footprint = measure_footprint(SHIPPED_MODEL, "armv7hf")
    assert footprint.start_cycles > 20e6
    assert footprint.peak_memory_bytes > 640 * 480 + SHIPPED_MODEL.stat().st_size
