import functools
import http.server
import json
import threading
from itertools import islice

import cv2
import pytest

from command_line import thermocount
from thermocount.data.formats import read_dataset
from thermocount.data.simulator import square
from thermocount.data.video_file import write_video


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """One view for 20 frames, but for glimpses of two others."""
    path = tmp_path_factory.mktemp("video") / "site.mkv"
    views = [next(square(seed=seed)).picture for seed in range(3)]
    with write_video(path, 2) as add:
        for number in range(20):
            add(views[{7: 1, 15: 2}.get(number, 0)])
    return path


def test_the_rare_frames_are_kept_with_the_models_boxes(video, tmp_path):
    assert not thermocount("collect", video, "--out", tmp_path, "--frames", 3).failed
    dataset = read_dataset(tmp_path)
    assert {"frame_0000007", "frame_0000015"} < {sample.path.stem for sample in dataset.samples}
    assert all(sample.path.with_suffix(".txt").exists() and len(sample.boxes) > 3 for sample in dataset.samples)
    assert "not empty" in thermocount("collect", video, "--out", tmp_path).refusal


def test_frames_are_turned_as_on_the_camera(tmp_path):
    (frame,) = islice(square(), 1)
    cv2.imwrite(str(tmp_path / "a.png"), frame.picture)
    (tmp_path / "site.json").write_text(json.dumps({"rotation": 180}))
    thermocount("collect", tmp_path / "a.png", "--site", tmp_path / "site.json", "--out", tmp_path / "out")
    assert (cv2.imread(str(tmp_path / "out/frame_0000000.png"), 0) == frame.picture[::-1, ::-1]).all()


def test_a_stream_is_watched_for_the_time_given_and_its_password_is_never_shown(video, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=video.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        address = f"http://root:s3cret@127.0.0.1:{server.server_port}"
        watched = thermocount("collect", f"{address}/site.mkv", "--out", tmp_path / "a", "--minutes", 0.05)
        missing = thermocount("collect", f"{address}/other.mkv", "--out", tmp_path / "b")
        server.shutdown()
    assert len(read_dataset(tmp_path / "a").samples) == 6
    assert "Cannot read the stream at 127.0.0.1" in missing.err
    assert "s3cret" not in watched.err + missing.err
