import subprocess
import zipfile

from thermocount.paths import SOURCES


def test_the_user_has_no_privileges_no_checkout_and_no_pytorch(installed_thermocount):
    script = f'id -u; ls venv/lib/*/site-packages; test ! -e "{SOURCES}/pyproject.toml"'
    user, *packages = subprocess.check_output(installed_thermocount.command("sh", "-c", script), text=True).split()
    assert user != "0"
    assert "thermocount" in packages and "torch" not in packages


def test_the_wheel_carries_the_core_the_model_and_the_sources(installed_thermocount):
    names = zipfile.ZipFile(installed_thermocount.wheel).namelist()
    assert sum(name.endswith(".so") for name in names) == 1
    for name in ("weights/detector.tflite", "sources/plugin_cpp/app/main.cpp", "sources/toolchain/Dockerfile"):
        assert f"thermocount/{name}" in names


def test_another_user_in_another_folder_builds_the_same_package(installed_thermocount, eap):
    written = subprocess.check_output([*installed_thermocount, "package"], text=True).strip()
    assert (installed_thermocount.home / written).read_bytes() == eap("armv7hf").read_bytes()


def test_a_command_that_needs_pytorch_says_how_to_get_it(installed_thermocount):
    done = subprocess.run([*installed_thermocount, "train", "--data", "."], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "[train]" in line
