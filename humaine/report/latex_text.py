"""Users' text, spelled so that LaTeX prints it and runs none of it."""

import re
import unicodedata

from humaine.report.text import one_line

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_SYMBOLS = {
    "≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "±": "pm", "×": "times", "∞": "infty",
    "→": "rightarrow", "←": "leftarrow", "ς": "varsigma",
}  # fmt: skip

# All but what pdfLaTeX sets with no package, which is most of Latin-1 and Latin Extended-A.
NEEDS_FONT = re.compile("[^\n -~\xa0-\u017e–—‘’“”…€†]|[«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų]")


def _greek(letter: str) -> str:
    """LaTeX's name for a Greek letter."""
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return name.capitalize() if letter.isupper() else name.lower()


# Styler's own escaping leaves brackets, dashes, <, >, | and all of Unicode as they are.
_SPELLINGS = str.maketrans(
    {letter: rf"\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # After \\, these would start an argument.
    | {letter: rf"$\{name}$" for letter, name in _SYMBOLS.items()}
    | {letter: rf"$\{_greek(letter)}$" for letter in _GREEK}
    | {
        "−": "$-$",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


def escaped(text: object) -> str:
    """One line of LaTeX that prints as `text`."""
    line = unicodedata.normalize("NFC", one_line(text))
    return re.sub("-(?=-)", "-{}", line.translate(_SPELLINGS))  # Two hyphens would make a dash.
