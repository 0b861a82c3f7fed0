"""The login of the VAPIX stand-in: Digest (RFC 7616, MD5) or Basic, checked as a camera checks them."""

import base64
import hashlib
import secrets
from dataclasses import dataclass
from urllib.request import parse_http_list, parse_keqv_list

_REALM = "AXIS_0123456789AB"


@dataclass(frozen=True)
class Account:
    password: str
    role: str = "admin"


class Gate:
    def __init__(self, accounts: dict[str, Account], scheme: str) -> None:
        self._accounts = accounts
        self._scheme = scheme
        # The last count used with each nonce, so that a replay is refused.
        self._nonce_counts: dict[str, int] = {}

    def challenge(self) -> str:
        if self._scheme == "Basic":
            return f'Basic realm="{_REALM}"'
        nonce = secrets.token_urlsafe(24)
        self._nonce_counts[nonce] = 0
        return f'Digest realm="{_REALM}", nonce="{nonce}", algorithm=MD5, qop="auth"'

    def role(self, authorization: str, method: str, target: str) -> str | None:
        """The caller's role, or None for a missing or wrong login."""
        scheme, _, credentials = authorization.partition(" ")
        if scheme != self._scheme:
            return None
        try:
            return self._basic(credentials) if scheme == "Basic" else self._digest(credentials, method, target)
        except (KeyError, ValueError, IndexError):
            return None

    def _basic(self, credentials: str) -> str | None:
        user, _, password = base64.b64decode(credentials).decode().partition(":")
        account = self._accounts[user]
        return account.role if password == account.password else None

    def _digest(self, credentials: str, method: str, target: str) -> str | None:
        def md5(*parts: str) -> str:
            return hashlib.md5(":".join(parts).encode()).hexdigest()

        sent = parse_keqv_list(parse_http_list(credentials))
        account, nonce, count = self._accounts[sent["username"]], sent["nonce"], int(sent["nc"], 16)
        secret = md5(sent["username"], _REALM, account.password)
        expected = md5(secret, nonce, sent["nc"], sent["cnonce"], "auth", md5(method, target))
        if sent["response"] != expected or sent["uri"] != target or count <= self._nonce_counts[nonce]:
            return None
        self._nonce_counts[nonce] = count
        return account.role
