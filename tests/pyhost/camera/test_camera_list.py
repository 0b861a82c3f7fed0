import pytest

from thermocount.camera.address import parse_address
from thermocount.camera.camera_list import MAX_BYTES, Entry, read_camera_list
from thermocount.errors import UserError

CLEAN = "host,name,site\n10.0.0.1,Città,sites/a.json\n10.0.0.2:8443,,\n"


def read(folder, content):
    path = folder / "cameras.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_camera_list(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("host,name,site", '"IP address","NAME","Site file"'),
        "Cameras, north side\n,,\n\n" + CLEAN.replace("json\n", "json\n,,\n# spare\nhost,name,site\n") + "\n\n",
        "notes,site,host,name\npole 7,sites/a.json,10.0.0.1,Città\n,,10.0.0.2:8443",
    ],
)
def test_a_list_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read(tmp_path, content) == [Entry("10.0.0.1", "Città", tmp_path / "sites/a.json"), Entry("10.0.0.2:8443")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", 'no column headed "host"'),
        ("10.0.0.1,a.json\n", 'no column headed "host"'),
        ("host,site\n", "no cameras"),
        ("host,ip\na,10.0.0.1\n", "line 1: more than one column gives the host"),
        ("host,site\n,a.json\n", "line 2: The host is empty"),
        ("host\n10.0.0.1\n\nhttps://10.0.0.1/\n", "line 4: .* also on line 2"),
        ("host,name\n10.0.0.1,Piazza, nord\n", "line 2: more cells than headings"),
        ('host,name\n10.0.0.1,"Piazza\n10.0.0.2,Via\n', "line 2: a quotation mark"),
        ("host,password\n10.0.0.1,hunter2\n", "line 2: Keep passwords out"),
        ("host\nroot:hunter2@10.0.0.1\n", "line 2: .* must not hold a login"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        pytest.param(bytes(MAX_BYTES + 1), "over 2 MB", id="huge"),
    ],
)
def test_a_faulty_list_is_refused_by_its_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message) as refusal:
        read(tmp_path, content)
    assert "hunter2" not in str(refusal.value)


def test_an_unused_column_is_named(tmp_path, capsys):
    read(tmp_path, "host,stie\n10.0.0.1,a.json\n")
    assert "'stie'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" 10.0.0.1 ", "https://10.0.0.1"),
        ("HTTP://Camera.Example:80/camera/index.html#/apps", "http://camera.example"),
        ("[fd00::1]:8443", "https://[fd00::1]:8443"),
    ],
)
def test_an_address_may_be_copied_from_a_browser(typed, meant):
    assert str(parse_address(typed)) == meant


@pytest.mark.parametrize("typed", ["", "a b", "a..b", "rtsp://a", "a:99999", "192168090", "10.0.1", "10.0.0.010"])
def test_what_is_not_an_address_is_refused(typed):
    with pytest.raises(UserError, match="address"):
        parse_address(typed)
