"""Compiles the plugin, its tests and the Python extension."""

import platform
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import nlohmann_json

from thermocount import __version__
from thermocount.errors import UserError
from thermocount.paths import BUILDS, PACKAGE, SOURCES, TOOLCHAIN
from thermocount.plugin import debian, docker
from thermocount.plugin.cmake import BuildFolder
from thermocount.plugin.sysroot import sysroot
from thermocount.plugin.targets import target

JSON_HEADERS = Path(nlohmann_json.__file__).parent / "include"


@dataclass(frozen=True)
class Plugin:
    executable: Path
    standins: Path
    glibc: Path
    # The checked and stripped executable, and the files that the .eap takes from Debian.
    payload: Path


def build(arch: str, toolchain: str | None = None) -> Plugin:
    """The plugin, and the stand-ins for Axis's libraries that it runs against here."""
    folder = build_folder(arch, toolchain).build("checked_plugin", "standins")
    return Plugin(folder / "thermocount", folder / "libstandins.so", target(arch).glibc, folder / "payload")


def build_targets(arch: str, *names: str) -> Path:
    """Builds CMake targets by name. Returns the folder that holds their programs."""
    return build_folder(arch).build(*names)


def build_extension() -> Path:
    """Brings a checkout's `thermocount._core` up to date."""
    (built,) = extension_folder().build("_core").glob("_core.*.so")
    installed = PACKAGE / built.name
    if not installed.exists() or installed.stat().st_mtime != built.stat().st_mtime:
        # Renamed into place, since a running program may have the old file mapped.
        Path(shutil.copy2(built, built.with_name("new.so"))).replace(installed)
    return installed


def require_tools(arch: str, to_run: bool = False) -> None:
    """Asks for every Debian package at once, so that none is found missing after a slow build."""
    is_camera = target(arch).is_camera
    to_build = ["compiler", "plugin", *([arch] if is_camera else [])] if _on_debian_12() else []
    debian.require(*to_build, *(["emulator"] if to_run and is_camera else []))


def build_folder(arch: str, toolchain: str | None = None) -> BuildFolder:
    """By default the toolchain is native on Debian 12, and in Docker everywhere else."""
    chosen = target(arch)
    options = {
        "CMAKE_TOOLCHAIN_FILE": TOOLCHAIN / f"{arch}.cmake",
        "THERMOCOUNT_JSON": JSON_HEADERS,
        "THERMOCOUNT_VERSION": __version__,
    }
    match toolchain or ("native" if _on_debian_12() else "docker"):
        case "native" if _on_debian_12():
            require_tools(arch)
            return BuildFolder(BUILDS / arch, options | {"THERMOCOUNT_SYSROOT": sysroot(chosen)})
        case "native":
            raise UserError("The native toolchain needs Debian 12. Use --toolchain docker.")
        case "docker":
            path = BUILDS / f"{arch}-docker"
            options["THERMOCOUNT_SYSROOT"] = docker.SYSROOTS / chosen.debian_architecture
            return BuildFolder(path, options, docker.container([SOURCES, JSON_HEADERS], path))
        case _:
            raise UserError(f'There is no toolchain "{toolchain}". Choose native or docker.')


def extension_folder() -> BuildFolder:
    debian.require("compiler")
    options = {"THERMOCOUNT_PART": "extension", "Python_EXECUTABLE": Path(sys.prefix, "bin", "python")}
    return BuildFolder(BUILDS / "extension", options)


def _on_debian_12() -> bool:
    return sys.platform == "linux" and platform.freedesktop_os_release().get("VERSION_CODENAME") == "bookworm"
