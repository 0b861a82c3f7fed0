"""Pictures, folders of pictures and videos, as grey bytes."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from thermocount.data import LONGEST_SIDE
from thermocount.data.folders import files_in
from thermocount.errors import UserError

if TYPE_CHECKING:
    from av import VideoFrame

Grey = NDArray[np.uint8]
Picture = np.ndarray | Path | str
"""A file, or an array of any depth that is grey, BGR or BGRA."""

PICTURE_SUFFIXES = frozenset({".bmp", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})
_CHROMA_SIZE = (128, 128)
_FULL_RANGE = 2
"""FFmpeg's AVCOL_RANGE_JPEG."""
_MOST_MISSING_S = 1.0

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


class Shot(NamedTuple):
    picture: Grey
    time_s: float
    """Since the first frame; 0 for a picture on its own."""
    name: str
    chroma: Grey | None = None
    """A sample of the colours, as NV12's interleaved U and V; None for a grey file."""


def read_picture(path: Path | str) -> Grey:
    """Any colours are made grey, and more than 8 bits are stretched over the grey range."""
    return _grey(_decode(Path(path)))


def as_grey(picture: Picture) -> Grey:
    if isinstance(picture, Path | str):
        return read_picture(picture)
    pixels = np.asarray(picture)
    pixels = pixels[:, :, 0] if pixels.shape[2:] == (1,) else pixels
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)) or not pixels.size:
        raise UserError(f"A picture must be rows x columns, with 1, 3 or 4 channels, not of shape {pixels.shape}.")
    return _grey(_within_limit(pixels, "The picture"))


def picture_paths(folder: Path) -> list[Path]:
    return files_in(folder, *PICTURE_SUFFIXES)


def open_source(path: Path | str, fps: float | None = None) -> "Pictures | Video":
    """`fps` thins a video to that rate, and makes a folder a sequence at that rate."""
    path = Path(path)
    if path.is_dir():
        if not (paths := picture_paths(path)):
            raise UserError(f"{path} holds no pictures ({', '.join(sorted(PICTURE_SUFFIXES))}).")
        return Pictures(sorted(paths, key=_numbers_by_value) if fps else paths, fps)
    if not path.is_file():
        raise UserError(f"{path}: no such file or folder.")
    return Pictures([path], fps) if path.suffix.lower() in PICTURE_SUFFIXES else Video(path, fps)


def open_sequence(path: Path | str, fps: float | None) -> "Pictures | Video":
    """A source whose frames have times."""
    source = open_source(path, fps)
    if not source.fps:
        raise UserError(f"{path} does not say how many pictures make a second. Give --fps.")
    return source


@dataclass(frozen=True)
class Pictures:
    paths: list[Path]
    fps: float | None = None
    is_video = False

    @property
    def total(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[Shot]:
        """A damaged file is reported after the others have been read."""
        faults = []
        for number, path in enumerate(self.paths):
            try:
                pixels = _decode(path)
            except UserError as fault:
                faults.append(fault)
                continue
            yield Shot(_grey(pixels), number / self.fps if self.fps else 0.0, path.name, _chroma(pixels))
        if faults:
            raise UserError(f"{faults[0]}" + (f" {len(faults) - 1} more could not be read." if faults[1:] else ""))


class Thinner:
    """Keeps the frames nearest to a slower clock's ticks."""

    def __init__(self, fps: float, source_fps: float) -> None:
        self._fps = fps
        self._half_frame_s = 0.5 / source_fps
        self._tick = -1

    def keeps(self, time_s: float) -> bool:
        tick = math.floor((time_s + self._half_frame_s) * self._fps)
        kept, self._tick = tick > self._tick, tick
        return kept


class FrameConverter:
    """Makes a shot's picture and chroma from decoded video, keeping FFmpeg's scalers between frames."""

    def __init__(self) -> None:
        from av.video.reformatter import VideoReformatter

        self._to_grey, self._to_colours = VideoReformatter(), VideoReformatter()

    def grey(self, frame: "VideoFrame") -> Grey:
        """Upright, where the file asks players to turn it."""
        layout = frame.format
        if layout.name == "yuv420p" and frame.color_range != _FULL_RANGE:
            # The usual case, with the scaler's own values at a third of its cost.
            plane: Any = frame.planes[0]
            luma = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : frame.width]
            grey = cv2.addWeighted(luma, 255 / 219, luma, 0, -16 * 255 / 219)
        else:
            # Deep colour is made for the eye already. Only deep grey is raw.
            deep = len(layout.components) == 1 and layout.components[0].bits > 8
            grey = self._to_grey.reformat(frame, format="gray16le" if deep else "gray", threads=1).to_ndarray()
        return _grey(np.rot90(grey, round(frame.rotation / 90)) if frame.rotation else grey)

    def chroma(self, frame: "VideoFrame") -> Grey:
        colours = self._to_colours.reformat(frame, *_CHROMA_SIZE, "nv12", interpolation="POINT", threads=1)
        return colours.to_ndarray()[_CHROMA_SIZE[1] :].astype(np.uint8)


