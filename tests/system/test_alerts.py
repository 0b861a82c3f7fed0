"""Warning levels and alerts, from the picture to MQTT, the history and the camera's rules."""

import json
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from system.rig import until
from system.street import GATE, STEPS, thresholds_for

RELEASED = Path(__file__).with_name("released")


def changes(alerts):
    return [(alert["previous"], alert["level"]) for alert in alerts]


def make_level(camera, level):
    """Returns once that alert is in the history."""
    before = camera.status()["sequences"]["alert"]
    camera.patch(crowding=thresholds_for(level))
    until(lambda: camera.status()["sequences"]["alert"] > before)


def test_a_crowd_in_a_zone_reaches_mqtt_the_history_and_the_cameras_rules(start, broker):
    subscriber = broker.start().subscribe()
    camera = start("armv7hf", zones=[STEPS | {"crowding": {"area_m2": 1}}], mqtt={"url": broker.url})
    until(lambda: subscriber.last("/level").get("level") == "normal")
    camera.street.people += [(60, 160), (120, 160), (125, 220)]
    alert = until(lambda: subscriber.last("/alert"))
    expected = {"sequence": 1, "zone": "steps", "previous": "normal", "level": "high", "people": 4, "per_m2": 4}
    assert alert == alert | expected
    assert not alert["late"]
    assert camera.get("viewer/alerts") == [alert]
    until(lambda: subscriber.last("/status")["sequences"]["alert"] == 1)
    latecomer = broker.subscribe("thermocount/+/level")
    places = until(lambda: latecomer.last("/level"))["places"]
    assert [(place["zone"], place["level"]) for place in places] == [(None, "normal"), ("steps", "high")]

    def raised():
        names = [f"{place}{level}" for place in ("Crowd", "Zone") for level in ("Elevated", "High", "Critical")]
        return [name for name in names if [event["active"] for event in camera.events(name)][-1:] == ["1"]]

    at_least_high = ["CrowdElevated", "CrowdHigh", "ZoneElevated", "ZoneHigh"]
    until(lambda: raised() == at_least_high)

    camera.street.flowing.clear()
    until(lambda: subscriber.last("/level")["level"] == "unknown")
    until(lambda: ("high", "unknown") in changes(subscriber.on("/alert")))
    until(lambda: camera.events("NoVideo") and camera.events("CrowdUnknown") and camera.events("ZoneUnknown"))
    assert raised() == at_least_high
    camera.street.flowing.set()
    until(lambda: camera.events("CrowdUnknown")[-1]["active"] == "0")


def test_a_level_that_outlives_a_power_cut_says_when_it_runs_out(start, broker):
    subscriber = broker.start().subscribe()
    camera = start(mqtt={"url": broker.url})
    until(lambda: subscriber.last("/level").get("level") == "normal")
    camera.device.stop(signal.SIGKILL)
    latecomer = broker.subscribe("thermocount/+/level")
    valid_until = datetime.fromisoformat(until(lambda: latecomer.last("/level"))["valid_until"])
    assert timedelta(seconds=60) < valid_until - datetime.now(UTC) <= timedelta(seconds=150)


@pytest.mark.long
def test_a_level_that_stays_is_repeated_before_it_runs_out(start, broker):
    subscriber = broker.start().subscribe()
    start(mqtt={"url": broker.url}, max_fps=2)
    first = until(lambda: (last := subscriber.last("/level")).get("level") == "normal" and last)
    time.sleep(55)
    until(lambda: subscriber.last("/level")["valid_until"] > first["valid_until"])


def test_drawing_during_a_warning_gives_the_cameras_rules_no_all_clear(start):
    camera = start(zones=[STEPS], crowding=thresholds_for("high"))
    until(lambda: camera.events("CrowdHigh") and camera.events("ZoneOccupied"))
    camera.patch(lines=[GATE], zones=[STEPS | {"name": "renamed"}])
    camera.street.walk(162, 230)
    until(lambda: camera.events("CrossedRight"))
    assert [event["active"] for event in camera.events("CrowdHigh")] == ["1"]
    occupied = [(event["zone"], event["active"]) for event in camera.events("ZoneOccupied")]
    assert occupied == [("steps", "1"), ("steps", "0"), ("renamed", "1")]
    assert camera.status()["platform"]["events"].startswith("15 of 15")


