"""The camera's C++ core. Bad input raises ValueError with one line."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Grey: TypeAlias = NDArray[np.uint8]
Rows: TypeAlias = NDArray[np.float32]
"""A box in each row: left, top, right, bottom, confidence, class index."""
Output: TypeAlias = tuple[NDArray[np.int8] | NDArray[np.float32], float, int]
"""A tensor of [1,] height, width, channels, with its scale and zero point (unused for floats)."""

class Site:
    def __init__(self, text: str | bytes = "{}") -> None: ...
    def to_json(self) -> str:
        """Every key, and no password."""

class ModelRecord:
    def __init__(self, text: str) -> None: ...
    @property
    def classes(self) -> list[str]: ...
    @property
    def reported(self) -> list[str]: ...
    @property
    def confidence(self) -> float: ...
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

def decode(
    outputs: Sequence[Output], model: ModelRecord, layout: Layout, min_confidence: float
) -> Rows:
    """Boxes of all classes, best first, in pixels of the corrected picture."""
