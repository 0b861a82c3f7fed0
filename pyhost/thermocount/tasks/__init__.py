"""The commands: every task in this package's modules. `./inv`, `invoke` and `thermocount` share them."""

import functools
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

from invoke import Collection, Exit, Task

from thermocount import __version__
from thermocount.data import LONGEST_SIDE
from thermocount.errors import UserError
from thermocount.tasks.command_line import CommandLine


def _failing_in_one_line(body: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(body)
    def command(*arguments: Any, **options: Any) -> Any:
        # Invoke turns Python's bytecode cache off, which would make every heavy import slow.
        sys.dont_write_bytecode = False
        # OpenCV reads these as it loads, and then refuses a larger picture from its header.
        os.environ.update({f"OPENCV_IO_MAX_IMAGE_{side}": str(LONGEST_SIDE) for side in ("WIDTH", "HEIGHT")})
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Messages are JSON, whatever the locale.
            sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
        try:
            return body(*arguments, **options)
        except UserError as error:
            raise Exit(str(error)) from error
        except BrokenPipeError:
            # The reader has gone, as after `| head`; Python's last flush must not complain either.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise Exit(code=1) from None
        except OSError as error:
            raise Exit(f"{error.filename}: {error.strerror}." if error.filename else str(error)) from error

    return command


def _collect() -> Collection:
    collection = Collection()
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        for task in vars(module).values():
            if isinstance(task, Task):
                task.body = _failing_in_one_line(task.body)
                collection.add_task(task)
    return collection


namespace = _collect()
program = CommandLine(namespace=namespace, name="ThermoCount", binary="thermocount", version=__version__)
