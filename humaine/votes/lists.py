"""Cells that list several values: as JSON, Python or R writes a list, or between separators."""

import json
import re
from contextlib import suppress

import pandas as pd

from humaine.tables.coded import in_use, spell, tidy
from humaine.tables.table import refuse_rows

# Such as ['x', 'y'] from pandas, ['x' 'y'] or [np.str_('x')] from NumPy, or c("x", "y") from R.
_NO_ELEMENT = ("None", "nan", "NA")
_QUOTED = r"'(?:[^'\\]|\\.)*'" r'|"(?:[^"\\]|\\.)*"'
_VALUE = rf"{_QUOTED}|-?[0-9.]++L?+|{'|'.join(_NO_ELEMENT)}"
_ELEMENT = rf"np\.\w++\((?:{_VALUE})\)|{_VALUE}"
_LIST = re.compile(rf"(?:c?\(|\[)\s*((?:(?:{_ELEMENT})[,\s]*+)+)[\])]")
_NESTED = re.compile(r"""\[(.*,\s*)?[\[(]['"0-9].*[\])]\s*(,.*)?\]|list\(.*\)""")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)")
_RUN = re.compile(r"([0-9]{1,4}):([0-9]{1,4})")  # R writes c(1, 2, 3) as 1:3.

Values = list[str | None]


def split_cells(labels: pd.Categorical, rows: pd.Index, separator: str | None) -> list[Values]:
    """The values in each category of a column, whose `rows` say where they are in the source."""
    texts = labels.categories.tolist()
    is_from_r = any(text.startswith("c(") for text in texts)
    lists = [_split(_as_vector(text) if is_from_r else text, separator) for text in texts]
    nested = [
        text
        for text, values, used in zip(texts, lists, in_use(labels), strict=True)
        if values is None and used
    ]
    fault = (
        "has a list inside a list. If the inner list holds items that are tied, write the cells as "
        'in x > y = z, and put separator = ">" in the spec'
    )
    refuse_rows(pd.Series(labels, rows), labels.isin(nested), "cell", fault)
    return [values or [] for values in lists]


def _as_vector(text: str) -> str:
    """R's short forms for a run of numbers, and for no values, written out."""
    if run := _RUN.fullmatch(text):
        first, last = map(int, run.groups())
        step = 1 if first <= last else -1
        return str([*range(first, last + step, step)])
    return "[]" if text in ("character(0)", "integer(0)", "numeric(0)", "NULL") else text


def _split(text: str, separator: str | None) -> Values | None:
    """The values of one cell, or None if it has a list inside a list."""
    parts = None
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            parts = json.loads(text, parse_float=str)
    if parts is None and (listed := _LIST.fullmatch(text)):
        parts = [_value(element) for element in re.findall(_ELEMENT, listed[1])]
    if parts is None:
        if _NESTED.fullmatch(text):
            return None
        parts = _between(text, separator)
    if any(isinstance(part, list) for part in parts):
        return None
    return [None if part is None else tidy(spell(part)) or None for part in parts]


def _between(text: str, separator: str | None) -> list[str]:
    if bare := re.fullmatch(r"\[([^\[\]]*)\]|c\(([^()]*)\)", text):  # A list without quotes.
        text = bare[1] or bare[2] or ""
    if not separator:
        return [text]
    between = "[>=]" if separator == ">" else re.escape(separator)
    return re.split(between, text.removesuffix(separator))


def _value(element: str) -> str | None:
    if element.startswith("np."):
        element = element.partition("(")[2][:-1]
    if element[0] in "'\"":
        return _ESCAPE.sub(_unescaped, element[1:-1])
    return None if element in _NO_ELEMENT else element.removesuffix("L")


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return {"n": "\n", "r": "\r", "t": "\t"}.get(code, code)
