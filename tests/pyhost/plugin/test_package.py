import json
import ssl
import subprocess

import pytest

from thermocount.errors import UserError
from thermocount.paths import SHIPPED_MODEL, SOURCES, WEIGHTS
from thermocount.plugin import eap as eap_file
from thermocount.plugin.package import package


@pytest.mark.parametrize(("arch", "machine"), [("armv7hf", "hard-float ABI"), ("aarch64", "AArch64")])
def test_the_package_holds_what_a_camera_needs_in_5_mb(eap, tmp_path, arch, machine):
    assert eap(arch).stat().st_size <= 5_000_000
    eap_file.unpack(eap(arch), tmp_path)
    header = subprocess.check_output(["readelf", "--file-header", "--program-headers", "-W", tmp_path / "thermocount"])
    assert machine.encode() in header
    assert b"Position-Independent Executable" in header
    assert b" RWE " not in header
    assert (tmp_path / "model" / "detector.tflite").read_bytes() == SHIPPED_MODEL.read_bytes()
    assert (tmp_path / "html" / "index.html").is_file()
    assert len(ssl.create_default_context(cafile=tmp_path / "roots.pem").get_ca_certs()) > 100


def test_every_library_has_its_notice(eap):
    licence = eap_file.read(eap("armv7hf"))[1]["LICENSE"].decode()
    for text in ("Apache License", "Eclipse Public License", "OpenSSL Project", "Sergey Lyubka", "Niels Lohmann"):
        assert text in licence
    for text in ("Independent JPEG Group", "Richard Hipp", "Chart.js Contributors", "Mozilla Public License"):
        assert text in licence


def test_packaging_again_gives_the_same_bytes_and_no_path_of_this_machine(eap, tmp_path):
    assert package("armv7hf", out=tmp_path).read_bytes() == eap("armv7hf").read_bytes()
    for name, content in eap_file.read(eap("armv7hf"))[1].items():
        assert bytes(SOURCES) + b"/" not in content and b"site-packages" not in content, name


def test_a_site_file_goes_in_without_its_passwords(tmp_path):
    site = tmp_path / "site.json"
    site.write_text(json.dumps({"name": "Piazza", "mqtt": {"url": "mqtt://counter:hunter2@broker.example"}}))
    _, files = eap_file.read(package("armv7hf", site=site, out=tmp_path))
    assert json.loads(files["site.json"])["name"] == "Piazza"
    assert not any(b"hunter2" in content for content in files.values())


def test_a_bad_model_or_site_file_leaves_no_package(tmp_path):
    (tmp_path / "cut.tflite").write_bytes(SHIPPED_MODEL.read_bytes()[:5000])
    (tmp_path / "site.json").write_text("{")
    for option, path in [
        ("model", tmp_path / "absent.tflite"),
        ("model", tmp_path / "cut.tflite"),
        ("model", WEIGHTS / "detector.onnx"),
        ("site", tmp_path / "site.json"),
    ]:
        with pytest.raises(UserError, match=path.name):
            package("armv7hf", out=tmp_path / "out", **{option: path})
    assert not (tmp_path / "out").exists()
