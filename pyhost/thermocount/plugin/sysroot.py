"""The target's static libraries, unpacked from Debian's packages into the user's cache."""

import shutil
import subprocess
import zlib
from pathlib import Path

from filelock import FileLock

from thermocount.errors import UserError
from thermocount.paths import CACHE, TOOLCHAIN
from thermocount.plugin.targets import Target
from thermocount.progress import say

_SCRIPT = TOOLCHAIN / "make-sysroot.sh"


def sysroot(target: Target) -> Path:
    """Downloads on first use, and again when the script or its list of libraries has changed."""
    folder = CACHE / "sysroots" / target.debian_architecture
    stamp = folder / f"made-{_recipe():08x}"
    with FileLock(f"{folder}.lock"):
        if not stamp.exists():
            _make(target, folder)
            stamp.touch()
    return folder


def _recipe() -> int:
    packages = (TOOLCHAIN / "debian-packages.txt").read_bytes()
    return zlib.crc32(_SCRIPT.read_bytes() + packages.partition(b"\nsysroot:")[2])


def _make(target: Target, folder: Path) -> None:
    say(f"Downloading Debian's {target.debian_architecture} libraries into {folder}")
    shutil.rmtree(folder, ignore_errors=True)
    made = subprocess.run(["sh", _SCRIPT, target.debian_architecture, folder], capture_output=True, text=True)
    if made.returncode:
        cause = made.stderr.strip().partition("\n")[0]
        raise UserError(f"Could not download the {target.debian_architecture} libraries from Debian's mirror: {cause}")
