import os

import pytest

from command_line import thermocount
from thermocount.plugin import debian


@pytest.mark.parametrize(
    ("command", "named", "not_named"),
    [
        ("package", ["cmake", "dpkg-dev", "g++-arm-linux-gnueabihf"], "qemu-user"),
        ("run", ["cmake", "qemu-user"], "npm"),
    ],
)
def test_one_line_names_every_missing_package_before_any_build(tmp_path, monkeypatch, command, named, not_named):
    (tmp_path / "dpkg-query").write_text("#!/bin/sh\n")
    (tmp_path / "dpkg-query").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("THERMOCOUNT_INSTALL", raising=False)
    monkeypatch.chdir(tmp_path)
    debian.require.cache_clear()

    words = thermocount(command).refusal.split()

    assert {"apt-get", *named} <= set(words) and not_named not in words
