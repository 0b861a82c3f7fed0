import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from pyhost.model.networks import Builder
from thermocount import _core
from thermocount.detector import Detector
from thermocount.errors import UserError
from thermocount.model.convert import float_graph
from thermocount.model.onnx_file import load_detector
from thermocount.model.ort import open_session, run_session

# Ultralytics is AGPL and brings another OpenCV, so it stays outside the project's environment.
# It only looks up torchvision's version.
ULTRALYTICS = ["ultralytics==8.4.190", "torchvision==0.28.0", "requests", "urllib3", "charset-normalizer", "psutil"]
PICTURE = np.random.default_rng(0).integers(0, 256, (128, 128), np.uint8)
ANCHORS = [[10, 13], [16, 30], [33, 23]]


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ultralytics")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", folder]
    subprocess.run([*install, *ULTRALYTICS], check=True)
    settings = {"PYTHONPATH": folder, "YOLO_CONFIG_DIR": folder, "YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false"}

    def run(name, *switches):
        script = Path(__file__).with_name("ultralytics_export.py")
        subprocess.run(
            [sys.executable, script, name, "128", *switches], cwd=folder, env=os.environ | settings, check=True
        )
        return folder / f"{name}.onnx"

    return run


def classic_yolov5(path, names="{0: 'carrozzina', 1: 'person', 2: 'Bicycle'}"):
    """One level of YOLOv5's head, decoded inside the graph as its exporter writes it."""
    net = Builder(channels=3)
    x = net.layer(net.layer("picture", 8, 4, 4, gain=2), 3 * 8, 2, 2, gain=2)
    x = net.node("Reshape", [x, net.constant([1, 3, 8, 16, 16], np.int64)])
    x = net.node("Sigmoid", [net.node("Transpose", [x], perm=[0, 1, 3, 4, 2])])
    net.node("Split", [x, net.constant([2, 2, 4], np.int64)], name="xy", axis=4)
    net.nodes[-1].output.extend(["wh", "confidences"])
    grid = np.stack(np.meshgrid(np.arange(16), np.arange(16)), axis=-1) - 0.5
    xy = net.node(
        "Mul", [net.node("Add", [net.node("Mul", ["xy", net.constant(2)]), net.constant(grid)]), net.constant(8)]
    )
    squares = net.node("Pow", [net.node("Mul", ["wh", net.constant(2)]), net.constant(2)])
    wh = net.node(
        "Mul", [squares, net.constant(np.broadcast_to(np.reshape(ANCHORS, (1, 3, 1, 1, 2)), (1, 3, 16, 16, 2)))]
    )
    rows = net.node(
        "Reshape", [net.node("Concat", [xy, wh, "confidences"], axis=4), net.constant([1, -1, 8], np.int64)]
    )
    model = net.model({"output0": rows})
    onnx.helper.set_model_props(model, {"names": names, "imgsz": "[128, 128]"})
    onnx.save(model, path)
    return path


def own_output(path, picture):
    return run_session(open_session(onnx.load(path)), np.tile(picture / np.float32(255), (1, 3, 1, 1)))[0][0]


def assert_same_boxes(path, picture, centres_and_sizes, confidences):
    """Each of our boxes is one that the export itself gives; `confidences` has a column for each of our classes."""
    centres, sizes = np.split(centres_and_sizes, 2, axis=1)
    theirs = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, np.tile(picture.shape[::-1], 2))
    ours = Detector(path).detect(picture, float(np.median(confidences)))
    assert len(ours) > 3
    assert ours[0, 4] == pytest.approx(confidences.max(), rel=1e-3)
    for *box, confidence, index in ours:
        alike = np.isclose(confidences[:, int(index)], confidence, rtol=1e-3)
        assert np.abs(theirs[alike] - box).max(axis=1).min() < 0.1


@pytest.mark.parametrize(
    "arguments",
    [
        ["yolov8n"],
        *(
            pytest.param(arguments, marks=pytest.mark.long)
            for arguments in (["yolov5s"], ["yolov3"], ["yolo11n"], ["yolov8n", "dynamic"])
        ),
    ],
    ids=" ".join,
)
def test_an_ultralytics_export_gives_its_own_boxes(export, arguments):
    path = export(*arguments)
    rows = own_output(path, PICTURE).T
    assert_same_boxes(path, PICTURE, rows[:, :4], rows[:, 4:6])
    model, record = load_detector(path)
    assert record.classes == ("person", "bike")
    if arguments == ["yolo11n"]:
        with pytest.raises(UserError, match=r"cannot run Reshape.*attn"):
            float_graph(model, record, (128, 128))
    else:
        assert float_graph(model, record, (384, 288)).tensors["boxes_8"].shape == (1, 36, 48, 64)


@pytest.mark.long
@pytest.mark.parametrize(("name", "task"), [("yolov8n-seg", "segment"), ("yolov8n-cls", "classify")])
def test_an_ultralytics_model_for_another_task_is_refused(export, name, task):
    with pytest.raises(UserError, match=f'its task is "{task}"'):
        load_detector(export(name))


def test_a_classic_yolov5_gives_its_own_boxes_with_classes_matched_by_name(tmp_path):
    path = classic_yolov5(tmp_path / "florence.onnx")
    rows = own_output(path, PICTURE)
    assert_same_boxes(path, PICTURE, rows[:, :4], rows[:, 4:5] * rows[:, [6, 7, 5]])
    assert Detector(path).record.classes == ["person", "bike", "stroller"]


def test_a_class_with_another_name_must_be_pointed_out(tmp_path):
    path = classic_yolov5(tmp_path / "m.onnx", "['cane', 'pedone', 'bici']")
    with pytest.raises(UserError, match=r"It has cane, pedone, bici.*--classes person="):
        load_detector(path)
    with pytest.raises(UserError, match='no class "uomo"'):
        load_detector(path, {"person": "uomo"})
    by_name, by_number = (load_detector(path, {"person": name}) for name in ("Pedone", "1"))
    assert by_name == by_number
    assert _core.ModelRecord(by_name[1].to_json()).classes == ["person"]


def test_a_network_that_is_no_detector_and_a_pytorch_file_each_get_one_line(tmp_path):
    net = Builder(channels=3)
    onnx.save(net.model({"mask": net.layer("picture", 2)}), tmp_path / "mask.onnx")
    with pytest.raises(UserError, match=r"mask\.onnx: its outputs are not those of"):
        load_detector(tmp_path / "mask.onnx")
    with pytest.raises(UserError, match=r"yolo export model=best\.pt format=onnx"):
        Detector("best.pt")
