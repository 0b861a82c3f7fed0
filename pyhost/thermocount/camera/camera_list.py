"""The list of cameras: a CSV file, as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from thermocount.camera.address import parse_address
from thermocount.errors import UserError
from thermocount.progress import say

MAX_BYTES = 2_000_000
_MAX_TITLE_LINES = 50

# Headings, without case, spaces or punctuation, and the field that each fills.
_FIELDS = {
    **dict.fromkeys(("host", "hostname", "ip", "ipaddress"), "host"),
    **dict.fromkeys(("site", "sitefile"), "site"),
    **dict.fromkeys(("user", "username"), "user"),
    "name": "name",
    "passwordvariable": "password_variable",
    "password": "password",
}


@dataclass(frozen=True)
class Entry:
    host: str
    name: str = ""
    site: Path | None = None
    user: str = ""
    # The environment variable that holds this camera's password.
    password_variable: str = ""


def read_camera_list(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    line_of: dict[object, int] = {}
    for line, cells in _records(path):
        try:
            entry = _entry(cells, path.parent)
            first_line = line_of.setdefault(parse_address(entry.host), line)
            if first_line != line:
                raise UserError(f"{entry.host} is also on line {first_line}.")
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from error
        entries.append(entry)
    if not entries:
        raise UserError(f"{path} has headings but no cameras.")
    return entries


def _entry(cells: dict[str, str], folder: Path) -> Entry:
    if cells.pop("password", ""):
        raise UserError("Keep passwords out of the list. A column password_variable can name where each one is.")
    if not cells.get("host"):
        raise UserError("The host is empty.")
    site = cells.pop("site", "").replace("\\", "/")
    return Entry(site=folder / site if site else None, **cells)


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each camera's line number and cells by field, past titles, empty rows, comments and repeated headings."""
    lines = _lines(path)
    start, delimiter, headings = _headings(path, lines)
    fields = [_field(heading) for heading in headings]
    if repeated := [field for field in fields if field and fields.count(field) > 1]:
        raise UserError(f"{path}, line {start}: more than one column gives the {repeated[0]}.")
    if unknown := [heading for heading in headings if heading and not _field(heading)]:
        say(f"{path}: not using the columns {', '.join(map(repr, unknown))}.")

    for line, cells in _rows(path, lines, start, delimiter):
        if not any(cells) or cells[0].startswith("#") or [_field(cell) for cell in cells] == fields:
            continue
        if any(cells[len(fields) :]):
            raise UserError(f"{path}, line {line}: more cells than headings. Quote a cell that holds {delimiter!r}.")
        yield line, {field: cell for field, cell in zip(fields, cells, strict=False) if field}


def _rows(path: Path, lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # Strict, or a quotation mark left open would swallow the cameras below it.
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in rows:
            yield line, [" ".join(cell.split()) for cell in row]
            line = start + rows.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: a quotation mark is not closed, or text follows it.") from error


def _lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES // 10**6} MB, too large for a list of cameras.")
    try:
        return io.StringIO(content.decode("utf-8-sig"), newline=None).readlines()
    except UnicodeDecodeError as error:
        raise UserError(f'{path} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".') from error


def _headings(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The line number of the headings, the delimiter that splits them, and the headings."""
    for number, line in enumerate(lines[:_MAX_TITLE_LINES], 1):
        delimiter = max(",;\t|", key=line.count)
        cells = [cell.strip().strip('"') for cell in line.split(delimiter)]
        if "host" in map(_field, cells):
            return number, delimiter, cells
    raise UserError(f'{path} has no column headed "host". Its first line should be like: host,name,site')


def _field(heading: str) -> str | None:
    return _FIELDS.get(re.sub(r"[\W_]", "", heading.lower()))
