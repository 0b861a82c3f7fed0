"""The manual's links and command lines, against the files and commands that exist."""

import re
import shlex

import pytest
from invoke.parser import Parser

from thermocount.paths import SOURCES, WEIGHTS
from thermocount.tasks import namespace

PAGES = [*SOURCES.glob("*.md"), *SOURCES.glob("docs/*.md"), WEIGHTS / "README.md"]
every_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(SOURCES)))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / name if name else page
        assert linked.exists(), name
        assert not anchor or anchor in anchors(linked), f"{name}#{anchor}"


def test_command_lines_use_commands_and_options_that_exist():
    manual = "\n".join(page.read_text("utf-8") for page in PAGES)
    lines = re.findall(r"^ *\./inv ([^>\n]+)", manual, re.MULTILINE)
    assert len(lines) > 30
    for line in lines:
        assert len(Parser(namespace.to_contexts()).parse_argv(shlex.split(line, comments=True))) == 1, line


def test_the_readme_lists_every_page():
    readme = (SOURCES / "README.md").read_text("utf-8")
    assert not [page.name for page in SOURCES.glob("docs/*.md") if f"(docs/{page.name}" not in readme]
