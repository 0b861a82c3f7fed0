import json
import os
import signal
import socket
import subprocess

import jinja2
import pytest

from system.rig import FAKETIME, until
from system.street import GATE, STEPS

PASSWORD = "p@s#1"


def sequences(subscriber):
    return [window["sequence"] for window in subscriber.on("/window")]


def test_frames_crossings_windows_and_status_arrive_under_the_cameras_mac(start, broker):
    subscriber = broker.start().subscribe()
    camera = start("armv7hf", name="Piazza", window_s=2, lines=[GATE], zones=[STEPS], mqtt={"url": broker.url})
    frame = until(lambda: subscriber.last("/frame"))
    assert (frame["count"], frame["zones"]["steps"]["people"]) == (2, 1)
    camera.street.walk(222, 154)
    assert until(lambda: subscriber.last("/crossing"))["direction"] == "left"
    until(lambda: sum(window["lines"]["gate"]["left"] or 0 for window in subscriber.on("/window")) == 1)
    until(lambda: subscriber.last("/status").get("state") == "online")

    camera.device.stop()
    until(lambda: subscriber.last("/status").get("state") == "offline")
    qos = {message.topic: message.qos for message in subscriber.received}
    expected = {"frame": 0, "crossing": 0, "window": 1, "level": 1, "status": 1}
    assert qos == {f"thermocount/{camera.device.id}/{topic}": level for topic, level in expected.items()}


def test_an_absent_broker_is_one_message_and_gets_every_window_once_it_starts(start, broker):
    subscriber = broker.start().subscribe()
    broker.stop()
    camera = start(window_s=1, mqtt={"url": broker.url})
    until(lambda: camera.status()["broker"]["unsent"] >= 4)
    assert camera.status()["broker"]["state"] == "failed"
    assert [line for line in camera.device.log if "broker" in line] == [
        f"No broker listens at 127.0.0.1:{broker.port}. Check the port, and that it is running."
    ]
    camera.device.stop()
    camera.device.start()
    camera.until_counting()

    broker.start()
    until(lambda: len(sequences(subscriber)) >= 7)
    assert sequences(subscriber)[:7] == [1, 2, 3, 4, 5, 6, 7]
    assert "broker" not in camera.problems()


def test_a_broker_that_hangs_and_is_restarted_loses_no_window(start, broker):
    subscriber = broker.start().subscribe()
    camera = start(window_s=1, mqtt={"url": broker.url, "frame_interval_s": 0})
    until(lambda: sequences(subscriber))
    broker.process.send_signal(signal.SIGSTOP)
    until(lambda: camera.status()["broker"]["unsent"] >= 3)
    camera.until_counting()
    broker.process.send_signal(signal.SIGCONT)
    broker.stop()
    last = camera.status()["history"]["sequence"] + 2
    broker.start()
    until(lambda: last in sequences(subscriber))
    assert set(sequences(subscriber)) >= set(range(1, last))


def test_windows_can_be_asked_for_again(start, broker):
    first = broker.start().subscribe()
    camera = start(window_s=1, mqtt={"url": broker.url, "topic": "city/nord"})
    until(lambda: 4 in sequences(first))
    for request in ("nonsense", '{"from": 2, "to": 3}'):
        first.client.publish("city/nord/replay", request)
    until(lambda: sequences(first).count(3) == 2)
    assert [sequences(first).count(number) for number in (1, 2, 3, 4)] == [1, 2, 2, 1]
    original, again = (window for window in first.on("city/nord/window") if window["sequence"] == 2)
    assert again == original
    assert any("replay request" in line for line in camera.device.log)


def test_two_cameras_on_defaults_stay_online_and_a_dead_one_leaves_its_will(start, broker):
    broker.start()
    cameras = [start(mqtt={"url": broker.url}) for _ in range(2)]

    def states_for_a_latecomer():
        late = broker.subscribe("thermocount/+/status")
        until(lambda: all(late.on(f"{camera.device.id}/status") for camera in cameras))
        return [late.last(f"{camera.device.id}/status")["state"] for camera in cameras]

    until(lambda: states_for_a_latecomer() == ["online", "online"])
    cameras[0].device.stop(signal.SIGKILL)
    until(lambda: states_for_a_latecomer() == ["offline", "online"])
    cameras[0].device.start()
    until(lambda: states_for_a_latecomer() == ["online", "online"])
    assert sum("Connected" in line for line in cameras[1].device.log) == 1


