"""Lets the same pages be read in the repository and on the site."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

_OUTSIDE = re.compile(r"\[([^\]]+)\]\((?:\.\./)+([^)#]+)\)")


def on_files(files: Files, config: Any) -> Files:
    """The README is the home page, and the changelog is a page too."""
    for name, page in (("README.md", "index.md"), ("CHANGELOG.md", "CHANGELOG.md")):
        text = Path(config.docs_dir).with_name(name).read_text(encoding="utf-8")
        from_docs = re.sub(r"\]\((?!https?:|#)", "](../", text).replace("](../docs/", "](")
        files.append(File.generated(config, page, content=from_docs))
    return files


def on_page_markdown(markdown: str, config: Any, **_: Any) -> str:
    """The site does not hold the repository's other files, so a link to one becomes its path."""

    def as_path(link: re.Match[str]) -> str:
        text, path = link.groups()
        if Path(config.docs_dir, path).exists() and path.endswith(".md"):
            return link[0]
        return f"`{path}`" if text.strip("`/") in path else f"{text} (`{path}`)"

    return _OUTSIDE.sub(as_path, markdown.replace("](../CHANGELOG.md", "](CHANGELOG.md"))
