import csv
import io
import json
import random
import sqlite3
import zlib
from contextlib import closing
from types import SimpleNamespace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, text

from bench.hub.fleet import NEW_YEAR_S, frame, window
from bench.hub.servers import until
from command_line import thermocount
from thermocount.analysis.hub_client import stored_frames
from thermocount.errors import UserError
from thermocount.hub.config import Retention
from thermocount.hub.store import detections, tables
from thermocount.hub.store.database import opened
from thermocount.hub.times import DAY_S, END_S, iso

V1_HEAT = "789c6360c0093a714b8d82a10d0407da01a380568071a01d300a46c128c006005272009c"


def test_the_migrations_make_the_tables_that_the_code_uses(database):
    with opened(database) as store, store.writing() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "hub_version"})
        assert compare_metadata(context, tables.metadata) == []


def test_a_later_versions_database_and_one_in_use_are_refused(database):
    with opened(database) as store:
        with pytest.raises(UserError, match="Another hub is using"), opened(database):
            pass
        with store.writing() as connection:
            connection.execute(text("UPDATE hub_version SET version_num = '999'"))

    def refusal():
        with pytest.raises(UserError) as error, opened(database):
            pass
        return "later version" in str(error.value)

    until(refusal)


def test_a_file_that_is_no_hubs_database_is_refused_and_left_whole(tmp_path):
    (tmp_path / "notes.db").write_text("Not a database. " * 20)
    with closing(sqlite3.connect(tmp_path / "history.db")) as history:
        history.execute("CREATE TABLE windows (sequence)")
    for name, cause in [("notes.db", "not a database"), ("history.db", "already exists")]:
        with pytest.raises(UserError, match=f"{name}: .*{cause}"), opened(f"sqlite:///{tmp_path / name}"):
            pass
    with closing(sqlite3.connect(tmp_path / "history.db")) as history:
        assert history.execute("SELECT name FROM sqlite_master").fetchall() == [("windows",)]


def test_detections_come_back_in_order_and_once_however_they_arrived(start_hub, database):
    hub = start_hub(database=database)
    sent = [frame(n % 3, NEW_YEAR_S + n / 2, source="a\u2028b") for n in range(600)]
    shuffled = random.Random(1).sample(sent + sent[:50], 650)
    hub.take("a", "frame", *shuffled[:640])
    for message in shuffled[640:]:
        hub.intake.take("a", "frame", json.dumps(message, indent=1, ensure_ascii=False))
    assert hub.get("cameras/a/detections") == sent
    span = {"from": iso(NEW_YEAR_S + 100), "to": iso(NEW_YEAR_S + 102)}
    assert hub.get("cameras/a/detections", **span) == sent[200:204]
    table = hub.http.get("api/cameras/a/detections", params=span | {"format": "csv"}).text
    assert [row["count"] for row in csv.DictReader(io.StringIO(table))] == ["2", "2", "0", "1", "2", "2"]
    hub.stop()
    assert list(stored_frames(f"{hub.start().url}api/cameras/a/detections")) == sent


def test_the_oldest_detections_go_by_age_and_by_size(database, monkeypatch):
    def kept():
        return [time_ms for time_ms, _ in detections.between(store, "a", 0, END_S * 1000, [])]

    with opened(database) as store:
        for day in range(10):
            monkeypatch.setattr(detections, "now_ms", lambda day=day: 1000 * DAY_S * day)
            with store.writing() as connection:
                bulk = random.Random(day).randbytes(100_000).hex().encode()
                detections.add(connection, [detections.Bundle.of("a", [(day, bulk)])])
        for retention, first in [(Retention(), 2), (Retention(detections_gb=0.0004), 7)]:
            with store.writing() as connection:
                detections.drop_some(connection, retention, needs_room=False)
            assert kept() == list(range(first, 10))


def test_with_no_days_no_detection_is_stored_yet_the_count_is_live(start_hub):
    hub = start_hub(retention={"detections_days": 0})
    hub.take("a", "frame", frame(2))
    assert (hub.get("cameras/a/detections"), hub.get("cameras/a")["count"]) == ([], 2)


def test_insights_counts_stored_detections_over_a_new_line(start_hub, tmp_path, monkeypatch):
    token = "a-token-that-may-read"
    hub = start_hub(tokens={"read": token})
    boxes = [{"bbox": [x, 120, x + 12, 150], "confidence": 0.9, "class": "person"} for x in range(100, 300, 4)]
    hub.take("a", "frame", *(frame(1, NEW_YEAR_S + n / 8, results=[box]) for n, box in enumerate(boxes)))
    (site := tmp_path / "new.json").write_text('{"lines": [{"name": "new", "from": [0.5, 0.1], "to": [0.5, 0.9]}]}')
    command = "insights", f"{hub.url}api/cameras/a/detections?from=2026-01-01", "--site", site
    assert "THERMOCOUNT_TOKEN" in thermocount(*command).refusal
    monkeypatch.setenv("THERMOCOUNT_TOKEN", token)
    (window,) = thermocount(*command).messages
    assert (window["from"], window["lines"]["new"]) == (iso(NEW_YEAR_S), {"left": 0, "right": 1})


def test_rows_as_the_first_release_wrote_them_stay_readable(start_hub, database):
    presence = '{"people":[1650.0,300.0],"max":9,"visits":30,"dwell_s":[319.5,30.0]}'
    totals = (
        '{"sequence":1,"end_s":300,"observed_s":300.0,"tracked_s":300.0,"lines":{"gate":{"left":8,"right":6}},'
        f'"picture":{presence},"zones":{{"steps":{presence}}},"speed_mps":[2062.5,1650.0],"distancing_pct":[0,0]}}'
    )
    rows = {
        "cameras": {"id": "a", "source": "mqtt", "name": "Piazza", "silent": False, "retired": False},
        "ledgers": {"camera": "a", "kind": "window", "ledger": '{"highest":9,"gaps":[[2,4]]}'},
        "hours": {"camera": "a", "start_s": 0, "totals": totals},
        "hour_heat": {"camera": "a", "start_s": 0, "cells": bytes.fromhex(V1_HEAT)},
        "detections": {
            "camera": "a",
            "position": 1,
            "first_ms": 5,
            "stored_ms": 2**50,
            "frames": zlib.compress(b"5 {}"),
        },
    }
    with opened(database) as store, store.writing() as connection:
        for table, row in rows.items():
            connection.execute(insert(tables.metadata.tables[table]), row)
    hub = start_hub(database=database)
    (day,) = hub.get("cameras/a/windows", every="day")
    assert (day["people"]["mean"], day["lines"]["gate"]["left"], day["speed_mps"]) == (5.5, 8, 1.25)
    assert day["zones"] == {"steps": {"mean": 5.5, "max": 9, "dwell_s": 10.65, "visits": 30}}
    assert hub.get("cameras/a/heatmap")["heatmap"][1][2] == 700.25
    assert (hub.get("cameras/a")["missing"]["window"], hub.get("cameras/a/detections")) == (3, [{}])


def test_detections_make_way_before_the_disk_is_full(start_hub, monkeypatch):
    hub = start_hub()
    hub.take("a", "frame", frame(3))
    hub.take("a", "window", window(1))
    hub.stop()
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10**8))
    assert hub.start().intake.flush()
    assert (hub.get("cameras/a/detections"), len(hub.get("cameras/a/windows"))) == ([], 1)
    assert "nearly full" in hub.problems()


def test_a_window_that_no_table_could_show_is_refused(start_hub):
    text = json.dumps(window(1, note=12345)).replace("12345", "1e999")
    assert start_hub().http.post("api/cameras/a/windows", content=text).status_code == 400
