"""What the disagreement is due to, and the map of tastes."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from humaine.api import Fit
from humaine.api.view import PopulationLike
from humaine.errors import InputError
from humaine.report.figures.pens import FAINT, MUTED, font_size, ink, shortened, small_size, widest
from humaine.report.figures.rows import Scale, rows_sheet
from humaine.report.figures.sheet import GAP, LEADING, Margins, Sheet, Target
from humaine.report.figures.subject import Items, Labels, Subject
from humaine.report.groups import MOST_DRAWN, scopes_of
from humaine.report.style import BLUE, ORANGE
from humaine.report.tastes import shown_groups
from humaine.report.text import typeset
from humaine.tastes.wording import NO_FACTOR, source_name

_ITEM = {"marker": "o", "ms": 4.5, "mew": 0, "color": BLUE}
_GROUP = {"marker": "D", "ms": 4, "mew": 0, "color": ORANGE}
_GROUPS_REACH = 0.7  # The farthest group is drawn this far out, as a share of the farthest item.
_BORDER = 0.08  # Of the range of the points, on each side.


class _Label(NamedTuple):
    text: str
    place: np.ndarray
    colour: str


def plot_disagreement(
    fit: Fit,
    *,
    population: PopulationLike = None,
    dimension: str | None = None,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw `Fit.disagreement`: the share of each axis, of personal taste and of other clusters.

    The keywords are those of `plot_scores`.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    table = subject.fit.disagreement(dimension=subject.dimension)
    table = table.sort_values("share", ascending=False)
    words = subject.words(
        "What the disagreement is due to",
        "Each source's share of the variance in how much an item is liked, with its 95% interval.",
        "The noise of single votes is left out.",
    )
    names = [subject.labels.get(source, source_name(source)) for source in table["source"]]
    columns = {"Share": [f"{share:.0%}" for share in table["share"]]}
    sheet = rows_sheet(ax, words, names, Scale(0, 1, "Share", ".0%"), columns=columns)
    rows = np.arange(len(table))
    sheet.ax.hlines(rows, table["share_low"], table["share_high"], color=BLUE, lw=1.4)
    sheet.points(table["share"], rows, marker="o", ms=0.6 * sheet.size, mew=0, color=BLUE)
    return sheet.ax


def plot_tastes(
    fit: Fit,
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
    """Draw `Fit.tastes` and `Fit.taste_groups`: items and groups along the first two factors.

    With only one factor, the height is the item's win rate. Where names would overlap, those
    nearest the middle are left out. The keywords are those of `plot_scores`.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    tastes = subject.fit.tastes(dimension=subject.dimension).set_index("item")
    if "factor_1" not in tastes:
        raise InputError(f"{NO_FACTOR} So there is no map of tastes.")
    board = subject.rows(items, top)
    shown = tastes.loc[board["item"]]
    groups = shown_groups(subject.fit, subject.dimension)
    flat = "factor_2" not in tastes
    points = np.column_stack([shown["factor_1"], board["win_rate"] if flat else shown["factor_2"]])
    group_points, per_sd = _group_points(groups, points, flat)

    words = subject.words(
        "What divides people",
        "Items that lie in one direction from the middle tend to be liked by the same people.",
        "A group leans towards the items in its direction." * bool(len(groups)),
        subject.items_note(board["item"]),
        subject.withheld_note(),
        key=[("item", _ITEM), ("group", _GROUP)] if len(groups) else (),
    )
    sheet = Sheet(ax, words, 1)
    _draw_frame(sheet, np.vstack([points, group_points]), flat, per_sd)
    sheet.points(*points.T, **_ITEM)
    sheet.points(*group_points.T, **_GROUP)
    group_names = [subject.scope_name(scope) for scope in scopes_of(groups)]
    names = shortened([*subject.names(board["item"]), *group_names], sheet.width / 3, small_size())
    colours = [ink()] * len(points) + [ORANGE] * len(groups)
    _write_names(sheet, list(map(_Label, names, np.vstack([points, group_points]), colours)))
    return sheet.ax


