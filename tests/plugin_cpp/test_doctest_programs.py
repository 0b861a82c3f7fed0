import re
import subprocess

import pytest

from thermocount.checks import cpp_tests


def pytest_generate_tests(metafunc):
    by_arch = cpp_tests.folders_by_arch(metafunc.config.getoption("--long"))
    metafunc.parametrize(("arch", "folder"), [(arch, folder) for arch in by_arch for folder in by_arch[arch]])


def test_cpp(arch, folder, long, tmp_path):
    done = subprocess.run(
        cpp_tests.command(folder, arch, long), cwd=tmp_path, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
    assert re.search(r"assertions: +[1-9]", done.stdout)
