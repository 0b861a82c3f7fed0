"""Builds and uses toolchain/Dockerfile with Buildah, which needs root but no Docker engine."""

import os
import shutil
import subprocess

import pytest

from thermocount.errors import UserError
from thermocount.paths import BUILDS
from thermocount.plugin.build import build
from thermocount.plugin.package import package

DOCKER_ON_BUILDAH = """#!/bin/sh
set -eu
command=$1
shift
case $command in
  build) exec buildah bud --pull-never "$@" ;;
  run)
    shift # --rm
    options=
    while [ "${1#--}" != "$1" ]; do options="$options $1"; shift; done
    [ -s "$0.container" ] || buildah from --pull-never "$1" >"$0.container"
    shift
    exec buildah run $options "$(cat "$0.container")" -- "$@" ;;
esac
"""


def install_docker(folder, monkeypatch, script):
    (folder / "docker").write_text(script)
    (folder / "docker").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


@pytest.mark.long
def test_the_container_gives_the_same_package_as_the_native_toolchain(eap, tmp_path, monkeypatch):
    storage = tmp_path / "storage.conf"
    storage.write_text(f'[storage]\ndriver = "vfs"\ngraphroot = "{tmp_path}/images"\nrunroot = "{tmp_path}/run"\n')
    monkeypatch.setenv("CONTAINERS_STORAGE_CONF", str(storage))
    monkeypatch.setenv("BUILDAH_ISOLATION", "chroot")
    install_docker(tmp_path, monkeypatch, DOCKER_ON_BUILDAH)
    base = tmp_path / "base"
    subprocess.run(["debootstrap", "--variant=minbase", "bookworm", base], check=True)
    # Debian's own image has the security updates too.
    with (base / "etc/apt/sources.list").open("a") as sources:
        sources.write("deb http://deb.debian.org/debian-security bookworm-security main\n")
    container = subprocess.check_output(["buildah", "from", "scratch"], text=True).strip()
    subprocess.run(["buildah", "add", container, base, "/"], check=True)
    subprocess.run(["buildah", "commit", "--rm", container, "docker.io/library/debian:12"], check=True)
    shutil.rmtree(BUILDS / "armv7hf-docker", ignore_errors=True)

    try:
        assert package("armv7hf", out=tmp_path, toolchain="docker").read_bytes() == eap("armv7hf").read_bytes()
    finally:
        shutil.rmtree(tmp_path / "images")


def test_an_engine_that_does_not_answer_gives_one_line(tmp_path, monkeypatch):
    install_docker(tmp_path, monkeypatch, "#!/bin/sh\nexit 1\n")
    with pytest.raises(UserError, match="engine does not answer"):
        build("armv7hf", "docker")
