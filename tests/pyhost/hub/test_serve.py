"""The command, as a process of its own."""

import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest

from bench.hub import kills
from bench.hub.fleet import Fleet, alert, frame, window
from bench.hub.servers import HubProcess, metrics_of, reserved_port, until
from command_line import thermocount

PASSWORD = "p@s#1"


@pytest.mark.parametrize("on_postgresql", [False, True])
def test_killing_the_hub_or_its_database_loses_and_doubles_nothing(tmp_path, request, long, on_postgresql):
    server = request.getfixturevalue("postgres") if on_postgresql else None
    outcome = kills.trial(tmp_path, server, kills=10 if long else 1 + on_postgresql, a_round=400, cameras_answer=False)
    assert outcome.sent >= 400 and (outcome.lost, outcome.doubled, outcome.wrong_sums) == (0, 0, 0)


def test_while_the_database_is_away_counts_stay_live_and_writes_are_refused(start_listening, fleet, postgres):
    hub = start_listening(database=postgres.new_database())
    postgres.kill()
    try:
        for _ in range(100):
            fleet.make("first", "window")
        until(lambda: "database" in hub.problems())
        until(lambda: fleet.publish("first", "frame", frame(7)) and hub.get("cameras/first")["count"] == 7)
        assert hub.http.get("api/cameras/first/windows").status_code == 503
        assert hub.http.post("api/cameras/other/windows", json=window(1)).status_code == 503
    finally:
        postgres.start()
    until(lambda: len(hub.get("cameras/first/windows")) == 100 and not hub.problems())


def test_what_waited_for_the_database_outlives_a_kill_of_the_hub_too(tmp_path, postgres, mqtt_port):
    config = f'database = "{postgres.new_database()}"\n[mqtt]\nurl = "mqtt://127.0.0.1:{mqtt_port}"'
    with closing(Fleet(mqtt_port, answers=False)) as fleet, HubProcess(tmp_path, config) as hub:
        fleet.tell_status("a")
        until(lambda: hub.all_of("api/cameras"))
        postgres.kill()
        try:
            for _ in range(100):
                fleet.make("a", "window")
            until(lambda: metrics_of(hub.http)["received_total window"] == 100)
            hub.kill()
        finally:
            postgres.start()
        hub.start()
        until(lambda: len(hub.all_of("api/cameras/a/windows")) == 100)


def test_u20_symbols_in_a_password_connect_and_a_refused_one_is_in_no_log(start_hub, broker, tmp_path, capfd):
    passwords, guarded = tmp_path / "passwords", broker.reserve_port()
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "city", PASSWORD], check=True)
    subscriber = broker.start(f"listener {guarded} 127.0.0.1", f"password_file {passwords}").subscribe()
    subscriber.client.publish("thermocount/a/status", '{"state": "online"}', retain=True)
    login = f"{quote(PASSWORD, safe='')}@127.0.0.1"
    hub = start_hub(mqtt={"url": f"mqtt://city:{login}:{guarded}"})
    until(lambda: hub.get("cameras"))

    with reserved_port() as closed:
        webhook = {"type": "webhook", "url": f"http://city:{login}:{closed}/{quote(PASSWORD, safe='')}"}
        hub = start_hub(database="2.db", mqtt={"url": f"mqtt://other:{login}:{guarded}"}, outputs=[webhook])
        hub.take("a", "alert", alert(1))
        until(lambda: "Check the user name" in hub.problems() and "Messages wait" in hub.problems())
        (file := tmp_path / "HUB.toml").write_text(f'database = "postgres://city:{login}:{closed}/hub"')
        refusal = thermocount("serve", "--config", file, "--port", 0).refusal
    said = refusal + hub.problems() + hub.http.get("metrics").text + "".join(capfd.readouterr())
    assert "Cannot open the database" in refusal and "p@s" not in said and "p%40s" not in said


def test_a_port_in_use_is_one_line(tmp_path):
    (file := tmp_path / "HUB.toml").write_text("")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in thermocount("serve", "--config", file, "--port", taken.getsockname()[1]).refusal


@pytest.mark.parametrize("flags", [[], ["--in-container"]])
def test_the_hub_listens_beyond_127_0_0_1_only_when_told_that_it_is_in_a_container(tmp_path, flags):
    (file := tmp_path / "HUB.toml").write_text("")
    command = [Path(sys.executable).with_name("thermocount"), "serve", "--config", file, "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as hub, socket.socket() as probe:
        try:
            port = httpx.URL(hub.stdout.readline().strip()).port
            assert (probe.connect_ex(("127.0.0.2", port)) == 0) == bool(flags)
        finally:
            hub.terminate()


def test_an_installed_wheel_says_how_to_get_the_hub(installed_thermocount):
    done = subprocess.run([*installed_thermocount, "serve"], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "[hub]" in line


@pytest.mark.long
def test_serve_from_an_installed_wheel_counts_a_simulated_camera(installed_thermocount):
    wheel = installed_thermocount.share(installed_thermocount.wheel)
    # Beside the user's other packages, which the other tests expect as they are.
    install = ["venv/bin/pip", "install", "--quiet", "--no-compile", "--prefix", "extra", f"{wheel}[hub]"]
    subprocess.run(installed_thermocount.command(*install), check=True)
    script = "PYTHONPATH=$(echo $PWD/extra/lib/*/site-packages) exec venv/bin/thermocount serve --port 0"
    with subprocess.Popen(installed_thermocount.command("sh", "-c", script), stdout=subprocess.PIPE, text=True) as hub:
        try:
            with httpx.Client(base_url=hub.stdout.readline().strip(), trust_env=False) as http:
                until(lambda: http.get("api/cameras").json()[0]["count"])
                assert "<html" in http.get("").text
        finally:
            hub.send_signal(signal.SIGTERM)
    assert hub.returncode == 0
