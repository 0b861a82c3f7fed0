"""A camera's RTSP stream, read at its live edge."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import av

from thermocount.data.sources import FrameConverter, Shot
from thermocount.errors import UserError

PATIENCE_S = 10
MOST_PIXELS = 4096 * 3072
_OPTIONS = {
    # Over UDP a lost packet smears the picture until the next key frame.
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    # FFmpeg would study the stream for seconds, and then hand over those old frames.
    "probesize": "32",
    "fpsprobesize": "0",
}
_MOST_JITTER_S = 0.4
_REVIEW_S = 0.5
_PALETTE_CHECK_S = 5
_TLS_HINT = " If its certificate is its own, name that file as `ca`, or set verify = false."
_ADVICE = {
    av.HTTPUnauthorizedError: "refused the login. Check the user name and password.",
    av.HTTPForbiddenError: "does not let this user see the stream.",
    av.HTTPNotFoundError: "has no stream at that path.",
    av.error.ConnectionRefusedError: "refused the connection. Check the port, and that RTSP is on.",
    av.ExitError: f"sent no video for {PATIENCE_S} s.",
}


def read_rtsp(address: str, fps: float, ca: str | None) -> Iterator[Shot]:
    """At most `fps` shots a second, on the monotonic clock. It ends only with a UserError."""
    # Passwords hide in paths and queries too, and FFmpeg's errors quote the whole address.
    camera = f"The camera at {urlsplit(address).netloc.rpartition('@')[2]}"
    tls = {"tls_verify": "0"} if ca is None else {"tls_verify": "1", "ca_file": ca}
    try:
        with av.open(address, format="rtsp", container_options=_OPTIONS | tls, timeout=PATIENCE_S) as container:
            if not container.streams.video or not (decoder := container.streams.video[0].codec_context):
                raise UserError(f"{camera} offers no video that FFmpeg can decode.")
            decoder.thread_count = 1
            decoder.options = {"max_pixels": str(MOST_PIXELS)}
            yield from _shots(_frames(keeping_up(container.demux(video=0))), fps)
    except av.FFmpegError as error:
        # FFmpeg has no code of its own for a certificate that it refuses.
        hint = _TLS_HINT if address.startswith("rtsps") and ca is not None else ""
        known = (advice for kind, advice in _ADVICE.items() if isinstance(error, kind))
        cause = next(known, f"cannot be read: {error.strerror}.{hint}")
        raise UserError(f"{camera} {cause}") from None
    raise UserError(f"{camera} ended the stream.")


def keeping_up(packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
    """Leaves out the backlog when the caller's decoding is slower than the stream, up to a fresh key frame."""
    waiting_s = working_s = 0.0
    behind = skipping = False
    asked_s = time.monotonic()
    for packet in packets:
        came_s = time.monotonic()
        # A backlog is read in no time, so a wait means that this packet is new.
        behind = behind and came_s - asked_s < 0.005
        skipping = skipping and (behind or not packet.is_keyframe)
        waiting_s += came_s - asked_s
        if not skipping:
            yield packet
        asked_s = time.monotonic()
        working_s += asked_s - came_s
        if skipping or waiting_s + working_s > _REVIEW_S:
            if not skipping and waiting_s < 0.05 * working_s:
                behind = skipping = True
            waiting_s = working_s = 0


def _frames(packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
    for packet in packets:
        with suppress(av.InvalidDataError):
            yield from (frame for frame in packet.decode() if isinstance(frame, av.VideoFrame) and not frame.is_corrupt)


def _shots(frames: Iterable[av.VideoFrame], fps: float) -> Iterator[Shot]:
    converter, clock = FrameConverter(), CaptureClock()
    due_s = chroma_due_s = -math.inf
    for frame in frames:
        time_s = clock.place(frame.time, time.monotonic())
        if time_s < due_s:
            continue
        due_s = max(due_s + 1 / fps, time_s + 0.5 / fps)
        if time_s >= chroma_due_s:
            chroma, chroma_due_s = converter.chroma(frame), time_s + _PALETTE_CHECK_S
        yield Shot(converter.grey(frame), time_s, "", chroma)


class CaptureClock:
    """The camera's own spacing of frames, which a network bunches up, kept near to when they arrive."""

    def __init__(self) -> None:
        self._stamp_s: float | None = None
        self._time_s = -math.inf

    def place(self, stamp_s: float | None, arrival_s: float) -> float:
        step_s = math.inf if stamp_s is None or self._stamp_s is None else stamp_s - self._stamp_s
        # Running slightly fast, it follows the quickest arrivals even if the camera's clock is slow.
        spaced_s = self._time_s + 1.01 * step_s if 0 < step_s < math.inf else arrival_s
        self._stamp_s, self._time_s = stamp_s, min(max(spaced_s, arrival_s - _MOST_JITTER_S), arrival_s)
        return self._time_s
