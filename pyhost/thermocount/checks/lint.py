"""ruff, mypy, clang-format and clang-tidy."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from thermocount.paths import SOURCES
from thermocount.plugin import debian
from thermocount.plugin.build import build_folder, extension_folder
from thermocount.plugin.cmake import parallel_jobs
from thermocount.progress import say, track

_CODE = ("pyhost", "plugin_cpp", "toolchain", "bench", "tests", "tasks.py")


def findings(paths: Sequence[Path] = (), fix: bool = False) -> Iterator[str]:
    """What each tool has to say about the code under `paths`, or about all of it."""
    roots = [path.resolve() for path in paths] or [SOURCES / name for name in _CODE]
    files = sorted(file for root in roots for file in (root, *root.rglob("*")) if file.is_file())
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    typed = [file for file in python if not file.is_relative_to(SOURCES / "tests")]
    cpp = [file for file in files if file.suffix in (".c", ".cpp", ".h")]
    if cpp:
        debian.require("lint")

    for tool, options, chosen in (
        ("ruff", ["check", "--output-format=concise", *(["--fix"] if fix else [])], python),
        ("ruff", ["format", *([] if fix else ["--check"])], python),
        ("mypy", [], typed),
    ):
        if chosen:
            say(f"{tool} {' '.join(options[:1])}")
            yield from _run(sys.executable, "-m", tool, *options, *chosen)
    if cpp:
        say("clang-format")
        yield from _run("clang-format", *(["-i"] if fix else ["--dry-run", "--Werror", "--ferror-limit=1"]), *cpp)
        yield from _clang_tidy([file for file in cpp if file.suffix != ".h"])


def _clang_tidy(files: list[Path]) -> Iterator[str]:
    """Each file as the first of these builds compiles it; the camera's comes first, for its NEON code."""
    build_of: dict[Path, Path] = {}
    for folder in (build_folder("armv7hf"), build_folder("host"), extension_folder()):
        database = folder.build("build.ninja") / "compile_commands.json"
        for command in json.loads(database.read_text()):
            build_of.setdefault(Path(command["file"]), folder.path)

    def check(file: Path) -> list[str]:
        if file not in build_of:
            return [f"{file} is in no CMake target."]
        return _run("clang-tidy", "--quiet", "-p", build_of[file], file)

    with ThreadPoolExecutor(parallel_jobs()) as pool:
        for found in track(pool.map(check, files), "clang-tidy", total=len(files)):
            yield from found


def _run(*command: str | os.PathLike[str]) -> list[str]:
    done = subprocess.run(command, cwd=SOURCES, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return [done.stdout.strip()] if done.returncode else []