def _group_points(groups: pd.DataFrame, items: np.ndarray, flat: bool) -> tuple[np.ndarray, float]:
    """The groups' places on the items' scale, as in a biplot, and the length of one sd there."""
    if groups.empty:
        return np.empty((0, 2)), 0.0
    positions = groups.filter(["factor_1", "factor_2"]).to_numpy()
    reach = np.abs(items[:, : positions.shape[1]]).max(axis=0)
    per_sd = float(np.min(_GROUPS_REACH * reach / np.abs(positions).max(axis=0).clip(0.5)))
    if flat:  # Groups have no win rate, so they stand in rows under the items.
        step = 0.06 * max(np.ptp(items[:, 1]), 0.1)
        heights = items[:, 1].min() - step * (2 + np.arange(len(groups)))
        return np.column_stack([per_sd * positions, heights]), per_sd
    return per_sd * positions, per_sd


def _draw_frame(sheet: Sheet, points: np.ndarray, flat: bool, per_sd: float) -> None:
    """The items' scales below and at the left, and the groups' above."""
    numbers = font_size("xtick.labelsize")
    line = LEADING * (numbers + font_size("axes.labelsize")) + 2 * GAP
    margins = Margins(line + 1.8 * numbers, GAP, line if per_sd else 0, line)
    sheet.lay_out(margins, 0.62 * sheet.width / sheet.size)
    ax = sheet.ax
    middle = np.array([0, 0.5 if flat else 0])
    low = np.minimum(points.min(axis=0), middle)
    high = np.maximum(points.max(axis=0), middle)
    border = _BORDER * (high - low).clip(0.01)
    ax.set_xlim(low[0] - border[0], high[0] + border[0])
    ax.set_ylim(low[1] - border[1], high[1] + border[1])
    ax.spines[:].set_visible(True)
    ax.axvline(middle[0], color=ink(FAINT), lw=0.6, zorder=0)
    ax.axhline(middle[1], color=ink(FAINT), lw=0.6, zorder=0)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_visible(True)
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
    ax.set_xlabel("Factor 1, in skill")
    ax.set_ylabel("Win rate" if flat else "Factor 2, in skill")
    if per_sd:
        start, end = np.array(ax.get_xlim()) / per_sd
        for sd in MaxNLocator(5, steps=[1, 2, 5]).tick_values(start, end):
            if start < sd < end:
                text = typeset(sd, "zg")
                sheet.text(sd * per_sd, 1, text, dy=numbers, on="column", ha="center", color=ORANGE)
        height = numbers + LEADING * font_size("axes.labelsize")
        sheet.text(0.5, 1, "Groups, in sds", dy=height, on="axes", ha="center", color=ink(MUTED))


def _write_names(sheet: Sheet, labels: list[_Label]) -> None:
    """From the outermost point inwards, each name takes the first free place beside its point."""
    size = min(small_size(), sheet.size)
    in_points = 72 / sheet.ax.figure.dpi
    frame = Bbox(sheet.ax.bbox.get_points() * in_points)
    spots = sheet.ax.transData.transform([label.place for label in labels]) * in_points
    taken = [Bbox([spot - 2, spot + 2]) for spot in spots]
    height = LEADING * size
    for index in np.argsort(-np.hypot(*(spots - spots.mean(axis=0)).T)):
        label = labels[index]
        width = widest([label.text], size)
        beside = [(dx, dy) for dy in (0, 0.6 * height, -0.6 * height) for dx in (4, -4 - width)]
        around = [(-share * width, dy) for share in (0.5, 0, 1) for dy in (height, -height)]
        for dx, dy in beside + around:
            left, bottom = spots[index] + [dx, dy - height / 2]
            box = Bbox.from_bounds(left, bottom, width, height)
            inside = frame.contains(*box.min) and frame.contains(*box.max)
            if inside and not box.count_overlaps(taken):
                taken.append(box)
                x, y = label.place
                sheet.text(x, y, label.text, dx, dy, size=size, color=label.colour)
                break
