"""The hub against a Mosquitto that asks for TLS, client certificates or a login."""

from urllib.parse import quote

import pytest

from bench.hub.fleet import frame, window
from bench.hub.servers import until
from system.test_mqtt import PASSWORD, guarded
from thermocount.errors import UserError

__all__ = ["guarded"]

MUTUAL = {"ca": "ca.pem", "client_certificate": "camera.pem", "client_key": "camera.key"}


@pytest.fixture
def mqtt_port(guarded):
    """Cameras use the plain listener."""
    return guarded.port


def test_a_burst_comes_in_and_goes_out_whole_over_tls(start_hub, guarded, fleet):
    subscriber = guarded.subscribe("thermocount-hub/#")
    output = {"type": "mqtt", "url": f"mqtts://localhost:{guarded.tls_port}", "ca": "ca.pem"}
    fleet.tell_status("a").wait_for_publish()
    hub = start_hub(mqtt={"url": f"mqtts://localhost:{guarded.mutual_port}", **MUTUAL}, outputs=[output])
    until(lambda: hub.get("cameras/a"))
    sent = [window(number, heat=True) for number in range(1, 21)]
    for message in sent:
        fleet.publish("a", "window", message)
    # It spans several of TLS's records, and nothing follows that would push it through.
    fleet.publish("a", "frame", frame(1000))
    until(lambda: hub.get("cameras/a")["count"] == 1000 and len(subscriber.on("/window")) == len(sent))
    assert subscriber.on("/window") == sent and not hub.problems()


def test_a_password_in_the_address_logs_in(start_hub, guarded, fleet):
    fleet.tell_status("a").wait_for_publish()
    hub = start_hub(mqtt={"url": f"mqtt://city:{quote(PASSWORD)}@127.0.0.1:{guarded.login_port}"})
    assert until(lambda: hub.get("cameras"))[0]["id"] == "a"


@pytest.mark.parametrize(
    ("address", "keys", "cause"),
    [
        ("mqtts://localhost:{0.tls_port}", {}, "`ca`"),
        ("mqtts://127.0.0.1:{0.tls_port}", {"ca": "ca.pem"}, "not valid for '127.0.0.1'"),
        ("mqtts://localhost:{0.mutual_port}", {"ca": "ca.pem"}, "client_certificate"),
        ("mqtt://localhost:{0.tls_port}", {}, "mqtts://"),
        ("mqtts://localhost:{0.port}", {"ca": "ca.pem"}, "mqtt://"),
        ("mqtt://city:wrong@127.0.0.1:{0.login_port}", {}, "Check the user name and password"),
    ],
)
def test_a_connection_that_fails_names_the_cause_and_brings_nothing(start_hub, guarded, fleet, address, keys, cause):
    fleet.tell_status("a").wait_for_publish()
    hub = start_hub(mqtt={"url": address.format(guarded), **keys})
    assert cause in until(hub.problems) and "wrong@" not in hub.problems()
    assert hub.get("cameras") == []


def test_a_key_that_does_not_fit_stops_the_start(start_hub, guarded):
    with pytest.raises(UserError, match="client_key"):
        start_hub(mqtt={"url": f"mqtts://localhost:{guarded.mutual_port}", **MUTUAL, "client_key": "broker.key"})
