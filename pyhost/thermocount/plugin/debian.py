"""The Debian packages that commands need, by their groups in toolchain/debian-packages.txt."""

import functools
import os
import subprocess

from thermocount.errors import UserError
from thermocount.paths import TOOLCHAIN


@functools.cache
def require(*groups: str) -> None:
    """Under ./inv, installs what is missing from these groups; elsewhere, says how to."""
    script = ["sh", str(TOOLCHAIN / "install-packages.sh")]
    missing = subprocess.run([*script, "--missing", *groups], stdout=subprocess.PIPE, text=True, check=True).stdout
    if not missing.strip():
        return
    may_install = os.environ.get("THERMOCOUNT_INSTALL") == "1"
    if not may_install or subprocess.run([*script, *groups]).returncode:
        command = f"sudo apt-get install --no-install-recommends {missing.strip()}"
        raise UserError(f"This command needs more Debian packages. Run: {command}")
