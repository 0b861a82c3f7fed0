"""Options and printing that several commands share. An option that was left out gives None."""

import math
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thermocount.errors import UserError
from thermocount.progress import say

if TYPE_CHECKING:
    from thermocount.data.dataset import Dataset


def number(option: str, text: str, least: float, most: float) -> float | None:
    try:
        value = float(text) if text else None
    except ValueError:
        value = math.nan
    if value is not None and not least <= value <= most:
        raise UserError(f'{option} takes a number from {least:g} to {most:g}, not "{text}".')
    return value


def whole(option: str, text: str, least: int, most: int) -> int | None:
    if text and not (re.fullmatch(r"\d{1,12}", text) and least <= int(text) <= most):
        raise UserError(f'{option} takes a whole number from {least} to {most}, not "{text}".')
    return int(text) if text else None


def seed(text: str) -> int:
    return whole("--seed", text, 0, 2**32 - 1) or 0


def rate(text: str) -> float | None:
    return number("--fps", text, 0.01, 1000)


def confidence(text: str) -> float | None:
    """Zero asks for every box, and the core's floor is the nearest to that."""
    value = number("--min-confidence", text, 0, 1)
    return None if value is None else max(value, 0.01)


def pair(option: str, text: str) -> tuple[int, int] | None:
    if not text:
        return None
    if not (found := re.fullmatch(r"\s*([1-9]\d{0,5})\s*[xX\u00d7]\s*([1-9]\d{0,5})\s*", text)):
        raise UserError(f'{option} takes two whole numbers with an x between them, not "{text}".')
    return int(found[1]), int(found[2])


def html_file(option: str, text: str) -> Path | None:
    if text and Path(text).suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{option} takes the name of an .html file, not {text}.")
    return Path(text) if text else None


def write_page(page: Path, html: str) -> None:
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(html, "utf-8", "replace")
    say(f"Wrote {page}")


@contextmanager
def preparation(streetseek: bool) -> Iterator[Callable[["Dataset"], "Dataset"]]:
    """What to do to each data set as it is read. Pictures that it makes last until the block ends."""
    from thermocount.data.streetseek import as_streetseek

    with tempfile.TemporaryDirectory() as folder:
        yield lambda dataset: as_streetseek(dataset, Path(tempfile.mkdtemp(dir=folder))) if streetseek else dataset


def print_table(title: str, heads: list[str], rows: list[list[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(head, justify="right" if index else "left", overflow="fold") for index, head in enumerate(heads)]
    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, collapse_padding=True)
    for row in rows:
        table.add_row(
            *("-" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        )
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 200
    console.print(table)


def printable(text: str) -> str:
    """A camera's text must not steer the terminal, or break a line in two."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)