def test_the_florence_format_has_that_plugins_topic_and_scale(start, broker):
    subscriber = broker.start().subscribe()
    start(mqtt={"url": broker.url, "format": "florence"})
    message = until(lambda: subscriber.last("disit/object_detection"))
    centres = sorted((result["bbox"][0] + result["bbox"][2]) / 2 for result in message["results"])
    assert centres == pytest.approx([90 * 1024 / 384, 302 * 1024 / 384], abs=6)
    assert subscriber.on("/frame") == []


def test_home_assistants_templates_read_our_messages_and_removed_sensors_go(start, broker):
    subscriber = broker.start().subscribe()
    name = "it's \"}}{{ 6*7 }}/#+é"
    zones = [STEPS | {"name": name}]
    camera = start(window_s=1, lines=[GATE], zones=zones, mqtt={"url": broker.url, "home_assistant": True})
    until(lambda: len(subscriber.on("/config")) == 6 and len(subscriber.on("/window")) > 1)

    def rendered(sensor, topic, template):
        return jinja2.Template(sensor[template]).render(value_json=subscriber.last(sensor[topic]))

    sensors = subscriber.on("/config")
    values = {sensor["name"]: rendered(sensor, "state_topic", "value_template") for sensor in sensors}
    levels = {"Crowd level": "normal", f"{name} level": "normal"}
    assert values == {"People": "2", name: "1", "gate left": "0", "gate right": "0"} | levels
    assert {rendered(sensor, "availability_topic", "availability_template") for sensor in sensors} == {"online"}
    assert {sensor["name"] for sensor in sensors if sensor.get("expire_after") == 150} == set(levels)

    def retained():
        last = {m.topic: m.payload for m in list(subscriber.received) if m.topic.startswith("homeassistant/")}
        return sorted(json.loads(payload)["name"] for payload in last.values() if payload)

    camera.device.stop()
    site = camera.device.localdata / "site.json"
    site.write_text(json.dumps(json.loads(site.read_text()) | {"zones": []}))
    camera.device.start()
    until(lambda: retained() == ["Crowd level", "People", "gate left", "gate right"])
    camera.patch(mqtt={"home_assistant": False})
    until(lambda: retained() == [])


@pytest.fixture
def guarded(broker):
    """The broker with three more listeners: a login, TLS, and TLS with client certificates."""
    folder = broker.folder

    def certify(name, *options):
        new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", f"{name}.key"]
        command = [
            "openssl",
            "req",
            "-x509",
            "-days",
            "20000",
            *new_key,
            "-subj",
            f"/CN={name}",
            "-out",
            f"{name}.pem",
            *options,
        ]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    certify("ca")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    certify("broker", *signed, "-addext", "subjectAltName=DNS:localhost")
    certify("camera", *signed)
    subprocess.run(["mosquitto_passwd", "-c", "-b", folder / "logins", "city", PASSWORD], check=True)
    broker.login_port, broker.tls_port, broker.mutual_port = (broker.reserve_port() for _ in range(3))
    tls = [f"cafile {folder}/ca.pem", f"certfile {folder}/broker.pem", f"keyfile {folder}/broker.key"]
    return broker.start(
        *[f"listener {broker.login_port} 127.0.0.1", f"password_file {folder}/logins"],
        *[f"listener {broker.tls_port} 127.0.0.1", "allow_anonymous true", *tls],
        *[f"listener {broker.mutual_port} 127.0.0.1", "allow_anonymous true", "require_certificate true", *tls],
    )


@pytest.mark.parametrize("arch", ["sanitized", pytest.param("armv7hf", marks=pytest.mark.long)])
def test_the_test_button_names_what_is_wrong(start, guarded, arch):
    camera = start(arch)
    ca, certificate, key, other_key = (
        (guarded.folder / name).read_text() for name in ("ca.pem", "camera.pem", "camera.key", "broker.key")
    )
    login = {"url": f"mqtt://127.0.0.1:{guarded.login_port}", "username": "city"}
    tls = {"url": f"mqtts://localhost:{guarded.tls_port}"}
    mutual = {"url": f"mqtts://localhost:{guarded.mutual_port}", "ca": ca}
    cases = [
        ({"url": ""}, "Enter the broker's address"),
        # No label is this long, so the resolver refuses it without asking anyone.
        ({"url": f"mqtt://{'x' * 70}.invalid"}, "is not known"),
        ({"url": f"mqtt://127.0.0.1:{guarded.reserve_port()}"}, "No broker listens"),
        (login | {"password": "wrong"}, "refused the login"),
        (login | {"password": PASSWORD}, "accepted"),
        (tls, "Add the certificate of the CA"),
        (tls | {"verify": False}, "accepted"),
        (tls | {"ca": ca}, "accepted"),
        ({"url": f"mqtts://127.0.0.1:{guarded.tls_port}", "ca": ca}, "Use the name"),
        ({"url": f"mqtt://127.0.0.1:{guarded.tls_port}"}, "needs mqtts://"),
        ({"url": f"mqtts://127.0.0.1:{guarded.port}"}, "does not speak TLS"),
        (mutual, "client certificate that it asks for"),
        (mutual | {"client_certificate": certificate, "client_key": other_key}, "does not fit"),
        (mutual | {"client_certificate": certificate, "client_key": key}, "accepted"),
    ]
    for settings, expected in cases:
        verdict = camera.http.post("admin/broker-test", json={"mqtt": settings}).json()
        assert expected in verdict.get("message", ""), (settings.keys(), settings["url"], verdict)
        assert verdict["ok"] == (expected == "accepted")
    assert camera.status()["broker"]["state"] == "off"


