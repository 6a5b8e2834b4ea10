"""Slope charts: a line for each item through its rank in each group, or on each dimension."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from humaine.api import Fit
from humaine.api.view import PopulationLike
from humaine.errors import InputError
from humaine.ranking import Scope
from humaine.report.boards import NOISE, SUPPORTED, TENTATIVE, baseline, panels, shifts, verdict
from humaine.report.figures.pens import (
    FAINT,
    GRID,
    MUTED,
    broken,
    font_size,
    ink,
    shortened,
    widest,
)
from humaine.report.figures.sheet import GAP, LEADING, Look, Margins, Sheet, Target, Words
from humaine.report.figures.subject import Items, Labels, Subject, share_note
from humaine.report.groups import MOST_DRAWN, Family, short_name
from humaine.report.predictions import MARK, NOTE, predicted
from humaine.report.style import BLUE, MARKERS, PALETTE
from humaine.report.text import in_a_row, label

_MOST_GROUPS = 12
_FOLLOWED = 5
_DASHED = (0, (3, 1.5))
_NAMES_SHARE = 0.55  # Of the width, at most.
_LINES_SHARE = 0.38  # Of the width. Names are repeated at the right only if they leave this much.
_HEADING_LETTERS = 16


@dataclass(frozen=True)
class _Lines:
    """Items in the order of their first rank, with `rank` and its row `y` as (item, column)."""

    names: list[str]
    rank: np.ndarray
    y: np.ndarray
    rows: int

    @classmethod
    def of(cls, names: list[str], rank: np.ndarray, leading: bool) -> "_Lines":
        """The `leading` items get a row for each rank, and their lines may leave the chart.

        Items picked from anywhere get a row for each rank that one of them holds, in any column.
        """
        if leading:
            return cls(names, rank, rank - 1.0, len(names))
        held = np.unique(rank[~np.isnan(rank)])
        y = np.where(np.isnan(rank), np.nan, np.searchsorted(held, rank))
        return cls(names, rank, y, len(held))


def plot_rank_shift(
    fit: Fit,
    by: str,
    *,
    within: str | None = None,
    population: PopulationLike = None,
    dimension: str | None = None,
    top: int = MOST_DRAWN,
    items: Items = None,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw each item's rank across the groups of one axis. Supported shifts stand out.

    Lines and numbers are the ranks of `Fit.leaderboard`, and marks are from `Fit.rank_shift`.
    Where no shift is supported, the tentative ones are dashed: their axis passes, and their own
    95% interval excludes zero. `plot_shift_intervals` shows how uncertain each shift is.
    The keywords not listed here are those of `plot_scores`.

    Parameters
    ----------
    by
        An axis, or the fit's `within` column.
    within
        One value of that column, such as ``"US"``. By default, groups are pooled over them,
        and each is compared with the same mix of them: its ``parent_rank``.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    family = subject.family(by, within)
    scopes = subject.largest(family.members, _MOST_GROUPS)
    heads, rank, shift, grade = _columns(subject, family, scopes)
    ranking = subject.boards.items[np.argsort(rank[:, 0])]
    shown = ranking[ranking.isin(subject.ranked(ranking, items, top))]
    drawn = subject.boards.items.get_indexer(shown)
    lines = _Lines.of(subject.names(shown), rank[drawn], leading=items is None)
    shift = shift[drawn]
    grade = grade[drawn]

    # Every item with a supported shift is inked, and those with the largest are coloured.
    size = np.abs(shift * (grade == SUPPORTED)).max(axis=1)
    largest = [int(i) for i in np.argsort(-size, kind="stable") if size[i]][: len(PALETTE)]
    colours = dict.fromkeys(np.flatnonzero(size).tolist(), ink())
    colours |= dict(zip(largest, PALETTE, strict=False))
    if colours:  # Tentative shifts would only crowd the supported ones.
        grade = np.where(grade == SUPPORTED, grade, NOISE)
    tentative = np.flatnonzero(grade.max(axis=1) == TENTATIVE).tolist()

    key: list[tuple[str, Look]] = [("may be noise", {"ls": "-", "lw": 1, "color": ink(FAINT)})]
    mark: Look = {"marker": "^", "ms": 6}
    if colours:
        key.insert(0, ("supported shift", mark | {"ls": "-", "lw": 1.8, "color": BLUE}))
    if tentative:
        hollow: Look = {"ls": _DASHED, "lw": 1.1, "color": ink(), "mfc": ink(0)}
        key.insert(0, ("tentative shift", mark | hollow))
    words = subject.words(
        f"Rank shift by {label(subject.name(family.axis))}",
        "Each line follows one item, and the numbers are its ranks.",
        "Each group stands to the right of the column that it is compared with."
        * (len(heads) > len(scopes) + 1),
        "A mark points up if the group ranks the item higher than "
        f"{label(baseline(fit, family), 72)}, and down if lower." * bool(colours or tentative),
        verdict(subject.fit, subject.dimension, family.axis),
        "" if colours else "No single item's shift here stands out from noise.",
        "A tentative shift's interval excludes zero, but is not adjusted for multiple "
        "comparisons." * bool(tentative),
        f"The {len(scopes)} groups with the most raters are shown."
        * (len(scopes) < len(family.members)),
        subject.items_note(shown),
        subject.withheld_note(),
        scope=family.parent,
        key=key,
    )
    sheet = _slopes(ax, words, list(map(subject.name, heads)), lines, colours, tentative)
    _mark_shifts(sheet, lines, shift, grade, colours)
    # Among picked items a row is not a rank, so every rank is written.
    numbered = np.full(grade.shape, items is not None)
    numbered[largest] |= grade[largest] == SUPPORTED
    _number_ranks(sheet, lines, numbered, colours)
    return sheet.ax


def plot_dimensions(
    fit: Fit,
    *,
    group: Mapping[str, str] | None = None,
    population: PopulationLike = None,
    top: int = MOST_DRAWN,
    items: Items = None,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw each item's rank in `Fit.leaderboard` across the dimensions.

    The keywords are those of `plot_scores`.
    """
    if len(fit.dimensions) < 2:
        raise InputError("The fit has one dimension, so there are none to compare it with.")
    first = Subject.of(fit, population, None, title, labels, notes)
    subjects = [Subject.of(first.fit, None, name) for name in fit.dimensions]
    boards = [each.boards.frame(each.scope(group)).set_index("item") for each in subjects]
    ranking = boards[0].index
    shown = ranking[ranking.isin(first.ranked(ranking, items, top))]
    rank = pd.concat([board["rank"].reindex(shown) for board in boards], axis=1).to_numpy(float)
    # An item is marked if any column of its line is a prediction.
    unvoted = frozenset[str]().union(*(predicted(first.fit, name) for name in fit.dimensions))
    names = [first.name(item) + MARK * (item in unvoted) for item in shown]
    lines = _Lines.of(names, rank, leading=items is None)

    colours = dict(zip(range(min(_FOLLOWED, len(shown))), PALETTE, strict=False))
    words = first.words(
        "Ranks across dimensions",
        f"Each line follows one item's rank, and the best {len(colours)} on the first dimension "
        "are marked. The lines show no uncertainty.",
        share_note(shown, ranking),
        f"{NOTE[:-1]}, on some dimension." * (not unvoted.isdisjoint(shown)),
        scope=first.scope(group),
        every_dimension=True,
    )
    sheet = _slopes(ax, words, list(map(first.name, fit.dimensions)), lines, colours, [])
    for i, colour in colours.items():
        y = np.where(lines.y[i] < lines.rows, lines.y[i], np.nan)
        sheet.points(range(len(y)), y, marker=MARKERS[i], ms=0.5 * sheet.size, color=colour)
    _number_ranks(sheet, lines, np.full(rank.shape, items is not None), colours)
    return sheet.ax


