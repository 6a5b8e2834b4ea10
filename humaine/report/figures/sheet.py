"""What every figure has: a title, rows, a key and a note, around one set of axes.

A figure is made in two steps. A `Sheet` first finds how much room there is, so that the figure can
choose what fits. `Sheet.lay_out` then places the axes inside the margins that the figure asks for.
Margins come from measured text, because a layout engine shrinks the axes, where these figures must
grow with their rows. Lengths are in points.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox, ScaledTranslation, Transform

from humaine.errors import HumaineWarning
from humaine.report.figures.pens import (
    MUTED,
    font_size,
    ink,
    plain,
    shortened,
    small_size,
    widest,
    wrapped,
)
from humaine.report.style import ORANGE
from humaine.report.text import in_a_row

Target = Axes | Figure | None
Look = dict[str, Any]
Key = Sequence[tuple[str, Mapping[str, Any]]]
Place = Literal["data", "row", "column", "axes"]

GAP = 5.0
LEADING = 1.25  # The distance between lines of text, as a multiple of its size.
_EDGE = 5.0
_SMALLEST_READ = 5.0


@dataclass(frozen=True)
class Words:
    """What a figure says of itself. Each entry of `key` is a label and the style of a line."""

    title: str = ""
    context: str = ""
    simulated: bool = False
    note: str = ""
    key: Key = ()


@dataclass(frozen=True)
class Margins:
    """The room that a figure's own labels take on each side of the axes."""

    left: float
    right: float = 0.0
    top: float = 0.0
    bottom: float = 0.0


