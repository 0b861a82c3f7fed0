"""Does one job on many cameras at once."""

import functools
import queue
import threading
from collections.abc import Callable, Iterator, Sequence

from thermocount.camera.address import parse_address, short_name
from thermocount.camera.camera_list import Entry
from thermocount.camera.login import PASSWORD_VARIABLE, Login
from thermocount.camera.report import Report
from thermocount.camera.trust import Trust
from thermocount.camera.vapix import Camera
from thermocount.errors import UserError

MAX_AT_ONCE = 100

Job = Callable[[Entry, Camera, Report], None]


def on_each(entries: Sequence[Entry], user: str, trust: Trust, job: Job) -> Iterator[Report]:
    """Asks for the passwords now, then gives a report as each camera finishes. One's failure stops no other."""
    ask = functools.cache(Login.ask)
    waiting: queue.SimpleQueue[tuple[Entry, Login] | None] = queue.SimpleQueue()
    finished: queue.SimpleQueue[Report] = queue.SimpleQueue()
    for entry in entries:
        waiting.put((entry, ask(entry.user or user, entry.password_variable or PASSWORD_VARIABLE)))

    def work() -> None:
        while visit := waiting.get():
            finished.put(_visit(*visit, trust, job))

    for _ in range(min(MAX_AT_ONCE, len(entries))):
        waiting.put(None)
        # Unlike an executor's threads, daemons let Ctrl-C end the command in the middle of a long upload.
        threading.Thread(target=work, daemon=True).start()
    return (finished.get() for _ in entries)


def _visit(entry: Entry, login: Login, trust: Trust, job: Job) -> Report:
    report = Report(short_name(parse_address(entry.host)), entry.name)
    try:
        with Camera(entry.host, login, trust) as camera:
            job(entry, camera, report)
    except (UserError, OSError) as error:
        report.ok, report.error = False, str(error)
    except Exception as error:
        # A reply that nobody foresaw must not cost the other cameras their results.
        report.ok, report.error = False, f"Unexpected {type(error).__name__}: {error}"
    return report
