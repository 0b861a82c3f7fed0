"""The camera's C++ core. Bad input raises ValueError with one line."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Grey: TypeAlias = NDArray[np.uint8]
Rows: TypeAlias = NDArray[np.float32]
"""A box in each row: left, top, right, bottom, confidence, class index."""
Output: TypeAlias = tuple[NDArray[np.int8] | NDArray[np.float32], float, int]
"""A tensor of [1,] height, width, channels, with its scale and zero point (unused for floats)."""
Level: TypeAlias = Literal["normal", "unknown", "elevated", "high", "critical"]

LEVELS: list[Level]
"""In order of concern."""
MAX_SITE_BYTES: int
LEAST_TRACKING_FPS: float
WARNINGS: dict[str, str]
"""Each code of a message's "warnings", in plain words."""

class Site:
    confidence: float | None
    def __init__(self, text: str | bytes = "{}") -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def max_fps(self) -> float: ...
    def to_json(self) -> str:
        """Every key, and no password."""

def plain_json(text: str | bytes) -> str:
    """A site file with only the keys that it names, passwords included, and no comments."""

class ModelRecord:
    def __init__(self, text: str) -> None: ...
    @property
    def classes(self) -> list[str]: ...
    @property
    def reported(self) -> list[str]: ...
    @property
    def confidence(self) -> float: ...
    @property
    def has_density(self) -> bool: ...
    @property
    def outputs(self) -> list[str]:
        """Tensor names, in the order that `decode` takes."""

class Layout:
    """Sizes are (width, height)."""

    @property
    def picture(self) -> tuple[int, int]: ...
    @property
    def content(self) -> tuple[int, int]: ...
    @property
    def input(self) -> tuple[int, int]: ...
    def to_input(self, box: Sequence[float]) -> tuple[float, float, float, float]: ...
    def to_picture(self, box: Sequence[float]) -> tuple[float, float, float, float]: ...

def prepare(picture: Grey, model: ModelRecord, site: Site | None = None) -> tuple[Grey, Layout]:
    """The padded grey input of the network, and the way back to the picture."""

def correct(picture: Grey, site: Site) -> Grey:
    """Straightened and turned as on the camera, at full size."""

def decode(outputs: Sequence[Output], model: ModelRecord, layout: Layout, min_confidence: float) -> Rows:
    """Boxes of all classes, best first, in pixels of the corrected picture."""

def density(outputs: Sequence[Output], model: ModelRecord, layout: Layout) -> NDArray[np.float32]:
    """The people in each cell of the model's density map, in rows and columns over the picture."""

class Window:
    @property
    def sequence(self) -> int: ...
    def __add__(self, other: Window) -> Window: ...
    def to_json(self) -> str: ...

class Crossing:
    @property
    def time_s(self) -> float: ...
    @property
    def line(self) -> str: ...
    @property
    def direction(self) -> Literal["left", "right"]: ...
    @property
    def class_name(self) -> str: ...
    @property
    def id(self) -> int: ...
    def to_json(self) -> str: ...

class Alert:
    @property
    def sequence(self) -> int: ...
    @property
    def level(self) -> Level: ...
    def to_json(self, late: bool = False) -> str: ...

class LevelWatch:
    """The levels and forecast of a count from elsewhere, by the site's "crowding". `zone` names it in alerts."""

    def __init__(self, site: Site, zone: str | None = None) -> None: ...
    def update(self, time_s: float, people: float | None, sequence: int = 0) -> Alert | None:
        """With no `people`, the level is unknown at once. An alert gets the number `sequence`."""
    @property
    def level(self) -> Level: ...
    def place_json(self) -> str:
        """As in the "places" of a level message."""

class Events:
    """What one frame brought."""

    @property
    def count(self) -> int | None: ...
    @property
    def level(self) -> Level: ...
    @property
    def alerts(self) -> list[Alert]: ...
    def levels_json(self) -> str | None:
        """The level message, if it has changed."""
    def map_json(self) -> str | None:
        """Where people stand, and the level there, in cells over the picture."""
    @property
    def crossings(self) -> list[Crossing]: ...
    @property
    def window(self) -> Window | None:
        """One that closed just before this frame."""
    @property
    def warnings(self) -> list[str]: ...
    def frame_json(self, extime_s: float = 0, source: str = "") -> str: ...

def tracker_tuning() -> dict[str, float]:
    """The tracker's settings, which `Scene` lets a search change."""

class Scene:
    """Tracks, lines, zones, windows and alerts, for one thread at a time. Times are seconds since 1970."""

    def __init__(
        self, site: Site, classes: Sequence[str], confidence: float, tuning: Mapping[str, float] = {}
    ) -> None: ...
    def update(
        self, time_s: float, size: tuple[int, int], boxes: NDArray[np.floating], may_hide_people: bool = False
    ) -> Events:
        """With `may_hide_people`, a place whose boxes are packed together is unknown instead of normal."""
    def tick(self, time_s: float, utc_s: float | None = None) -> Events:
        """Lets time pass with no frame. With `utc_s`, `time_s` may be any clock that never steps."""
    def levels_json(self) -> str: ...
    def finish(self, time_s: float, utc_s: float | None = None) -> list[Window]: ...
    def tracks(self) -> NDArray[np.float64]:
        """After the last frame: rows like those of boxes, smoothed, each followed by its id."""

def open_window_sums(scene: Scene) -> str:
    """For `resume`; empty before the scene's first frame or tick."""

def resume(scene: Scene, last_window: int, last_alert: int, open_window: str, alerts: Sequence[str]) -> None:
    """Lets a new scene go on from another's sequence numbers, open window, and newest alert of each place."""

class Pipeline:
    """The camera's whole path for one stream. Without `video`, each picture stands on its own."""

    def __init__(self, model: ModelRecord, site: Site, video: bool, live: bool = False) -> None:
        """`live` video is also checked for freezing and for a shifted view."""
    def prepare(
        self, time_s: float, picture: Grey, chroma: Grey | None = None, utc_s: float | None = None
    ) -> Grey | None:
        """The network's input, or None if it need not run."""
    def finish(self, outputs: Sequence[Output]) -> Events: ...
    @property
    def scene(self) -> Scene: ...

def expected_cycles(model_json: str, tflite: bytes, width: int, height: int) -> int:
    """Of the engine on a Cortex-A9, by formula. Raises ValueError if the engine cannot run the model."""