class Sheet:
    """Axes with rows at y = 0, 1, … from the top, and their words around them.

    Parameters
    ----------
    target
        Axes, which keep their place in their figure; or a figure, which keeps its width and is
        made as tall as the rows need; or None for a new pyplot figure.
    wish
        The width that shows everything. A figure of matplotlib's default width grows to it.

    Attributes
    ----------
    width
        The room for the axes and their margins.
    size
        The size of the rows' text: the user's, unless their axes are too short for the rows.
    pitch
        The height of a row, once the sheet is laid out.
    """

    ax: Axes
    margins: Margins
    pitch: float

    def __init__(self, target: Target, words: Words, rows: int, wish: float = 0) -> None:
        if target is None:
            from matplotlib import pyplot

            target = pyplot.figure()
        self.rows = max(rows, 1)
        self.size = font_size()
        self._target = target
        self._transforms: dict[tuple[Place, float, float], Transform] = {}
        self.width = _room(target, wish) - 2 * _EDGE
        self._words = _Lines.of(words, self.width)
        if isinstance(target, Axes):
            # The margins are not known yet, and take about three lines.
            height = 72 * _frame(target).height / target.figure.dpi
            height -= self._words.above + self._words.below + 3 * LEADING * self.size
            self.size = max(min(self.size, height / self.rows), 1)

    def fitted(
        self, names: Sequence[str], share: float, ranks: Sequence[int] = (), bold: bool = False
    ) -> list[str]:
        """The names, each followed by its rank, cut to take at most a share of the width."""
        room = share * self.width
        if not len(ranks):
            return shortened(names, room, self.size, bold)
        room -= widest([in_a_row("", max(ranks))], self.size, bold)
        return list(map(in_a_row, shortened(names, room, self.size, bold), ranks))

    def lay_out(self, margins: Margins, lines: float | None = None) -> None:
        """Place the axes and write the words. A row would like to be `lines` font sizes high."""
        self.margins = margins
        if lines is None:
            lines = 2.2 if self.rows < 10 else 1.55 if self.rows <= 40 else 1.25
        above = _EDGE + self._words.above + margins.top
        below = _EDGE + self._words.below + margins.bottom
        if isinstance(self._target, Axes):
            self.ax = self._target
            frame = _frame(self.ax)
        else:
            height = above + self.rows * lines * self.size + below
            self._target.set_layout_engine("none")
            self._target.set_size_inches((self.width + 2 * _EDGE) / 72, height / 72)
            self.ax = self._target.add_subplot()
            frame = Bbox(self._target.bbox.get_points())
        _place(self.ax, frame, (_EDGE + margins.left, below, _EDGE + margins.right, above))
        self.pitch = 72 * self.ax.bbox.height / self.ax.figure.dpi / self.rows
        self.size = max(min(self.size, self.pitch), 1)
        if self.size < min(_SMALLEST_READ, font_size()):
            warnings.warn(
                f"These axes are too short for {self.rows:,} rows, whose text is now "
                f"{self.size:.1f} points high. Make them taller, or draw fewer rows with `top` "
                "or `items`.",
                HumaineWarning,
                stacklevel=2,
            )
        self.ax.set(ylim=(self.rows - 0.5, -0.5), autoscale_on=False)
        self.ax.spines[:].set_visible(False)
        self.ax.xaxis.set_visible(False)
        self.ax.yaxis.set_visible(False)
        self._write_heading()
        self._write_foot()

    @property
    def inner_width(self) -> float:
        """The width of the axes."""
        return 72 * self.ax.bbox.width / self.ax.figure.dpi

    def text(
        self, x: float, y: float, text: str, dx: float = 0, dy: float = 0, on: Place = "data",
        **style: Any,
    ) -> None:  # fmt: skip
        """Text at a place, moved by `dx` and `dy`. On a row, x is a share of the axes' width."""
        style = {"size": self.size, "va": "center_baseline", "clip_on": False, **style}
        transform = self._shifted(on, dx, dy)
        self.ax.add_artist(Text(x, y, plain(text), transform=transform, parse_math=False, **style))

    def points(self, x: Any, y: Any, **style: Any) -> None:
        """Markers, as one artist. They are no taller than their row."""
        if len(x):  # A layout engine would take an empty line to be at the figure's corner.
            style = {"ls": "none", "clip_on": False, "zorder": 3, **style}
            style["ms"] = min(style.get("ms", 5), 0.7 * self.pitch)
            self.ax.add_line(Line2D(x, y, **style))

    def label_rows(self, names: Sequence[str]) -> None:
        """Name the rows. Ticks would not do: axes that share them can have different orders."""
        for y, name in enumerate(names):
            self.text(0, y, name, dx=-GAP, on="row", ha="right")

    def heading(self, x: float, lines: Sequence[str], dy: float, size: float) -> None:
        """Bold lines over a column, the last of them `dy` above the axes."""
        for i, line in enumerate(reversed(lines)):
            height = dy + size * LEADING * (i + 0.5)
            self.text(x, 1, line, dy=height, on="column", ha="center", weight="bold", size=size)

    def _write_heading(self) -> None:
        words = self._words
        top = self.margins.top + GAP + LEADING * small_size() * len(words.context)
        if words.title:
            title = self.ax.set_title(plain("\n".join(words.title)), loc="left", y=1)
            title.set(parse_math=False, va="bottom")
            title.set_transform(self._shifted("axes", -self.margins.left, top + 1))
        for i, (line, style) in enumerate(words.context):
            self._small_line(line, 1, top, i, **style)

    def _write_foot(self) -> None:
        top = -self.margins.bottom - GAP
        for text, style, x, line in self._words.key:
            start = x - self.margins.left
            middle = top - LEADING * small_size() * (line + 0.5)
            self._swatch(style, start, middle)
            self._small_line(text, 0, top, line, indent=x + _swatch_width(style) + 3)
        for i, text in enumerate(self._words.note):
            self._small_line(text, 0, top, self._words.key_lines + i)

    def _small_line(
        self, text: str, edge: int, top: float, line: float, indent: float = 0, **style: Any
    ) -> None:
        """A line of the block that starts `top` above the axes' lower (0) or upper (1) edge."""
        look: Look = {"color": ink(MUTED), "size": small_size(), **style}
        middle = top - LEADING * small_size() * (line + 0.5)
        self.text(0, edge, text, indent - self.margins.left, middle, "axes", **look)

    def _swatch(self, style: Mapping[str, Any], dx: float, dy: float) -> None:
        corner: Any = self.ax.transAxes
        inches = self.ax.figure.dpi_scale_trans + ScaledTranslation(0, 0, corner)
        length = _swatch_width(style)
        x = [(dx + step) / 72 for step in (0, length / 2, length)]
        look: Look = {"ls": "none", "clip_on": False, "markevery": [1], **style}
        look["ms"] = min(look.get("ms", 5), small_size())
        self.ax.add_line(Line2D(x, [dy / 72] * 3, transform=inches, **look))

    def _shifted(self, on: Place, dx: float, dy: float) -> Transform:
        if (on, dx, dy) not in self._transforms:
            base = {
                "data": self.ax.transData,
                "row": self.ax.get_yaxis_transform(),
                "column": self.ax.get_xaxis_transform(),
                "axes": self.ax.transAxes,
            }[on]
            shift = ScaledTranslation(dx / 72, dy / 72, self.ax.figure.dpi_scale_trans)
            self._transforms[on, dx, dy] = base + shift
        return self._transforms[on, dx, dy]


