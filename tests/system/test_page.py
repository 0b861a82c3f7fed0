"""The page in Chromium, behind a proxy that behaves like the camera's."""

import functools
import json
import re
import threading
from contextlib import ExitStack
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect

from system.rig import until
from system.street import GATE, STEPS
from thermocount.emulator import proxy

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
TABS = ("Live", "Draw", "History", "Health", "Settings")


@pytest.fixture
def visit(open_page):
    with ExitStack() as stack:

        def visited(camera, screen, role="admin"):
            page = open_page(stack.enter_context(proxy.serve(camera.device, role=role)), **screen)
            expect(page.locator("#count")).to_have_text("2")
            stack.callback(page.close)
            return page

        yield visited


def go_to(page, tab):
    page.get_by_role("link", name=tab, exact=True).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


class Pointer:
    """A mouse or a finger on the picture, with positions as fractions of it."""

    def __init__(self, page, touch):
        self.page = page
        self.touch = page.context.new_cdp_session(page) if touch else None

    def drag(self, *path):
        self.page.locator("#stage").scroll_into_view_if_needed()
        box = self.page.locator("#stage").bounding_box()
        first, *rest = [{"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]} for x, y in path]
        if self.touch:
            for kind, points in [
                ("touchStart", [first]),
                *(("touchMove", [point]) for point in rest),
                ("touchEnd", []),
            ]:
                self.touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            return
        self.page.mouse.move(**first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(**point, steps=2)
        self.page.mouse.up()

    def tap(self, *points):
        for point in points:
            self.drag(point)


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_an_installer_draws_saves_and_sees_people_counted(start, visit, screen):
    camera = start(window_s=2)
    page = visit(camera, screen)
    pointer = Pointer(page, "has_touch" in screen)
    expect(page.locator("#boxes rect")).to_have_count(2)

    go_to(page, "Draw")
    press(page, "Add line")
    pointer.drag((0.5, 0.1), (0.5, 0.5), (0.6, 0.8))
    pointer.drag((0.6, 0.8), (0.5, 0.9))
    name = "<img src=x onerror=alert(1)>"
    page.get_by_label("Name of line 1").fill(name)
    press(page, "Add zone")
    pointer.tap(*STEPS["polygon"], STEPS["polygon"][0])
    press(page, "Add mask")
    pointer.tap((0.7, 0.1), (0.9, 0.1), (0.9, 0.4), (0.7, 0.4))
    press(page, "Done")
    page.get_by_label("Calibrate by").select_option("points")
    pointer.tap((0.1, 0.95), (0.9, 0.95), (0.7, 0.3), (0.3, 0.3))
    for number, metres in enumerate([(0, 0), (8, 0), (8, 12), (0, 12)], 1):
        for axis, value in zip("xy", metres, strict=True):
            page.get_by_label(f"Point {number} {axis}").fill(str(value))
    expect(page.locator("#places .grid").first).to_be_attached()
    press(page, "Save drawing")
    expect(page.locator("#drawing-result")).to_contain_text("Saved")

    site = camera.get("admin/settings")
    (line,), (zone,) = site["lines"], site["zones"]
    assert line["name"] == name
    assert np.allclose([line["from"], line["to"]], [GATE["from"], GATE["to"]], atol=0.01)
    assert np.allclose(zone["polygon"], STEPS["polygon"], atol=0.01)
    assert site["ground"]["metres"][2] == [8, 12]

    go_to(page, "Live")
    expect(page.locator("#count")).to_have_text("1")
    expect(page.locator("#zone-counts td").nth(1)).to_have_text("1")
    camera.street.walk(162, 230)
    expect(page.locator("#line-counts td")).to_have_text([name, "0", "1"])
    # In one step, since each frame replaces the labels.
    labels = "[...document.querySelectorAll('#places text')].map(text => [text.textContent, text.getBBox().x])"
    across = until(lambda: "right 1" in (found := dict(page.evaluate(labels))) and found)
    assert across["left 0"] < across["right 1"]

    go_to(page, "History")
    page.wait_for_selector("#crossings-card")
    until(lambda: page.evaluate("Chart.getChart('crossings-chart')?.data.datasets[1]?.data.includes(1)"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert f"lines.{name}.right" in download.value.path().read_text()
    for tab in TABS:
        go_to(page, tab)
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["viewport"]["width"], tab


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_an_installer_sets_thresholds_and_sees_the_warning_its_map_and_its_alert(start, visit, screen):
    name = "<b>steps</b>"
    camera = start(zones=[STEPS | {"name": name}])
    page = visit(camera, screen)
    expect(page.locator("#level")).to_have_text("Crowding: normal")
    expect(page.locator("#warning")).to_be_hidden()

    go_to(page, "Draw")
    for level, people in {"elevated": "1", "high": "1.5", "critical": "1.2"}.items():
        page.get_by_label(f"Head count, {level}").fill(people)
    expect(page.locator("#drawing-result")).to_contain_text("must be above")
    page.get_by_label("Head count, critical").fill("9")
    page.get_by_label("Thresholds of").select_option(name)
    page.get_by_label("Area, m²").fill("0.5")
    page.get_by_label("People per m², elevated").fill("1")
    press(page, "Save drawing")
    expect(page.locator("#warning b")).to_have_text(["Whole view: high.", f"{name}: elevated."])
    site = camera.get("admin/settings")
    assert site["crowding"]["people"] == [1, 1.5, 9]
    assert site["zones"][0]["crowding"] == {"per_m2": [1, 3.5, 5], "people": None, "area_m2": 0.5}

    go_to(page, "Live")
    expect(page.locator("#zone-counts td")).to_have_text([name, "1", "2.00", "Elevated"])
    strongest = """canvas => {
        const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const pixels = Array.from({length: data.length / 4}, (_, at) => [...data.slice(4 * at, 4 * at + 4)]);
        return pixels.reduce((a, b) => b[3] > a[3] ? b : a).slice(0, 3)}"""
    until(lambda: np.allclose(page.locator("#crowd-map").evaluate(strongest), [0xF0, 0x7F, 0x1A], atol=3))
    go_to(page, "History")
    expect(page.locator("#alert-log li", has_text=name)).to_contain_text("1 person, 2.0 per m²")
    assert page.evaluate("document.documentElement.scrollWidth") <= screen["viewport"]["width"]
    camera.device.stop()
    expect(page.locator("#level")).to_have_text("Crowding: unknown")


def test_a_model_without_a_density_map_gives_a_packed_crowd_no_all_clear(start, visit):
    camera = start()
    page = visit(camera, PHONE)
    expect(page.locator("#no-density")).to_be_visible()
    camera.street.people += [(x, y) for x in range(182, 242, 12) for y in range(122, 202, 20)]
    expect(page.locator("#warning b")).to_have_text(["Whole view: unknown."])
    expect(page.locator("#detections-title")).to_have_text("Detections: 22")
    expect(page.locator("#detections tr")).to_have_count(22)


def test_a_drawing_that_makes_no_sense_is_refused_in_words(start, visit):
    camera = start(zones=[STEPS])
    page = visit(camera, LAPTOP)
    go_to(page, "Draw")
    Pointer(page, touch=False).drag((0.1, 0.5), (0.6, 0.7))
    expect(page.locator("#drawing-result")).to_contain_text("crosses itself")
    press(page, "Save drawing")
    press(page, "Discard changes")
    assert camera.get("admin/settings")["zones"] == [STEPS]


def test_broker_settings_are_tested_saved_exported_and_imported(start, visit, broker, tmp_path):
    camera = start(lines=[GATE])
    page = visit(camera, LAPTOP)
    go_to(page, "Settings")
    expect(page.get_by_label("Most frames a second")).to_have_value("10")
    page.get_by_label("Address").fill(broker.url)
    page.get_by_label("User name").fill("city")
    page.get_by_label("Password").fill("hunter2")
    press(page, "Test")
    expect(page.locator("#broker-result")).to_contain_text("No broker listens")
    broker.start()
    press(page, "Test")
    expect(page.locator("#broker-result")).to_contain_text("accepted")
    page.get_by_label("Let admins see the picture").uncheck()
    press(page, "Save settings")
    expect(page.get_by_label("Password")).to_have_attribute("placeholder", re.compile("Saved"))

    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    exported = download.value.path().read_text()
    assert "hunter2" not in exported
    (tmp_path / "edited.json").write_text(json.dumps(json.loads(exported) | {"name": "Piazza"}), "utf-8-sig")
    page.locator("#import").set_input_files(tmp_path / "edited.json")
    expect(page.locator("#site-name")).to_have_text("Piazza")
    assert camera.get("admin/settings")["lines"] == [GATE]
    assert camera.get("admin/secrets")["has_password"]

    go_to(page, "Health")
    expect(page.locator("#health-list")).to_contain_text("Connected")
    until(lambda: page.evaluate("Chart.getChart('timing-chart')?.data.datasets[0].data[0].x") == 2)
    go_to(page, "Live")
    expect(page.locator("#no-picture")).to_have_text("The picture is switched off")


def test_a_viewer_sees_counts_without_the_picture_and_never_a_false_zero(start, visit):
    camera = start()
    page = visit(camera, PHONE, role="viewer")
    expect(page.locator("nav a:visible")).to_have_text(["Live", "History", "Health"])
    expect(page.locator("#no-picture")).to_have_text("Only admins see the picture")
    camera.street.flowing.clear()
    expect(page.locator("#state")).to_have_text("No video")
    expect(page.locator("#count")).not_to_have_text(re.compile(r"\d"))
    camera.device.stop()
    expect(page.locator("#problems")).to_contain_text("not running")


def test_another_sites_page_cannot_change_the_settings(start, open_page, tmp_path):
    camera = start(lines=[GATE])
    revision = until(lambda: camera.status()["revision"])
    other_site = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path))
    with other_site, proxy.serve(camera.device) as address:
        threading.Thread(target=other_site.handle_request, daemon=True).start()
        page = open_page(f"http://127.0.0.1:{other_site.server_port}/")
        attempts = """api => Promise.allSettled([
            fetch(api + "settings", {method: "PUT", body: "{}", headers: {"Content-Type": "application/json"}}),
            fetch(api + "view", {method: "POST", body: "{}", mode: "no-cors"})])"""
        page.evaluate(attempts, f"{address}local/thermocount/api/admin/")
    assert camera.status()["revision"] == revision
