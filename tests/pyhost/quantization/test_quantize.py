import itertools
import shutil
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from command_line import thermocount
from thermocount.data.simulator import square
from thermocount.data.sources import read_picture
from thermocount.data.yolo import write_yolo
from thermocount.detector import Detector
from thermocount.model import runtimes
from thermocount.model.onnx_file import stored_record
from thermocount.model.record import RECORD_NAME
from thermocount.paths import WEIGHTS
from thermocount.quantization import calibration

FLOAT_MODEL = WEIGHTS / "detector.onnx"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Labelled pictures of two simulated squares, as a train and a val split."""
    folder = tmp_path_factory.mktemp("site")
    for seed, (split, count) in enumerate((("train", 6), ("val", 20))):
        for number, frame in enumerate(itertools.islice(square(fps=0.5, seed=seed), count)):
            write_yolo(folder / split / "images" / f"{number}.png", frame.picture, frame.boxes, frame.classes)
    return folder


def black_pictures(folder, count=6):
    folder.mkdir(parents=True)
    for number in range(count):
        cv2.imwrite(str(folder / f"{number}.png"), np.zeros((288, 384), np.uint8))
    return folder


def test_the_int8_model_detects_as_the_float_one_does_with_graded_scores(site, tmp_path):
    out = tmp_path / "new" / "model.tflite"
    (report,) = thermocount("quantize", FLOAT_MODEL, "--data", site, "--out", out, "--json").messages
    assert (report["compared_by"], report["pictures"]) == ("labels", 20)
    assert report["int8_ap"] >= report["float_ap"] - 0.01 > 0.2

    pictures = [read_picture(path) for path in (site / "val" / "images").iterdir()]
    models = Detector(out), Detector(FLOAT_MODEL)
    int8, exact = (np.concatenate([model.detect(picture, 0.1)[:, 4] for picture in pictures]) for model in models)
    assert len(int8) == pytest.approx(len(exact), rel=0.15)
    assert len(set(int8)) > 10
    assert 0 < int8.min() < int8.max() <= 1


def test_black_pictures_alone_write_nothing_and_keep_the_old_model(tmp_path):
    out = tmp_path / "model.tflite"
    out.write_bytes(b"old")
    outcome = thermocount("quantize", FLOAT_MODEL, "--data", black_pictures(tmp_path / "black"), "--out", out)
    assert "finds nobody" in outcome.refusal
    assert out.read_bytes() == b"old"


def test_calibrating_on_black_pictures_gives_a_sound_model_or_none(site, tmp_path):
    black_pictures(tmp_path / "train", 2)
    shutil.copytree(site / "val", tmp_path / "val")
    outcome = thermocount("quantize", FLOAT_MODEL, "--data", tmp_path, "--out", tmp_path / "m.tflite", "--json")
    assert (tmp_path / "m.tflite").exists() != outcome.failed
    assert outcome.failed or outcome.messages[0]["int8_ap"] >= outcome.messages[0]["float_ap"] - 0.01


def loud_channel_arguments(folder, site, between):
    """The same float function, but the picture first shares a tensor with a copy 10,000 times as large."""
    model = onnx.load(FLOAT_MODEL)
    first = model.graph.node[0]
    for name, source, gains in (("quiet", "passed", [[1, 0]]), ("loud", first.input[0], [[1], [1e4]])):
        weights = numpy_helper.from_array(np.float32(gains)[..., None, None], f"{name}.weights")
        model.graph.initializer.append(weights)
        model.graph.node.insert(0, onnx.helper.make_node("Conv", [source, weights.name], [name]))
    model.graph.node[2].input[0] = "quiet"
    model.graph.node.insert(1, onnx.helper.make_node(inputs=["loud"], outputs=["passed"], **between))
    onnx.helper.set_model_props(model, {RECORD_NAME: replace(stored_record(model), confidence=0.1).to_json()})
    onnx.save(model, folder / "loud.onnx")
    (folder / "few").mkdir()
    for number in range(4):
        shutil.copy(site / "val" / "images" / f"{number}.png", folder / "few")
    return ["quantize", folder / "loud.onnx", "--data", folder / "few"]


def test_equalisation_cures_a_channel_that_drowns_the_others(site, tmp_path):
    arguments = loud_channel_arguments(tmp_path, site, {"op_type": "Identity"})
    (report,) = thermocount(*arguments, "--force", "--json").messages
    assert "equalised" in report["method"]
    assert report["int8_ap"] > 0.8


def test_a_model_that_int8_ruins_is_refused_with_the_layer_to_blame_unless_forced(site, tmp_path):
    # Equalisation does not reach through a concatenation.
    arguments = loud_channel_arguments(tmp_path, site, {"op_type": "Concat", "axis": 1})
    refused = thermocount(*arguments)
    assert refused.failed
    assert "lose most are quiet," in refused.err
    assert not (tmp_path / "loud.tflite").exists()

    forced = thermocount(*arguments, "--force")
    assert "by agreement on 2 pictures" in forced.out
    assert "only because of --force" in forced.err
    assert (tmp_path / "loud.tflite").exists()


def test_calibration_sees_a_large_picture_exactly_as_detect_does(tmp_path, monkeypatch):
    picture = next(square(640, 480)).picture
    for number in range(4):
        cv2.imwrite(str(tmp_path / f"{number}.png"), picture)
    inputs = {}
    probe, run = calibration.Probe.__call__, runtimes.LiteRt.run
    monkeypatch.setattr(calibration.Probe, "__call__", lambda self, x: probe(self, inputs.setdefault("quantize", x)))
    thermocount("quantize", FLOAT_MODEL, "--data", tmp_path, "--out", tmp_path / "m.tflite", "--force")
    monkeypatch.setattr(runtimes.LiteRt, "run", lambda self, x: run(self, inputs.setdefault("detect", x)))
    thermocount("detect", tmp_path / "0.png", "--model", tmp_path / "m.tflite")
    assert inputs["detect"].size < picture.size
    assert np.array_equal(inputs["quantize"][0, 0] * 128 + 128, inputs["detect"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([FLOAT_MODEL], "Give --data"),
        ([FLOAT_MODEL, "--data", "absent"], "absent: no such folder"),
        ([FLOAT_MODEL, "--data", "one"], "too few pictures"),
        ([FLOAT_MODEL, "--data", "one", "--out", FLOAT_MODEL], "must end in .tflite"),
        ([FLOAT_MODEL, "--data", "one", "--classes", "dog=1"], "--classes takes person="),
        (["absent.onnx", "--data", "one"], "absent.onnx"),
        (["model.tflite", "--data", "one"], "Give the float model"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, monkeypatch, arguments, cause):
    black_pictures(tmp_path / "one", 1)
    monkeypatch.chdir(tmp_path)
    assert cause in thermocount("quantize", *arguments).refusal
