import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thermocount.data.dataset import as_boxes
from thermocount.data.formats import read_dataset, sets_in
from thermocount.data.streetseek import as_streetseek
from thermocount.data.yolo import write_yolo
from thermocount.errors import UserError

BOX = [0.2, 0.3, 0.4, 0.7]
PICTURE = np.full((100, 200), 90, np.uint8)


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix.lower(), PICTURE)[1].tobytes() if text is None else text.encode())
    return folder


def only_box(dataset):
    (sample,) = dataset.samples
    (index,) = sample.classes
    return dataset.classes[index], pytest.approx(sample.boxes[0].tolist(), abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "1 0.3 0.5 0.2 0.4",
        "\ufeff1 0.3 0.5 0.2 0.4\r\n\r\n",
        "1\t0.3\t0.5\t0.2\t0.4\t\n",
        "1,0.3,0.5,0.2,0.4\n,,,,\n",
        '"1","0.3","0.5","0.2","0.4"',
        "1;0,3;0,5;0,2;0,4",
        "1 0,3 0,5 0,2 0,4",
        "North square, day 2\nclass x y width height\n1.0  3e-1 .5 0.2 0.4",
        "1 0.2 0.3 0.4 0.3 0.4 0.7",
    ],
)
def test_a_label_reads_the_same_however_it_was_saved(tmp_path, text):
    dataset = read_dataset(write(tmp_path, {"a.png": None, "a.txt": text}))
    assert only_box(dataset) == ("bike", BOX)


def test_u16_a_box_rounded_past_the_edge_is_clipped_and_kept(tmp_path):
    dataset = read_dataset(write(tmp_path, {"a.png": None, "a.txt": "0 0.3 0.5 0.6 1.0004"}))
    assert only_box(dataset) == ("person", [0, 0, 0.6, 1])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 120 80 12 30", "fractions"),
        ("0 0.5 0.5 nan 0.1", "fractions"),
        ("0 0.5 0.5 0.1", "4 numbers"),
        ("0 0.5 0.5 0.1 0.1 0.93", "6 numbers"),
        ("person 0.5 0.5 0.1 0.1", "class x y"),
        ("2 0.5 0.5 0.1 0.1", "0 to 1"),
    ],
)
def test_u16_a_bad_row_is_refused_by_file_and_line(tmp_path, row, cause):
    write(tmp_path, {"a.png": None, "a.txt": f"0 0.5 0.5 0.1 0.1\n{row}", "classes.txt": "person\ncar\n"})
    with pytest.raises(UserError, match=rf"a\.txt, line 2: .*{cause}"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        {"val/images/a.JPG": None, "val/labels/a.txt": "0 .3 .5 .2 .4", "classes.txt": "\ufeffCar\r\n"},
        {"images/val/a.png": None, "labels/val/a.txt": "0 .3 .5 .2 .4", "data.yaml": "names:\n  0: car\n"},
        {"Valid/Images/a.png": None, "Valid/Labels/a.txt": "0 .3 .5 .2 .4", "data.yaml": "Names: [car]"},
        {"b/images/a.png": None, "b/labels/a.txt": "0 .3 .5 .2 .4", "data.yaml": "val: ../b/images\nnames: [car]"},
        {"Images/Val/a.png": None, "labels/val/a.TXT": "1 .3 .5 .2 .4", "cars.yml": "names: {1: car}"},
        {"a.png": None, "a.txt": "0 .3 .5 .2 .4", "cars.yml": "\ufeffnames: [car]", "lens.yml": "%YAML:1.0"},
        {"a.png": None, "a.txt": "0 .3 .5 .2 .4", "classes.txt": "car", "coco.yaml": "names: [person]"},
        {"a.png": None, "a.txt": "0 .3 .5 .2 .4", "classes.txt": "car", "play.yml": "- hosts: all"},
        {"JPEGImages/a.png": None, "labels/a.txt": "0 .3 .5 .2 .4", "obj.names": "car"},
        {"a.png": None, "labels/a.txt": "0 .3 .5 .2 .4", "Classes.txt": "car", "notes.json": "{}", "._a.json": ""},
    ],
)
def test_the_usual_yolo_layouts_are_found(tmp_path, files):
    assert only_box(read_dataset(write(tmp_path, files), "val")) == ("car", BOX)


@pytest.mark.parametrize("inner", ["valid", "valid/images"])
def test_a_part_of_a_set_keeps_the_sets_class_names(tmp_path, inner):
    write(tmp_path, {"valid/images/a.png": None, "valid/labels/a.txt": "0 .3 .5 .2 .4", "data.yaml": "names: [car]"})
    assert only_box(read_dataset(tmp_path / inner)) == ("car", BOX)


