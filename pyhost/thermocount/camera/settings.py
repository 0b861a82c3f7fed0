"""What `deploy` changes in a camera's settings, and the copy that it keeps first."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from thermocount._core import Site, plain_json
from thermocount.site import load_site

Settings = dict[str, Any]

BROKER_PASSWORD_VARIABLE = "THERMOCOUNT_MQTT_PASSWORD"

# What an installer draws on the camera's page.
_DRAWN = ("lines", "zones", "masks", "ground")

# Cameras list sizes above their sensor's, so only the model tells. Others keep the default, 384x288.
_SENSOR_SIZES = {"Q1952-E": [640, 480]}


def read_shared(path: Path | None) -> Settings:
    """The settings for every camera. The broker's password may come from the environment."""
    shared = _read(path)
    if shared.get("mqtt") and (password := os.environ.get(BROKER_PASSWORD_VARIABLE)):
        shared["mqtt"]["password"] = password
    return shared


def wanted(shared: Settings, own_file: Path | None, name: str) -> Settings:
    """A camera's own file, with the shared settings over it."""
    own = _read(own_file)
    both = own | shared | ({"name": name} if name else {})
    own_mqtt, shared_mqtt = own.get("mqtt") or {}, shared.get("mqtt") or {}
    # A login that is meant for one broker must not be sent to another.
    if own_mqtt and ("url" not in own_mqtt or shared_mqtt.get("url", own_mqtt["url"]) == own_mqtt["url"]):
        both["mqtt"] = own_mqtt | shared_mqtt
    return both


def drawn(settings: Settings) -> list[str]:
    """The keys that hold something drawn."""

    def holds_points(value: Any) -> bool:
        return any(value.values()) if isinstance(value, dict) else bool(value)

    return [key for key in _DRAWN if holds_points(settings.get(key))]


def changes(current: Settings, wanted: Settings, model: str, replace_drawn: bool) -> tuple[Settings, list[str]]:
    """The merge patch to send, and the drawn keys that stay as they are although `wanted` differs."""
    protected = [] if replace_drawn else [key for key in drawn(current) if key in wanted]
    patch = {key: value for key, value in wanted.items() if key not in protected}
    # These only make sense whole, so what the file leaves out must not stay.
    for key in ("ground", "lens"):
        if patch.get(key):
            patch[key] = dict.fromkeys(current.get(key) or {}) | patch[key]
    if not drawn(current) and model in _SENSOR_SIZES:
        patch.setdefault("capture", _SENSOR_SIZES[model])
    as_stored = json.loads(Site(json.dumps(wanted)).to_json())
    return patch, [key for key in protected if as_stored.get(key) != current[key]]


def save_backup(settings: Settings, folder: Path, camera: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{camera}_{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.json"
    path.write_text(json.dumps(settings, indent=2))
    return path


def _read(path: Path | None) -> Settings:
    """Only the keys that a valid site file names, so that merging it resets nothing else."""
    if not path:
        return {}
    load_site(path)
    return json.loads(plain_json(path.read_bytes()))
