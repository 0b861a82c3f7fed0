import itertools
import json
import re
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from thermocount.camera import settings
from thermocount.camera.packages import Packages
from thermocount.camera.vapix import DeviceInfo
from thermocount.emulator.vapix_applications import SIGNATURE
from thermocount.errors import UserError
from thermocount.paths import SHIPPED_MODEL, SOURCES
from thermocount.plugin import eap as eap_file
from thermocount.plugin.manifest import our_manifest

GATE = {"name": "gate", "from": [0.5, 0.125], "to": [0.5, 0.875]}
DOOR = {"name": "door", "from": [0.25, 0.125], "to": [0.25, 0.875]}


def write_json(name, content):
    Path(name).write_text(json.dumps(content))
    return name


def repacked(name, package, manifest, replaced=None, signature=b""):
    _, files = eap_file.read(package)
    derived = ("manifest.json", "package.conf", "param.conf", "cgi.conf")
    ours = {name: content for name, content in files.items() if name not in derived}
    Path(name).write_bytes(eap_file.pack(manifest, ours | (replaced or {})) + signature)
    return name


def line_names(client):
    return [line["name"] for line in client.plugin("GET", "admin/settings")["lines"]]


@pytest.mark.parametrize("arch", ["armv7hf", "aarch64"])
def test_the_package_that_the_camera_needs_is_built_and_counts(stand_in, thermocount, certificate, plugin, arch):
    plugin(arch)
    camera = stand_in(arch=arch, certificate=certificate("axis"))

    deployed = thermocount("deploy", "--host", camera.host, "--trust-new", "--wait", 300)

    assert deployed.returncode == 0, deployed
    assert deployed.stdout.startswith(f"{camera.host}: counting ")
    as_viewer = thermocount("status", "--host", camera.host, "--json", "--user", "guard", THERMOCOUNT_PASSWORD="look")
    status = json.loads(as_viewer.stdout)
    assert (status["model"], status["status"]["frames"] > 0) == ("Q1951-E", True)
    lines = thermocount("status", "--host", camera.host, "--details").stdout.splitlines()
    details = dict(line.strip().split(": ", 1) for line in lines[1:])
    checklist = (SOURCES / "docs" / "first-trial.md").read_text()
    assert set(details) == set(re.findall(r"`(\w+):", checklist))
    assert (details["chip"], details["last_run"]) == (f"Axis Artpec-7, {arch}", "none")
    assert "384x288, rows of 512 bytes" in details["video"]
    assert "thermocount[1]: " in thermocount("logs", "--host", camera.host).stdout


def test_another_models_speed_is_told_before_any_camera_is_touched(thermocount, free_port):
    deployed = thermocount("deploy", "--host", f"http://127.0.0.1:{free_port}", "--model", SHIPPED_MODEL)
    assert "modelled cycles" in deployed.stderr


def test_each_camera_of_a_list_gets_its_settings_and_a_failure_stops_no_other(
    stand_in, thermocount, connect, eap, free_port
):
    north, south = stand_in(), stand_in("Q1952-E")
    write_json("north.json", {"lines": [GATE]})
    rows = [f"http://127.0.0.1:{free_port};Dead;", f"{north.host};Nord;north.json", f"{south.host};Sud;"]
    Path("cameras.csv").write_text("\r\n".join(["Host;Name;Site file", *rows]))
    shared = Path("shared.json")
    shared.write_text('\ufeff{"window_s": 60}  // a minute\r\n')

    done = thermocount("deploy", "--cameras", "cameras.csv", "--site", shared, "--eap", eap("host"), "--json")

    reports = {report["name"]: report for report in map(json.loads, done.stdout.splitlines())}
    assert {name: report["ok"] for name, report in reports.items()} == {"Dead": False, "Nord": True, "Sud": True}
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "1 of 3 cameras failed.")
    stored = [connect(camera.host).plugin("GET", "admin/settings") for camera in (north, south)]
    assert [(site["name"], len(site["lines"]), site["capture"], site["window_s"]) for site in stored] == [
        ("Nord", 1, [384, 288], 60),
        ("Sud", 0, [640, 480], 60),
    ]