class Video:
    is_video = True

    def __init__(self, path: Path, fps: float | None = None) -> None:
        import av

        self.path = path
        try:
            with path.open("rb") as file, av.open(file, "r") as container:
                stream = container.streams.video[0]
                # A bare stream has no duration, and its average is a placeholder.
                self._own_fps = float((stream.duration and stream.average_rate) or stream.guessed_rate or 25)
                # Where the rate varies, parts run faster than the average.
                top_fps = max(self._own_fps, float(stream.guessed_rate or 0))
                self._duration_s = (
                    float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0
                )
                codec = stream.codec_context
                if not codec or not codec.width or codec.name == "ansi":  # FFmpeg renders text files.
                    raise IndexError
        except (av.FFmpegError, IndexError) as error:
            raise UserError(f"{path} is not a picture or a video, or it is damaged.") from error
        self.fps = min(fps or math.inf, self._own_fps)
        self._thinning = (fps, top_fps) if fps and fps < top_fps else None
        self.total = round(self._duration_s * self.fps) or None

    def __iter__(self) -> Iterator[Shot]:
        import av

        thinner = Thinner(*self._thinning) if self._thinning else None
        convert = FrameConverter()
        start_s, time_s = None, -1 / self._own_fps
        try:
            with self.path.open("rb") as file, av.open(file, "r") as container:
                for frame in container.decode(video=0):
                    # Bare streams have no times, and joined recordings start theirs again.
                    if frame.time is not None and start_s is not None and frame.time - start_s > time_s:
                        time_s = frame.time - start_s
                    else:
                        time_s += 1 / self._own_fps
                        start_s = None if frame.time is None else frame.time - time_s
                    if thinner and not thinner.keeps(time_s):
                        continue
                    yield Shot(convert.grey(frame), time_s, self.path.name, convert.chroma(frame))
        except av.FFmpegError as error:
            raise UserError(f"{self.path} is damaged after {max(time_s, 0):.1f} s.") from error
        if time_s < 0 or time_s + 2 / self._own_fps < self._duration_s - _MOST_MISSING_S:
            raise UserError(f"{self.path} is cut short after {max(time_s, 0):.1f} s.")


def _decode(path: Path) -> np.ndarray:
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in str(error):
            raise _too_large(str(path)) from None
        pixels = None
    if pixels is None:
        raise UserError(f"{path} is not a picture, or it is damaged.")
    return _within_limit(pixels, str(path))


def _within_limit(pixels: np.ndarray, name: str) -> np.ndarray:
    if max(pixels.shape) > LONGEST_SIDE:
        raise _too_large(name)
    return pixels


def _too_large(name: str) -> UserError:
    return UserError(f"{name} is more than {LONGEST_SIDE} pixels a side.")


def _grey(pixels: np.ndarray) -> Grey:
    if pixels.dtype != np.uint8:
        pixels = pixels.astype(np.float32)
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    return np.ascontiguousarray(pixels) if pixels.dtype == np.uint8 else _stretched(pixels)


def _stretched(pixels: np.ndarray) -> Grey:
    """Raw counts and temperatures fill a sliver of their range. It changes `pixels`."""
    # Tools put NaN or zero where they have masked or rotated a picture.
    np.nan_to_num(pixels, copy=False, posinf=0, neginf=0)
    measured = (pixels != 0).view(np.uint8)
    medians = cv2.medianBlur(pixels, 3)
    low, high, _, _ = cv2.minMaxLoc(medians, cv2.erode(measured, np.ones((3, 3), np.uint8)))
    if low == high:
        low, high, _, _ = cv2.minMaxLoc(medians)
    # A far face is a little beyond the medians' range; a dead pixel is far beyond.
    sound = cv2.inRange(pixels, np.array(low - (high - low) / 2), np.array(high + (high - low) / 2))
    coldest, warmest, _, _ = cv2.minMaxLoc(pixels, sound)
    pixels -= coldest
    pixels *= 255 / (warmest - coldest or 1)
    return pixels.clip(0, 255, out=pixels).round(out=pixels).astype(np.uint8)


def _chroma(pixels: np.ndarray) -> Grey | None:
    if pixels.ndim == 2 or pixels.dtype != np.uint8:
        return None
    small = cv2.resize(pixels, _CHROMA_SIZE, interpolation=cv2.INTER_NEAREST)
    return cv2.cvtColor(small, cv2.COLOR_BGR2YCrCb)[:, :, [2, 1]].reshape(_CHROMA_SIZE[1], -1).astype(np.uint8)


def _numbers_by_value(path: Path) -> str:
    """So that frame 9 comes before frame 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)
