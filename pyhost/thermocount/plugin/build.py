"""Compiles the plugin, its tests and the Python extension."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import nlohmann_json

from thermocount import __version__
from thermocount.paths import PACKAGE, TOOLCHAIN
from thermocount.plugin import debian
from thermocount.plugin.cmake import BuildFolder
from thermocount.plugin.sysroot import sysroot
from thermocount.plugin.targets import target

JSON_HEADERS = Path(nlohmann_json.__file__).parent / "include"


@dataclass(frozen=True)
class Plugin:
    executable: Path
    standins: Path
    glibc: Path


def build(arch: str) -> Plugin:
    """The plugin, and the stand-ins for Axis's libraries that it runs against here."""
    folder = build_targets(arch, "thermocount", "standins")
    return Plugin(folder / "thermocount", folder / "libstandins.so", target(arch).glibc)


def build_targets(arch: str, *names: str) -> Path:
    """Builds CMake targets by name. Returns the folder that holds their programs."""
    chosen = target(arch)
    debian.require("compiler", *([arch] if chosen.is_camera else []))
    options = {
        "CMAKE_TOOLCHAIN_FILE": TOOLCHAIN / f"{arch}.cmake",
        "THERMOCOUNT_SYSROOT": sysroot(chosen),
        "THERMOCOUNT_JSON": JSON_HEADERS,
        "THERMOCOUNT_VERSION": __version__,
    }
    return BuildFolder(arch, options).build(*names)


def build_extension() -> Path:
    """Brings a checkout's `thermocount._core` up to date."""
    debian.require("compiler")
    options = {"THERMOCOUNT_PART": "extension", "Python_EXECUTABLE": Path(sys.prefix, "bin", "python")}
    (built,) = BuildFolder("extension", options).build("_core").glob("_core.*.so")
    installed = PACKAGE / built.name
    if not installed.exists() or installed.stat().st_mtime != built.stat().st_mtime:
        # Renamed into place, since a running program may have the old file mapped.
        Path(shutil.copy2(built, built.with_name("new.so"))).replace(installed)
    return installed
