"""A camera's address, as people type it or copy it from a browser."""

import re

import httpx

from thermocount.errors import UserError


def parse_address(host: str) -> httpx.URL:
    """The scheme, host and port alone. HTTPS, unless the address begins with http://."""
    if "@" in host:
        raise UserError("A camera's address must not hold a login. Use --user; the password is asked for.")
    text = host.strip()
    try:
        url = httpx.URL(text if "://" in text else f"https://{text}")
        valid = re.fullmatch(rb"[\w:-]{1,63}(\.[\w-]{1,63})*\.?", url.raw_host) and 0 <= (url.port or 0) < 2**16
    except httpx.InvalidURL:
        valid = False
    if not valid or url.scheme not in ("http", "https"):
        raise UserError(f"{host!r} is not a camera's address. Write it like 192.168.0.90 or camera.example:8443.")
    # The system would read 192.168.000.090 as octal, and a spreadsheet's 192168090 as a whole address.
    if re.fullmatch(r"[\d.]+", url.host) and url.host.count(".") != 3:
        raise UserError(f"{host!r} is not a whole IP address, which has four numbers with dots between them.")
    return httpx.URL(scheme=url.scheme, host=url.host, port=url.port)


def short_name(address: httpx.URL) -> str:
    return str(address).removeprefix("https://")


def file_stem(address: httpx.URL) -> str:
    return re.sub(r"[^\w.-]", "_", address.netloc.decode())
