import json
import time
from zoneinfo import ZoneInfo

import jsonschema
from referencing import Registry, Resource

from bench.hub.fleet import NEW_YEAR_S, alert, frame, window
from bench.hub.servers import reserved_port, until
from pyhost.hub.receivers import Orion, Snap4City, receiving
from thermocount.hub import config
from thermocount.hub.messages import Window, parse
from thermocount.hub.outputs import crowd_flow
from thermocount.hub.outputs.web import Webhook
from thermocount.hub.store.alerts import AlertRecord

PREFIX = "urn:ngsi-ld:CrowdFlowObserved:"


def delivered(hub):
    until(lambda: not any(output["queued"] for output in hub.get("hub")["outputs"]))


def test_orion_gets_each_window_and_keeps_no_figure_that_has_become_unknown(start_hub):
    with receiving(orion := Orion()) as url:
        hub = start_hub(outputs=[{"type": "orion", "url": f"{url}/v2/", "service": "city", "service_path": "/centre"}])
        start_s = int(time.time()) - 290
        lines = {"Piazza d'Azeglio": {"left": 8, "right": 6}, "Piazza d;Azeglio": {"left": 1, "right": 1}}
        hub.intake.take("a", "frame", json.dumps(frame(3, level="high")))
        hub.take("a", "window", window(2, start_s, lines=lines))
        delivered(hub)
        camera, line, _ = map(orion.values, sorted(orion.entities, key=lambda e: -orion.values(e)["peopleCount"]))
        assert (camera["peopleCount"], camera["averageCrowdSpeed"], camera["congested"]) == (30, 4.5, True)
        assert (line["peopleCount"], line["peopleCountTowards"], line["peopleCountAway"]) == (14, 6, 8)

        orion.entities[PREFIX + "a"]["location"] = {"type": "geo:json", "value": "the city's own"}
        latest = window(3, start_s + 300, speed_mps=None, visits=7)
        hub.take("a", "window", latest)
        hub.take("a", "window", window(1, start_s - 300))
        delivered(hub)
        camera = orion.values(PREFIX + "a")
        assert (camera["peopleCount"], camera["dateObserved"]) == (7, latest["to"])
        assert "averageCrowdSpeed" not in camera and "location" in camera
        assert orion.tenants == {("city", "/centre")}


def test_a_silent_cameras_figures_leave_orion(start_hub):
    orion, counts = Orion(), []

    def answer(request):
        status = orion(request)
        counts.append(orion.values(PREFIX + "a_gate").get("peopleCount"))
        return status

    with receiving(answer) as url:
        start_hub(silent_s=1, outputs=[{"type": "orion", "url": url}]).take("a", "window", window(1))
        until(lambda: orion.values(PREFIX + "a_gate").get("coverage") == 0)
    assert 14 in counts and counts[-1] is None and "peopleMean" not in orion.values(PREFIX + "a")


def test_a_lines_figures_leave_orion_when_it_is_renamed_or_its_camera_is_gone_after_a_restart(start_hub, database):
    with receiving(orion := Orion()) as url:
        hub = start_hub(database=database, outputs=[{"type": "orion", "url": url}])
        hub.take("a", "window", window(1))
        hub.take("a", "window", window(2, lines={"door": {"left": 1, "right": 2}}))
        delivered(hub)
        assert [orion.values(PREFIX + line).get("peopleCount") for line in ("a_gate", "a_door")] == [None, 3]
        hub.stop()
        hub.config.silent_s = 1
        hub.start()
        until(lambda: "peopleCount" not in orion.values(PREFIX + "a_door"))


def test_entities_are_valid_against_the_published_schema(shared_data):
    schema, common = (
        json.loads((shared_data / "ngsi" / name).read_text())
        for name in ("CrowdFlowObserved.schema.json", "common-schema.json")
    )
    address = schema["allOf"][0]["$ref"].partition("#")[0]
    registry = Registry().with_resource(address, Resource.from_contents(common))
    validator = jsonschema.Draft202012Validator(schema, registry=registry)
    message = window(1, speed_mps=None, lines={"Porta San Niccolò (est)": {"left": 1, "right": 2}})
    for name, attributes in crowd_flow.entities(PREFIX, "a", parse(json.dumps(message), Window), True).items():
        known = {key: attribute["value"] for key, attribute in crowd_flow.known(attributes).items()}
        validator.validate(entity := {"id": name, "type": crowd_flow.TYPE, **known})
        assert not validator.is_valid(entity | {"peopleCount": None})


def test_snap4city_is_logged_in_to_again_and_an_unknown_entity_blocks_no_other(start_hub):
    city = Snap4City("p@s#1")
    attributes = "dateObserved dateObservedFrom dateObservedTo coverage peopleCount peopleMean peopleMax congested"
    city.entities["a"] = {name: {"value": 1} for name in [*attributes.split(), "averageCrowdSpeed"]}
    with receiving(city) as url:
        login = {"token_url": f"{url}/token", "client_id": "hub", "username": "city", "password": "p@s#1"}
        hub = start_hub(outputs=[{"type": "snap4city", "url": url, "id_prefix": "", **login}])
        hub.take("a", "window", window(1), window(2, visits=2))
        until(lambda: city.values("a")["peopleCount"] == 2)
        city.token = "another"
        hub.take("a", "window", window(3, visits=3, speed_mps=None))
        until(lambda: city.values("a")["peopleCount"] == 3)
        assert city.logins == 2
        until(lambda: hub.get("hub")["outputs"][0]["queued"] == 1)
        assert "refused a_gate" in hub.problems() and "404" in hub.problems()


