"""Progress and messages, on standard error so that standard output holds only data."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Item = TypeVar("Item")

_LOG_INTERVAL_S = 15


def say(message: str) -> None:
    # One write, so that lines from several threads stay whole.
    print(f"{message}\n", end="", file=sys.stderr, flush=True)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yields `items`, with a bar on a terminal and an occasional line in a log."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    return (_with_bar if sys.stderr.isatty() else _with_lines)(items, description, total)


def _with_bar(items: Iterable[Item], description: str, total: int | None) -> Iterator[Item]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        # Data printed to the same terminal scrolls above the bar; a pipe gets it untouched.
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(description, total=total)
        for item in items:
            yield item
            bar.advance(task)


def _with_lines(items: Iterable[Item], description: str, total: int | None) -> Iterator[Item]:
    last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line >= _LOG_INTERVAL_S:
            say(f"{description}: {done}" + (f" of {total}" if total else ""))
            last_line = time.monotonic()
