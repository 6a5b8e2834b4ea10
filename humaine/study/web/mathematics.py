"""LaTeX in Markdown, typeset as MathML. Browsers draw that themselves, with no script or font."""

import html
import re
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

_LONGEST = 2000
# A formula holds no code, no empty line, and no opening of another formula.
_ANY = rf"(?:(?!\n\s*\n|(?<!\\)\\[(\[])[^`]){{1,{_LONGEST}}}?"
# "\[1\]" and "\[sic\]" are escaped brackets.
_DISPLAYED = rf"\$\$(?P<dollars>{_ANY})\$\$|\\\[(?!\w+\\\])(?P<brackets>{_ANY})\\\]"
# Pandoc's rule, by which "$5 to $10" is money: no space inside a dollar sign, and no digit after.
_DOLLARS = rf"(?<![\w$])\$(?!\s)(?P<dollar>[^$`\n]{{1,{_LONGEST}}})(?<!\s)\$(?!\d)"
_FORMULA = re.compile(rf"{_DISPLAYED}|\\\((?P<round>{_ANY})\\\)|{_DOLLARS}")
_CODE_OR_DISPLAYED = re.compile(
    rf"(?P<code>(?P<fence>`+|~~~).*?(?:(?P=fence)|\Z))|{_DISPLAYED}", re.S
)

# Commands such as \href and \style make attributes that could lead elsewhere or restyle the page.
_ATTRIBUTES = {
    "display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "accentunder",
    "linethickness", "columnalign", "movablelimits", "scriptlevel", "lspace", "rspace", "width",
}  # fmt: skip


def typeset_mathematics(parser: MarkdownIt) -> None:
    """Teach a parser the four ways in which models set off a formula."""
    parser.core.ruler.before("block", "formula_lines", _join_lines)
    parser.inline.ruler.before("escape", "formula", _formula)


def _join_lines(state: StateCore) -> None:
    """Put each formula on one line, or a line of it such as "- x" would begin a list."""

    def joined(found: re.Match[str]) -> str:
        if found["code"] or not _is_mathematics(found):
            return found[0]
        return re.sub(r"\n[> ]*", " ", found[0])

    state.src = _CODE_OR_DISPLAYED.sub(joined, state.src)


def _is_mathematics(found: re.Match[str]) -> bool:
    """Dollar signs also stand in prices, and for them, as in "Cafe ($$) or bistro ($$)"."""
    inside = found[found.lastgroup or 0].strip()
    if not found[0].startswith("$") or re.search(r"[\\=^_]", inside):
        return True
    prose = " " in inside and re.search(r"[^\W\d]{2}", inside)
    return bool(re.search(r"\w", inside)) and not prose and not re.search(r"^\)|\n", inside)


def _formula(state: StateInline, silent: bool) -> bool:
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if found is None or not _is_mathematics(found):
        return False
    if not silent:
        displayed = found.lastgroup in ("dollars", "brackets")
        mathml = _mathml(found[found.lastgroup or 0], displayed)
        state.push("html_inline" if mathml else "text", "", 0).content = mathml or found[0]
    state.pos = found.end()
    return True


def _mathml(latex: str, displayed: bool) -> str | None:
    """The formula as MathML, or None if it is not one."""
    if re.search(r"\\(?:def|let|(?:re)?newcommand|newenvironment)\b", latex):
        return None  # A macro that calls itself could be expanded for ever.
    # The converter knows these environments only by their other names.
    latex = latex.replace("{aligned}", "{align*}").replace("{gathered}", "{matrix}")
    try:
        formula = convert_to_element(latex, display="block" if displayed else "inline")
    except Exception:  # The converter's errors share no class.
        return None
    for element in formula.iter():
        element.attrib = {name: value for name, value in element.items() if name in _ATTRIBUTES}
        element.text = html.unescape(element.text or "")  # It writes symbols as entities.
    return tostring(formula, encoding="unicode", short_empty_elements=False)