def test_snap4city_gets_no_null_and_no_old_figure_under_a_new_date(start_hub):
    city = Snap4City("secret")
    city.entities = {
        name: dict(attributes)
        for name, attributes in crowd_flow.entities("", "a", parse(json.dumps(window(1)), Window), None).items()
    }
    del city.entities["a"]["congested"]
    blind = {"coverage": 0, "people": {}, "visits": None, "speed_mps": None, "lines": {"gate": {}}}
    walking, still, dark = window(2), window(3, visits=0, speed_mps=None), window(4, **blind)
    with receiving(city) as url:
        login = {"token_url": f"{url}/token", "client_id": "hub", "username": "city", "password": "secret"}
        hub = start_hub(outputs=[{"type": "snap4city", "url": url, "id_prefix": "", **login}])
        hub.take("a", "window", walking, still, dark)
        delivered(hub)
    camera, line = city.values("a"), city.values("a_gate")
    assert None not in [*camera.values(), *line.values()]
    assert (camera["peopleCount"], line["peopleCount"]) == (0, 14)
    assert camera["dateObserved"] == line["dateObserved"] == still["to"]
    times = {name: attribute["metadata"]["TimeInstant"]["value"] for name, attribute in city.entities["a"].items()}
    assert (times["averageCrowdSpeed"], times["peopleCount"]) == (walking["to"], still["to"])


def test_a_refused_state_is_never_sent_after_a_later_one(start_hub):
    orion = Orion()
    with receiving(lambda request: 500 if b'"value": 111' in request.body else orion(request)) as url:
        hub = start_hub(outputs=[{"type": "orion", "url": url}])
        hub.take("a", "window", window(1, visits=111), window(2, visits=2))
        delivered(hub)
        assert orion.values(PREFIX + "a")["peopleCount"] == 2


def test_a_webhooks_queue_outlasts_an_outage_and_a_restart_and_passes_a_refused_alert(start_hub, database):
    got, refusing = [], {1}

    def answer(request):
        message = json.loads(request.body)
        if message["sequence"] in refusing or request.headers["Authorization"] != "Bearer secret":
            return 400
        got.append(message)
        return 200

    with reserved_port() as port:
        webhook = {"type": "webhook", "url": f"http://127.0.0.1:{port}/hook", "token": "secret", "cameras": ["a"]}
        hub = start_hub(database=database, outputs=[webhook])
        hub.take("b", "alert", alert(9))
        hub.take("a", "alert", alert(1), alert(2, zone="<!channel>"), alert(3))
        hub.post("drill")
        until(lambda: "Messages wait for the output webhook" in hub.problems())
        hub.stop()
        with receiving(answer, port):
            hub.start()
            until(lambda: len(got) == 3)
            refusing.clear()
            delivered(hub)
    assert [(m["kind"], m["sequence"]) for m in got] == [("level", 2), ("level", 3), ("drill", None), ("level", 1)]
    assert got[0]["text"].startswith("a, &lt;!channel&gt;: crowding is high, 143 people (")


def test_a_webhooks_sentence_says_when_it_was_and_which_camera_is_missing():
    webhook = Webhook(config.Webhook(type="webhook", url="http://127.0.0.1/"), ZoneInfo("Europe/Rome"))
    late = AlertRecord.of_camera("a", json.dumps(alert(1, NEW_YEAR_S, late=True, name="North")))
    partial = AlertRecord.of_hub("level", "Square", None, "square", level="high", missing=["a"])
    (past,), (present,) = ([letter["text"] for _, letter in webhook.letters_for_alert(r)] for r in (late, partial))
    assert past == "North, steps: crowding was high, 143 people (2026-01-01 01:00:00, arrived late)."
    assert present.startswith("Square: crowding is high, without a (")


def test_mqtt_out_waits_for_its_broker_and_sends_windows_whole(start_hub, broker):
    subscriber = broker.start().subscribe("thermocount-hub/#")
    broker.stop()
    hub = start_hub(outputs=[{"type": "mqtt", "url": broker.url}])
    sent = [window(n, heat=True) for n in (1, 2, 3)]
    hub.take("a", "window", *sent, *sent)
    hub.take("a", "alert", alert(1))
    hub.post("drill")
    broker.start()
    until(lambda: subscriber.on("hub/alert"))
    assert subscriber.on("/a/window") == sent
    assert (subscriber.last("/a/alert")["level"], subscriber.last("hub/alert")["kind"]) == ("high", "drill")


def test_mqtt_out_has_the_frames_of_the_hubs_own_cameras(start_hub, broker):
    subscriber = broker.start().subscribe("city/#")
    output = {"type": "mqtt", "url": broker.url, "topic": "city"}
    hub = start_hub(mqtt={"url": broker.url}, florence=[{"id": "own"}], outputs=[output])
    until(lambda: [hub.take(camera, "frame", frame(2)) for camera in ("other", "own")] and subscriber.received)
    assert {message.topic for message in subscriber.received} == {"city/own/frame"}
    assert subscriber.last("/frame")["count"] == 2
