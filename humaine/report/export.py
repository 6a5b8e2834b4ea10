"""Tables as Markdown and LaTeX, in which users' text stays text."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from humaine.api import Fit
from humaine.errors import HumaineWarning, InputError, listing
from humaine.report.captions import leaderboard_caption
from humaine.report.cells import Column, brief, columns_of, in_words
from humaine.report.latex_text import NEEDS_FONT, escaped
from humaine.report.outcomes import outcomes
from humaine.report.text import one_line

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!@]|(?<=\w):(?=\S)|(?<=www)\.")
_IS_LATEX = re.compile(r"\\|\$[^$]+\$")
_LONGEST_FLOAT = 45  # Rows that fit on a page.

# Widths are in ems, for the text of LaTeX's article class, 345 points wide, in its own font.
_LINE = 34.5
_TIGHT_LINE = 40.5
_SPACE = 1.2  # Between columns.
_TIGHT_SPACE = 0.6
_TIGHT = "\\footnotesize\\setlength{\\tabcolsep}{2.5pt}\n"
_NARROWEST_TEXT = 4.5
_ROOMY_TEXT = 7.5


def to_markdown(table: pd.DataFrame | Fit, digits: int = 2, caption: str | None = None) -> str:
    """A table as GitHub-flavoured Markdown.

    Parameters
    ----------
    table
        Any table of a fit or of `humaine.compare`. An index that has a name becomes a column.
        A fit itself gives its leaderboard as ``humaine report --format markdown`` prints it.
    digits
        Decimal places.
    caption
        A line of plain text to go with it.
    """
    if isinstance(table, Fit):
        # Markdown may go to a terminal that lacks the sign ≈.
        parts = _leaderboards(table, sign="~")
        return "\n".join(to_markdown(board, digits, caption or own) for board, own in parts)
    columns = columns_of(table, digits, minus="-")
    cells = pd.DataFrame([list(map(_markdown, column.cells)) for column in columns]).T
    text = cells.to_markdown(
        index=False,
        headers=[_markdown(column.head) for column in columns],
        colalign=["right" if column.numeric else "left" for column in columns] * (len(table) > 0),
        disable_numparse=True,
    )
    return f"{text}\n\n{_markdown(caption)}\n" if caption else f"{text}\n"


def to_latex(
    table: pd.DataFrame | Fit, digits: int = 2, caption: str | None = None, label: str | None = None
) -> str:
    r"""A table as a LaTeX ``tabular``, for the package booktabs; with a `caption`, as a float.

    A table of humaine's own gets headers in words, and each interval in one column. A whole
    leaderboard keeps only the columns that a paper has room for, so select any others that you
    want. Long names wrap. With a caption and over 45 rows, the table is a ``longtable``.

    Greek letters and signs such as ≥ compile under any engine. Other scripts need LuaLaTeX or
    XeLaTeX, which a warning and a comment then say.

    Parameters
    ----------
    table
        Any table of a fit or of `humaine.compare`. A fit itself gives each dimension's
        leaderboard under a full caption, as ``humaine report --format latex`` prints it.
    digits
        Decimal places.
    caption
        If it holds a command or ``$…$``, it is taken as LaTeX, and otherwise as plain text.
        A bare % is a percent sign in both.
    label
        For ``\ref``. The tables of a fit's further dimensions get ``-2``, ``-3`` and so on.
    """
    if label is not None and not re.fullmatch(r"[^\\{}%#~\n]+", label):
        raise InputError(f"{label!r} cannot be a label in LaTeX. Use one such as 'tab:scores'.")
    if isinstance(table, Fit):
        parts = []
        for number, (board, own) in enumerate(_leaderboards(table, sign="≈"), 1):
            numbered = f"{label}-{number}" if label and number > 1 else label
            parts.append(latex_table(board, digits, _caption(caption) or escaped(own), numbered))
        return "\n".join(parts)
    return latex_table(table, digits, _caption(caption), label)


def _leaderboards(fit: Fit, sign: str) -> Iterator[tuple[pd.DataFrame, str]]:
    """Each dimension's table for a paper, and its caption."""
    for name in fit.dimensions:
        board = fit.leaderboard(dimension=name)
        yield brief(board, sign, outcomes(fit, name).noun), leaderboard_caption(fit, board, sign)


