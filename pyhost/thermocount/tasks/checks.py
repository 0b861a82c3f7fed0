"""Commands that check a checkout."""

import subprocess
import sys
from pathlib import Path

from invoke import Context, Exit, task

from thermocount import paths
from thermocount.errors import UserError
from thermocount.progress import say

_LONG_HELP = "add soaks, peers and the other slow checks"


@task(
    iterable=["path"],
    help={"long": _LONG_HELP, "path": "only this file or folder of tests; may be repeated"},
)
def test(_: Context, path: list[str], long: bool = False) -> None:
    """Run the tests: Python, and C++ under sanitizers and on ARM."""
    from thermocount.checks.cpp_tests import folders_by_arch
    from thermocount.plugin import debian
    from thermocount.plugin.build import build_targets

    _need_checkout()
    debian.require("compiler", "plugin", "armv7hf", "aarch64", "emulator", "test", *(["long-test"] if long else []))
    if not path:
        # The tests would build these themselves, but out of sight.
        for arch, folders in folders_by_arch(long).items():
            build_targets(arch, *(f"{folder}_test" for folder in folders))
    pytest = [sys.executable, "-m", "pytest", *(path or [str(paths.SOURCES / "tests")]), *(["--long"] if long else [])]
    raise Exit(code=subprocess.run(pytest).returncode)


@task(
    help={
        "folder": "a folder of tests/plugin_cpp, such as engine",
        "arch": "host (the default), sanitized, armv7hf or aarch64",
        "case": "only the test cases whose names match; * is a wildcard",
        "long": _LONG_HELP,
    }
)
def test_cpp(_: Context, folder: str, arch: str = "host", case: str = "*", long: bool = False) -> None:
    """Build and run one folder's C++ tests."""
    from thermocount.checks.cpp_tests import command

    _need_checkout()
    raise Exit(code=subprocess.run([*command(folder, arch, long), f"--test-case={case}"]).returncode)


@task(
    iterable=["path"],
    help={"path": "only this file or folder; may be repeated", "fix": "format, and apply ruff's safe fixes"},
)
def lint(_: Context, path: list[str], fix: bool = False) -> None:
    """Check the code with ruff, mypy, clang-format and clang-tidy."""
    from thermocount.checks.lint import findings

    _need_checkout()
    clean = True
    for finding in findings([Path(name).resolve(strict=True) for name in path], fix):
        print(finding, flush=True)
        clean = False
    if not clean:
        raise UserError("Lint failed; the findings are above.")
    say("Lint found nothing.")


def _need_checkout() -> None:
    if not paths.IN_CHECKOUT:
        raise UserError("This command needs a checkout of the repository; an installed package has no tests.")
