import re

import pytest

from command_line import thermocount
from thermocount.errors import UserError
from thermocount.hub.config_file import load_config
from thermocount.paths import SOURCES

CITY = """\
time_zone = "Europe/Rome"
database = 'data/hub.db'

[mqtt]
url = "mqtt://broker.example"

[[florence]]
id = "ponte"
name = "Ponte di Santa Trìnita"
site = 'sites/ponte.json'

[[places]]
id = "signoria"
zones = [{camera = "accc8e012345", zone = "steps"}, {camera = "ponte"}]
crowding = {people = [100, 200, 300]}
"""


@pytest.fixture
def saved(tmp_path):
    folder = tmp_path / "la città"
    (folder / "sites").mkdir(parents=True)
    (folder / "sites/ponte.json").write_text("{}")

    def save(text, encoding="utf-8"):
        (folder / "HUB.toml").write_bytes(text.encode(encoding))
        return folder / "HUB.toml"

    return save


def test_paths_start_at_the_file_and_the_defaults_are_safe(saved):
    config = load_config(file := saved(CITY))
    assert config.database == f"sqlite:///{file.parent}/data/hub.db"
    assert config.florence[0].site == file.parent / "sites/ponte.json"
    assert (config.host, config.public_feed) == ("127.0.0.1", False)
    assert (config.retention.detections_days, config.retention.detections_gb) == (7, 10)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CITY.replace("\n", "\r\n"),
        CITY.replace("data/", "data\\").replace("sites/", "sites\\"),
        CITY.replace("accc8e012345", "AC:CC:8E:01:23:45"),
        CITY.replace("accc8e012345", "ACCC8E012345"),
        CITY.replace("Europe/Rome", "europe/rome ").replace("mqtt://", "MQTT://").rstrip(),
        CITY.replace("broker.example", "${BROKER}"),
    ],
)
def test_the_file_as_people_save_and_type_it_means_the_same(saved, text, monkeypatch):
    monkeypatch.setenv("BROKER", "broker.example")
    assert load_config(saved(text)) == load_config(saved(CITY))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('timezone = "UTC"', 'unknown key "timezone". Did you mean "time_zone"?'),
        ('[mqtt]\nURL = "mqtt://a"', 'mqtt has an unknown key "URL". Did you mean "url"?'),
        ('[mqtt]\nurl = "mqtt://a"\nsilent_s = 9', "belongs at the top of the file"),
        ("[mqtt]", 'mqtt needs the key "url"'),
        ('[mqtt]\nurl = "broker:1883"', "mqtt.url must be like mqtt://HOST"),
        ('[mqtt]\nurl = "mqtt://a:p@s#1@broker"', "# as %23"),
        ('[mqtt]\nurl = "mqtt://a"\ntopics = "thermocount/#"', "mqtt.topics[0] must be an MQTT topic with +"),
        ('[mqtt]\nurl = "mqtt://a"\npassword = 1234', 'mqtt.password must be text in "quotes"'),
        ('database = "mysql://a:p@s#1@db/x"', "database must be like postgresql://"),
        ('database = "postgresql:/a:p@s#1@db/x"', "database must be like postgresql://"),
        ('database = "host=db password=p@s#1"', "database must be like postgresql://"),
        ('[[streams]]\nid = "a"\nsource = "rtsp:/a:p@s#1@camera"', "source must be like rtsp://"),
        ('[[streams]]\nid = "a"\nsource = "rtsp//a:p@s#1@camera"', "source must be like rtsp://"),
        ('[[streams]]\nid = "a"\nsource = "a:p@s#1@camera/live"', "source must be like rtsp://"),
        ('[[outputs]]\ntype = "webhook"\nurl = "http://127.0.0.300/"', "outputs[0].url has a mistake in its host"),
        ('[mqtt]\nurl = "mqtt://a"\npassword = "p@s#1"', "has a password but no username"),
        (f'[tokens]\nread = "{"p@s" * 6}"\nwrite = "{"p@s" * 6}"', "under both read and write"),
        ('[[places]]\nid = "a"\nzones = [{camera = "b"}, {camera = "b", zone = "c"}]', "would count twice"),
        ("database = 5", "database must be"),
        ('time_zone = "Florence"', 'time_zone must be a name such as "Europe/Rome"'),
        ("port = 70000", "port should be less than or equal to 65535"),
        ('port = "web"', "port must be a whole number"),
        ('host = "0.0.0.0"', "[tokens] needs a read or write token"),
        ('[tokens]\nread = "p@s#1"', "tokens.read[0] needs 16 or more"),
        ('[streams]\nid = "a"', "streams must be a list. For a table, write [[double brackets]]"),
        ('[[streams]]\nid = "a"', 'streams[0] needs the key "source"'),
        ('[[streams]]\nid = "a"\nsource = "simulated"\n' * 2, 'the camera id "a" twice'),
        ('[[streams]]\nid = "Piazza nord"', "streams[0].id must be up to 64 plain letters"),
        ('[[streams]]\nid = "a"\nsource = "absent.mp4"', "absent.mp4, which does not exist"),
        ('[[streams]]\nid = "a"\nsource = "clips\\new.mp4"', "backslash inside double quotes"),
        ('[[streams]]\nid = "a"\nsite = "C:\\Users\\a.json"', "'single quotes'"),
        ('[[florence]]\nid = "a"', "needs the broker's url"),
        ('[mqtt]\nurl = "mqtt://a"\n[[florence]]\nid = "a"\n[[florence]]\nid = "b"', "Florence topic"),
        ('[[places]]\nid = "a"', "places[0] needs zones or lines"),
        ('[[places]]\nid = "a"\nzones = [{camera = "b"}]\ncrowding.people = [3, 2, 1]', "crowding.people"),
        ('[[places]]\nid = "a"\nzones = [{camera = "b"}]\ncrowding.per_m2 = [1, 2, 3]', "needs crowding.area_m2"),
        ('[[outputs]]\ntype = "kafka"', 'outputs[0] needs a type of "mqtt"'),
        ('[[outputs]]\ntype = "webhook"', 'outputs[0] needs the key "url"'),
        ('[[outputs]]\ntype = "webhook"\nurl = "http://a"\ntoken = "é"', "outputs[0].token"),
        ('[[outputs]]\ntype = "orion"\nurl = "http://a"\nservice = "la città"', "outputs[0].service has characters"),
        ("host = \u201clocalhost\u201d", "straight quotes"),
        ("port =\u00a08000", "no-break space"),
        ("public_feed = True", "true and false are in lower case"),
        ("silent_s = 1,5", "decimals with a point"),
        ('host = "${UNSET_BY_ANYONE}"', "variable UNSET_BY_ANYONE is not set"),
        pytest.param("a = " + "[" * 100_000, "nested too deeply", id="nested"),
        pytest.param("a" + ".a" * 200_000 + " = 1", "nested too deeply", id="dotted"),
        pytest.param("#" * 2_000_001, "over 2 MB", id="large"),
    ],
)
def test_each_mistake_is_one_line_with_its_cause_and_no_password(saved, text, cause):
    with pytest.raises(UserError) as refusal:
        load_config(saved(text))
    (line,) = str(refusal.value).splitlines()
    assert "HUB.toml: " in line and cause in line and "p@s" not in line


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(saved, encoding):
    assert "not UTF-8" in thermocount("serve", "--config", saved(CITY, encoding)).refusal


def test_the_manuals_examples_are_valid(saved, monkeypatch):
    examples = re.findall(r"```toml\n(.*?)```", (SOURCES / "docs/hub.md").read_text(), re.DOTALL)
    for name in re.findall(r"\$\{(\w+)\}", "".join(examples)):
        monkeypatch.setenv(name, "a-secret-of-some-length")
    config = load_config(saved("\n".join(examples)))
    assert config.places and {output.type for output in config.outputs} == {"mqtt", "orion", "snap4city", "webhook"}
