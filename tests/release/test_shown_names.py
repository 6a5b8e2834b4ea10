"""A program that follows the docs keeps working.

Every name that today's docs show exists. So does every name that release 0.2.0's docs showed,
which are in ``0.2.0/shown.txt``, unless ``CHANGELOG.md`` gives its upgrade step.
"""

import re
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

import pytest
from typer.main import get_command

import humaine
from humaine.cli import app

ROOT = Path(__file__).parents[2]
SHOWN = re.compile(
    r"(?<![\w/.-])(?:humaine(?:\.\w+)+|(?:fit|selector)\.[a-z_]+(?=\()|--[a-z][a-z-]+)"
)
FILES = (".toml", ".csv", ".py")
# Lines about other programs, and about the benchmarks.
NOT_OURS = re.compile(r"\b(?:pip|pytest|dask|pg_dump|pg_restore|python -m) .*")


def shown_names(root):
    """The Python names, methods and flags in the user docs of the checkout at `root`."""
    pages = [root / "README.md", *root.glob("docs/*.md")]
    about_the_project = {"architecture.md", "validation.md", "performance.md"}
    text = "\n".join(
        page.read_text("utf-8") for page in pages if page.name not in about_the_project
    )
    names = SHOWN.findall(NOT_OURS.sub("", text))
    return {name for name in names if not name.endswith(FILES)}


@cache
def flags(command):
    found = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    return found.union(["--help"], *map(flags, getattr(command, "commands", {}).values()))


def exists(name, program):
    if name.startswith("--"):
        return name in flags(program)
    owner, _, member = name.partition(".")
    if owner != "humaine":
        return hasattr({"fit": humaine.Fit, "selector": humaine.PairSelector}[owner], member)
    try:
        resolve_name(name)
    except (AttributeError, ImportError):
        return False
    return True


@pytest.fixture(scope="module")
def program():
    return get_command(app)


def test_what_the_docs_show_exists(program):
    assert [name for name in shown_names(ROOT) if not exists(name, program)] == []


def test_what_the_releases_docs_showed_exists_or_has_an_upgrade_step(program):
    released = (Path(__file__).with_name("0.2.0") / "shown.txt").read_text().split()
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    gone = [name for name in released if not exists(name, program)]
    assert [name for name in gone if f"`{name}" not in changelog] == []


@pytest.mark.parametrize("name", ["--no-such-flag", "fit.no_such_table", "humaine.judge.nothing"])
def test_a_name_that_is_gone_is_noticed(name, program):
    assert not exists(name, program)
