"""ThermoCount as a user gets it: from a wheel, without privileges, and with no checkout in sight."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from thermocount.paths import BUILDS, SOURCES

_NOBODY = 65534
_HOME = Path("/home/user")

# Bubblewrap would die of SIGTERM rather than pass it on to its child.
_PASS_ON_SIGTERM = """
"$@" & sandbox=$!
trap 'kill $(cat /proc/$sandbox/task/$sandbox/children)' TERM
while wait $sandbox; status=$?; [ -d /proc/$sandbox ]; do :; done
exit $status
"""


class InstalledWheel:
    """Iterating gives the start of a command line that runs `thermocount`."""

    def __init__(self, folder, visible=()):
        self.home = folder / "home"
        self.home.mkdir()
        self._visible = visible
        self.wheel = _build_wheel(folder)
        self._run(Path(sys.base_prefix, "bin", "python3"), "-m", "venv", _HOME / "venv")
        self._run(_HOME / "venv/bin/pip", "install", "--quiet", "--no-compile", self.share(self.wheel))

    def __iter__(self):
        return iter(self.command(_HOME / "venv/bin/thermocount"))

    def share(self, file):
        """Copies a file into the user's home, and returns its path there."""
        shutil.copy(file, self.home)
        return _HOME / file.name

    def command(self, *arguments):
        """In new mounts that hold the system, Python and the user's home."""
        is_root = os.geteuid() == 0
        if is_root:
            os.chown(self.home, _NOBODY, _NOBODY)
        line = ["sh", "-c", _PASS_ON_SIGTERM, "sh", "bwrap"]
        # The real /proc, since the plugin's own sandbox cannot be made under a masked one.
        line += ["--bind", "/proc", "/proc", "--dev", "/dev", "--perms", "1777", "--tmpfs", "/tmp"]
        system = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/var/lib/dpkg", sys.base_prefix]
        for path in map(Path, [*system, *self._visible, _HOME]):
            for parent in reversed(path.parents[:-1]):
                line += ["--dir", parent]
            line += ["--bind", self.home, _HOME] if path == _HOME else ["--ro-bind-try", path, path]
        line += ["--chdir", _HOME, "--setenv", "HOME", _HOME, "--setenv", "PATH", "/usr/bin:/bin"]
        for variable in ("XDG_CACHE_HOME", "TMPDIR", "PYTHONPATH", "THERMOCOUNT_INSTALL"):
            line += ["--unsetenv", variable]
        if is_root:
            line += ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]
        return [str(word) for word in (*line, *arguments)]

    def _run(self, *arguments):
        subprocess.run(self.command(*arguments), check=True)


def _build_wheel(folder):
    # A build folder beside the others finds their objects in ccache.
    options = ["--quiet", "--no-deps", "--no-build-isolation", f"--config-settings=build-dir={BUILDS / 'wheel'}"]
    subprocess.run([sys.executable, "-m", "pip", "wheel", *options, "--wheel-dir", folder, SOURCES], check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel
