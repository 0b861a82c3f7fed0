"""Tests of the real plugin from outside: through its video, its REST interface, MQTT and its page."""

import functools
import json
import shutil
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect, sync_playwright

from system.rig import PATIENCE_S, Broker, Camera
from system.street import Street, spot_finder
from thermocount.emulator.device import Device
from thermocount.plugin.package import package


@pytest.fixture(scope="session")
def spot_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "spots.tflite"
    path.write_bytes(spot_finder())
    return path


@pytest.fixture(scope="session")
def spot_eap(spot_model, tmp_path_factory):
    return functools.cache(lambda arch: package(arch, spot_model, out=tmp_path_factory.mktemp("eap")))


@pytest.fixture
def install(spot_eap):
    """install(arch, **site) is a camera that has not started. Every one must end without a leak or a misuse."""
    cameras = []
    with ExitStack() as stack:

        def installed(arch="host", eap=None, **site):
            street = Street()
            device = Device(eap or spot_eap(arch), street)
            if site:
                (device.localdata / "site.json").write_text(json.dumps(site))
            stack.push(device.__exit__)
            stack.callback(street.flowing.set)
            cameras.append(Camera(device, street))
            stack.callback(cameras[-1].http.close)
            return cameras[-1]

        yield installed
    for camera in cameras:
        assert {report for report in camera.device.standin_reports if not report.startswith("event")} <= {"leaked 0"}
        assert not [line for line in camera.device.log if "Sanitizer" in line or "runtime error" in line]


@pytest.fixture
def start(install):
    """start(arch, **site) is a camera that is counting the street's two people."""

    def started(arch="host", **site):
        camera = install(arch, **site)
        camera.device.start()
        camera.until_counting()
        return camera

    return started


@pytest.fixture
def broker(tmp_path):
    """Not started yet."""
    with closing(Broker(tmp_path)) as broker:
        yield broker


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "/usr/bin/chromium")


@pytest.fixture
def open_page(browser):
    """open_page(address, **context options) is a page that must not throw or break its security policy."""
    errors = []
    with ExitStack() as stack:

        def opened(address, **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", lambda error: errors.append(error.stack))
            page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
            page.goto(address)
            return page

        yield opened
    assert errors == []
