"""The command that runs the hub."""

import signal
import sys
from contextlib import suppress
from pathlib import Path

from invoke import Context, task

from thermocount import extras
from thermocount.errors import UserError
from thermocount.progress import say
from thermocount.tasks import options


@task(
    help={
        "config": "HUB.toml, with cameras, places and outputs; by default a simulated camera on SQLite",
        "port": "replaces the file's port; by default 8732, and 0 is any that is free",
        "in_container": "listen on every address, even with no tokens: publish that port on the host's 127.0.0.1 alone",
    }
)
def serve(_: Context, config: str = "", port: str = "", in_container: bool = False) -> None:
    """Run the hub: streams and MQTT in, one database, REST and a dashboard. Prints its address."""
    chosen_port = options.whole("--port", port, 0, 65535)
    extras.require("hub")
    from thermocount.hub.config_file import demonstration, load_config

    settings = load_config(Path(config)) if config else demonstration()
    if chosen_port is not None:
        settings.port = chosen_port
    if in_container:
        settings.host = "0.0.0.0"
    from thermocount.hub.service import running

    # The hub's threads wait on sockets and the database, and each wait ends in a queue for Python's lock.
    sys.setswitchinterval(0.001)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(settings) as hub, suppress(KeyboardInterrupt):
        print(hub.url, flush=True)
        if not config:
            say(f"Counting a simulated square, into {settings.folder}. --config runs your own cameras.")
        say("Open that address in a browser. Ctrl-C stops the hub.")
        hub.failed.wait()
        raise UserError("The hub stops, because of the error above.")
