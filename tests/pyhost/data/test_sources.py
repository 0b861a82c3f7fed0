import av
import cv2
import numpy as np
import pytest

from thermocount.data.sources import open_source, read_picture
from thermocount.errors import UserError

RAMP = np.tile(np.arange(256, dtype=np.uint8).repeat(2), (32, 1))


def write_video(path, frames=90, codec="h264", **options):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, rate=30)
        stream.codec_context.height, stream.codec_context.width = RAMP.shape
        for number in range(frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(RAMP, 7 * number, 1), "gray")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", ["raw.png", "raw.tiff"])
def test_u23_sixteen_bits_are_stretched_not_cut_even_with_a_dead_pixel(tmp_path, name):
    raw = 7000 + 4 * RAMP.astype(np.uint16)
    raw[10, 511] = 65535
    cv2.imwrite(tmp_path / name, raw)
    assert np.array_equal(read_picture(tmp_path / name), RAMP)


@pytest.mark.parametrize("blank", [np.nan, 0])
def test_a_masked_margin_does_not_wash_out_temperatures(tmp_path, blank):
    cv2.imwrite(tmp_path / "kelvin.tiff", np.pad(280 + RAMP.astype(np.float32) / 10, 8, constant_values=blank))
    assert np.array_equal(read_picture(tmp_path / "kelvin.tiff"), np.pad(RAMP, 8))


def test_sixteen_bits_of_black_and_one_grey_stay_apart(tmp_path):
    cv2.imwrite(tmp_path / "a.png", 900 * (RAMP > 99).astype(np.uint16))
    assert np.array_equal(read_picture(tmp_path / "a.png"), 255 * (RAMP > 99))


def test_colour_and_transparency_become_grey(tmp_path):
    cv2.imwrite(tmp_path / "a.png", cv2.cvtColor(RAMP, cv2.COLOR_GRAY2BGRA))
    assert np.array_equal(read_picture(tmp_path / "a.png"), RAMP)


def test_a_folder_is_in_name_order_and_a_sequence_in_number_order(tmp_path):
    for name in ("9.PNG", "10.png", "._9.png"):
        cv2.imwrite(tmp_path / name, RAMP)
    (tmp_path / "notes.txt").write_text("not a picture")
    assert [shot.name for shot in open_source(tmp_path)] == ["10.png", "9.PNG"]
    assert [(shot.name, shot.time_s) for shot in open_source(tmp_path, 2)] == [("9.PNG", 0), ("10.png", 0.5)]


def test_a_damaged_picture_does_not_keep_the_others_from_being_read(tmp_path):
    (tmp_path / "a.jpg").touch()
    cv2.imwrite(tmp_path / "b.jpg", RAMP)
    shots = iter(open_source(tmp_path))
    assert next(shots).name == "b.jpg"
    with pytest.raises(UserError, match=r"a\.jpg is not a picture"):
        next(shots)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts", "clip.h264"])
def test_video_keeps_its_grey_range_and_is_thinned_in_its_own_time(tmp_path, name):
    shots = list(open_source(write_video(tmp_path / name), fps=8.3))
    assert np.abs(shots[0].picture.astype(int) - RAMP).mean() < 2
    assert np.abs(shots[0].chroma.astype(int) - 128).max() <= 1
    assert [shot.time_s for shot in shots] == pytest.approx(np.arange(25) / 8.3, abs=0.6 / 30)


def test_ten_bit_video_is_not_stretched_and_a_burst_is_thinned(tmp_path):
    dull = RAMP // 2 + 60
    with av.open(tmp_path / "clip.mp4", "w") as container:
        stream = container.add_stream("h264", rate=30, options={"bf": "0"})
        codec = stream.codec_context
        codec.height, codec.width, codec.pix_fmt = *RAMP.shape, "yuv420p10le"
        for tick in [*range(30), 300, 301]:
            frame = av.VideoFrame.from_ndarray(dull, "gray")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    shots = list(open_source(tmp_path / "clip.mp4", fps=5))
    assert [shot.time_s for shot in shots] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 10])
    assert np.abs(shots[0].picture.astype(int) - dull).mean() < 2


def test_a_video_that_was_cut_short_says_so(tmp_path):
    path = write_video(tmp_path / "clip.mp4", codec="mpeg4", movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    with pytest.raises(UserError, match=r"clip\.mp4 is (cut short|damaged) after"):
        list(open_source(path))


@pytest.mark.parametrize("name", ["clip.mp4", "notes.txt", "empty.avi"])
def test_what_is_no_video_is_refused(tmp_path, name):
    (tmp_path / name).write_text("" if "empty" in name else "1,2,3\n" * 500)
    with pytest.raises(UserError, match="is not a picture or a video"):
        open_source(tmp_path / name)


def test_a_video_that_asks_to_be_turned_is_upright(tmp_path):
    with av.open(tmp_path / "phone.MOV", "w") as container:
        stream = container.add_stream("h264", rate=30)
        stream.codec_context.height, stream.codec_context.width = RAMP.shape
        stream.set_display_rotation(90)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(RAMP, "gray")), *stream.encode()])
    (shot,) = open_source(tmp_path / "phone.MOV")
    assert np.abs(shot.picture.astype(int) - cv2.rotate(RAMP, cv2.ROTATE_90_COUNTERCLOCKWISE)).mean() < 2
