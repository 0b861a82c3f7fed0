"""The Python packages that only some commands need, by their extras in pyproject.toml."""

import re
import shlex
import sys
from importlib import metadata

from thermocount.errors import UserError


def require(*extras: str) -> None:
    """Says how to install these extras, if any of their packages is missing."""
    markers = tuple(f'extra == "{extra}"' for extra in extras)
    names = [re.split(r"[^\w.-]", line)[0] for line in metadata.requires("thermocount") or () if line.endswith(markers)]
    if not all(any(metadata.distributions(name=name)) for name in names):
        # For a package that is installed, pip reads the extras from that copy, wherever it came from.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"thermocount[{','.join(extras)}]"])
        raise UserError(f"This command needs more Python packages. Run: {command}")
