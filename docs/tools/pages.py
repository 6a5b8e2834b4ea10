"""Copies the manual's pages into build/manual, where `make docs` builds the site from them.

The pages are written to be read in the repository. The site holds nothing outside docs/ but the
README, which is its home page, and the changelog, so the links are adapted on the way.
"""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
STAGE = ROOT / "build" / "manual"
FROM_THE_ROOT = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "CHANGELOG.md"}

_LINK = re.compile(r"\[(?P<text>[^\]]+)\]\((?!https?:|#)(?P<file>[^)#\s]+)(?P<anchor>#[^)\s]*)?\)")


def place_on_site(file: Path) -> Path | None:
    """Where a file of the repository is on the site, if it is there at all."""
    if file in FROM_THE_ROOT:
        return Path(FROM_THE_ROOT[file])
    if file.is_relative_to(DOCS) and not file.is_relative_to(DOCS / "tools"):
        return file.relative_to(DOCS)
    return None


def for_site(page: Path, place: Path) -> str:
    """The page's text. A link to a file that the site does not hold becomes that file's path."""
    to_top = "../" * (len(place.parts) - 1)

    def adapt(link: re.Match[str]) -> str:
        text = link["text"]
        target = (page.parent / link["file"]).resolve()
        if target_place := place_on_site(target):
            return f"[{text}]({to_top}{target_place.as_posix()}{link['anchor'] or ''})"
        path = target.relative_to(ROOT).as_posix()
        return f"`{path}`" if text.strip("`/") in path else f"{text} (`{path}`)"

    return _LINK.sub(adapt, page.read_text(encoding="utf-8"))


def main() -> None:
    shutil.rmtree(STAGE, ignore_errors=True)
    shutil.copytree(DOCS, STAGE, ignore=shutil.ignore_patterns("tools"))
    for page in (*FROM_THE_ROOT, *DOCS.rglob("*.md")):
        if place := place_on_site(page):
            (STAGE / place).write_text(for_site(page, place), encoding="utf-8")


if __name__ == "__main__":
    main()
