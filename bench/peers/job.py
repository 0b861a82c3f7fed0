"""What the peers share. They run in an ARM Python under QEMU, with a job folder as first argument.

The folder holds model.tflite, model.json and input.bin (int8). For each setting that it tries, a peer
saves its real-valued outputs and prints a line of JSON: the setting, and how many stretches it counted.
"""

import contextlib
import ctypes
import json
import platform
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

# As in toolchain/cycle_counter/markers.h.
_GETPID = 172 if platform.machine() == "aarch64" else 20
_MARKER, _BEGIN, _END = 0x7C0DE, 1, 2


class Job:
    def __init__(self) -> None:
        self.folder = Path(sys.argv[1])
        self.model = json.loads((self.folder / "model.json").read_text())
        self.tensors: list[dict[str, Any]] = self.model["tensors"]
        (self.input_index,) = self.model["inputs"]
        self.input = np.fromfile(self.folder / "input.bin", np.int8).reshape(self.tensors[self.input_index]["shape"])
        self._syscall = ctypes.CDLL(None).syscall
        self._stretches = self._reports = 0

    def real(self, index: int, stored: np.ndarray) -> np.ndarray:
        tensor = self.tensors[index]
        return (stored.astype(np.float32) - tensor["zero_point"]) * np.float32(tensor["scale"][0])

    @contextlib.contextmanager
    def counted(self) -> Iterator[None]:
        self._stretches += 1
        self._syscall(_GETPID, _MARKER, _BEGIN)
        yield
        self._syscall(_GETPID, _MARKER, _END)

    def report(self, setting: str, outputs: list[np.ndarray]) -> None:
        np.concatenate([output.ravel() for output in outputs]).tofile(self.folder / f"output_{self._reports}.bin")
        print(json.dumps({"setting": setting, "stretches": self._stretches}), flush=True)
        self._stretches = 0
        self._reports += 1
