"""Incremental CMake builds, one at a time in each build folder."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from thermocount.errors import UserError
from thermocount.paths import BUILDS, SOURCES
from thermocount.progress import say


@dataclass(frozen=True)
class BuildFolder:
    name: str
    options: Mapping[str, object]
    # Goes before each command, to run it in a container.
    wrapper: Sequence[str] = ()

    @property
    def path(self) -> Path:
        return BUILDS / self.name

    def build(self, *targets: str) -> Path:
        """Brings CMake's `targets` up to date, and returns the folder."""
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / "build.lock"):
            self._configure()
            jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count())
            self._run("ninja", "-C", str(self.path), "-j", jobs, *targets)
        return self.path

    def _configure(self) -> None:
        options = [f"-D{name}={value}" for name, value in self.options.items()]
        stamp = self.path / "options.txt"
        if not stamp.exists() or stamp.read_text().splitlines() != options:
            self._run("cmake", "--fresh", "-G", "Ninja", "-S", str(SOURCES), "-B", str(self.path), *options)
            stamp.write_text("\n".join(options))

    def _run(self, *command: str) -> None:
        """Shows Ninja's progress, and everything else only after a failure."""
        process = subprocess.Popen(
            [*self.wrapper, *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        output = []
        with process:
            for line in process.stdout or ():
                if not line.startswith("["):
                    output.append(line)
                elif " Building " in line:
                    say(f"{self.name} {line.partition(' ')[0]} {Path(line.split()[-1]).stem}")
        if process.returncode:
            sys.stderr.writelines(output)
            raise UserError(f"The {self.name} build failed; the cause is above.")
