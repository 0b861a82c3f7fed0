import json

import pytest

from command_line import thermocount

SITE = {"name": "<script>$^$", "lines": [{"name": "<b>gate", "from": [0.5, 0.1], "to": [0.5, 0.9]}]}


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site.json").write_text(json.dumps(SITE))
    return tmp_path / "site.json"


@pytest.fixture
def detections(tmp_path):
    def write(*walks, tail="-1,-1,-1"):
        rows = (f"{frame},-1,{x - 6},120,12,30,0.9,{tail}\n" for walk in walks for frame, x in walk)
        with (tmp_path / "det.txt").open("a") as file:
            file.writelines(rows)
        return tmp_path / "det.txt"

    return write


def crossing(first_frame=1, step=1):
    return [(first_frame + step * i, x) for i, x in enumerate(range(150, 240, 3))]


def ids(outcome):
    assert not outcome.failed, outcome.err
    return [int(row.split(",")[1]) for row in outcome.out.splitlines()]


def test_track_writes_motchallenge_rows(detections):
    rows = thermocount("track", detections(crossing()), "--fps", 8.3).out.splitlines()
    assert len(rows) == 30
    assert rows[0] == "1,1,144.00,120.00,12.00,30.00,0.900,-1,-1,-1"


def test_u9_frames_with_no_rows_age_the_tracks(detections):
    path = detections((frame, 100) for frame in [*range(1, 21), *range(500, 521)])
    assert set(ids(thermocount("track", path, "--fps", 8.3))) == {1, 2}


def test_rows_for_every_nth_frame_are_one_walk(detections):
    assert ids(thermocount("track", detections(crossing(step=5)), "--fps", 30)) == [1] * 30


def test_later_rows_do_not_change_earlier_tracks(detections):
    before = thermocount("track", detections(crossing()), "--fps", 8.3).out
    assert thermocount("track", detections(crossing(31)), "--fps", 8.3).out.startswith(before)


def test_insights_gives_each_window_on_the_utc_clock_and_the_last_partial_one(detections, site):
    path = detections(crossing(), crossing(1000))
    first, last = thermocount(
        "insights", path, "--site", site, "--fps", 10, "--start", "2026-05-04T12:14:00+02:00"
    ).messages
    assert (first["from"], first["coverage"], last["to"]) == ("2026-05-04T10:10:00Z", 0.2, "2026-05-04T10:20:00Z")
    assert last["coverage"] == pytest.approx(42.9 / 300, abs=1e-3)
    assert first["lines"] == last["lines"] == {"<b>gate": {"left": 0, "right": 1}}
    assert first["speed_mps"] is first["distancing_pct"] is None
    assert [len(row) for row in first["heatmap"]] == [25] * 19


def test_u7_a_bike_in_the_class_column_is_counted_apart(detections, site):
    detections(crossing())
    (window,) = thermocount("insights", detections(crossing(), tail="4,1"), "--site", site, "--fps", 8.3).messages
    assert window["lines"]["<b>gate"] == {"left": 0, "right": 1, "classes": {"bike": {"left": 0, "right": 1}}}
    assert window["people"]["max"] == 1


def test_too_few_frames_a_second_give_nulls_with_the_reason(detections, site):
    outcome = thermocount("insights", detections(crossing()), "--site", site, "--fps", 0.5)
    (window,) = outcome.messages
    assert window["lines"]["<b>gate"] == {"left": None, "right": None}
    assert "frame rate" in window["reason"]
    assert "too few to follow people" in outcome.err


