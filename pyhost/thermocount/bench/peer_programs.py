"""The libraries that we compare with: prebuilt for ARM, in a private folder with an ARM Python."""

import shutil
import subprocess
import sys
import zlib
from pathlib import Path

from filelock import FileLock

from thermocount.bench.job import BENCH, Program
from thermocount.errors import UserError
from thermocount.paths import CACHE, TOOLCHAIN
from thermocount.plugin import debian
from thermocount.plugin.targets import Target, target
from thermocount.progress import say

SCRIPTS = {"xnnpack": "run_xnnpack.py", "ncnn": "run_ncnn.py", "tflite-runtime": "run_tflite.py"}

_PEERS = BENCH / "peers"
_WHEEL_MACHINES = {"armv7hf": "armv7l", "aarch64": "aarch64"}
_WHEEL_GLIBCS = (28, 31, 34)


def peer_program(name: str, arch: str) -> Program:
    chosen = target(arch)
    debian.require("emulator", "plugin")
    root = _root(chosen)
    libraries = root / "usr" / "lib" / chosen.triplet
    environment = {
        "LD_LIBRARY_PATH": f"{libraries}:{libraries}/blas:{libraries}/lapack:{root}/lib/{chosen.triplet}",
        "PYTHONHOME": root / "usr",
        "PYTHONPATH": f"{root}/wheels:{root}/usr/lib/python3/dist-packages",
        "PYTHONPYCACHEPREFIX": root / "bytecode",
        "PYTHONHASHSEED": 0,
    }
    settings = [word for key, value in environment.items() for word in ("-E", f"{key}={value}")]
    python = [str(root / "usr" / "bin" / "python3.11"), "-S", str(_PEERS / SCRIPTS[name])]
    return Program(name, arch, [*chosen.qemu, "-L", str(root), *settings], python)


def _root(chosen: Target) -> Path:
    root = CACHE / "peers" / chosen.name
    lines = (TOOLCHAIN / "debian-packages.txt").read_text().splitlines()
    (packages,) = (line.split()[1:] for line in lines if line.startswith("peers:"))
    requirements = _PEERS / "requirements.txt"
    stamp = root / f"made-{zlib.crc32(requirements.read_bytes() + str(packages).encode()):08x}"
    with FileLock(f"{root}.lock"):
        if not stamp.exists():
            say(f"Downloading the peers for {chosen.name} into {root}")
            shutil.rmtree(root, ignore_errors=True)
            _fetch("sh", TOOLCHAIN / "make-sysroot.sh", chosen.debian_architecture, root, *packages)
            _fetch(
                *(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--only-binary=:all:"),
                *(f"--platform=manylinux_2_{glibc}_{_WHEEL_MACHINES[chosen.name]}" for glibc in _WHEEL_GLIBCS),
                *("--python-version=3.11", "--target", root / "wheels", "--requirement", requirements),
            )
            # QEMU shows the guest this file, from which the libraries choose their kernels.
            (root / "proc").mkdir()
            shutil.copy(_PEERS / f"cpuinfo-{chosen.name}.txt", root / "proc" / "cpuinfo")
            stamp.touch()
    return root


def _fetch(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise UserError(f"Could not download the peers: {cause}")
