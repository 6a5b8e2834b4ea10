"""Tables as Markdown and LaTeX, in which users' text stays text."""

import re
import warnings
from collections.abc import Callable

import pandas as pd

from humaine.errors import HumaineWarning, listing
from humaine.report.latex_text import NEEDS_FONT, escaped
from humaine.report.text import chance, one_line

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!@]|(?<=\w):(?=\S)|(?<=www)\.")
_LONGEST_FLOAT = 45  # Rows that fit on a page.
_MOST_COLUMNS = 6  # That fit across one, at full size.
_HEADERS = {
    "p_best": "P(best)", "p_top": "P(top)", "p_better": "P(better)", "p_value": "p",
    "p_adjusted": "Adjusted p", "tau": "τ", "sd": "SD", "k": "k", "skill_sd": "SD of skill",
    "score_sd": "SD of score", "gain_se": "SE of gain", "weighted_se": "SE of weighted score",
    "noise_floor_high": "Noise, 95th percentile", "item_a": "Item A", "item_b": "Item B",
}  # fmt: skip
_CHANCES = ("p_best", "p_top", "p_better")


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
    # `DataFrame.to_markdown` would need tabulate, which escapes nothing, for these few lines.
    cells, numeric = _cells(table, digits, "-")
    rows = [list(map(_markdown, row)) for row in (cells.columns, *cells.to_numpy())]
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

    A table of humaine's own gets headers in words, and each interval in one column. With a
    caption and over 45 rows it is a ``longtable``. Greek letters and signs such as ≥ compile under
    any engine. Other scripts need LuaLaTeX or XeLaTeX, which a warning and a comment then say.

    The parameters are those of `to_markdown`.
    """
    rows, numeric = _cells(table, digits, "−")
    if _is_ours(rows.columns):
        rows, numeric = _for_a_paper(table, rows, numeric)
    styler = rows.set_axis(range(rows.shape[1]), axis=1).style.format(escaped).hide(axis="index")
    styler.format_index(lambda at: escaped(rows.columns[at]), axis="columns")
    long = bool(caption) and len(rows) > _LONGEST_FLOAT
    text = styler.to_latex(
        column_format="".join("r" if right else "l" for right in numeric),
        hrules=True,
        caption=escaped(caption) if caption else None,
        environment="longtable" if long else None,
        position_float="centering" if caption and not long else None,
    )
    if caption and rows.shape[1] > _MOST_COLUMNS:
        text = _tightened(text, long)
    return "% Needs the package longtable.\n" * long + _engine_needed(text) + text


def _tightened(text: str, long: bool) -> str:
    """A leaderboard at full size is wider than an article's text."""
    tight = "\\footnotesize\\setlength{\\tabcolsep}{3pt}\n"
    if long:
        return f"\\begingroup{tight}{text}\\endgroup\n"
    return text.replace("\\begin{tabular}", tight + "\\begin{tabular}", 1)


def _cells(table: pd.DataFrame, digits: int, minus: str) -> tuple[pd.DataFrame, list[bool]]:
    """The table as plain text, and which columns hold numbers."""
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)

    def cell(value: object, kind: str) -> str:
        if pd.isna(value):
            return ""
        if kind in "iuf":
            return format(value, f"z.{digits}f" if kind == "f" else "d").replace("-", minus)
        return str(value)

    kinds = [dtype.kind for dtype in table.dtypes]
    body = [list(map(cell, row, kinds)) for row in table.itertuples(index=False, name=None)]
    return pd.DataFrame(body, columns=table.columns, dtype=str), [kind in "iuf" for kind in kinds]


def _markdown(text: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def _is_ours(names: pd.Index) -> bool:
    """Users' own headers, and the items that head a matrix, stay as they are spelled."""
    marks = {"dimension", "old_rank", "score_low", "p_best", "p_value"}
    return names.is_unique and bool(marks & set(names))


def _for_a_paper(
    table: pd.DataFrame, rows: pd.DataFrame, numeric: list[bool]
) -> tuple[pd.DataFrame, list[bool]]:
    heads, columns, sides = list[str](), list[pd.Series](), list[bool]()
    for name, right in zip(map(str, rows.columns), numeric, strict=True):
        head, column = _HEADERS.get(name, name.replace("_", " ").capitalize()), rows[name]
        stem = re.sub("(low|high)$", "", name)
        if name in _CHANCES and right:
            column = _worded(table[name], chance).set_axis(rows.index)
        elif name == "win_rate" and right:
            column = _worded(table[name], "{:.0%}".format).set_axis(rows.index)
        elif name != stem and {f"{stem}low", f"{stem}high"} <= set(rows):
            if name.endswith("high"):
                continue
            # An interval that does not follow its estimate says what it is of.
            alone = stem and (not columns or columns[-1].name != stem[:-1])
            head = f"{head.removesuffix(' low')}, 95% interval" if alone else "95% interval"
            head = "Ranks" if stem == "rank_" and "p_best" in rows else head
            column = ("(" + column + ", " + rows[f"{stem}high"] + ")").where(column != "", "")
        heads.append(head)
        columns.append(column)
        sides.append(right)
    return pd.concat(columns, axis=1, keys=heads), sides


def _worded(column: pd.Series, word: Callable[[float], str]) -> pd.Series:
    return column.map(word, na_action="ignore").fillna("")


def _engine_needed(text: str) -> str:
    if not (letters := list(dict.fromkeys(NEEDS_FONT.findall(text.replace("\n", " "))))):
        return ""
    advice = "LuaLaTeX or XeLaTeX, with \\usepackage{fontspec} and a \\setmainfont that has them"
    message = f"pdfLaTeX cannot set {listing(letters, 3)}. Compile this table with {advice}."
    warnings.warn(message, HumaineWarning, stacklevel=3)
    return f"% pdfLaTeX cannot set some of these letters. Use {advice}.\n"
