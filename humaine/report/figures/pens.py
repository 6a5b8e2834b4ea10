"""Fonts, sizes and greys, all taken from the ``rcParams`` in force. Lengths are in points."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import to_hex, to_rgb
from matplotlib.font_manager import FontProperties, findfont, get_font

from humaine.report.latex_text import escaped
from humaine.report.predictions import MARK
from humaine.report.text import labels, one_line

# Strengths of `ink`.
MUTED = 0.7
FAINT = 0.25
GRID = 0.11
BAND = 0.045

_HINTING = 1.03  # Text that is fitted to pixels can be this much wider than its outline.
_LONGEST_NAME = 60  # In letters.
_SHORTEST_NAME = 8
_MEASURED_SIZE = 100
_FIXED_POINT = 2**16  # FreeType counts in this many parts of a pixel.


def font_size(setting: Any = "ytick.labelsize") -> float:
    """The size that a setting of ``rcParams`` gives. By default, that of the rows' names."""
    return FontProperties(size=rcParams[setting]).get_size_in_points()


def small_size() -> float:
    """The size of keys and notes."""
    return font_size("legend.fontsize")


def ink(strength: float = 1) -> str:
    """A colour between the paper's, at 0, and the text's, at 1.

    It is mixed and not transparent, because some journals ask for EPS, which has no transparency.
    """
    paper = rcParams["axes.facecolor"]
    paper = np.array(to_rgb("white" if paper == "none" else paper))
    text = np.array(to_rgb(rcParams["text.color"]))
    return to_hex(tuple(paper + strength * (text - paper)))


def plain(text: str) -> str:
    """Text that prints as it is spelled, even where ``text.usetex`` sends it through LaTeX."""
    if not rcParams["text.usetex"]:
        return text
    return "\n".join(escaped(line).replace("  ", "\\quad{}") for line in text.split("\n"))


def widest(lines: Iterable[str], size: float, bold: bool = False) -> float:
    """The width of the widest line, or a little more.

    It is the sum of the letters' widths. Shaping each line, as drawing does, would be exact, but
    would take as long as drawing it.
    """
    font = findfont(FontProperties(weight="bold" if bold else None))
    ems = (sum(_letter_width(letter, font) for letter in line) for line in lines)
    return _HINTING * size * max(ems, default=0)


@lru_cache(10_000)
def _letter_width(letter: str, font_file: str) -> float:
    """In ems. A letter that the font lacks comes from another, and is taken to be square."""
    font = get_font(font_file)
    if not font.get_char_index(ord(letter)):
        return 1.0
    font.set_size(_MEASURED_SIZE, 72)
    return font.load_char(ord(letter)).linearHoriAdvance / _FIXED_POINT / _MEASURED_SIZE


def wrapped(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    """A paragraph, in lines that are no wider than `width`."""
    text = one_line(text)
    if not text:
        return []
    letters = max(int(len(text) * width / max(widest([text], size, bold), 1)), 1)
    lines = textwrap.wrap(text, letters)
    while letters > 1 and widest(lines, size, bold) > width:
        letters -= 1
        lines = textwrap.wrap(text, letters)
    return lines


def broken(name: str, letters: int) -> list[str]:
    """A name in lines of about so many letters, which end at a space or after an underscore."""
    lines = [""]
    for word in re.findall(r"[^\s_]*[\s_]?", name):
        if lines[-1] and len((lines[-1] + word).rstrip()) > letters:
            lines.append("")
        lines[-1] += word
    return [line.strip() for line in lines]


def shortened(names: Sequence[str], width: float, size: float, bold: bool = False) -> list[str]:
    """The names, with the middle cut from those wider than `width`. No two come to look alike."""
    bare = [name.removesuffix(MARK) for name in names]
    marks = [name[len(stem) :] for name, stem in zip(names, bare, strict=True)]
    letters = min(max(map(len, bare), default=0), _LONGEST_NAME)
    while True:
        cut = [stem + mark for stem, mark in zip(labels(bare, letters), marks, strict=True)]
        taken = widest(cut, size, bold)
        if taken <= width or letters <= _SHORTEST_NAME:
            return cut
        letters = max(min(letters - 1, round(letters * width / taken)), _SHORTEST_NAME)
