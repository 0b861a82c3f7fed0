"""Commands that check a checkout."""

import subprocess

from invoke import Context, Exit, task


@task(
    help={
        "folder": "a folder of tests/plugin_cpp, such as engine",
        "arch": "host (default), sanitized, armv7hf or aarch64",
        "case": "only the test cases whose names match; * is a wildcard",
    }
)
def test_cpp(_: Context, folder: str, arch: str = "host", case: str = "*") -> None:
    """Build and run one folder's C++ tests."""
    from thermocount.plugin.build import build_targets
    from thermocount.plugin.targets import target

    program = build_targets(arch, f"{folder}_test") / f"{folder}_test"
    raise Exit(code=subprocess.run([*target(arch).launcher(), program, f"--test-case={case}"]).returncode)
