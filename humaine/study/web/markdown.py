"""Markdown as HTML that can run nothing and load nothing. Tags in the text stay text."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from humaine.study.web.mathematics import typeset_mathematics

# An image would call on another server, and a definition would swallow a line such as "[1]: x".
_PARSER = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20})
_PARSER.disable(["image", "reference"]).use(typeset_mathematics)

_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)


def rendered(text: str) -> Markup:
    tokens = _PARSER.parse(text)
    for block in tokens:
        for token in (block, *(block.children or ())):
            if token.type == "link_open":
                token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
            # A column's alignment. The pages' policy allows no inline style.
            if style := token.attrs.pop("style", None):
                token.attrs["class"] = str(style).removeprefix("text-align:")
    for opening, content in pairwise(tokens):
        if opening.type in ("td_open", "th_open"):
            _break_lines(content)
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _break_lines(cell: Token) -> None:
    """Markdown has no other way to break a line in a table's cell than the tag ``<br>``."""
    for token in cell.children or ():
        if token.type == "text":
            token.type = "html_inline"
            token.content = "<br>".join(map(escape, _BREAK.split(token.content)))
