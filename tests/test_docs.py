"""The docs' examples print what they show, their links work, and the reference is current.

A page's Python blocks, and the `humaine` lines of its sh blocks, run in order in a scratch folder
that holds data/ and models/. A toml block that opens with ``# NAME.toml`` is written there first.
A text block right after an example is what that prints: see `shows`. A command whose program is
absent is left out, and its page then counts as skipped.
"""

import re
import runpy
import shlex
import shutil
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import humaine
from humaine.model import build
from humaine.spec import Priors, Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$(?:\n\n```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL)
ESTIMATE = re.compile(r"([-+]?\d+\.\d+|\d+(?=%)|(?<=about )\d+|(?<= )\d(?=-\d )|(?<= \d-)\d(?= ))")
IDLE = re.compile(r"[<>](?=\d+%)|(?<=\d),(?=\d{3})")
PROGRAMS = {"humaine judge ocr": "tesseract"}
REFERENCE = runpy.run_path(str(ROOT / "docs/tools/reference.py"))


def shows(printed, shown):
    """Whether the text is the same, but for spacing, ``...`` and Monte Carlo noise.

    Another platform may draw otherwise. So a decimal or a percentage may be off by 3 in its last
    place or by 2%, a number after "about" by a fifth, and an end of a range of ranks by 1. Words
    and other whole numbers must match.
    """
    printed, shown = (" ".join(IDLE.sub("", text).split()) for text in (printed, shown))
    parts = ESTIMATE.split(shown)
    words = (".*?".join(map(re.escape, re.split(r" ?\.\.\. ?", part))) for part in parts[::2])
    if not (found := re.fullmatch(r"([-+]?\d+(?:\.\d+)?)".join(words), printed)):
        return False
    for got, before, wanted, after in zip(
        found.groups(), parts[:-1:2], parts[1::2], parts[2::2], strict=True
    ):
        places = len(wanted.partition(".")[2])
        room = 3.01 * 10**-places if places or after.startswith("%") else 1
        share = 0.2 if before.endswith("about ") else 0.02
        if float(got) != pytest.approx(float(wanted), abs=room, rel=share):
            return False
    return True


@pytest.mark.parametrize(
    ("printed", "same"),
    [
        ("240 raters, 3,311 draws\n Fir  4.36 2-4  >99% ", True),
        ("240 raters, 900 draws Fir 4.30 2-3 98%", True),
        ("241 raters, 900 draws Fir 4.34 2-4 99%", False),
        ("240 raters, 900 draws Elm 4.34 2-4 99%", False),
        ("240 raters, 900 draws Fir 4.50 2-4 99%", False),
        ("240 raters, 900 draws Fir -4.34 2-4 99%", False),
        ("240 raters, 900 draws Fir 4.34 2-6 99%", False),
        ("240 raters, 900 draws Fir 4.34 2-4 90%", False),
        ("240 raters, 900 draws Fir 4.34 2-4 99% and more", False),
    ],
)
def test_only_noise_is_forgiven(printed, same):
    assert shows(printed, "240 raters, ... draws\nFir 4.34 2-4 99%\n") == same


def examples(page):
    """(kind, text, what it is shown to print) of each block or command that runs."""
    for kind, text, shown in BLOCK.findall(page.read_text(encoding="utf-8")):
        if kind == "python" or (kind == "toml" and re.match(r"# \S+\.toml\n", text)):
            yield kind, text, shown
        elif kind == "sh":
            lines = text.replace("\\\n", "").splitlines()
            for line in (line for line in lines if line.startswith("humaine ")):
                yield kind, line, shown * (line == lines[-1])


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_print_what_they_show(page, cli, capsys, tmp_path, monkeypatch):
    for folder in ("data", "models"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(build, "TERMS", [*build.TERMS])  # One page adds a term.
    warnings.simplefilter("ignore", humaine.HumaineWarning)
    names, left_out = {"__name__": "docs"}, []
    for kind, text, shown in examples(page):
        absent = [p for c, p in PROGRAMS.items() if text.startswith(c) and not shutil.which(p)]
        if absent:
            left_out.append(f"`{text}` needs {absent[0]}")
            continue
        if kind == "toml":
            Path(text.split()[1]).write_text(text, encoding="utf-8")
            continue
        if kind == "python":
            exec(compile(text, page.name, "exec"), names)
            printed = capsys.readouterr().out
        else:
            run = cli(*shlex.split(text, comments=True)[1:])
            assert run.status == 0, f"{text}\n{run.err}"
            printed = run.out
        assert not shown or shows(printed, shown), f"{text}\nprints\n{printed}\nand not\n{shown}"
    plt.close("all")
    if left_out:
        pytest.skip(f"the other examples ran, but {'; '.join(left_out)}")


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/reference/*.md"))],
    ids=lambda p: str(p.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_every_page_is_in_the_sites_menu():
    listed = re.findall(r"[\w/-]+\.md$", (ROOT / "mkdocs.yml").read_text("utf-8"), re.MULTILINE)
    pages = {page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/**/*.md")}
    assert pages - set(listed) == set()


def test_the_reference_is_current():
    stale = [
        name
        for name, text in REFERENCE["pages"]().items()
        if (ROOT / "docs/reference" / name).read_text(encoding="utf-8") != text
    ]
    assert not stale, "Run `make reference`, and commit what it writes."


def test_every_setting_is_documented():
    rows = re.findall(r"^\| (.*?) \|", prose(ROOT / "docs/reference/settings.md"), re.MULTILINE)
    listed = set(re.findall(r"`(\w+)`", " ".join(rows)))
    assert {*humaine.Spec.model_fields, *Priors.model_fields} - listed == set()


def test_a_setting_without_a_description_stops_the_build():
    class Partly(Settings):
        """Two settings.

        Attributes
        ----------
        told
            This one is described.
        """

        told: int = 1
        untold: int = 2

    with pytest.raises(ValueError, match="untold"):
        REFERENCE["settings"](Partly)
