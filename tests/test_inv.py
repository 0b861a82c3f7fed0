"""./inv and the installer of Debian packages, with recorders in place of the programs that they call."""

import os
import shutil
import subprocess

import pytest

from thermocount.paths import SOURCES


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "a checkout"
    shutil.copytree(SOURCES / "toolchain", root / "toolchain")
    for name in ("inv", "pyproject.toml"):
        shutil.copy(SOURCES / name, root)
    for name in ("pip", "thermocount"):
        script(root / ".venv/bin" / name, f'echo "{name} $*" >>"$CALLS"')
    return root


def calls_of(folder, *command):
    calls = folder / "calls"
    calls.write_text("")
    environment = os.environ | {"CALLS": str(calls), "PATH": f"{folder}/bin:{os.environ['PATH']}"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout == ""
    return calls.read_text(), done.stderr


def test_packaging_never_installs_pytorch_and_a_second_run_installs_nothing(checkout):
    calls, said = calls_of(checkout, checkout / "inv", "package", "--arch", "aarch64")
    assert calls.count("pip install") == 1 and "[train]" not in calls
    assert "Installing" in said
    assert calls_of(checkout, checkout / "inv", "package") == ("thermocount build-extension\nthermocount package\n", "")


def test_an_extra_is_installed_when_needed_and_again_when_the_list_changes(checkout):
    assert "[train]" not in calls_of(checkout, checkout / "inv", "train", "--help")[0]
    assert "[train]" in calls_of(checkout, checkout / "inv", "train")[0]
    assert "pip" not in calls_of(checkout, checkout / "inv", "train")[0]
    with (checkout / "pyproject.toml").open("a") as project:
        project.write("# changed\n")
    assert "[train]" in calls_of(checkout, checkout / "inv", "train")[0]


def test_the_benchmark_installs_what_downloads_the_peers_networks_only_for_them(checkout):
    assert "[train]" not in calls_of(checkout, checkout / "inv", "bench", "--help", "--peers")[0]
    assert "[train]" not in calls_of(checkout, checkout / "inv", "bench")[0]
    assert "[train]" in calls_of(checkout, checkout / "inv", "bench", "--peers")[0]


def test_a_python_that_is_too_old_gets_one_line_and_no_environment(checkout):
    shutil.rmtree(checkout / ".venv")
    script(checkout / "bin/python3", "exit 1")
    script(checkout / "bin/dpkg-query", "printf 'installed %s\\n' python3 python3-venv python3-dev")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        calls_of(checkout, checkout / "inv", "run")
    (line,) = failure.value.stderr.splitlines()
    assert "3.11 or later" in line and not (checkout / ".venv").exists()


@pytest.mark.parametrize(("user_id", "prefix"), [(0, ""), (1000, "sudo ")])
def test_only_missing_debian_packages_are_installed_with_sudo_if_not_root(checkout, user_id, prefix):
    script(checkout / "bin/id", f"echo {user_id}")
    script(checkout / "bin/dpkg-query", "echo installed clang-format; echo config-files clang-tidy")
    script(checkout / "bin/apt-get", 'echo "apt-get $*" >>"$CALLS"')
    script(checkout / "bin/sudo", 'printf "sudo " >>"$CALLS"; exec "$@"')

    calls, said = calls_of(checkout, "sh", checkout / "toolchain/install-packages.sh", "lint")

    assert said.startswith("Installing Debian packages") and said.endswith(": clang-tidy\n")
    install = calls.splitlines()[-1]
    assert install.startswith(f"{prefix}apt-get") and install.endswith("--no-install-recommends clang-tidy")
