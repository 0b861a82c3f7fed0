import functools
import os
import socket
from pathlib import Path

import pytest

from installed_wheel import InstalledWheel
from thermocount.paths import SOURCES
from thermocount.plugin.build import build

_DATA = Path(os.environ.get("THERMOCOUNT_DATA", SOURCES.parent / "shared" / "data")).resolve()


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="add soaks, peers and other slow checks")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture(scope="session")
def long(request):
    """True under --long, for checks that have a full and a short form."""
    return request.config.getoption("--long")


@pytest.fixture(scope="session")
def shared_data():
    """The data sets and recordings, which the repository does not hold."""
    if not _DATA.is_dir():
        pytest.skip(f"needs the data sets in {_DATA}; THERMOCOUNT_DATA names another folder")
    return _DATA


@pytest.fixture(scope="session")
def plugin():
    """plugin(arch) is the built plugin: its executable, stand-ins and glibc."""
    return functools.cache(build)


@pytest.fixture(scope="session")
def eap(tmp_path_factory):
    """eap(arch) is the default package."""
    from thermocount.plugin.package import package

    return functools.cache(lambda arch: package(arch, out=tmp_path_factory.mktemp("eap")))


@pytest.fixture(scope="session")
def installed_thermocount(tmp_path_factory):
    """`[*installed_thermocount, "run"]` is that command from a wheel. It can read the data sets."""
    return InstalledWheel(tmp_path_factory.mktemp("wheel"), visible=[_DATA])


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