def _markdown(text: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def _caption(text: str | None) -> str | None:
    """The author's own caption, as LaTeX."""
    if not text:
        return None
    return re.sub(r"(?<!\\)[%&#]", r"\\\g<0>", text) if _IS_LATEX.search(text) else escaped(text)


def latex_table(table: pd.DataFrame, digits: int, caption: str | None, label: str | None) -> str:
    """`to_latex` of one table, under a `caption` that is LaTeX already."""
    table = brief(table)
    columns = in_words(table, columns_of(table, digits, minus="−"))
    tight = sum(_width(column) + _SPACE for column in columns) > _LINE
    room = _room_for_text(columns) if tight else _LINE
    if room < _ROOMY_TEXT:  # Heads of two words take two lines, to leave the names more room.
        columns = [
            replace(column, head=column.head.replace(" ", "\n", 1)) if column.numeric else column
            for column in columns
        ]
        room = _room_for_text(columns)
    cells = pd.DataFrame([[_cell(text, room) for text in column.cells] for column in columns]).T
    styler = cells.style.hide(axis="index")
    styler.format_index(lambda at: _head(columns[at].head), axis="columns")
    floats = bool(caption or label)
    long = floats and len(cells) > _LONGEST_FLOAT
    text = styler.to_latex(
        column_format="".join("r" if column.numeric else "l" for column in columns),
        hrules=True,
        caption=caption,
        label=label,
        environment="longtable" if long else "table" if floats else None,
        position_float="centering" if floats and not long else None,
    )
    if tight and floats and not long:
        text = text.replace("\\begin{tabular}", f"\\smallskip{_TIGHT}\\begin{{tabular}}", 1)
    elif tight:
        text = f"\\begingroup{_TIGHT}{text.rstrip()}\\endgroup\n"
    return "% Needs the package longtable.\n" * long + _engine_needed(text) + text


def _ems(text: str) -> float:
    """About how wide a text is."""
    narrow = sum(letter in " .,:;()ijlt-'" for letter in text)
    wide = sum(letter.isupper() or letter in "mw%<>−" for letter in text)
    square = sum(letter > "\u2e7f" for letter in text)  # Such as Chinese.
    return 0.5 * len(text) - 0.18 * narrow + 0.27 * wide + 0.5 * square


def _width(column: Column) -> float:
    return max(map(_ems, [*column.head.split("\n"), *column.cells]))


def _room_for_text(columns: list[Column]) -> float:
    """The widest that a column of text may be, for a tight table to fit across the page."""
    room = _TIGHT_LINE - _TIGHT_SPACE * len(columns)
    room -= sum(_width(column) for column in columns if column.numeric)
    widths = sorted(_width(column) for column in columns if not column.numeric)
    # Narrow columns keep their width, and the others share what is left.
    while widths and widths[0] <= room / len(widths):
        room -= widths.pop(0)
    return max(room / len(widths), _NARROWEST_TEXT) if widths else _TIGHT_LINE


def _head(text: str) -> str:
    lines = "\\\\".join(map(escaped, text.split("\n")))
    return f"\\shortstack[r]{{{lines}}}" if "\n" in text else lines


def _cell(text: str, room: float) -> str:
    """A text that is wider than `room` becomes a paragraph, which can break inside a name."""
    if _ems(text) <= room or re.fullmatch(r"\([^a-z]*\)", text):
        return escaped(text)
    # LaTeX breaks a line after a space or a hyphen by itself, and must be told of other places.
    letters = max(int(0.7 * room), 2)
    marked = re.sub(rf"[/_]|[^\s/_-]{{{letters}}}(?=[^\s/_-]{{4}})", "\\g<0>\n", one_line(text))
    breakable = "\\allowbreak{}".join(map(escaped, marked.split("\n")))
    share = int(100 * room / _TIGHT_LINE) / 100
    return f"\\parbox[t]{{{share}\\linewidth}}{{\\raggedright {breakable}\\strut}}"


def _engine_needed(text: str) -> str:
    if not (letters := list(dict.fromkeys(NEEDS_FONT.findall(text)))):
        return ""
    advice = "LuaLaTeX or XeLaTeX, with \\usepackage{fontspec} and a \\setmainfont that has them"
    message = f"pdfLaTeX cannot set {listing(letters, 3)}. Compile this table with {advice}."
    warnings.warn(message, HumaineWarning, stacklevel=4)
    return f"% pdfLaTeX cannot set some of these letters. Use {advice}.\n"
