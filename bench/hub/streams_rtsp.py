"""Cameras that take no plugin, for tests and benchmarks: a real MediaMTX on loopback, and video published to it."""

import asyncio
import base64
import hashlib
import json
import socket
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import rattler
from filelock import FileLock

from bench.hub.servers import reserved_port, until
from thermocount.paths import CACHE
from thermocount.progress import say

_RELEASE = "mediamtx >=1.16,<1.18"
_CLOCK = Fraction(1, 90_000)


def mediamtx() -> Path:
    """Debian has none, so it comes from conda-forge, into the user's cache."""

    async def install() -> None:
        found = await rattler.solve(["conda-forge"], [_RELEASE], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(found, folder, show_progress=False)

    folder = CACHE / "mediamtx"
    program = folder / "bin" / "mediamtx"
    with FileLock(f"{folder}.lock"):
        if not program.exists():
            say(f"Installing MediaMTX into {folder}")
            # On a thread, since the caller's may already run an event loop.
            with ThreadPoolExecutor() as pool:
                pool.submit(asyncio.run, install()).result()
    return program


class RtspServer:
    """Anyone may publish. With a `password`, the path "locked" needs it, as the user "viewer"."""

    def __init__(self, folder: Path, password: str = "", **settings: object) -> None:
        self._cleanup = ExitStack()
        self.port = self._cleanup.enter_context(reserved_port())
        hashed = "sha256:" + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
        users = [
            {"user": "any", "permissions": [{"action": "publish"}, {"action": "read", "path": "~^[^l]"}]},
            {"user": "viewer", "pass": hashed, "permissions": [{"action": "read", "path": "locked"}]},
        ]
        self._configuration = folder / "mediamtx.yml"
        usual = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "readTimeout": "600s",
            "authInternalUsers": users,
            "paths": {"all_others": None},
        }
        self._configuration.write_text(json.dumps(usual | settings))

    def start(self) -> None:
        self.process = subprocess.Popen([mediamtx(), self._configuration], stdout=subprocess.DEVNULL)
        until(lambda: socket.create_connection(("127.0.0.1", self.port))).close()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> "RtspServer":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._cleanup.close()

    def url(self, path: str, login: str = "") -> str:
        return f"rtsp://{login}{login and '@'}127.0.0.1:{self.port}/{path}"

    @contextmanager
    def publishing(self, path: str, video: "Video") -> Iterator[None]:
        """In real time, and again after the server has been away."""
        stopping = threading.Event()

        def publish() -> None:
            while not stopping.is_set():
                with suppress(av.FFmpegError):
                    _send(self.url(path), video, stopping)
                stopping.wait(0.2)

        threading.Thread(target=publish, daemon=True).start()
        try:
            yield
        finally:
            stopping.set()


class Video:
    """Endless H.264 as a camera sends it: in order, with a key frame every two seconds."""

    def __init__(self, pictures: Iterable[np.ndarray], size: tuple[int, int], fps: float, **options: str) -> None:
        self.size, self.fps = size, fps
        self.coded = self._encoded(pictures, {"preset": "veryfast", "tune": "zerolatency", "crf": "23"} | options)

    def _encoded(self, pictures: Iterable[np.ndarray], options: dict[str, str]) -> Iterator[bytes]:
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height = self.size
        encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(100, round(100 * self.fps)), 1
        encoder.gop_size, encoder.options = round(2 * self.fps), {**options}
        for picture in pictures:
            yield from map(bytes, encoder.encode(av.VideoFrame.from_ndarray(picture, "gray")))


def _send(url: str, video: Video, stopping: threading.Event) -> None:
    with av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as container:
        stream = container.add_mux_stream("h264", width=video.size[0], height=video.size[1])
        began_s = due_s = time.monotonic()
        for coded in video.coded:
            due_s = max(due_s + 1 / video.fps, time.monotonic())
            if stopping.wait(due_s - time.monotonic()):
                return
            packet = av.Packet(coded)
            packet.stream, packet.time_base = stream, _CLOCK
            packet.pts = packet.dts = round((due_s - began_s) / _CLOCK)
            container.mux_one(packet)
