"""The commonest figure: named rows against one scale, with columns of numbers at the right."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from matplotlib.collections import PolyCollection
from matplotlib.ticker import FuncFormatter, MaxNLocator

from humaine.report.figures.pens import (
    BAND,
    FAINT,
    GRID,
    MUTED,
    font_size,
    ink,
    plain,
    small_size,
    widest,
    wrapped,
)
from humaine.report.figures.sheet import GAP, LEADING, Margins, Sheet, Target, Words
from humaine.report.text import typeset

_NAMES_SHARE = 0.55  # Of the width, at most.
_SCALE_SHARE = 0.4  # Of the width, which columns must leave to the scale.
_WISHED_SCALE = 26  # In font sizes.
_MOST_UNREPEATED = 40  # With more rows, the scale's numbers stand at the top too.


@dataclass(frozen=True)
class Scale:
    """The horizontal axis. `form` is a format specification for its numbers."""

    low: float
    high: float
    name: str
    form: str = "z,g"

    def number(self, x: float) -> str:
        return typeset(x, self.form)


def rows_sheet(
    target: Target,
    words: Words,
    names: Sequence[str],
    scale: Scale,
    *,
    ranks: Sequence[int] = (),
    columns: Mapping[str, Sequence[str]] | None = None,
    headings: Collection[int] = (),
    lines: float | None = None,
) -> Sheet:
    """A sheet with its rows named and its scale drawn, ready for marks at y = 0, 1, ….

    Parameters
    ----------
    ranks
        A number to follow each name.
    columns
        Under each head, a text for each row that is no heading. Where room is short, the last
        columns are left out.
    headings
        The rows that are headings. They have no marks, so their names may run across the sheet.
    lines
        The height of a row, in font sizes.
    """
    columns = dict(columns or {})
    own = [name for row, name in enumerate(names) if row not in headings]
    wish = widest([f"{name[:60]}  000" for name in own], font_size()) + _WISHED_SCALE * font_size()
    sheet = Sheet(target, words, len(names), wish + sum(_widths(columns, font_size())))

    own = sheet.fitted(own, _NAMES_SHARE, ranks)
    left = widest(own, sheet.size) + GAP
    widths = _widths(columns, sheet.size)
    while widths and left + sum(widths) > (1 - _SCALE_SHARE) * sheet.width:
        widths.pop()
    numbers = font_size("xtick.labelsize")
    right = sum(widths) or 1.3 * numbers  # The last number of the scale may overhang.
    # The scale's name is centred under the axes, and may overhang them equally on both sides.
    room = sheet.width - abs(left - right)
    name = wrapped(scale.name, room, font_size("axes.labelsize"))
    repeated = len(names) > _MOST_UNREPEATED
    top = max(repeated * numbers, bool(widths) * small_size())
    bottom = 2 * GAP + LEADING * (numbers + len(name) * font_size("axes.labelsize"))
    sheet.lay_out(Margins(left, right, LEADING * top + GAP * bool(top), bottom), lines)

    _draw_scale(sheet, scale, "\n".join(name), repeated)
    rows = [row for row in range(len(names)) if row not in headings]
    for row, text in zip(rows, own, strict=True):
        sheet.text(0, row, text, dx=-GAP, on="row", ha="right")
    titles = sheet.fitted([names[row] for row in headings], 1, bold=True)
    for row, text in zip(headings, titles, strict=True):
        sheet.text(0, row, text, dx=-left, on="row", weight="bold")
    end = 0.0
    for (head, values), width in zip(columns.items(), widths, strict=False):
        end += width
        _draw_column(sheet, head, dict(zip(rows, values, strict=False)), end)
    return sheet


def _widths(columns: Mapping[str, Sequence[str]], size: float) -> list[float]:
    return [
        max(widest([head], min(small_size(), size)), widest(values, size)) + 0.9 * size
        for head, values in columns.items()
    ]


def _draw_column(sheet: Sheet, head: str, values: Mapping[int, str], end: float) -> None:
    """A column of numbers that ends `end` to the right of the axes."""
    size = min(small_size(), sheet.size)
    sheet.text(1, 1, head, end, 0.8 * size, "axes", ha="right", color=ink(MUTED), size=size)
    for row, text in values.items():
        if text:
            sheet.text(1, row, text, end, on="row", ha="right")


def _draw_scale(sheet: Sheet, scale: Scale, name: str, repeated: bool) -> None:
    """Matplotlib's own axis, and bands that lead the eye along the rows."""
    ax = sheet.ax
    ends = [scale.low, scale.high]
    sharing = ax.get_shared_x_axes().get_siblings(ax)
    if any(other.has_data() for other in sharing if other is not ax):
        ends += ax.get_xlim()
    ax.set_xlim(min(ends), max(ends))

    size = font_size("xtick.labelsize")
    likely = MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(min(ends), max(ends))
    spacing = widest(map(scale.number, likely), size) + size
    most = min(max(int(sheet.inner_width / spacing), 2), 8)
    ax.xaxis.set_visible(True)
    ax.xaxis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: plain(scale.number(x))))
    ax.tick_params(axis="x", which="both", length=0, pad=GAP - 1, labeltop=repeated)
    ax.grid(True, axis="x", color=ink(GRID), lw=0.8)
    ax.set_axisbelow(True)
    ax.set_xlabel(plain(name), parse_math=False, labelpad=GAP - 1)
    ax.spines["bottom"].set(visible=True, color=ink(FAINT))

    bands = [
        [(0, y - 0.5), (1, y - 0.5), (1, y + 0.5), (0, y + 0.5)] for y in range(0, sheet.rows, 2)
    ]
    shading = PolyCollection(bands, fc=ink(BAND), lw=0, zorder=0)
    shading.set_transform(ax.get_yaxis_transform())
    ax.add_collection(shading, autolim=False)