def test_an_upgrade_keeps_drawn_lines_passwords_and_history(stand_in, thermocount, connect, eap, free_port, tmp_path):
    camera = stand_in()
    client = connect(camera.host)
    shared = {"lines": [GATE], "window_s": 1, "mqtt": {"url": f"mqtt://127.0.0.1:{free_port}", "username": "counter"}}
    deploy = ("deploy", "--host", camera.host, "--eap", eap("host"), "--site", write_json("shared.json", shared))
    first = thermocount(*deploy, THERMOCOUNT_MQTT_PASSWORD="broker-secret")
    assert first.returncode == 0, first
    client.plugin("PATCH", "admin/settings", {"lines": [DOOR]})
    deadline = time.monotonic() + 60
    while not (windows := client.plugin("GET", "viewer/windows")) and time.monotonic() < deadline:
        time.sleep(0.2)

    second = thermocount(*deploy)

    assert second.returncode == 0, second
    assert "Kept the camera's own lines" in second.stdout
    assert line_names(client) == ["door"]
    assert client.plugin("GET", "viewer/windows")[0] == windows[0]
    assert "broker-secret" in next(tmp_path.rglob("secrets.json")).read_text()
    (backup,) = Path("backups").iterdir()
    assert json.loads(backup.read_text())["lines"][0]["name"] == "door"
    assert "broker-secret" not in backup.read_text() + first.stdout + first.stderr

    assert thermocount(*deploy, "--replace-drawn").returncode == 0
    assert line_names(client) == ["gate"]


def test_unsigned_applications_are_allowed_only_when_told(stand_in, thermocount, eap):
    camera = stand_in(os="12.9.57")
    deploy = ("deploy", "--host", camera.host, "--eap", eap("host"))

    refused = thermocount(*deploy)
    assert refused.returncode == 1
    assert "Axis error 2" in refused.stdout and "--allow-unsigned" in refused.stdout
    assert not camera.applications.allow_unsigned
    assert "not installed" in thermocount("status", "--host", camera.host).stdout

    allowed = thermocount(*deploy, "--allow-unsigned")
    assert allowed.returncode == 0, allowed
    assert "now allows unsigned" in allowed.stdout


def test_axis_os_13_gets_the_signed_package_untouched(stand_in, thermocount, eap):
    signed = repacked("signed.eap", eap("host"), our_manifest("host", vendor_id="1234567890"), signature=SIGNATURE)
    done = thermocount("deploy", "--host", stand_in(os="13.1.20").host, "--eap", eap("host"), "--eap", signed)
    assert done.returncode == 0, done


@pytest.mark.parametrize(
    ("arch", "os", "message"),
    [
        ("aarch64", "12.9.57", "It needs ThermoCount_.*_aarch64.eap"),
        ("armv7hf", "10.12.300", "Upgrade it to 11.11"),
        ("armv7hf", "13.0.5", "only what Axis has signed"),
        ("mips", "11.11.1", "processor is mips"),
    ],
)
def test_a_camera_with_no_suitable_package_is_told_what_it_needs(tmp_path, arch, os, message):
    given = tmp_path / "given.eap"
    given.write_bytes(eap_file.pack(our_manifest("armv7hf"), {"thermocount": b"", "LICENSE": b"text"}))
    with pytest.raises(UserError, match=message):
        Packages([given], tmp_path).choose(DeviceInfo("Q", arch, os))


def test_a_plugin_that_dies_at_start_fails_with_its_log(stand_in, thermocount, eap):
    broken = repacked("broken.eap", eap("host"), our_manifest("host"), {"model/detector.tflite": b"junk"})
    done = thermocount("deploy", "--host", stand_in().host, "--eap", broken, "--wait", 3)
    assert done.returncode == 1
    assert "does not stay running" in done.stdout
    assert "thermocount[1]: " in done.stderr and "model" in done.stderr


def test_a_camera_with_no_usable_video_is_not_called_done(stand_in, thermocount, eap):
    camera = stand_in(video=lambda: itertools.repeat(np.full((288, 384), 90, np.uint8)))
    done = thermocount("deploy", "--host", camera.host, "--eap", eap("host"), "--wait", 12)
    assert done.returncode == 1
    assert "runs but is not counting" in done.stdout


