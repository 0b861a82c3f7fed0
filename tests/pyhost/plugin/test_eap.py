import gzip
import io
import json
import subprocess
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thermocount.errors import UserError
from thermocount.plugin import eap
from thermocount.plugin.manifest import file_name, our_manifest, setup

FILES = {"thermocount": b"\x7fELF", "LICENSE": b"licence", "model/a.bin": b"weights", "html/index.html": b"<p>"}


def members(package):
    with tarfile.open(fileobj=io.BytesIO(package)) as tar:
        return [(member, tar.extractfile(member).read() if member.isfile() else None) for member in tar]


def written(folder, content):
    path = folder / "a.eap"
    path.write_bytes(content)
    return path


def test_a_real_package_is_reproduced_from_its_manifest(shared_data, tmp_path):
    golden = shared_data / "acap" / "reference-eap-armv7hf"
    listing = [line.split() for line in (golden / "members.txt").read_text().splitlines()]
    page = [line[-1] for line in listing if line[-1].startswith("html/") and line[0][0] == "-"]
    given_files = [*reversed(page), "settings/settings.json", "LICENSE", "settings/events.json", "base"]
    manifest = json.loads((golden / "manifest.json").read_text())

    package = eap.pack(manifest, dict.fromkeys(given_files, b"x"))

    contents = {member.name: content for member, content in members(package)}
    for name in ("package.conf", "param.conf", "cgi.conf", "manifest.json"):
        assert contents[name] == (golden / name).read_bytes(), name
    by_gnu_tar = subprocess.check_output(["tar", "tvzf", written(tmp_path, package)], text=True)
    ours = [line.split() for line in by_gnu_tar.splitlines()]
    assert [(line[1], line[-1]) for line in ours] == [(line[1], line[-1]) for line in listing]
    # The reference took a group's write bit from its author's disk.
    assert [line[0] for line in ours] == [line[0][:5] + "-" + line[0][6:] for line in listing]
    assert file_name(manifest) == "Base_4_5_0_armv7hf.eap"


def test_the_gzip_header_has_no_name_or_time():
    assert eap.pack(our_manifest("armv7hf"), FILES)[3:8] == bytes(5)


def test_members_share_one_time_which_changes_with_the_page():
    def times(files):
        return {member.mtime for member, _ in members(eap.pack(our_manifest("armv7hf"), files))}

    assert len(times(FILES)) == 1
    assert times(FILES) != times(FILES | {"html/index.html": b"<b>"})


def test_the_default_schema_installs_on_axis_os_11_11():
    manifest = our_manifest("aarch64")
    assert manifest["schemaVersion"] == "1.7.0"
    assert setup(manifest)["embeddedSdkVersion"] == "3.0"
    assert not {"vendorId", "compatibleOsVersions"} & setup(manifest).keys()
    assert "deepLearningProcessor" not in manifest["resources"]


def test_a_vendor_id_gives_schema_2():
    manifest = our_manifest("aarch64", vendor="Example Ltd", vendor_id="1234567890")
    assert manifest["schemaVersion"] == "2.0.0"
    assert "embeddedSdkVersion" not in setup(manifest)
    assert setup(manifest)["vendor"] == "Example Ltd"
    assert setup(manifest)["vendorId"] == "1234567890"
    assert setup(manifest)["compatibleOsVersions"] == [{"min": "12.10", "max": "13"}]
    assert manifest["resources"]["deepLearningProcessor"] == {"enabled": True, "required": False}


@pytest.mark.parametrize("options", [{"vendor": 'a"b'}, {"vendor": "$HOME"}, {"vendor": ""}, {"vendor_id": "12345"}])
def test_a_vendor_that_would_break_package_conf_is_refused(options):
    with pytest.raises(UserError, match="vendor"):
        our_manifest("armv7hf", **options)


def test_a_signed_package_unpacks(tmp_path):
    package = written(tmp_path, eap.pack(our_manifest("armv7hf"), FILES) + b"signature" * 100)
    assert eap.unpack(package, tmp_path / "app") == our_manifest("armv7hf")
    assert {name: (tmp_path / "app" / name).read_bytes() for name in FILES} == FILES
    assert (tmp_path / "app" / "thermocount").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("name", ["../outside", "/outside"])
def test_a_member_outside_the_package_is_refused(name, tmp_path):
    package = written(tmp_path, eap.pack(our_manifest("armv7hf"), FILES | {name: b"x"}))
    with pytest.raises(UserError, match="not a plain file inside"):
        eap.read(package)


def test_a_package_too_large_for_a_camera_is_refused(tmp_path):
    with pytest.raises(UserError, match="over 90 MB"):
        eap.read(written(tmp_path, gzip.compress(bytes(eap.MAX_UNPACKED_BYTES + 1), 1)))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.data())
def test_a_damaged_package_is_refused_or_reads_the_same(tmp_path_factory, data):
    whole = eap.pack(our_manifest("armv7hf"), FILES)
    at = data.draw(st.integers(0, len(whole) - 1))
    damaged = data.draw(st.sampled_from([whole[:at], whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]]))
    try:
        _, files = eap.read(written(tmp_path_factory.getbasetemp(), damaged))
    except UserError as error:
        assert "not a valid .eap" in str(error)
    else:
        assert FILES.items() <= files.items()
