"""The processors that the plugin is built for."""

import platform
from dataclasses import dataclass
from pathlib import Path

from thermocount.errors import UserError
from thermocount.plugin import debian


@dataclass(frozen=True)
class Target:
    name: str
    debian_architecture: str
    triplet: str
    qemu: tuple[str, ...] = ()

    @property
    def is_camera(self) -> bool:
        return bool(self.qemu)

    @property
    def glibc(self) -> Path:
        """The folder with the target's dynamic loader, libc and libm."""
        return Path("/usr", self.triplet, "lib") if self.is_camera else Path("/usr/lib", self.triplet)

    def launcher(self) -> list[str]:
        """What goes before one of this target's programs to run it on this machine."""
        if not self.is_camera:
            return []
        debian.require("emulator")
        return [*self.qemu, "-L", str(self.glibc.parent)]


_MACHINE = platform.machine()
_HOST_ARCHITECTURE = "amd64" if _MACHINE == "x86_64" else "arm64"

TARGETS = {
    target.name: target
    for target in (
        Target("armv7hf", "armhf", "arm-linux-gnueabihf", ("qemu-arm", "-cpu", "cortex-a9")),
        Target("aarch64", "arm64", "aarch64-linux-gnu", ("qemu-aarch64", "-cpu", "cortex-a53")),
        Target("host", _HOST_ARCHITECTURE, f"{_MACHINE}-linux-gnu"),
        # The host again, under AddressSanitizer and UndefinedBehaviorSanitizer.
        Target("sanitized", _HOST_ARCHITECTURE, f"{_MACHINE}-linux-gnu"),
    )
}


def target(arch: str) -> Target:
    if arch not in TARGETS:
        raise UserError(f'There is no architecture "{arch}". Choose armv7hf, aarch64 or host.')
    return TARGETS[arch]
