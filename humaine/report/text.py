"""Users' text and chances, made fit to print."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]+")
_LEFT_TO_RIGHT = "\u200e"


def one_line(text: object) -> str:
    """Text with a space for each run of control characters, line breaks among them."""
    return _UNPRINTABLE.sub(" ", str(text))


def typeset(value: float, form: str) -> str:
    """A number in this format, with a true minus sign."""
    return format(value, form).replace("-", "−")


def chance(p: float) -> str:
    """A probability in whole percent. Draws cannot show certainty."""
    return ">99%" if p > 0.99 else "<1%" if p < 0.01 else f"{p:.0%}"


def share(value: float) -> str:
    """A share in whole percent, or nothing if it is missing."""
    return "" if np.isnan(value) else f"{value:.0%}"


def percents(shares: np.ndarray) -> np.ndarray:
    """Whole percentages, as `chance` words them: 0 stands for under 1%, and 100 for over 99%."""
    return np.select([shares < 0.01, shares > 0.99], [0, 100], np.round(100 * shares)).astype(int)


def label(text: object, most: int = 48) -> str:
    """A user's text on one line. A long one loses its middle, as versions differ at the end."""
    line = one_line(text)
    if len(line) <= most:
        return line
    tail = most // 3
    return f"{line[: most - tail - 1]}…{line[-tail:]}"


def labels(texts: Iterable[object], most: int = 48) -> list[str]:
    """A `label` for each text. Texts that would look alike keep the part in which they differ."""
    lines = [one_line(text) for text in texts]
    short = {line: label(line, most) for line in lines}
    for room in range(most, max(map(len, lines), default=0) + 8, 8):
        if not (groups := _alike(short)):
            break
        for group in groups:
            shared = len(os.path.commonprefix(group))  # noqa: RUF071 (these are not paths)
            short |= {line: _around(line, shared, room) for line in group}
    return [short[line] for line in lines]


def _alike(short: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for line, cut in short.items():
        groups[cut].append(line)
    return [group for group in groups.values() if len(group) > 1]


def _around(line: str, at: int, room: int) -> str:
    """The start of a line, and its part from the word that holds position `at`."""
    head = room // 4
    start = max(at - room // 4, *(line.rfind(mark, 0, at) + 1 for mark in " -_/"))
    if len(line) <= room or start <= head:
        return line if len(line) <= room else f"{line[: room - 1]}…"
    rest = line[start:]
    left = room - head - 1
    return f"{line[:head]}…{rest if len(rest) <= left else rest[: left - 1] + '…'}"


def in_a_row(*parts: object) -> str:
    """Such as a name and its rank, which keep their order if the name runs right to left."""
    texts = list(map(str, parts))
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in "".join(texts)):
        texts = [_LEFT_TO_RIGHT + text + _LEFT_TO_RIGHT for text in texts]
    return "  ".join(texts)
