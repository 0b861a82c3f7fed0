"""Runs the `thermocount` command inside the test's own process, which saves its imports each time."""

import contextlib
import io
import json
from typing import NamedTuple

from thermocount.tasks import program


class Outcome(NamedTuple):
    failed: bool
    out: str
    err: str

    @property
    def messages(self):
        assert not self.failed, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def refusal(self):
        assert self.failed
        (line,) = self.err.splitlines()
        return line


def thermocount(*arguments):
    out, err, failed = io.StringIO(), io.StringIO(), False
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            program.run(["thermocount", *map(str, arguments)])
        except SystemExit as stop:
            failed = bool(stop.code)
    return Outcome(failed, out.getvalue(), err.getvalue())