def _columns(
    subject: Subject, family: Family, scopes: Sequence[Scope]
) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """Heads, and ranks, shifts and grades as (item, column). Groups follow their reference."""
    board = subject.boards
    moves = shifts(subject.fit, subject.dimension)
    none = np.zeros(len(board.items), dtype=int)
    heads: list[str] = []
    parts = []
    shares = subject.fit.representation(dimension=subject.dimension)
    for panel in panels(family, board, moves, shares):
        if own := [scope for scope in panel.members if scope in scopes]:
            heads += [panel.head, *map(short_name, own)]
            parts.append((panel.rank, none, none))
            parts.append((board.of("rank", own), moves.of("shift", own), moves.of("grade", own)))
    rank, shift, grade = map(np.column_stack, zip(*parts, strict=True))
    return heads, rank, shift, grade


def _slopes(
    ax: Target,
    words: Words,
    heads: Sequence[str],
    lines: _Lines,
    colours: Mapping[int, str],
    dashed: Sequence[int],
) -> Sheet:
    """The columns, the lines and the names. Lines with no colour and no dashes are pale."""
    sheet, names, repeated = _lay_out(ax, words, heads, lines, bold=bool(colours))
    last = len(heads) - 1
    sheet.ax.set_xlim(0, last)
    rule: Look = {"color": ink(GRID), "lw": 1, "clip_on": False, "zorder": 1}
    sheet.ax.vlines(range(last + 1), -0.5, lines.rows - 0.5, **rule)

    paths = np.stack(np.broadcast_arrays(np.arange(last + 1), lines.y), axis=-1)
    pale = [i for i in range(len(names)) if i not in colours and i not in dashed]
    widths = [1.1 if colour == ink() else 1.8 for colour in colours.values()]
    layers: tuple[tuple[Sequence[int], Look], ...] = (
        (pale, {"color": ink(FAINT), "lw": 0.9}),
        (dashed, {"color": ink(), "lw": 1.1, "ls": _DASHED}),
        (list(colours), {"color": list(colours.values()), "lw": widths}),
    )
    for members, style in layers:
        if members:
            layer = LineCollection(list(paths[list(members)]), **style)
            sheet.ax.add_collection(layer, autolim=False)

    for i, name in enumerate(names):
        colour = colours.get(i, ink() if i in dashed else ink(MUTED))
        look: Look = {"color": colour, "weight": "bold" if i in colours else "normal"}
        start = in_a_row(name, int(lines.rank[i, 0]))
        sheet.text(0, lines.y[i, 0], start, dx=-GAP, ha="right", **look)
        if lines.y[i, -1] < lines.rows:
            end = in_a_row(int(lines.rank[i, -1]), *([name] if repeated else []))
            sheet.text(last, lines.y[i, -1], end, dx=GAP + 2, **look)
    return sheet


