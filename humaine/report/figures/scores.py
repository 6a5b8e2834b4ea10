"""The leaderboard as a figure."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from humaine.api import Fit
from humaine.api.view import PopulationLike
from humaine.report.figures.rows import Scale, rows_sheet
from humaine.report.figures.sheet import Target
from humaine.report.figures.subject import Items, Labels, Subject
from humaine.report.groups import MOST_DRAWN
from humaine.report.style import BLUE
from humaine.report.text import chance, share
from humaine.report.units import unit

_MOST_TABULATED = 60


def plot_scores(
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
    """Draw `Fit.leaderboard`: scores or ratings, with 95% intervals.

    Columns at the right give P(best), the win rate and more, as far as there is room for them.
    Past 60 items, only P(best) is given, where it is at least 1%.
    Fonts and their sizes are those of matplotlib's ``rcParams``.

    Parameters
    ----------
    group
        Such as ``{"country": "US", "age": "55+"}``. By default, the whole population.
    population
        By default, the fit's own.
    dimension
        By default, the first.
    top
        The most items to draw, from the best down.
    items
        The items to draw, in place of the `top` ones. They keep their scores and ranks among all.
    labels
        Other names for any items, groups, axes or dimensions, as in ``{"gpt-4-0613": "GPT-4"}``.
    title
        In place of the figure's own.
    notes
        False leaves out the figure's own title and its footnotes, for a paper that has a caption.
    ax
        The axes to draw on. An empty `Figure` keeps its width, and is made as tall as the rows
        need. By default, a new pyplot figure is treated in that way.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    scope = subject.scope(group)
    board = subject.rows(items, top, scope)
    columns = {
        "Rating": [f"{rating:.0f}" for rating in board.get("rating", ())],
        "P(best)": list(map(chance, board["p_best"])),
        "Win rate": [f"{rate:.0%}" for rate in board["win_rate"]],
        "Both bad": [share(rate) for rate in board.get("both_bad", ())],
    }
    if items is None:  # Among picked items, the next row is not the next in rank.
        columns["P(above next)"] = [chance(p) if p else "" for p in board["p_above_next"]]
    if len(board) > _MOST_TABULATED:  # Hundreds of numbers go unread, and take seconds to draw.
        columns = {"P(best)": [chance(p) if p >= 0.01 else "" for p in board["p_best"]]}
    shown = unit(subject.fit, subject.dimension).name
    words = subject.words(
        "Leaderboard",
        "Posterior means and 95% intervals.",
        "A score is the points expected from meeting every other item once." * (shown == "score"),
        subject.items_note(board["item"]),
        scope=scope,
    )
    lows = board[f"{shown}_low"]
    highs = board[f"{shown}_high"]
    margin = max(0.03 * (highs.max() - lows.min()), 1e-3)
    name = f"Score, out of {len(subject.boards.items) - 1:,}" if shown == "score" else "Rating"
    sheet = rows_sheet(
        ax,
        words,
        subject.names(board["item"]),
        Scale(lows.min() - margin, highs.max() + margin, name, "zg"),
        ranks=board["rank"].tolist(),
        columns={head: values for head, values in columns.items() if any(values)},
    )
    rows = np.arange(len(board))
    sheet.ax.hlines(rows, lows, highs, color=BLUE, lw=1.4)
    sheet.points(board[shown], rows, marker="o", ms=0.45 * sheet.size, mew=0, color=BLUE)
    return sheet.ax
