"""Which certificates identify a camera. Cameras come with one that no authority has signed."""

import functools
import hashlib
import ssl
from dataclasses import dataclass
from pathlib import Path

import httpx
from platformdirs import user_config_path

from thermocount.camera.address import file_stem
from thermocount.errors import UserError

# OpenSSL's X509_V_FLAG_NO_CHECK_TIME: a camera makes its certificate before its clock is set.
_IGNORE_DATES = 0x200000


@dataclass(frozen=True)
class Trust:
    """The authorities in `ca`, or else the system's; and the certificates remembered from earlier visits."""

    ca: Path | None = None
    # Remember the certificate of a camera that is met for the first time.
    new: bool = False

    def __post_init__(self) -> None:
        _authorities(self.ca)

    def context(self, address: httpx.URL) -> ssl.SSLContext:
        remembered = _remembered(address)
        if self.ca or not remembered.exists():
            return _authorities(self.ca)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN | _IGNORE_DATES
        context.load_verify_locations(remembered)
        return context

    def accept(self, address: httpx.URL, objection: str, timeout_s: float) -> None:
        """After a failed verification: remembers the camera's certificate if that is allowed, or says why not."""
        if self.ca:
            raise UserError(f"Its certificate does not pass with {self.ca}: {objection}")
        pem = ssl.get_server_certificate((address.host, address.port or 443), timeout=timeout_s)
        fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).hexdigest()
        remembered = _remembered(address)
        if remembered.exists():
            raise UserError(
                f"Its certificate has changed (SHA-256 {fingerprint}). "
                f"If the camera was reset or replaced, delete {remembered} and add --trust-new."
            )
        if not self.new:
            raise UserError(
                f"Its certificate is unknown (SHA-256 {fingerprint}). "
                "Add --trust-new to accept and remember it, or --ca FILE if your own authority signed it."
            )
        remembered.parent.mkdir(parents=True, exist_ok=True)
        remembered.write_text(pem)


def _remembered(address: httpx.URL) -> Path:
    return user_config_path("thermocount") / "certificates" / f"{file_stem(address)}.pem"


@functools.cache
def _authorities(ca: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca)
    except ssl.SSLError as error:
        raise UserError(f"{ca} holds no certificate in PEM form.") from error
    except OSError as error:
        raise UserError(f"{ca}: {error.strerror}.") from error
