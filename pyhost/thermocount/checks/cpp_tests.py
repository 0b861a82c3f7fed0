"""The doctest programs: one for each folder of tests/plugin_cpp, on each architecture."""

from thermocount.errors import UserError
from thermocount.paths import SOURCES
from thermocount.plugin.build import build_targets
from thermocount.plugin.targets import target

# The folders with NEON code, which differs between the two ARM architectures.
_WITH_NEON = ("engine", "vision")


def folders() -> list[str]:
    return sorted({test.parent.name for test in SOURCES.glob("tests/plugin_cpp/*/*_test.cpp")})


def folders_by_arch(long: bool) -> dict[str, list[str]]:
    every = folders()
    return {
        "sanitized": every,
        "armv7hf": every,
        "aarch64": [folder for folder in every if long or folder in _WITH_NEON],
    }


def command(folder: str, arch: str, long: bool) -> list[str]:
    """Builds one program, and returns how to run it."""
    if folder not in folders():
        raise UserError(f'There are no C++ tests of "{folder}". Choose from {", ".join(folders())}.')
    program = build_targets(arch, f"{folder}_test") / f"{folder}_test"
    return [*target(arch).launcher(), str(program), *([] if long else ["--test-suite-exclude=long"])]
