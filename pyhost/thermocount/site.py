"""Site files. The core reads and validates them, here as on the camera."""

from pathlib import Path

from thermocount import _core
from thermocount.errors import UserError


def load_site(path: Path | str | None) -> _core.Site:
    """With no path, the defaults."""
    if not path:
        return _core.Site()
    try:
        with Path(path).open("rb") as file:
            return _core.Site(file.read(_core.MAX_SITE_BYTES + 1))
    except OSError as error:
        raise UserError(f"Cannot read the site file {path}: {error.strerror}.") from error
    except ValueError as error:
        raise UserError(f"{path}: {error}") from error