def test_the_arm_binary_keeps_its_client_certificate_over_a_restart(start, guarded):
    subscriber = guarded.subscribe()
    camera = start("armv7hf")
    files = {"ca": "ca.pem", "client_certificate": "camera.pem", "client_key": "camera.key"}
    pems = {key: (guarded.folder / name).read_text() for key, name in files.items()}
    saved = camera.patch(mqtt={"url": f"mqtts://localhost:{guarded.mutual_port}", **pems})
    assert "PRIVATE KEY" not in json.dumps(saved) + (camera.device.localdata / "site.json").read_text()
    camera.device.stop()
    subscriber.received.clear()
    camera.device.start()
    until(lambda: subscriber.last("/frame").get("count") == 2)


def test_a_password_in_a_url_works_is_never_shown_and_never_follows_to_another_host(start, guarded):
    camera = start()
    replies = [camera.patch(mqtt={"url": f"mqtt://city:p%40s%231@127.0.0.1:{guarded.login_port}"})]
    until(lambda: camera.status()["broker"]["state"] == "connected")
    replies.append(camera.http.put("admin/settings", json=camera.get("admin/settings") | {"name": "new"}).json())
    assert camera.get("admin/secrets")["has_password"]

    elsewhere = {"url": f"mqtt://localhost:{guarded.login_port}"}
    assert not camera.http.post("admin/broker-test", json={"mqtt": elsewhere}).json()["ok"]
    replies.append(camera.patch(mqtt=elsewhere))
    assert "refused the login" in until(lambda: camera.problems().get("broker"))
    assert not camera.get("admin/secrets")["has_password"]

    for broken in ('{"mqtt": {"password": "p@s#1" x', '{"mqtt": {"url": "ftp://city:p%40s%231@host"}}'):
        for method in ("PUT", "PATCH"):
            reply = camera.http.request(
                method, "admin/settings", content=broken, headers={"Content-Type": "application/json"}
            )
            assert reply.status_code == 400
            replies.append(reply.json())
    stored = [path.read_text() for path in camera.device.localdata.glob("*.json")]
    everything = json.dumps([replies, camera.status(), camera.device.log, stored])
    assert PASSWORD not in everything
    assert "p%40s" not in everything


def test_a_silent_broker_delays_neither_counting_nor_stopping(start):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        camera = start(mqtt={"url": f"mqtt://127.0.0.1:{silent.getsockname()[1]}"})
        assert camera.status()["broker"]["state"] in ("connecting", "failed")
        camera.device.stop()
    assert camera.device.exit_code == 0


def test_the_32_bit_plugin_dates_saves_and_sends_its_windows_over_tls_after_2038(install, guarded):
    subscriber = guarded.subscribe()
    tls = {"url": f"mqtts://localhost:{guarded.tls_port}", "ca": (guarded.folder / "ca.pem").read_text()}
    camera = install("armv7hf", window_s=1, mqtt=tls)
    history = camera.device.localdata / "history.db"
    history.touch()
    for path in (history, camera.device.localdata):
        os.utime(path, (2**31 + 1, 2**31 + 1))
    # It is QEMU's clock that is set.
    camera.device.environment = FAKETIME | {"FAKETIME": "@2040-06-01 12:00:00"}
    camera.device.qemu_options = ["-U", "LD_PRELOAD"]
    camera.device.start()
    assert until(lambda: subscriber.last("/window"))["from"].startswith("2040-06-01")
    assert not camera.problems().keys() & {"clock", "history", "storage"}
