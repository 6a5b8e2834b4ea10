"""Each item's skill over time, in a panel of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.ticker import MaxNLocator

from humaine.api import Fit
from humaine.api.view import PopulationLike
from humaine.report.explanations import drift_findings
from humaine.report.figures.pens import FAINT, GRID, MUTED, font_size, ink, shortened, widest
from humaine.report.figures.sheet import GAP, LEADING, Key, Look, Margins, Sheet, Target
from humaine.report.figures.subject import Items, Labels, Subject, chosen, share_note
from humaine.report.histories import History, histories, traced
from humaine.report.style import BLUE
from humaine.report.text import in_a_row, label, typeset

_MOST_ACROSS = 3
_NARROWEST = 13  # A panel's width, in font sizes.
_INNER = 0.88  # The share of its width that a panel fills, where it has a neighbour.
_STEPS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500)  # Periods between the names shown.
_BAND = "#cfe0f0"


@dataclass(frozen=True)
class _Grid:
    """Panels that share their scales. Each is one unit of the sheet wide, and one high."""

    across: int
    line: float  # The height of a line of text, of which there is one above and one below.
    periods: int
    low: float
    high: float

    @property
    def width(self) -> float:
        return _INNER if self.across > 1 else 1

    def place(self, panel: int, period: object, value: object) -> np.ndarray:
        """Points (x, y) of the sheet."""
        down, along = divmod(panel, self.across)
        x = along + self.width * np.asarray(period) / max(self.periods - 1, 1)
        top = down - 0.5 + 1.4 * self.line
        depth = 1 - 2.8 * self.line
        y = top + depth * (self.high - np.asarray(value)) / (self.high - self.low)
        return np.column_stack(np.broadcast_arrays(x, y))


def plot_history(
    fit: Fit,
    *,
    items: Items = None,
    population: PopulationLike = None,
    dimension: str | None = None,
    top: int = 24,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw `Fit.history`: each item's skill or rating with its 95% band, on scales that all share.

    The `items` named are drawn in the order given. The keywords are those of `plot_scores`.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    every = histories(subject.fit, subject.dimension)
    shown = chosen(every, items, top)
    drawn = [every[item] for item in shown]
    words = subject.words(
        "Skills over time",
        *drift_findings(subject.fit, subject.dimension),
        "Zero is the mean of all items." * (traced(fit) == "skill"),
        share_note(shown, every),
        subject.marks_note(shown),
        key=_key(traced(fit)),
        every_period=True,
    )
    low = min(history.low.min() for history in drawn)
    high = max(history.high.max() for history in drawn)
    ticks = MaxNLocator(4, steps=[1, 2, 5]).tick_values(low, high)
    levels = {level: typeset(level, "zg") for level in ticks if low <= level <= high}

    sheet = Sheet(ax, words, 1, 20 * font_size() * min(len(shown), _MOST_ACROSS))
    margin = widest(levels.values(), sheet.size) + GAP
    across = int((sheet.width - margin) / (_NARROWEST * sheet.size))
    across = min(max(across, 1), _MOST_ACROSS, len(shown))
    sheet.rows = -(-len(shown) // across)
    panel_width = (sheet.width - margin) / across
    sheet.lay_out(Margins(margin, 2), max(9, 0.45 * panel_width / sheet.size))
    sheet.size = min(sheet.size, sheet.pitch / (5 * LEADING))
    sheet.ax.set_xlim(0, across)

    names = fit.facts(subject.dimension).periods
    grid = _Grid(across, LEADING * sheet.size / sheet.pitch, len(names), low, high)
    _draw_panels(sheet, grid, drawn, list(levels))
    _label_panels(sheet, grid, _heads(subject, shown, sheet, grid), names, levels)
    return sheet.ax


def _key(name: str) -> Key:
    return [
        (name, {"ls": "-", "color": BLUE}),
        ("95% band", {"ls": "-", "lw": 7, "solid_capstyle": "butt", "color": _BAND}),
        ("latest", {"marker": "o", "ms": 3.5, "color": BLUE}),
    ]


def _draw_panels(
    sheet: Sheet, grid: _Grid, drawn: Sequence[History], levels: Sequence[float]
) -> None:
    rules = []
    bands = []
    lines = []
    for panel, history in enumerate(drawn):
        rules += [grid.place(panel, [0, grid.periods - 1], level) for level in levels]
        lower = grid.place(panel, history.positions, history.low)
        upper = grid.place(panel, history.positions, history.high)
        bands.append(np.vstack([lower, upper[::-1]]))
        lines.append(grid.place(panel, history.positions, history.mean))
    shades = [ink(GRID if level else FAINT) for level in levels]
    for artist in (
        # The edge gives a history of one period a band that can be seen.
        PolyCollection(bands, color=_BAND, lw=1.5, zorder=1, clip_on=False),
        LineCollection(rules, colors=shades, lw=0.7, zorder=1.5),
        LineCollection(lines, color=BLUE, lw=1.3),
    ):
        sheet.ax.add_collection(artist, autolim=False)
    x, y = np.transpose([line[-1] for line in lines])
    sheet.points(x, y, marker="o", ms=3.5, color=BLUE)


def _label_panels(
    sheet: Sheet, grid: _Grid, heads: Sequence[str], names: Sequence[str], levels: dict[float, str]
) -> None:
    """A head over each panel, periods under it, and levels beside each row's first."""
    size = min(sheet.size, font_size("xtick.labelsize"))
    muted: Look = {"color": ink(MUTED), "size": size}
    names = [label(name, 14) for name in names]
    room = grid.width * sheet.inner_width / grid.across
    # A name at an end lies wholly inside the panel, so each needs half as much room again.
    needed = (1.5 * widest(names, size) + GAP) / room * (len(names) - 1)
    step = next((n for n in _STEPS if n >= needed), len(names))
    overhang = needed / 3
    for panel, head in enumerate(heads):
        x, y = grid.place(panel, 0, grid.high)[0]
        sheet.text(x, y, head, dy=0.8 * sheet.size)
        for period in range(0, len(names), step):
            x, y = grid.place(panel, period, grid.low)[0]
            side = "right" if period > len(names) - 1 - overhang else "center"
            sheet.points([x], [y], marker="|", ms=3, mew=0.6, color=ink(MUTED))
            sheet.text(x, y, names[period], dy=-0.9 * size, ha=side if period else "left", **muted)
        if panel % grid.across == 0:
            for level, number in levels.items():
                x, y = grid.place(panel, 0, level)[0]
                sheet.text(x, y, number, dx=-GAP, ha="right", **muted)


def _heads(subject: Subject, items: list[str], sheet: Sheet, grid: _Grid) -> list[str]:
    """Each item's name, after its rank if it is in the leaderboard."""
    ranks = subject.boards.items.get_indexer(items) + 1
    room = sheet.inner_width / grid.across - widest([in_a_row(ranks.max(), "")], sheet.size)
    names = shortened(subject.names(items), room, sheet.size)
    return [in_a_row(rank, name) if rank else name for rank, name in zip(ranks, names, strict=True)]
