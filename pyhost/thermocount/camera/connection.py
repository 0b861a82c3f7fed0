"""HTTP to one camera, with each way of failing told apart."""

import socket
import ssl
from typing import Any

import httpx

from thermocount.camera.login import Login
from thermocount.camera.trust import Trust
from thermocount.errors import UserError

MAX_REPLY_BYTES = 32_000_000
_CONNECT_TIMEOUT_S = 10


class NoReplyError(UserError):
    """The request may have reached the camera, so its outcome is unknown."""


class Connection:
    def __init__(self, address: httpx.URL, login: Login, trust: Trust) -> None:
        self._address = address
        self._login = login
        self._trust = trust
        self._client = self._new_client()

    def close(self) -> None:
        self._client.close()

    def request(self, method: str, path: str, timeout_s: float = 20, **content: Any) -> tuple[int, str]:
        """The reply's status and text. The first request goes without a login, and follows the challenge."""
        timeout = httpx.Timeout(timeout_s, connect=_CONNECT_TIMEOUT_S)
        try:
            reply, text = self._send_trusting(method, path, timeout=timeout, **content)
            if reply.status_code == httpx.codes.UNAUTHORIZED and self._client.auth is None:
                self._client.auth = self._login.answer(reply)
                reply, text = self._send(method, path, timeout=timeout, **content)
        except (httpx.ConnectError, httpx.ConnectTimeout, OSError) as error:
            raise UserError(self._why_unreachable(error)) from error
        except httpx.TimeoutException as error:
            raise NoReplyError(f"It did not reply within {timeout_s:.0f} s.") from error
        except httpx.RequestError as error:
            raise NoReplyError(f"The connection broke: {error}") from error

        if reply.status_code == httpx.codes.UNAUTHORIZED:
            raise UserError(f"It refused the login of {self._login.user}. Check the user name and password.")
        if reply.is_redirect and self._address.scheme == "http":
            raise UserError("It answers only on HTTPS. Leave http:// out of its address.")
        return reply.status_code, text

    def _new_client(self) -> httpx.Client:
        # Cameras are on the local network, which a proxy in the environment does not reach.
        return httpx.Client(base_url=self._address, verify=self._trust.context(self._address), trust_env=False)

    def _send_trusting(self, method: str, path: str, **options: Any) -> tuple[httpx.Response, str]:
        try:
            return self._send(method, path, **options)
        except httpx.ConnectError as error:
            cause = _root_cause(error)
            if not isinstance(cause, ssl.SSLCertVerificationError):
                raise
            self._trust.accept(self._address, cause.verify_message, _CONNECT_TIMEOUT_S)
        self.close()
        self._client = self._new_client()
        return self._send(method, path, **options)

    def _send(self, method: str, path: str, **options: Any) -> tuple[httpx.Response, str]:
        body = bytearray()
        with self._client.stream(method, path, **options) as reply:
            for chunk in reply.iter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise UserError(f"Its reply to {path} is over {MAX_REPLY_BYTES // 10**6} MB.")
        return reply, body.decode(errors="replace")

    def _why_unreachable(self, error: BaseException) -> str:
        cause = _root_cause(error)
        if isinstance(cause, socket.gaierror):
            return "That name is not known on this network. Check its spelling, or give the IP address."
        if isinstance(cause, ssl.SSLError):
            return f"HTTPS failed ({cause.reason}). If that port is plain HTTP, put http:// before the address."
        if isinstance(cause, ConnectionRefusedError):
            if self._address.scheme == "http":
                return "It refuses connections for HTTP. It may answer only on HTTPS: leave http:// out of its address."
            return "It refuses connections for HTTPS. Check the port; if HTTPS is off, put http:// before the address."
        return "It cannot be reached. Check its address, its power and the network."


def _root_cause(error: BaseException) -> BaseException:
    """The system's own error, under httpx's wrappers."""
    while not isinstance(error, OSError) and (cause := error.__cause__ or error.__context__):
        error = cause
    return error
