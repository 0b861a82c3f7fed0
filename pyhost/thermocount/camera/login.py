"""A camera's user and password, and the scheme that carries them."""

import getpass
import os
import sys
from dataclasses import dataclass, field

import httpx

from thermocount.errors import UserError

PASSWORD_VARIABLE = "THERMOCOUNT_PASSWORD"


@dataclass(frozen=True)
class Login:
    user: str
    password: str = field(repr=False)

    @classmethod
    def ask(cls, user: str = "root", variable: str = PASSWORD_VARIABLE) -> "Login":
        """From the environment, or else a prompt; never from an argument, which other users can see."""
        if password := os.environ.get(variable):
            return cls(user, password)
        if not sys.stdin.isatty():
            raise UserError(f"Set {variable} to the password of the camera's user {user}, or run this in a terminal.")
        try:
            return cls(user, getpass.getpass(f"Password of {user} (or set {variable}): "))
        except EOFError:
            raise UserError("No password was given.") from None

    def answer(self, challenge: httpx.Response) -> httpx.Auth:
        """Cameras ask for Digest or Basic, depending on their age and on the connection."""
        offered = {line.partition(" ")[0].lower() for line in challenge.headers.get_list("www-authenticate")}
        if "digest" in offered:
            return httpx.DigestAuth(self.user, self.password)
        if "basic" not in offered:
            raise UserError("It asks for a login that is neither Digest nor Basic. Is this an Axis camera?")
        if challenge.url.scheme != "https":
            raise UserError("It asks for the password in the clear. Leave http:// out of its address, to use HTTPS.")
        return httpx.BasicAuth(self.user, self.password)