def test_after_a_timed_out_upload_the_camera_is_asked_what_it_has(stand_in, thermocount, eap):
    finishes, hangs = stand_in(), stand_in()
    install = finishes.applications.upload
    finishes.applications.upload = lambda package: install(package) or 15
    hangs.canned["applications/upload.cgi"] = "Error: 15"

    done = thermocount("deploy", "--host", finishes.host, "--host", hangs.host, "--eap", eap("host"))

    assert f"{finishes.host}: counting" in done.stdout
    assert f"{hangs.host}: FAILED. Axis error 15" in done.stdout


def test_settings_that_an_upgrade_lost_come_back_from_the_backup(stand_in, thermocount, connect, eap):
    camera = stand_in()
    deploy = ("deploy", "--host", camera.host, "--eap", eap("host"))
    thermocount(*deploy, "--site", write_json("site.json", {"lines": [GATE]}))
    install = camera.applications.upload
    camera.applications.upload = lambda package: (
        camera.applications.control("remove", "thermocount") or install(package)
    )

    assert "back from the backup" in thermocount(*deploy).stdout
    assert line_names(connect(camera.host)) == ["gate"]


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        (("--site", "site.json"), {}, 'unknown key "lnies"'),
        (("--eap", "site.json"), {}, "not a valid .eap"),
        (("--cameras", "absent.csv"), {}, "absent.csv: No such file"),
        (("--ca", "site.json"), {}, "no certificate"),
        ((), {"THERMOCOUNT_PASSWORD": ""}, "Set THERMOCOUNT_PASSWORD"),
    ],
)
def test_bad_input_stops_before_any_camera_is_touched(stand_in, thermocount, arguments, environment, message):
    camera = stand_in()
    write_json("site.json", {"lnies": []})
    done = thermocount("deploy", "--host", camera.host, *arguments, **environment)
    assert (done.returncode, done.stdout, camera.requests) == (1, "", [])
    (line,) = done.stderr.splitlines()
    assert message in line


def test_a_login_for_one_broker_never_goes_to_another():
    own = Path(write_json("own.json", {"mqtt": {"url": "mqtt://old.example", "password": "for old"}}))
    assert settings.wanted({"mqtt": {"url": "mqtt://new.example"}}, own, "") == {"mqtt": {"url": "mqtt://new.example"}}
    assert settings.wanted({"mqtt": {"verify": True}}, own, "")["mqtt"]["password"] == "for old"


def test_a_file_replaces_the_ground_and_the_lens_whole(stand_in, thermocount, connect, eap):
    camera, corners = stand_in(), [[0, 0], [1, 0], [1, 1], [0, 1]]
    lens = {"size": [384, 288], "fx": 300, "fy": 300, "cx": 192, "cy": 144, "k": [0, 0, 0, 0]}
    old = {"ground": {"height_m": 6, "tilt_deg": 30, "fov_deg": 55}, "lens": lens | {"zoom": 0.8}}
    new = {"ground": {"image": corners, "metres": corners}, "lens": lens}
    for site in (old, new):
        given = ("--eap", eap("host"), "--site", write_json("site.json", site), "--replace-drawn")
        assert thermocount("deploy", "--host", camera.host, *given).returncode == 0
    stored = connect(camera.host).plugin("GET", "admin/settings")
    assert (stored["ground"], stored["lens"]["zoom"]) == (new["ground"], 1)


def test_cameras_install_at_the_same_time(stand_in, thermocount, eap, long):
    cameras = [stand_in() for _ in range(50 if long else 4)]
    # No upload goes on until all have begun, which one camera after another could never pass.
    all_uploading = threading.Barrier(len(cameras), timeout=120)
    for camera in cameras:
        camera.applications.upload = lambda package, install=camera.applications.upload: (
            all_uploading.wait(),
            install(package),
        )[1]
    Path("cameras.csv").write_text("\n".join(["host", *(camera.host for camera in cameras)]))

    done = thermocount("deploy", "--cameras", "cameras.csv", "--eap", eap("host"), "--wait", 300)

    assert (done.returncode, done.stdout.count(": counting")) == (0, len(cameras)), done