@dataclass(frozen=True)
class _Lines:
    """`Words`, broken into lines. An entry of `key` also has its indent and its line."""

    title: list[str]
    context: list[tuple[str, Look]]
    key: list[tuple[str, Mapping[str, Any], float, int]]
    note: list[str]

    @classmethod
    def of(cls, words: Words, width: float) -> "_Lines":
        size = small_size()
        bold = rcParams["axes.titleweight"] != "normal"
        title = wrapped(words.title, width, font_size("axes.titlesize"), bold)
        context: list[tuple[str, Look]] = [(x, {}) for x in wrapped(words.context, width, size)]
        if words.simulated:
            context.append(("Simulated data", {"color": ORANGE, "weight": "bold"}))
        key = []
        indent = 0.0
        line = 0
        names = shortened([name for name, _ in words.key], width - 3 * size, size)
        for name, (_, style) in zip(names, words.key, strict=True):
            length = _swatch_width(style) + 3 + widest([name], size)
            if indent and indent + length > width:
                indent = 0.0
                line += 1
            key.append((name, style, indent, line))
            indent += length + 0.7 * size
        return cls(title, context, key, wrapped(words.note, width, size))

    @property
    def key_lines(self) -> float:
        """With a little space between the key and the note."""
        return self.key[-1][-1] + 1 + 0.3 * bool(self.note) if self.key else 0

    @property
    def above(self) -> float:
        title = len(self.title) * font_size("axes.titlesize")
        height = LEADING * (title + len(self.context) * small_size())
        return height + GAP if height else 0

    @property
    def below(self) -> float:
        height = LEADING * small_size() * (self.key_lines + len(self.note))
        return height + GAP if height else 0


def _swatch_width(style: Mapping[str, Any]) -> float:
    """A line takes more room in a key than a marker alone."""
    return small_size() * (1.8 if "ls" in style else 0.9)


def _room(target: Axes | Figure, wish: float) -> float:
    """The width for axes, margins and edges together."""
    if isinstance(target, Axes):
        return 72 * _frame(target).width / target.figure.dpi
    inches = target.get_figwidth()
    unchosen = inches == rcParamsDefault["figure.figsize"][0]
    return max(72 * inches, wish + 2 * _EDGE) if unchosen else 72 * inches


def _frame(ax: Axes) -> Bbox:
    """The part of the figure, in pixels, that belongs to these axes and their labels.

    For a subplot it is its cell of the grid, were the grid stretched to the figure's edges.
    """
    if (cell := ax.get_subplotspec()) is None:
        return ax.bbox.frozen()
    figure: Any = ax.figure
    grid = cell.get_topmost_subplotspec().get_gridspec().get_subplot_params(figure)
    corner = (grid.left, grid.bottom)
    extent = (grid.right - grid.left, grid.top - grid.bottom)
    stretched = (cell.get_position(figure).get_points() - corner) / extent
    return Bbox(stretched).transformed(figure.transSubfigure)


def _place(ax: Axes, frame: Bbox, margins: tuple[float, float, float, float]) -> None:
    """Put a subplot inside its frame, less the margins at the left, bottom, right and top.

    A layout engine may move it again. Axes that the user placed by hand stay where they are.
    """
    if ax.get_subplotspec() is None:
        return
    figure: Any = ax.figure
    left, bottom, right, top = (margin * figure.dpi / 72 for margin in margins)
    width = max(frame.width - left - right, 0.1 * frame.width)
    height = max(frame.height - bottom - top, 0.1 * frame.height)
    inner = Bbox.from_bounds(frame.x0 + left, frame.y0 + bottom, width, height)
    in_layout = ax.get_in_layout()
    ax.set_position(inner.transformed(figure.transSubfigure.inverted()))
    ax.set_in_layout(in_layout)  # Setting a position takes axes out of the engine's hands.
