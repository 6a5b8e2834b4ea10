"""Tables as Markdown and LaTeX, in which users' text stays text."""

import re
from collections.abc import Callable

import pandas as pd

from humaine.report.text import one_line

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!@]|(?<=\w):(?=\S)|(?<=www)\.")
_LATEX = str.maketrans(
    {letter: rf"\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # After \\, these would start an argument.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


def to_markdown(table: pd.DataFrame, digits: int = 2, caption: str | None = None) -> str:
    """A table as GitHub-flavoured Markdown.

    Parameters
    ----------
    table
        Any table of a fit or of `humaine.compare`. An index that has a name becomes a column.
    digits
        Decimal places.
    caption
        A line of plain text to go with it.
    """
    rows, numeric = _cells(table, digits, _markdown, str)
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = [
        "-" * (n - 1) + (":" if right else "-") for n, right in zip(widths, numeric, strict=True)
    ]
    lines = [
        " | ".join(
            cell.rjust(n) if right else cell.ljust(n)
            for cell, n, right in zip(row, widths, numeric, strict=True)
        )
        for row in (rows[0], rule, *rows[1:])
    ]
    below = f"\n{_markdown(caption)}\n" if caption else ""
    return "".join(f"| {line} |\n" for line in lines) + below


def to_latex(table: pd.DataFrame, digits: int = 2, caption: str | None = None) -> str:
    """A table as a LaTeX ``tabular``, for the package booktabs; with a `caption`, as a float.

    The parameters are those of `to_markdown`.
    """
    rows, numeric = _cells(table, digits, _latex, lambda number: number.replace("-", "$-$"))
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    columns = "".join("r" if right else "l" for right in numeric)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
    lines += [r"\bottomrule", r"\end{tabular}"]
    if caption:
        opening = [r"\begin{table}", r"\centering", rf"\caption{{{_latex(caption)}}}"]
        lines = [*opening, *lines, r"\end{table}"]
    return "\n".join(lines) + "\n"


def _markdown(text: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def _latex(text: object) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_LATEX))


def _cells(
    table: pd.DataFrame, digits: int, text: Callable[[object], str], number: Callable[[str], str]
) -> tuple[list[list[str]], list[bool]]:
    """The header and the rows as text, and which columns hold numbers."""
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)

    def cell(value: object, kind: str) -> str:
        if pd.isna(value):
            return ""
        if kind in "iuf":
            return number(format(value, f"z.{digits}f" if kind == "f" else "d"))
        return text(value)

    kinds = [dtype.kind for dtype in table.dtypes]
    body = [list(map(cell, row, kinds)) for row in table.itertuples(index=False, name=None)]
    return [list(map(text, table.columns)), *body], [kind in "iuf" for kind in kinds]