def test_after_an_outage_and_a_restart_the_level_comes_first_and_then_each_alert_late(start, broker):
    subscriber = broker.start().subscribe()
    broker.stop()
    camera = start(mqtt={"url": broker.url})
    for level in ("elevated", "critical"):
        make_level(camera, level)
    camera.device.stop()
    (camera.device.localdata / "site.json").write_text(json.dumps({"mqtt": {"url": broker.url}}))
    camera.device.start()
    until(lambda: camera.status()["broker"]["unsent_alerts"] == 3 and camera.status()["broker"]["state"] == "failed")

    broker.start()
    until(lambda: len(subscriber.on("/alert")) == 3)
    assert subscriber.received[0].topic.endswith("/level")
    assert subscriber.on("/level")[0]["level"] == "normal"
    assert changes(subscriber.on("/alert")) == [
        ("normal", "elevated"),
        ("elevated", "critical"),
        ("critical", "normal"),
    ]
    make_level(camera, "high")
    until(lambda: len(subscriber.on("/alert")) == 4)
    numbered = [(alert["sequence"], alert["late"]) for alert in subscriber.on("/alert")]
    assert numbered == [(1, True), (2, True), (3, True), (4, False)]

    camera.device.stop()
    until(lambda: subscriber.last("/level")["level"] == "unknown")


def test_a_week_of_windows_and_alerts_is_sent_in_order(start, broker):
    week = 2016
    subscriber = broker.start("max_queued_messages 0").subscribe()
    broker.stop()
    camera = start(window_s=1, crowding=thresholds_for("high"), mqtt={"url": broker.url})
    until(lambda: all(camera.status()["sequences"].values()))
    camera.device.stop()
    with closing(sqlite3.connect(camera.device.localdata / "history.db")) as history, history:
        history.execute("DELETE FROM open_window")
        for _ in range(week):
            history.execute("INSERT INTO windows SELECT NULL, from_ms, layout, sums FROM windows LIMIT 1")
            history.execute("INSERT INTO alerts SELECT NULL, time_ms, place, state FROM alerts LIMIT 1")
    broker.start("max_queued_messages 0")
    camera.device.start()
    until(lambda: camera.status()["broker"] == {"state": "connected", "unsent": 0, "unsent_alerts": 0})
    until(lambda: len(subscriber.on("/window")) > week and len(subscriber.on("/alert")) > week)
    for topic in ("/window", "/alert"):
        assert [message["sequence"] for message in subscriber.on(topic)][:week] == list(range(1, week + 1))
    assert all(alert["late"] for alert in subscriber.on("/alert")[:week])


def test_alerts_can_be_asked_for_again_and_come_marked_late(start, broker):
    subscriber = broker.start().subscribe()
    camera = start(mqtt={"url": broker.url})
    for level in ("elevated", "high", "critical"):
        make_level(camera, level)
    until(lambda: len(subscriber.on("/alert")) == 3)
    for request in ({"kind": "frame", "from": 2}, {"kind": "alert", "from": 1, "to": 1}, {"kind": "alert", "from": 3}):
        subscriber.client.publish(f"thermocount/{camera.device.id}/replay", json.dumps(request))
    until(lambda: len(subscriber.on("/alert")) == 5)
    first, _, third, *again = subscriber.on("/alert")
    assert again == [first | {"late": True}, third | {"late": True}]


def test_a_history_of_release_0_1_0_opens_whole_and_takes_alerts(install, broker):
    """The files were written by that release, and windows.jsonl is how it read them: five finished, and one open."""
    subscriber = broker.start().subscribe()
    camera = install(crowding=thresholds_for("high"), mqtt={"url": broker.url})
    for name in ("history.db", "sequence"):
        shutil.copy(RELEASED / name, camera.device.localdata)
    expected = [json.loads(line) for line in (RELEASED / "windows.jsonl").read_text().splitlines()]
    camera.device.start()

    until(lambda: len(subscriber.on("/window")) >= 3)
    assert [window["sequence"] for window in subscriber.on("/window")][:3] == [2019, 2020, 2021]
    stored = camera.get("viewer/windows", to="2020-01-09")
    assert [{key: now[key] for key in then} for now, then in zip(stored, expected, strict=True)] == expected
    assert sum(map(sum, camera.get("viewer/heatmap", to="2020-01-02")["heatmap"])) == 234703.5
    assert until(lambda: camera.get("viewer/alerts"))[0]["level"] == "high"
    assert not camera.problems().keys() & {"history", "storage"}
