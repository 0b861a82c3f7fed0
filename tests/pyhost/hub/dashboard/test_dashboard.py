"""The dashboard in Chromium, on a real hub."""

import re
import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from pyhost.hub.dashboard import town
from system.rig import until
from thermocount.hub.dashboard import chart_js

# The browsers are far from the hub's time zone, which is the one that counts.
LAPTOP = {"viewport": {"width": 1280, "height": 800}, "timezone_id": "America/Lima", "locale": "en-GB"}
PHONE = LAPTOP | {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
HOSTILE = '<img src=x onerror="throw 1">&amp;' + "W" * 60
HOUR_S, DAY_S = 3600, 86_400


def local_s(text):
    return datetime.fromisoformat(text).replace(tzinfo=town.ZONE).timestamp()


def plotted(page, chart, label):
    script = "([id, label]) => window.Chart?.getChart(id)?.data.datasets.find((set) => set.label === label)?.data"
    return page.evaluate(script, [f"{chart}-chart", label]) or []


def gaps_in(values):
    return [index for index, value in enumerate(values) if value is None]


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_an_operator_goes_from_a_week_down_to_five_minutes_and_gaps_stay_gaps(open_page, start_hub, screen):
    """The week's last day has 25 hours."""
    monday_s, gap_s = local_s("2025-10-20"), local_s("2025-10-22T10:00")
    hub = start_hub(time_zone=town.ZONE.key)
    with town.speaking(hub, {"a": {"name": HOSTILE, "count": 7}}):
        town.store_history(hub, "a", 40, monday_s, local_s("2025-10-27"), gaps=[(gap_s, gap_s + 3 * HOUR_S)])
        town.store_history(hub, "b", 9, monday_s, monday_s + DAY_S, step_s=900)
        page = open_page(f"{hub.url}#overview?until=2025-10-26", **screen)
        week = until(lambda: plotted(page, "trend", HOSTILE))
        assert (len(week), gaps_in(week)) == (7 * 24 + 1, [58, 59, 60])
        assert gaps_in(plotted(page, "trend", "b")) == list(range(24, 169))
        assert fits(page)

        page.get_by_title("Take b off the chart").click()
        until(lambda: not plotted(page, "trend", "b"))
        page.get_by_label("Add to the chart").select_option("b")
        until(lambda: plotted(page, "trend", "b"))
        noon = page.evaluate("Chart.getChart('trend-chart').scales.x.getPixelForValue(12)")
        page.locator("#trend-chart").click(position={"x": noon, "y": 100})
        expect(page.locator("#trend-title")).to_have_text(re.compile("People, Mon,? 20 Oct$"))
        assert (len(day := plotted(page, "trend", "b")), gaps_in(day)) == (288, [])

        page.goto(f"{hub.url}#cameras?id=a&until=2025-10-26")
        expect(page.locator("#subject-name")).to_have_text(HOSTILE)
        days = hub.get("cameras/a/windows", every="day")
        assert until(lambda: plotted(page, "footfall", "To the left")) == [d["lines"]["gate"]["left"] for d in days]
        expect(page.locator("#footfall-note")).to_contain_text("only part")
        assert plotted(page, "trend", "No data, %")[57:62] == [None, 100, 100, 100, None]
        for chart, label in (("speed_mps", "m/s"), ("dwell_s", "s"), ("distancing_pct", "%")):
            assert gaps_in(plotted(page, chart, label)) == [58, 59, 60]
        alphas = page.evaluate("[0, 15].map((y) => heat.getContext('2d').getImageData(18, y, 1, 1).data[3])")
        assert alphas[0] == 0 < alphas[1]
        assert fits(page)

        page.get_by_role("link", name="Day", exact=True).click()
        until(lambda: len(plotted(page, "trend", "Mean")) == 25 * 12)
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        heading, *rows = download.value.path().read_text("utf-8").splitlines()
        assert heading.startswith("\ufeffsequence,") and len(rows) == 25 * 12
        assert page.locator("img[src=x]").count() == 0


def test_a_rising_level_a_silent_camera_and_a_drill_stand_out_until_acknowledged(open_page, start_hub):
    place = {"id": "square", "name": "Square", "zones": [{"camera": "a"}, {"camera": "b"}]}
    cameras = {"a": {"name": "North", "count": 7}, "b": {"name": "South", "count": 5}}
    hub = start_hub(places=[place], silent_s=5)
    with town.speaking(hub, cameras):
        town.store_history(hub, "a", 40, time.time() - 15 * DAY_S, time.time(), step_s=HOUR_S)
        page = open_page(hub.url, **LAPTOP)
        north, south, square = (page.locator(f".tile[data-id={name}]") for name in ("a", "b", "square"))
        expect(square).to_contain_text("12")
        expect(north).to_contain_text("7NormalCounting, 8.3 fps")

        cameras["a"] = {"name": "North", "count": 130, "level": "high"}
        town.alert(hub, "a", 1, "high", "normal", people=130, scope="zone", zone=HOSTILE, next_level_s=95)
        alarm = page.locator("#alarm-list li", has_text=f"High: North · {HOSTILE}. 130 people, critical in about 95 s")
        expect(alarm).to_be_visible()
        expect(north).to_have_attribute("data-level", "high")
        cameras["a"] = {"name": "North", "count": 7}
        town.alert(hub, "a", 2, "normal", "high", people=7, scope="zone", zone=HOSTILE)
        page.reload()
        expect(north).to_have_attribute("data-level", "normal")
        expect(page).to_have_title(re.compile(r"\(\d+\) ThermoCount"))
        alarm.get_by_role("button").click()
        expect(alarm).to_have_count(0)

        del cameras["b"]
        expect(page.locator("#alarm-list")).to_contain_text("Silent: South")
        expect(south).to_contain_text("\u2013UnknownSilent")
        expect(square).to_contain_text(re.compile("≥ 7.*Missing: South"))

        page.get_by_role("link", name="Alerts", exact=True).click()
        for drills in (1, 2, 3):
            page.get_by_role("button", name="Run a drill").click()
            expect(page.locator("#alarm-list li", has_text="Drill")).to_have_count(drills)
        page.get_by_role("button", name="Acknowledge all").click()
        expect(page.locator("#alarm-list li", has_text=re.compile("Drill|South"))).to_have_count(0)
        expect(page.locator("#log tr", has_text="Drill").first).to_contain_text("✓")

        page.locator("#log").get_by_role("link", name="North").first.click()
        expect(page.locator("#usual-note")).to_contain_text("People expected")
        assert len([value for value in plotted(page, "usual", "Expected") if value]) == 6

        box = {"bbox": [10, 20, 22, 50], "confidence": 0.9, "class": "person"}
        cameras["a"] = {"name": "North", "count": 1, "results": [box], "width": 384, "height": 288}
        expect(page.locator("#boxes rect")).to_have_attribute("height", "30")

        zones = {f"bay {n}": {"people": n, "level": "high" if n == 50 else "normal"} for n in range(64)}
        cameras["a"] = cameras["a"] | {"zones": zones}
        expect(page.locator("#zones tr").first).to_contain_text("bay 50")
        assert page.locator(".subject").bounding_box()["height"] < 400

    hub.stop()
    expect(page.locator("#connection")).to_have_text("No connection")
    expect(page.locator("#subject-now")).to_have_text("\u2013Unknown")
    expect(page.locator("#boxes rect")).to_have_count(0)
    until(lambda: plotted(page, "live", "People")[-1]["y"] is None)


def test_a_hub_with_tokens_asks_for_one_and_a_reader_cannot_acknowledge(open_page, start_hub):
    tokens = {"read": "r" * 20, "write": "w" * 20}
    hub = start_hub(tokens=tokens)
    with town.speaking(hub, {"a": {"name": "North", "count": 7}}):
        town.alert(hub, "a", 1, "high", "normal")
        page = open_page(hub.url, **PHONE)
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))

        def log_in(token):
            page.get_by_label("Access token").fill(token)
            page.get_by_role("button", name="Log in").click()

        log_in("x" * 20)
        expect(page.locator("#login-result")).to_have_text("The hub does not know that token.")
        log_in(f" {tokens['read']} ")
        expect(page.locator("#alarm-list")).to_contain_text("High: North")
        expect(page.locator("#alarm-list button")).to_have_count(0)
        page.get_by_role("button", name="Log out").click()
        log_in(tokens["write"])
        page.get_by_role("button", name="Acknowledge", exact=True).click()
        expect(page.locator("#alarms")).to_be_hidden()
        assert all(address.startswith(hub.url) and "rrrr" not in address for address in addresses)


@pytest.mark.long
def test_chart_js_is_fetched_without_root_where_it_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setattr(chart_js, "_SYSTEM", tmp_path / "system")
    monkeypatch.setattr(chart_js, "_OWN", tmp_path / "cache")
    assert "Chart.js v3" in chart_js.chart_library().read_text()
