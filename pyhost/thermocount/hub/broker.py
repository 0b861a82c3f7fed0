"""A connection to an MQTT broker that keeps itself up, and says why when it cannot."""

import ssl
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from thermocount.errors import UserError
from thermocount.hub.config import Broker
from thermocount.hub.problems import Problems
from thermocount.progress import say

_KEEP_ALIVE_S = 30
_READ_BYTES = 262_144


class _Client(mqtt.Client):
    """Reads many messages in one system call, which halves their cost. Paho makes five for each, and after every one
    must win Python's lock back from the hub's other threads.
    """

    _unread = memoryview(b"")

    def _sock_recv(self, bufsize: int) -> bytes:
        unread = self._unread or memoryview(super()._sock_recv(_READ_BYTES))
        self._unread = unread[bufsize:]
        return bytes(unread[:bufsize])

    def loop_read(self, max_packets: int = 1) -> MQTTErrorCode:
        # Until the buffer is empty, since the socket will not tell of what is left in it.
        while not (failure := super().loop_read()) and self._unread:
            continue
        self._unread = memoryview(b"")
        return failure


class Connection:
    def __init__(
        self, broker: Broker, client_id: str, problems: Problems, on_connect: Callable[[], None], topic: str
    ) -> None:
        """`topic` is that of its problems."""
        self._parts, self._problems, self._topic = urlsplit(broker.url), problems, topic
        self._port = self._parts.port or (8883 if self._parts.scheme == "mqtts" else 1883)
        self.name = f"the broker at {self._parts.hostname}:{self._port}"
        self._on_connect, self._was_connected, self._was_refused = on_connect, False, False
        self.client = client = _Client(
            CallbackAPIVersion.VERSION2, broker.client_id or client_id, protocol=mqtt.MQTTv5, manual_ack=True
        )
        if username := broker.username or unquote(self._parts.username or ""):
            password = broker.password.get_secret_value() if broker.password else unquote(self._parts.password or "")
            client.username_pw_set(username, password)
        self._advice = "Check the port, and mqtt:// or mqtts://"
        if self._parts.scheme == "mqtts":
            client.tls_set_context(_tls(broker))
            self._advice += ", and whether it wants a client_certificate"
        elif broker.ca or broker.client_certificate:
            say(f"Warning: nothing sent to {self.name} is encrypted. Its certificates are only used with mqtts://.")
        client.reconnect_delay_set(1, 10)
        client.on_connect, client.on_disconnect, client.on_connect_fail = self._answered, self._ended, self._failed

    @contextmanager
    def kept_up(self, session: Properties | None = None) -> Iterator[None]:
        """With a `session`, the broker keeps messages for us while we are away."""
        host = self._parts.hostname or ""
        self.client.connect_async(host, self._port, _KEEP_ALIVE_S, clean_start=session is None, properties=session)
        self.client.loop_start()
        try:
            yield
        finally:
            self.client.on_disconnect = None
            self.client.disconnect()
            self.client.loop_stop()

    def complain(self, message: str) -> None:
        self._problems.report(self._topic, message)

    def _answered(self, _client: Any, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        self._was_connected, self._was_refused = not reason.is_failure, reason.is_failure
        if reason.is_failure:
            advice = "It must speak MQTT 5" if "protocol" in str(reason) else "Check the user name and password"
            self.complain(f"The hub was refused by {self.name}: {reason}. {advice}.")
        else:
            self._problems.clear(self._topic, f"Connected to {self.name}.")
            self._on_connect()

    def _ended(self, *_: Any) -> None:
        if self._was_connected:
            self.complain(f"The connection to {self.name} was lost. If this goes on, two hubs share a client_id.")
        elif not self._was_refused:
            self.complain(f"No MQTT 5 answer came from {self.name}. {self._advice}.")
        self._was_connected = self._was_refused = False

    def _failed(self, *_: Any) -> None:
        # Paho calls this while it handles the error, and does not pass it on.
        match error := sys.exception():
            case ssl.SSLCertVerificationError():
                advice = "Use the name on its certificate, and give its authority's file as `ca`"
                self.complain(f"The hub does not trust {self.name}: {error.verify_message.rstrip('.')}. {advice}.")
            case ssl.SSLError() | ConnectionResetError():
                self.complain(f"No TLS connection could be made to {self.name}. {self._advice}.")
            case _:
                self.complain(f"Cannot reach {self.name}: {error}.")


def _tls(broker: Broker) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=broker.ca)
        if broker.client_certificate:
            context.load_cert_chain(broker.client_certificate, broker.client_key, password="")
    except ssl.SSLError:
        raise UserError("The broker's ca, client_certificate and client_key must be unencrypted PEM files.") from None
    return context