def _lay_out(
    ax: Target, words: Words, heads: Sequence[str], lines: _Lines, bold: bool
) -> tuple[Sheet, list[str], bool]:
    """A sheet with its headings, the names as they fit, and whether they fit at the right too."""
    gaps = len(heads) - 1
    number = in_a_row("", int(np.nanmax(lines.rank)))
    titles = [broken(label(head), _HEADING_LETTERS) for head in heads]
    step = widest(chain(*titles), font_size(), bold=True) + 2 * GAP
    side = widest((label(name) + number for name in lines.names), font_size(), bold=True) + GAP + 2
    span = max(step * gaps, font_size() * (26 if lines.rows <= 40 else 48), 1.3 * side)
    sheet = Sheet(ax, words, lines.rows, span + 2 * side)

    rank_width = widest([number], sheet.size, bold=True)
    room = _NAMES_SHARE * sheet.width - rank_width
    names = shortened(lines.names, room, sheet.size, bold)
    left = widest(names, sheet.size, bold) + rank_width + GAP
    repeated = sheet.width - 2 * left >= _LINES_SHARE * sheet.width
    right = left + 2 if repeated else rank_width + GAP

    # Headings lie flat if some way of breaking them fits between the columns. Else they stand up.
    for letters in (_HEADING_LETTERS, 1):
        titles = [broken(label(head), letters) for head in heads]
        widths = np.array([widest(title, sheet.size, bold=True) for title in titles])
        flat = Margins(max(left, widths[0] / 2), max(right, widths[-1] / 2))
        needed = (widths[:-1] + widths[1:]).max() / 2 + GAP / 2
        if gaps * needed <= sheet.width - flat.left - flat.right:
            sheet.lay_out(replace(flat, top=LEADING * sheet.size * max(map(len, titles)) + 3))
            for x, title in enumerate(titles):
                sheet.heading(x, title, 3, sheet.size)
            return sheet, names, repeated
    size = min(sheet.size, (sheet.width - left - right) / gaps)
    upright = shortened(heads, 12 * size, size)
    sheet.lay_out(Margins(left, right, widest(upright, size) + GAP))
    for x, head in enumerate(upright):
        sheet.text(x, 1, head, dy=3, on="column", rotation=90, rotation_mode="anchor", size=size)
    return sheet, names, repeated


def _mark_shifts(
    sheet: Sheet, lines: _Lines, shift: np.ndarray, grade: np.ndarray, colours: Mapping[int, str]
) -> None:
    grade = np.where(lines.y < lines.rows, grade, NOISE)
    for marker, way in (("^", shift > 0), ("v", shift < 0)):
        item, column = np.nonzero(way & (grade == TENTATIVE))
        sheet.points(column, lines.y[item, column], marker=marker, ms=6, color=ink(), mfc=ink(0))
        item, column = np.nonzero(way & (grade == SUPPORTED))
        if len(item):
            fill = [colours[i] for i in item.tolist()]
            style: Look = {"ec": ink(0), "lw": 0.5, "clip_on": False, "zorder": 4}
            area = (0.9 * sheet.size) ** 2
            sheet.ax.scatter(column, lines.y[item, column], area, fill, marker=marker, **style)


def _number_ranks(
    sheet: Sheet, lines: _Lines, wanted: np.ndarray, colours: Mapping[int, str]
) -> None:
    """Write the `wanted` ranks of the inner columns, if there is room between the columns.

    A rank is written and not a shift, as the mean shift over draws need not be the line's rise.
    """
    size = 0.9 * sheet.size
    step = sheet.inner_width / (wanted.shape[1] - 1)
    if step < widest([f"{np.nanmax(lines.rank):.0f}"], size, bold=True) + 2 * GAP:
        return
    backing = {"boxstyle": "round,pad=0.05", "fc": ink(0), "lw": 0}
    for i, column in np.argwhere(wanted & (lines.y < lines.rows)).tolist():
        if 0 < column < wanted.shape[1] - 1:
            look: Look = {"color": colours.get(i, ink(MUTED)), "bbox": backing, "zorder": 5}
            look |= {"weight": "bold" if i in colours else "normal", "size": size}
            text = f"{lines.rank[i, column]:.0f}"
            sheet.text(column, lines.y[i, column], text, -0.6 * sheet.size, ha="right", **look)
