"""Reads a hub's stored detections. It needs none of the hub's own packages."""

import json
import os
from collections.abc import Iterator
from typing import Any

import httpx

from thermocount.errors import UserError

TOKEN_VARIABLE = "THERMOCOUNT_TOKEN"


def stored_frames(url: str) -> Iterator[dict[str, Any]]:
    """Frame messages in order of time, from an address such as http://HUB/api/cameras/ID/detections?from=2027-03-01."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    try:
        address = httpx.URL(url).copy_set_param("format", "jsonl")
        if not address.path.endswith("/detections"):
            raise UserError("A hub's detections are at http://HUB/api/cameras/ID/detections?from=TIME&to=TIME.")
        headers = {b"Authorization": f"Bearer {token}".encode()} if token else {}
        with httpx.stream("GET", address, headers=headers, timeout=60) as reply:
            if reply.status_code == httpx.codes.UNAUTHORIZED:
                raise UserError(f"The hub needs a valid read token. Put it in the variable {TOKEN_VARIABLE}.")
            if not reply.is_success:
                raise UserError(f"The hub says: {json.loads(reply.read())['error']}")
            yield from map(json.loads, _lines(reply.iter_bytes()))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UserError(f"Cannot read from the hub: {error}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise UserError("That address does not answer as a ThermoCount hub does.") from error


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """httpx's own lines also end at Unicode's separators, which a zone's name may hold."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
    if rest:
        yield rest
