"""Writes H.264 video."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np


@contextmanager
def write_video(path: Path, fps: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Gives a function that adds a grey or BGR picture. The first one sets the size."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path.resolve()), "w") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("h264", rate=rate, options={"preset": "veryfast", "crf": "20"})

        def add(picture: np.ndarray) -> None:
            if not (codec := stream.codec_context).is_open:
                codec.height, codec.width = (side + side % 2 for side in picture.shape[:2])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "bgr24")))

        try:
            yield add
        finally:
            container.mux(stream.encode())
