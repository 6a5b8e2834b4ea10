"""Heat maps: rank probabilities, win probabilities and rank shifts."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from humaine.api import Fit
from humaine.api.view import PopulationLike, pick
from humaine.errors import HumaineWarning, InputError
from humaine.ranking import Scope
from humaine.report.boards import SUPPORTED, shifts
from humaine.report.draws import rank_chances, scope_ranks
from humaine.report.figures.pens import MUTED, font_size, ink, shortened, widest
from humaine.report.figures.sheet import GAP, LEADING, Key, Look, Margins, Sheet, Target, Words
from humaine.report.figures.subject import Items, Labels, Subject
from humaine.report.groups import MOST_DRAWN, Family, keywords, short_name
from humaine.report.outcomes import outcomes
from humaine.report.style import INK
from humaine.report.text import chance, typeset

_BLUES = LinearSegmentedColormap.from_list("blues", ["white", "#7fb1dc", "#063a6b"])
_SIGNED = LinearSegmentedColormap.from_list(
    "signed", ["#a84400", "#f0a870", "white", "#7fb1dc", "#0a4f8f"], N=255
)
_MOST_NUMBERED = 15  # Past this many items, a number in every cell only hides the pattern.
_NAMES_SHARE = 0.55  # Of the width, at most.
_SMALLEST_NUMBER = 0.7  # Of the names' size. Numbers that would have to be smaller are left out.


def plot_rank_probabilities(
    fit: Fit,
    *,
    group: Mapping[str, str] | None = None,
    population: PopulationLike = None,
    dimension: str | None = None,
    top: int = MOST_DRAWN,
    items: Items = None,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw `Fit.rank_probabilities`. The keywords are those of `plot_scores`."""
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    scope = subject.scope(group)
    board = subject.rows(items, top, scope)
    drawn = scope_ranks(subject.fit, subject.dimension, board["item"])[scope]
    # The leading items get a column each. Picked ones get every rank that they are likely to hold.
    ranks = np.arange(1, len(board) + 1)
    if items is not None:
        ranks = np.arange(board["rank_low"].min(), board["rank_high"].max() + 1)
    chances = rank_chances(drawn, ranks)
    # Among thousands of items no rank is likely, and a scale up to 100% would show nothing.
    deepest = next(end for end in (0.01, 0.04, 0.2, 1) if end >= chances.max())
    steps = (0.01, 0.1, 0.25, 0.5, 1)
    words = subject.words(
        "How sure is each rank?",
        "The chance, in percent, that an item truly holds each rank.",
        subject.items_note(board["item"]),
        scope=scope,
        key=_swatches({f"{100 * deepest * s:g}%": _BLUES(np.sqrt(s)) for s in steps}),
    )
    numbers = np.where(chances >= 0.01, chances, np.nan)
    depth = np.sqrt(chances / deepest)
    return _against_ranks(ax, words, subject, board, "Rank", ranks, numbers, depth)


