import random
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import cv2
import httpx
import numpy as np

from system.rig import until
from system.street import GATE, ON_THE_STEPS
from thermocount.emulator import proxy


def connect(camera):
    return socket.create_connection(("127.0.0.1", camera.device.plugin_port), timeout=30)


def test_the_plugin_listens_on_loopback_alone(start):
    port = start().device.plugin_port
    tables = [path.read_text() for path in Path("/proc/net").glob("tcp*")]
    sockets = [line.split() for table in tables for line in table.splitlines()[1:]]
    listening = [row[1] for row in sockets if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
    assert listening == [f"0100007F:{port:04X}"]


def test_a_viewer_sees_numbers_but_no_picture_or_broker_and_changes_nothing(start, broker):
    camera = start(lines=[GATE], mqtt={"url": broker.start().url, "username": "city"})
    with proxy.serve(camera.device, role="viewer") as address, httpx.Client(trust_env=False, verify=False) as client:
        api = f"{address}local/thermocount/api/"
        assert client.get(address, follow_redirects=True).text.startswith("<!doctype html>")
        assert client.get(f"{api}viewer/frame").json()["count"] == 2
        drawing = client.get(f"{api}viewer/drawing")
        assert drawing.json()["lines"] == [GATE]
        assert "city" not in drawing.text
        for path in ("admin/live", "admin/picture.jpg", "admin/settings"):
            assert client.get(api + path).status_code == 403
        for path in ("viewer/picture.jpg", "viewer/%2e%2e/admin/settings", "viewer/%252e%252e/admin/settings"):
            assert client.get(api + path).status_code == 404
        # To the camera's web server a backslash is a letter, so these addresses are the viewer's.
        assert client.get(f"{api}viewer/..%5Cadmin%5Cpicture.jpg").status_code == 404
        assert client.patch(f"{api}viewer/..%5Cadmin%5Csettings", json={"name": "mine"}).status_code == 404
        assert client.put(f"{api}viewer/drawing", json={}).status_code == 405
        assert client.get(api + "viewer/frame", headers={"Host": "other.example"}).status_code == 421


def test_a_jpeg_is_made_only_on_request_and_never_once_the_picture_is_off(start):
    camera = start("armv7hf")
    assert camera.status()["jpegs"] == 0
    jpeg = camera.http.get("admin/picture.jpg").content
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.abs(picture.astype(int) - camera.street.picture(camera.street.people)).mean() < 3
    assert picture[ON_THE_STEPS[::-1]] > 230

    camera.patch(picture=False)
    assert camera.http.get("admin/picture.jpg").status_code == 403
    assert camera.get("admin/live")["picture"] is None
    camera.until_counting()
    assert camera.status()["jpegs"] == 1


def test_slow_oversized_and_garbled_requests_harm_nothing(start, long):
    camera = start("sanitized")
    put = f"PUT {proxy.ROOT}api/admin/settings HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n".encode()
    with connect(camera) as link:
        link.sendall(put + b"Content-Length: 4000000000\r\n\r\n")
        assert link.recv(100).startswith(b"HTTP/1.1 413")

    rng = random.Random(2)
    samples = [
        put + b'Content-Length: 13\r\n\r\n{"name": 123}',
        put + b"Transfer-Encoding: chunked\r\n\r\n2\r\n[]\r\n0\r\n\r\n",
    ]
    samples.append(f"GET {proxy.ROOT}api/viewer/windows?from=2027-01-01&every=60&format=csv HTTP/1.1\r\n\r\n".encode())
    for _ in range(20_000 if long else 300):
        request = bytearray(rng.choice(samples))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(request))
            request[at : at + rng.randint(0, 3)] = rng.choice(
                [rng.randbytes(1), b"%", b"-1", b"\r\n", b"9" * 20, b"A" * 9000]
            )
        with connect(camera) as link, suppress(OSError):
            link.sendall(request)
            link.shutdown(socket.SHUT_WR)
            link.recv(100)

    with ExitStack() as stack:
        for index in range(12):
            stack.enter_context(connect(camera)).sendall(put + (b"Content-Length: 50\r\n\r\n{" if index % 2 else b""))
        camera.until_counting()
    assert camera.get("admin/settings")["name"] == ""


def test_a_busy_port_is_one_message_and_stops_no_counting(install, broker):
    subscriber = broker.start().subscribe()
    camera = install(mqtt={"url": broker.url})
    with socket.create_server(("127.0.0.1", camera.device.plugin_port)):
        camera.device.start()
        until(lambda: subscriber.last("/frame").get("count") == 2)
        until(lambda: any("is taken" in line for line in camera.device.log))
    camera.until_counting()
    assert sum(str(camera.device.plugin_port) in line for line in camera.device.log) == 1
