"""Incremental CMake builds, one at a time in each build folder."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from thermocount.errors import UserError
from thermocount.paths import SOURCES
from thermocount.progress import say


def parallel_jobs() -> int:
    return int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)


@dataclass(frozen=True)
class BuildFolder:
    path: Path
    options: Mapping[str, object]
    # Goes before each command, to run it in a container.
    wrapper: Sequence[str] = ()

    def build(self, *targets: str) -> Path:
        """Brings CMake's `targets` up to date, and returns the folder."""
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / "build.lock"):
            self._configure()
            self._run("ninja", "-C", str(self.path), f"-j{parallel_jobs()}", *targets)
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
                    say(f"{self.path.name} {line.partition(' ')[0]} {Path(line.split()[-1]).stem}")
        if process.returncode:
            sys.stderr.writelines(output)
            raise UserError(f"The {self.path.name} build failed; the cause is above.")