def test_the_report_has_its_pictures_and_keeps_names_as_text(detections, site, tmp_path):
    assert thermocount(
        "insights", detections(crossing()), "--site", site, "--fps", 8.3, "--report", tmp_path / "r.html"
    ).messages
    page = (tmp_path / "r.html").read_text()
    assert page.count("data:image/png") == 3
    assert "<td>&lt;b&gt;gate<td>0<td>1" in page
    assert "<script>" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["track"], "Give --fps"),
        (["track", "--fps", "fast"], '--fps takes a number from 0.01 to 1000, not "fast"'),
        (["track", "--fps", "1"], "Tracking needs 1.5 frames a second"),
        (["insights", "--fps", "8", "--size", "160x120"], "boxes outside a picture of 160x120"),
        (["insights", "--fps", "8", "--size", "384"], "--size takes two whole numbers"),
        (["insights", "--fps", "8", "--start", "04/05/2026"], "--start takes a time such as"),
        (["insights", "--fps", "8", "--site", "absent.json"], "Cannot read the site file absent.json"),
    ],
)
def test_a_mistake_gets_one_line(detections, options, message):
    assert message in thermocount(options[0], detections(crossing()), *options[1:]).refusal


def test_alerts_are_printed_only_when_asked_for_and_are_in_the_report(detections, tmp_path):
    (tmp_path / "site.json").write_text('{"crowding": {"people": [1, 5, 9]}}')
    path = detections(*([(frame, x) for frame in range(20, 60)] for x in (100, 200)))
    command = ("insights", path, "--site", tmp_path / "site.json", "--fps", 8)
    alert, window = thermocount(*command, "--alerts").messages
    assert (alert["scope"], alert["previous"], alert["level"], alert["people"]) == ("scene", "normal", "elevated", 2)
    assert thermocount(*command, "--report", tmp_path / "r.html").messages == [window]
    assert "<td>scene<td>elevated<td>2" in (tmp_path / "r.html").read_text()


def frame_message(number, x):
    box = {"bbox": [x - 6, 120, x + 6, 150], "confidence": 0.4, "class": "person"}
    timestamp = f"2027-01-15T12:00:{number / 10:06.3f}Z"
    return json.dumps({"timestamp": timestamp, "width": 384, "height": 288, "count": 1, "results": [box]})


@pytest.mark.parametrize(("count_from", "levels"), [("boxes", set()), ("mixed", {"unknown"})])
def test_packed_boxes_of_a_stored_crowd_that_density_counted_do_not_read_normal(tmp_path, count_from, levels):
    places = [(x, y) for x in range(100, 150, 10) for y in range(100, 160, 15)]
    boxes = [{"bbox": [x, y, x + 14, y + 30], "confidence": 0.6, "class": "person"} for x, y in places]
    crowd = {"results": boxes, "count_from": count_from}
    lines = [json.loads(frame_message(number, 9)) | (crowd if number > 50 else {}) for number in range(200)]
    (tmp_path / "frames.jsonl").write_text("\n".join(map(json.dumps, lines)))
    *alerts, _ = thermocount("insights", tmp_path / "frames.jsonl", "--alerts").messages
    assert {alert["level"] for alert in alerts} == levels


def test_stored_frame_messages_are_tracked_again(site, tmp_path):
    lines = [frame_message(*step) for step in crossing()]
    (tmp_path / "Frames.JSONL").write_text("\r\n".join([*lines, "", ""]), "utf-8-sig")
    (window,) = thermocount("insights", tmp_path / "Frames.JSONL", "--site", site).messages
    assert (window["from"], window["coverage"]) == ("2027-01-15T12:00:00Z", 0.01)
    assert window["lines"]["<b>gate"] == {"left": 0, "right": 1}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([frame_message(1, 9), '{"timestamp":'], "line 2: expected a whole frame message"),
        (['{"sequence": 1}'], "Message 1 is no frame message"),
        ([frame_message(2, 9), frame_message(1, 9)], "Sort them by time"),
        ([frame_message(0, 9)] * 2, "span no time"),
    ],
)
def test_wrong_frame_messages_get_one_line(tmp_path, lines, message):
    (tmp_path / "frames.jsonl").write_text("\n".join(lines))
    assert message in thermocount("insights", tmp_path / "frames.jsonl").refusal