def plot_win_probabilities(
    fit: Fit,
    *,
    group: Mapping[str, str] | None = None,
    population: PopulationLike = None,
    dimension: str | None = None,
    top: int = MOST_DRAWN,
    items: Items = None,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw `Fit.win_probabilities`. The keywords are those of `plot_scores`."""
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    scope = subject.scope(group)
    board = subject.rows(items, top, scope)
    if len(board) < 2:
        raise InputError("Name at least two items, to see who beats whom.")
    shown = board["item"].tolist()
    table = subject.fit.win_probabilities(
        group=keywords(scope, fit.spec.within), dimension=subject.dimension, items=shown
    )
    chances = table.loc[shown, shown].to_numpy()
    lowest = np.floor(20 * np.nanmin(chances)) / 20
    highest = np.floor(20 * np.nanmax(chances) + 1) / 20
    steps = np.linspace(lowest, min(highest, 1), 5)
    depths = np.linspace(0.06, 1, 5)
    words = subject.words(
        "Who beats whom?",
        outcomes(subject.fit, subject.dimension).beats,
        subject.items_note(board["item"]),
        scope=scope,
        key=_swatches({f"{p:.0%}": _BLUES(d) for p, d in zip(steps, depths, strict=True)}),
    )
    depth = np.nan_to_num(np.interp(chances, steps, depths))
    opponents = board["rank"].to_numpy()
    return _against_ranks(ax, words, subject, board, "Opponent's rank", opponents, chances, depth)


def plot_shift_map(
    fit: Fit,
    by: str | None = None,
    *,
    population: PopulationLike = None,
    dimension: str | None = None,
    top: int = MOST_DRAWN,
    items: Items = None,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw `Fit.rank_shift` as a heat map of items × groups, with numbers on supported shifts.

    `by` names one axis; by default, all are drawn. The keywords are those of `plot_scores`.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    found = subject.withholding.model_families
    if by is not None:
        found = [f for f in found if f.axis == pick(by, fit.spec.cell_columns, "axis")]
    if not found:
        raise InputError("There are no groups to draw: the fit has none, or all are withheld.")
    scopes = [scope for family in found for scope in family.members]
    moves = shifts(subject.fit, subject.dimension)
    board = subject.rows(items, top)
    drawn = moves.items.get_indexer(board["item"])
    shift = moves.of("shift", scopes)[drawn]
    sure = moves.of("grade", scopes)[drawn] == SUPPORTED
    # A floor under the scale keeps shifts of a fraction of a place pale.
    deepest = 2 * max(np.ceil(np.abs(shift).max() / 2), 1)
    steps = {typeset(deepest * s, "+.0f"): s for s in (-1, -0.5, 0.5, 1)}
    words = subject.words(
        "Rank shift of every item in every group",
        "The places that an item gains or loses in each group, as a posterior mean. A shift has a "
        f"number only if it stands out from noise{'' if sure.any() else ', and none does'}.",
        subject.items_note(board["item"]),
        subject.withheld_note(),
        key=_swatches({text: _SIGNED((1 + step) / 2) for text, step in steps.items()}),
    )
    sheet = _group_columns(ax, words, subject, board, found)
    _paint(sheet, _SIGNED((1 + shift / deepest) / 2, bytes=True))
    dark = np.abs(shift) > 0.65 * deepest
    cell = sheet.inner_width / len(scopes)
    # Triangles give the sign where the figure is printed in grey.
    for marker, moved in (("^", shift >= 0.5), ("v", shift <= -0.5)):
        for colour, shade in (("white", dark), (INK, ~dark)):
            y, x = np.nonzero(moved & shade & ~sure)
            sheet.points(x, y, marker=marker, ms=min(3, cell / 2), mew=0, color=colour)
    numbers = [typeset(value, "+.0f") for value in shift[sure]]
    size = min(0.9 * sheet.size, cell / max(widest(numbers, 1, bold=True), 1))
    for (y, x), number in zip(np.argwhere(sure), numbers, strict=True):
        colour = "white" if dark[y, x] else INK
        sheet.text(x, y, number, ha="center", weight="bold", size=size, color=colour)
    if sure.any() and size < _SMALLEST_NUMBER * sheet.size:
        warnings.warn(
            f"The figure is too narrow for the numbers of {len(scopes)} groups. Make it wider, or "
            "draw one axis with `by`.",
            HumaineWarning,
            stacklevel=2,
        )
    return sheet.ax


def _swatches(colours: Mapping[str, object]) -> Key:
    return [(text, {"marker": "s", "ms": 10, "mew": 0, "color": c}) for text, c in colours.items()]


def _paint(sheet: Sheet, pixels: np.ndarray) -> None:
    """One image, where a shape for each cell would make a slow and heavy file."""
    sheet.ax.imshow(pixels, aspect="auto", interpolation="none", origin="upper")
    sheet.ax.set_xlim(-0.5, pixels.shape[1] - 0.5)


def _against_ranks(
    ax: Target,
    words: Words,
    subject: Subject,
    board: pd.DataFrame,
    name: str,
    ranks: np.ndarray,
    chances: np.ndarray,
    depth: np.ndarray,
) -> Axes:
    """A row for each item of `board`, and a column for each of `ranks`, under their `name`."""
    names = subject.names(board["item"])
    columns = min(len(ranks) * (2.6 if len(ranks) <= _MOST_NUMBERED else 1.3), 60)
    sheet = Sheet(ax, words, len(board), _names_width(names) + columns * font_size())
    names = sheet.fitted(names, _NAMES_SHARE, board["rank"].tolist())
    left = widest(names, sheet.size) + GAP
    sheet.lay_out(Margins(left, sheet.size / 2, 2 * LEADING * sheet.size + 2))
    _paint(sheet, _BLUES(depth, bytes=True))
    sheet.label_rows(names)

    cell = sheet.inner_width / len(ranks)
    digits = widest([str(ranks[-1])], 1)
    # Ranks that skip cannot be counted along, so each one needs its head.
    size = min(sheet.size, 0.9 * cell / digits) if np.diff(ranks).max(initial=1) > 1 else sheet.size
    needed = 1.1 * digits * size
    step = next(n for n in (1, 5, 10, 20, 50, 100, 500, 1000, 10**6) if n * cell >= needed)
    headed = np.flatnonzero((np.arange(1, len(ranks) + 1) % step) == 0)
    if not len(headed) or headed[0] * cell >= needed:
        headed = np.r_[0, headed]
    head: Look = {"ha": "center", "color": ink(MUTED)}
    for x in headed.tolist():
        sheet.text(x, 1, str(ranks[x]), dy=0.75 * sheet.size, on="column", size=size, **head)
    sheet.text(0.5, 1, name, dy=(0.75 + LEADING) * sheet.size, on="axes", **head)

    numbers = [chance(value).removesuffix("%") for value in chances[~np.isnan(chances)]]
    size = min(sheet.size, 0.95 * cell / max(widest(numbers, 1), 1))
    if len(ranks) <= _MOST_NUMBERED and size >= _SMALLEST_NUMBER * sheet.size:
        for (y, x), number in zip(np.argwhere(~np.isnan(chances)), numbers, strict=True):
            colour = "white" if depth[y, x] > 0.65 else INK
            sheet.text(x, y, number, ha="center", color=colour, size=size)
    else:
        guide: Look = {"color": INK, "lw": 0.4, "alpha": 0.15}
        sheet.ax.vlines(np.arange(4, len(ranks), max(step, 5)), -0.5, len(board) - 0.5, **guide)
        sheet.ax.hlines(np.arange(4, len(board), 5), -0.5, len(ranks) - 0.5, **guide)
    return sheet.ax


def _names_width(names: Sequence[str]) -> float:
    """The room that names would like, with their ranks."""
    return widest((f"{name[:60]}  000" for name in names), font_size()) + GAP


def _group_columns(
    ax: Target, words: Words, subject: Subject, board: pd.DataFrame, found: Sequence[Family]
) -> Sheet:
    """A row for each item of `board`, and a column for each group under the name of its family."""
    heads = [subject.name(short_name(scope)) for family in found for scope in family.members]
    names = subject.names(board["item"])
    wish = _names_width(names) + min(2.4 * len(heads), 220) * font_size()
    sheet = Sheet(ax, words, len(board), wish)
    names = sheet.fitted(names, _NAMES_SHARE, board["rank"].tolist())
    left = widest(names, sheet.size) + GAP
    cell = (sheet.width - left) / len(heads)
    size = min(sheet.size, cell)
    heads = shortened(heads, 12 * size, size)
    groups_height = widest(heads, size) + GAP

    titles = []
    for family in found:
        inside = [] if family.parent == Scope() else [family.parent.within]
        titles.append([subject.name(part) for part in (family.axis, *inside)])
    top = groups_height + LEADING * size * max(map(len, titles))
    sheet.lay_out(Margins(left, 0, top))
    sheet.label_rows(names)
    for x, head in enumerate(heads):
        sheet.text(x, 1, head, dy=3, on="column", rotation=90, rotation_mode="anchor", size=size)

    end = 0
    for family, title in zip(found, titles, strict=True):
        if end:
            above = -0.5 - top / sheet.pitch
            sheet.ax.vlines(
                end - 0.5, above, len(board) - 0.5, color=ink(MUTED), lw=0.5, clip_on=False
            )
        room = cell * len(family.members) - 2
        title = shortened(title, room / _SMALLEST_NUMBER, size, bold=True)
        middle = end + (len(family.members) - 1) / 2
        sheet.heading(middle, title, groups_height, min(size, room / widest(title, 1, bold=True)))
        end += len(family.members)
    return sheet
