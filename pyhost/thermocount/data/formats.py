"""Finds a split's pictures in a data set's folder, and reads its labels in whichever form they have."""

from pathlib import Path
from typing import NamedTuple

from thermocount.data.coco import read_coco
from thermocount.data.dataset import Dataset
from thermocount.data.folders import child, files_in
from thermocount.data.sources import picture_paths
from thermocount.data.voc import read_voc
from thermocount.data.yolo import PICTURE_FOLDERS, read_data_yaml, read_yolo
from thermocount.errors import UserError

_SPLIT_FOLDERS = {
    "train": ("train", "training", "train_data"),
    "val": ("val", "valid", "validation"),
    "test": ("test", "testing", "test_data"),
}
# Label Studio puts notes.json beside its YOLO labels.
_NOT_COCO = ("site.json", "notes.json")


class Split(NamedTuple):
    root: Path
    folder: Path
    kind: str | None
    """train, val or test; None for the whole of a set that is not divided."""

    @property
    def name(self) -> str:
        return self.root.resolve().name + (f"/{self.kind}" if self.kind else "")

    def pictures(self) -> list[Path]:
        folder = child(self.folder, *PICTURE_FOLDERS) or self.folder
        if not (pictures := picture_paths(folder)):
            raise UserError(f"{folder}: holds no pictures.")
        return pictures

    def point_files(self) -> dict[str, Path]:
        """The files of point labels, by their names in lower case."""
        folder = child(self.folder, "points", "ground_truth", "ground-truth")
        files = files_in(folder, ".txt", ".csv", ".mat") if folder else files_in(self.folder, ".mat")
        return {path.name.lower(): path for path in files}


def splits_of(folder: Path) -> dict[str, Path]:
    """The folder of each split that a set has; none if the set is not divided."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder.")
    listed = {key: value for key, value in read_data_yaml(folder).items() if isinstance(value, str)}
    found = {}
    for split, names in _SPLIT_FOLDERS.items():
        # Roboflow writes "../train/images" for a folder that lies beside data.yaml.
        named = [folder / listed[split].replace("\\", "/").removeprefix("../")] if listed.get(split) else []
        usual = [child(parent, *names) for parent in (folder, child(folder, "images"))]
        if path := next((path for path in (*named, *usual) if path and path.is_dir()), None):
            found[split] = path
    if not found and listed.get("val", "").lower().endswith(".txt"):
        # Taken as undivided, it would be scored on the pictures that it was trained on.
        raise UserError(f"{folder}: its splits are lists of files. Move the pictures and labels into train/ and val/.")
    return found


def read_dataset(folder: Path, *wanted: str) -> Dataset:
    return read_boxes(find_split(folder, *wanted))


def find_split(folder: Path, *wanted: str) -> Split:
    """The first of the `wanted` splits that the set has, or the whole of a set that is not divided."""
    splits = splits_of(folder)
    if not splits:
        named = _split_named(folder)
        return Split(folder.parent if named else folder, folder, named)
    split = next((split for split in wanted if split in splits), None)
    if split is None:
        raise UserError(f"{folder}: has no {' or '.join(wanted)} split, only {' and '.join(splits)}.")
    return Split(folder, splits[split], split)


def read_boxes(where: Split) -> Dataset:
    root, folder, split = where
    name, pictures = where.name, where.pictures()
    annotations = child(folder, "annotations") or child(root, "annotations") or folder
    if coco := _coco_file([folder, annotations], split):
        return read_coco(name, coco, pictures)
    if files := files_in(annotations, ".xml"):
        return read_voc(name, pictures, files)
    top = root.resolve()
    while top.name.lower() in PICTURE_FOLDERS or _split_named(top):
        top = top.parent
    places = [folder, root, top, child(folder, "labels") or folder]
    dataset = read_yolo(name, pictures, places)
    if not dataset.labelled_classes() and where.point_files():
        raise UserError(f"{folder}: has points, not boxes. Points train a density model: add --arch crowd.")
    return dataset


def _split_named(folder: Path) -> str | None:
    return next((split for split, names in _SPLIT_FOLDERS.items() if folder.name.lower() in names), None)


def _coco_file(folders: list[Path], split: str | None) -> Path | None:
    for folder in folders:
        files = [path for path in files_in(folder, ".json") if path.name.lower() not in _NOT_COCO]
        if len(files) > 1 and split:
            files = [file for file in files if split in file.stem.lower()] or files
        if len(files) > 1:
            raise UserError(f"{folder}: holds {len(files)} JSON files. Keep one file of COCO labels for each split.")
        if files:
            return files[0]
    return None


def sets_in(folder: Path) -> list[Path]:
    """The folder itself if it is a data set, or else the data sets in it."""
    if splits_of(folder) or picture_paths(folder) or child(folder, *PICTURE_FOLDERS):
        return [folder]
    sets = [path for path in sorted(folder.iterdir()) if path.is_dir() and not path.name.startswith(".")]
    if not sets:
        raise UserError(f"{folder}: holds no pictures.")
    return sets
