"""MOTChallenge files: a box in each row, as frame, id, left, top, width, height, and then a score."""

import configparser
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thermocount.errors import UserError

Table = NDArray[np.float64]
"""Rows of frame, id, left, top, right, bottom, score and MOTChallenge's class."""
FRAME, ID, LEFT, TOP, RIGHT, BOTTOM, SCORE, CLASS = range(8)
BOX = slice(LEFT, SCORE)
PEDESTRIAN = 1

LAST_FRAME = 10_000_000
MOST_BOXES_IN_A_FRAME = 10_000
_MOST_BYTES = 2e9
_MOST_PIXELS = 1e6
_MOST_TITLE_LINES = 10
_LONGEST_LINE = 10_000
_COLUMNS = "frame, id, left, top, width, height, confidence"
# What a header may call each of the first six columns.
_HEADINGS = ("frame", "id|track|object", "left|x", "top|y", "width|w$", "height|h$")


def read_table(path: Path) -> Table:
    """In frame order. Takes commas, semicolons, tabs or spaces, and a title or a header above the rows."""
    if path.stat().st_size > _MOST_BYTES:
        raise UserError(f"{path} is larger than {_MOST_BYTES / 1e9:g} GB. Split it by frames.")
    rows = array("d")
    titles = 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
            if len(line) == _LONGEST_LINE:
                raise UserError(f"{path}, line {number}: is too long for a row of {_COLUMNS}.")
            fields = _fields(line)
            if not fields or fields[0].startswith("#"):
                continue
            if not rows and titles < _MOST_TITLE_LINES and not _is_row(fields):
                _check_header(fields, f"{path}, line {number}")
                titles += 1
                continue
            try:
                rows.extend(_row(fields))
            except ValueError as fault:
                raise UserError(f"{path}, line {number}: {fault}") from None
    if titles and not rows:
        raise UserError(f"{path} has no rows of {_COLUMNS} in UTF-8 text.")
    table = np.frombuffer(rows).reshape(-1, 8)
    in_order = np.all(table[1:, FRAME] >= table[:-1, FRAME])
    return table if in_order else table[np.argsort(table[:, FRAME], kind="stable")]


def by_frame(table: Table, frames: range | list[int]) -> Iterator[Table]:
    """The rows of each of these frames, also where there are none."""
    numbers = np.ascontiguousarray(table[:, FRAME])
    for frame in frames:
        yield table[numbers.searchsorted(frame) : numbers.searchsorted(frame, "right")]


def format_rows(table: Table) -> str:
    return "".join(
        f"{frame:.0f},{track:.0f},{left:.2f},{top:.2f},{right - left:.2f},{bottom - top:.2f},{score:.3f},-1,-1,-1\n"
        for frame, track, left, top, right, bottom, score, _ in table.tolist()
    )


@dataclass(frozen=True)
class Sequence:
    """A folder with a seqinfo.ini."""

    folder: Path
    fps: float
    size: tuple[int, int]
    length: int
    video: Path | None

    @classmethod
    def read(cls, folder: Path) -> "Sequence":
        path = folder / "seqinfo.ini"
        parser = configparser.ConfigParser(interpolation=None)
        try:
            parser.read_string(path.read_text(encoding="utf-8-sig"))
            info = parser["Sequence"]
            fps, length = float(info["frameRate"]), int(info["seqLength"])
            size = int(info["imWidth"]), int(info["imHeight"])
            if not (0 < fps < _MOST_PIXELS and 0 < length <= LAST_FRAME and 0 < min(size) <= max(size) < _MOST_PIXELS):
                raise ValueError
        except (configparser.Error, KeyError, ValueError) as error:
            raise UserError(f"{path} needs [Sequence] with frameRate, seqLength, imWidth and imHeight.") from error
        video = folder / info.get("video", info.get("imDir", "img1"))
        return cls(folder, fps, size, length, video if video.exists() else None)

    @classmethod
    def around(cls, file: Path) -> "Sequence | None":
        """The sequence that det.txt or det/det.txt belongs to."""
        folders = file.resolve().parents[: 2 if file.parent.name in ("det", "gt") else 1]
        return next((cls.read(folder) for folder in folders if is_sequence(folder)), None)

    def table(self, kind: str) -> Table:
        """`kind` is det or gt."""
        for path in (self.folder / kind / f"{kind}.txt", self.folder / f"{kind}.txt"):
            if path.is_file():
                return read_table(path)
        raise UserError(f"{self.folder} has no {kind}.txt.")


def is_sequence(folder: Path) -> bool:
    return (folder / "seqinfo.ini").is_file()


def sequences_in(folder: Path) -> list[Path]:
    """The folder itself if it is a sequence, or else those in it."""
    return [folder] if is_sequence(folder) else sorted(path.parent for path in folder.glob("*/seqinfo.ini"))


def _fields(line: str) -> list[str]:
    line = line.replace('"', "").strip()
    if ";" in line or "\t" in line:
        fields = line.replace(",", ".").split(";" if ";" in line else "\t")
    else:
        fields = line.split("," if "," in line else None)
    while fields and not fields[-1].strip():
        fields.pop()
    return fields


def _is_row(fields: list[str]) -> bool:
    return sum(bool(re.fullmatch(r"\s*[-+.\d]+\s*", field)) for field in fields) > len(fields) / 2


def _check_header(fields: list[str], place: str) -> None:
    names = [field.strip().lower() for field in fields]
    is_header = len(names) >= len(_HEADINGS) and any("frame" in name for name in names)
    if is_header and not all(re.search(heading, name) for heading, name in zip(_HEADINGS, names, strict=False)):
        raise UserError(f"{place}: the columns must be {_COLUMNS}, in that order.")


def _row(fields: list[str]) -> list[float]:
    try:
        frame, track, left, top, width, height, *rest = map(float, fields)
    except ValueError:
        raise ValueError(f'expected numbers for {_COLUMNS}, not "{",".join(fields)[:60]}".') from None
    if not (frame.is_integer() and 0 <= frame <= LAST_FRAME):
        raise ValueError(f"the frame must be a whole number up to {LAST_FRAME:,}, not {frame:g}.")
    if not (abs(left) + abs(top) + width + height < _MOST_PIXELS and width >= 0 and height >= 0):
        raise ValueError("the box must be four finite numbers of pixels, with no negative width or height.")
    score = rest[0] if rest and rest[0] != -1 else 1
    if not 0 <= score <= 1:
        raise ValueError(f"the confidence must be from 0 to 1, not {score:g}.")
    # With ten columns, the last three are a position in the world.
    kind = rest[1] if len(rest) in (2, 3) and rest[1] > 0 else PEDESTRIAN
    return [frame, track, left, top, left + width, top + height, score, kind]