@pytest.mark.parametrize("change", [{"image_id": "7"}, {"iscrowd": "0"}, {"bbox": [80, 70, -40, -40]}])
def test_a_coco_box_reads_the_same_however_it_was_written(tmp_path, change):
    coco = {
        "images": [{"id": 7, "file_name": "caff\u00e8.png", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [{"image_id": 7, "category_id": 1, "bbox": [40, 30, 40, 40]} | change],
    }
    write(tmp_path, {"caffe\u0300.png": None, "labels.JSON": json.dumps(coco)})
    assert only_box(read_dataset(tmp_path)) == ("person", BOX)


def test_coco_json_gives_boxes_and_ignores_crowds(tmp_path):
    coco = {
        "images": [{"id": 7, "file_name": "shots\\a.png", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "Pedestrian"}, {"id": 5, "name": "Bicycle"}],
        "annotations": [
            {"image_id": 7, "category_id": 5, "bbox": [40, 30, 40, 40]},
            {"image_id": 7, "category_id": 1, "bbox": [0, 0, 100, 50], "iscrowd": 1},
        ],
    }
    files = {"val/a.png": None, "annotations/val.json": "\ufeff" + json.dumps(coco), "annotations/train.json": "{}"}
    dataset = read_dataset(write(tmp_path, files), "val")
    assert only_box(dataset) == ("bike", BOX)
    assert dataset.samples[0].ignored.tolist() == [[0, 0, 0.5, 0.5]]
    assert dataset.labelled_classes() == ("bike",)


def test_pascal_voc_gives_boxes_even_with_no_size(tmp_path):
    box = "<bndbox><xmin>40</xmin><ymin>30</ymin><xmax>80</xmax><ymax>70</ymax></bndbox>"
    objects = f"<object><name>People</name>{box}</object><object><name>x</name><difficult>1</difficult>{box}</object>"
    write(tmp_path, {"JPEGImages/a.jpg": None, "Annotations/a.xml": f"<annotation>{objects}</annotation>"})
    dataset = read_dataset(tmp_path)
    assert only_box(dataset) == ("person", BOX)
    assert len(dataset.samples[0].ignored) == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.md": ""}, "no pictures"),
        ({"train/a.png": None}, "no val split, only train"),
        ({"a.png": None, "a.xml": "<annotation>"}, "not XML"),
        ({"a.png": None, "annotations.xml": "<annotations/>"}, "no picture has its name"),
        ({"images/a.png": None, "data.yaml": "val: val.txt"}, "lists of files"),
        ({"a.png": None, "labels.json": "{"}, "not JSON"),
        ({"a.png": None, "labels.json": "{}"}, "'categories' is missing"),
        ({"a.png": None, "classes.txt": ""}, "is empty"),
        ({"a.png": None, "data.yaml": "names: [a"}, "data.yaml"),
    ],
)
def test_a_broken_set_gets_one_line(tmp_path, files, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        read_dataset(write(tmp_path, files), "val")
    assert "\n" not in str(refusal.value)


def test_a_folder_of_sets_is_told_from_a_set(tmp_path):
    write(tmp_path, {"one/train/images/a.png": None, "two/a.png": None})
    assert sets_in(tmp_path) == [tmp_path / "one", tmp_path / "two"]
    assert sets_in(tmp_path / "one") == [tmp_path / "one"]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 150), st.integers(0, 60), st.integers(1, 50), st.integers(1, 40))))
def test_written_labels_read_back(tmp_path_factory, sized):
    folder = tmp_path_factory.mktemp("set")
    boxes = as_boxes([(x, y, x + width, y + height) for x, y, width, height in sized])
    write_yolo(folder / "images/a.png", PICTURE, boxes, [2] * len(boxes))
    np.testing.assert_allclose(read_dataset(folder).samples[0].boxes * (200, 100, 200, 100), boxes, atol=0.01)


def test_streetseek_letterboxes_to_160x120_and_drops_specks(tmp_path):
    dataset = read_dataset(write(tmp_path / "set", {"a.png": None, "a.txt": "0 .3 .5 .2 .4\n0 .5 .5 .02 .06"}))
    small = as_streetseek(dataset, tmp_path / "small")
    assert only_box(small) == ("person", [0.2, 44 / 120, 0.4, 76 / 120])
    assert cv2.imread(str(small.samples[0].path), 0)[:, 0].tolist() == [0] * 20 + [90] * 80 + [0] * 20
