"""An application's manifest.json, and the older files that Axis derives from it."""

import json
import re
from collections.abc import Sequence
from typing import Any

from thermocount import __version__
from thermocount.errors import UserError
from thermocount.paths import SOURCES

Manifest = dict[str, Any]

APP_NAME = "thermocount"


def setup(manifest: Manifest) -> dict[str, Any]:
    return manifest["acapPackageConf"]["setup"]


def our_manifest(arch: str, vendor: str | None = None, vendor_id: str | None = None) -> Manifest:
    """Schema 1.7.0, for AXIS OS 11.11 and 12; with a vendor id, schema 2.0.0, which Axis can sign."""
    manifest = json.loads((SOURCES / "eap_manifest" / "manifest.json").read_text())
    fields = setup(manifest)
    fields.update(version=__version__, architecture=arch)
    if vendor is not None:
        # package.conf has no escaping, and the camera's shell reads it.
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9 .,()-]{0,127}", vendor):
            raise UserError(f"The vendor {vendor!r} may hold only ASCII letters, digits, spaces and . , ( ) -")
        fields["vendor"] = vendor
    if vendor_id is not None:
        if not re.fullmatch(r"[A-Fa-f0-9]{10}", vendor_id):
            raise UserError(f"The vendor id {vendor_id!r} must be the 10 hexadecimal digits that Axis issued.")
        manifest["schemaVersion"] = "2.0.0"
        del fields["embeddedSdkVersion"]
        fields.update(vendorId=vendor_id, compatibleOsVersions=[{"min": "12.10", "max": "13"}])
        manifest["resources"]["deepLearningProcessor"] = {"enabled": True, "required": False}
    return manifest


def file_name(manifest: Manifest) -> str:
    fields = setup(manifest)
    words = [fields.get("friendlyName", fields["appName"]), *fields["version"].split("."), fields["architecture"]]
    return "_".join(words).replace(" ", "_") + ".eap"


def derived_files(manifest: Manifest, other_files: Sequence[str]) -> dict[str, bytes]:
    configuration = manifest["acapPackageConf"].get("configuration", {})
    texts = {
        "manifest.json": json.dumps(manifest, indent=4),
        "package.conf": _package_conf(setup(manifest), configuration, other_files),
        # The site file holds every setting, so there are no camera parameters.
        "param.conf": "",
    }
    if entries := configuration.get("httpConfig"):
        texts["cgi.conf"] = "".join(_cgi_line(entry) for entry in entries if entry["type"] != "directory")
    return {name: text.encode() for name, text in texts.items()}


def _package_conf(fields: dict[str, Any], configuration: dict[str, Any], other_files: Sequence[str]) -> str:
    major, minor, micro = fields["version"].split(".")
    url = fields.get("vendorUrl")
    values = {
        "PACKAGENAME": fields.get("friendlyName", fields["appName"]),
        "APPTYPE": fields["architecture"],
        "APPNAME": fields["appName"],
        "APPID": fields.get("appId", ""),
        "LICENSENAME": "Available",
        "LICENSEPAGE": "none",
        "VENDOR": fields["vendor"],
        "REQEMBDEVVERSION": fields.get("embeddedSdkVersion", "2.0"),
        "APPMAJORVERSION": major,
        "APPMINORVERSION": minor,
        "APPMICROVERSION": micro,
        "APPGRP": "sdk",
        "APPUSR": "sdk",
        "APPOPTS": fields.get("runOptions", ""),
        "OTHERFILES": " ".join(other_files),
        "SETTINGSPAGEFILE": configuration.get("settingPage", ""),
        "SETTINGSPAGETEXT": "",
        "VENDORHOMEPAGELINK": f'<a href="{url}" target="_blank">{re.sub("^https?://", "", url)}</a>' if url else "",
        "PREUPGRADESCRIPT": "",
        "POSTINSTALLSCRIPT": "",
        "STARTMODE": fields["runMode"],
        "HTTPCGIPATHS": "cgi.conf" if configuration.get("httpConfig") else "",
    }
    return "".join(
        f"{key}='{value}'\n" if key == "VENDORHOMEPAGELINK" else f'{key}="{value}"\n' for key, value in values.items()
    )


def _cgi_line(entry: dict[str, str]) -> str:
    access = "administrator" if entry["access"] == "admin" else entry["access"]
    return f"{access} /{entry['name'].lstrip('/')}{' fastCgi' if entry['type'] == 'fastCgi' else ''}\n"
