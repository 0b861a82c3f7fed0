import subprocess
import sys
from pathlib import Path

import pytest

from command_line import thermocount
from thermocount.paths import SOURCES
from thermocount.tasks import namespace

BIN = Path(sys.executable).parent


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("thermocount build-plugin --arch mips", 'no architecture "mips"'),
        ("invoke build-plugin --toolchain yocto", 'no toolchain "yocto"'),
        ("thermocount logs --host a --lines many", "needs a whole number, not 'many'"),
        ("thermocount lint --path absent", "absent: No such file"),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(command, message):
    program, *arguments = command.split()
    done = subprocess.run([BIN / program, *arguments], cwd=SOURCES, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert message in line


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("detct a.jpg", 'There is no command "detct". Did you mean detect?'),
        ("detect", "An argument is missing. Usage: thermocount detect SOURCE [OPTIONS]"),
        ("detect a.jpg b.jpg", '"b.jpg" is one argument too many. Usage: thermocount detect SOURCE [OPTIONS]'),
        ("detect a.jpg --modl x", "detect has no option --modl. Did you mean --model?"),
        ("detect --modl x a.jpg", "detect has no option --modl. Did you mean --model?"),
        ("detect a.jpg --min-confidence", "--min-confidence needs a value."),
        ("package --dry", "package has no option --dry. thermocount package --help lists them."),
    ],
)
def test_a_slip_on_the_command_line_is_named(command, message):
    assert thermocount(*command.split()).refusal == message


def test_help_lists_every_command_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", BIN / "thermocount", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"\n  {name} " in done.stdout for name in namespace.task_names)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "invoke" in imported
    assert not imported & {"numpy", "httpx", "rich", "torch", "cv2", "thermocount._core"}


def test_help_is_not_taken_for_a_positional_argument():
    assert "--lines" in subprocess.check_output([BIN / "thermocount", "logs", "--help"], text=True)


def test_help_tells_arguments_repeated_options_and_switches_apart():
    usage, *rows = thermocount("export", "--help").out.splitlines()
    assert usage == "Usage: thermocount export WEIGHTS [OPTIONS]"
    assert any(row.startswith("  --data VALUE") for row in rows)
    assert "--json VALUE" not in thermocount("deploy", "--help").out


def test_lint_reports_a_fault_from_each_python_tool(tmp_path):
    (tmp_path / "faulty.py").write_text("import os\ncount: int='many'\n")
    done = subprocess.run([BIN / "thermocount", "lint", "--path", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1
    assert all(finding in done.stdout for finding in ("F401", "reformatted", "[assignment]"))
