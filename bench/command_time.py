"""Times the everyday commands, and weighs their memory on an hour of video against a minute. Fails above a target."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from thermocount.paths import SOURCES

INSTALLED = Path(sys.executable).with_name("thermocount")
TARGETS_S = {"--help": 0.3, "detect one.png": 1, "package": 3}
ON_VIDEO = ("detect {}.mp4", "insights {}.mp4 --report report.html")
TARGET_GROWTH = 1.2
RUNS = 5
FPS = 8.3


class Cost(NamedTuple):
    processor_s: float
    elapsed_s: float
    peak_mb: float


def write_inputs(folder: Path) -> None:
    """For a process of its own: a command's peak memory is never below that of the process that starts it."""
    import av
    import cv2

    from thermocount.data.simulator import square
    from thermocount.data.video_file import write_video

    with write_video(folder / "minute.mp4", FPS) as add:
        for frame in itertools.islice(square(fps=FPS), round(60 * FPS)):
            add(frame.picture)
    cv2.imwrite(str(folder / "one.png"), frame.picture)
    (folder / "hour.txt").write_text("file minute.mp4\n" * 60)
    with av.open(folder / "hour.txt", format="concat") as minutes, av.open(folder / "hour.mp4", "w") as hour:
        stream = hour.add_stream_from_template(minutes.streams.video[0])
        for packet in minutes.demux():
            if packet.size:
                packet.stream = stream
                hour.mux(packet)


def cost(program: Path, arguments: str, folder: Path) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen([program, *arguments.split()], cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, failed, usage = os.wait4(process.pid, 0)
    if failed:
        sys.exit(f"{arguments} failed.")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / 1024)


def main() -> int:
    met = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as other_process:
            other_process.submit(write_inputs, folder).result()
        for (arguments, target_s), program in itertools.product(TARGETS_S.items(), (INSTALLED, SOURCES / "inv")):
            best = min(cost(program, arguments, folder) for _ in range(RUNS))
            print(
                f"{program.name} {arguments}: {best.processor_s:.2f} s of processor time, {best.elapsed_s:.2f} s in all"
            )
            met.append(best.processor_s <= target_s)
        for arguments in ON_VIDEO:
            minute, hour = (cost(INSTALLED, arguments.format(length), folder) for length in ("minute", "hour"))
            for length, found in (("minute", minute), ("hour", hour)):
                print(
                    f"{arguments.format(length)}: {found.processor_s:.1f} s of processor time, {found.peak_mb:.0f} MB"
                )
            met.append(hour.peak_mb <= TARGET_GROWTH * minute.peak_mb)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
