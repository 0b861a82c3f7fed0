import pytest

from thermocount.data.mot import read_table
from thermocount.errors import UserError

CLEAN = "1,-1,10.5,20,12,30,0.9,-1,-1,-1\n2,-1,11,20,12,30,0.8,-1,-1,-1\n"


def read(tmp_path, text):
    (tmp_path / "det.txt").write_text(text, "utf-8")
    return read_table(tmp_path / "det.txt").tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n,,,\r\n"),
        "Camera 3, 4 May\nFrame,ID,bb_left,bb_top,bb_width,bb_height,conf\n" + CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", ", ").replace("10.5", '"1.05e1"'),
        "".join(reversed(CLEAN.splitlines(keepends=True))),
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, text):
    assert read(tmp_path, text) == [[1, -1, 10.5, 20, 22.5, 50, 0.9, 1], [2, -1, 11, 20, 23, 50, 0.8, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "3,-1,11,20", "line 3: expected numbers"),
        (CLEAN + "3,-1,nan,20,12,30,0.9", "line 3: the box"),
        (CLEAN + "3,-1,11,20,-12,30,0.9", "line 3: the box"),
        (CLEAN + "3,-1,11,20,12,30,90", "line 3: the confidence"),
        (CLEAN + "1e12,-1,11,20,12,30,0.9", "line 3: the frame"),
        ("frame,id,x1,y1,x2,y2,conf\n" + CLEAN, "line 1: the columns must be"),
        ("a shopping list\n", "has no rows"),
        pytest.param("1," * 100_000, "line 1: is too long", id="endless"),
    ],
)
def test_a_fault_is_named_by_its_line(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)
