"""A plan's figure: each measure against the number of raters."""

from math import isfinite
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from humaine.planning.summary import CHANCES
from humaine.report.style import INK, MARKERS, MUTED, PALETTE, label, styled

_PANELS = {
    "best": ("Chance to find the best item", ""),
    "power": ("Power to detect a difference", ""),
    "width": ("Width of 95% score intervals", "points"),
    "rank_width": ("Width of 95% rank intervals", "places"),
    "win_width": ("Width of the difference's interval", "win rate"),
}
_MOST_TICKS = 6
_LONGEST_KEY = 36
_KEY_LINE = 0.3  # Inches.
_KEY = "Bands are 95% Monte Carlo intervals. Dashed lines are targets, ringed where met."


def draw(
    table: pd.DataFrame, needed: pd.DataFrame, raters: tuple[int, ...], assumed: str
) -> Figure:
    """A panel for each measure, with its target and the size that meets it."""
    measures = [name for name in _PANELS if name in set(table["measure"])]
    rows, columns = {3: (1, 3), 4: (2, 2), 5: (2, 3)}[len(measures)]
    curves = table[table["raters"] == raters[0]]["measure"].value_counts().max()
    with styled():
        figure = Figure((9 if columns == 2 else 11, 0.7 + (3 + _KEY_LINE * curves) * rows))
        figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.1)
        for number, measure in enumerate(measures, 1):
            panel = figure.add_subplot(rows, columns, number)
            _curves(panel, table[table["measure"] == measure], needed)
            _frame(panel, measure, raters)
        caption = fill(label(f"{assumed} {_KEY}", 600), int(15 * figure.get_figwidth()))
        figure.supxlabel(caption, x=0.01, ha="left", size=8, color=MUTED)
    return figure


def _curves(panel: Axes, table: pd.DataFrame, needed: pd.DataFrame) -> None:
    measure = table["measure"].iloc[0]
    lines = []
    names = []
    curves = table.groupby(["axis", table["prompts"].fillna(0)], sort=False)
    for number, ((axis, prompts), curve) in enumerate(curves):
        colour = PALETTE[number % len(PALETTE)]
        marker = MARKERS[number % len(MARKERS)]
        raters = curve["raters"]
        low = curve["low"]
        high = curve["high"]
        if len(curve) > 1:
            panel.fill_between(raters, low, high, color=colour, alpha=0.14, linewidth=0)
        else:
            panel.vlines(raters, low, high, color=colour, alpha=0.25, linewidth=8)
        lines += panel.plot(raters, curve["value"], marker=marker, ms=4, c=colour, clip_on=False)
        parts = [label(axis, 36)] * (measure == "power") + [f"{prompts:,} prompts"] * bool(prompts)
        names.append(", ".join(parts))
        goals = needed[(needed["measure"] == measure) & (needed["axis"] == axis)]
        for goal in goals[goals["prompts"].fillna(0) == prompts].to_dict("records"):
            verdict = _target(panel, goal, raters, colour)
            joint = ":\n" if len(names[-1] + verdict) > _LONGEST_KEY else ": "
            names[-1] = f"{names[-1]}{joint}{verdict}" if names[-1] else verdict
    if any(names):
        below: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, -0.2), "frameon": False}
        panel.legend(lines, names, labelcolor=INK, fontsize=9, borderaxespad=0, **below)


def _target(panel: Axes, goal: dict[Any, Any], sizes: pd.Series, colour: str) -> str:
    """Draw a target and where it is met, and say so in words."""
    panel.axhline(goal["target"], color=MUTED, linestyle="--", linewidth=0.9)
    if not isfinite(goal["raters"]):
        return "target not met"
    if goal["raters"] == sizes.min():
        return "target met at every size"
    panel.plot(goal["raters"], goal["target"], "o", ms=9, mfc="none", mec=colour, mew=1.4)
    return f"target met at {goal['raters']:,.0f} raters"


def _frame(panel: Axes, measure: str, sizes: tuple[int, ...]) -> None:
    title, unit = _PANELS[measure]
    panel.set(title=title, xlabel="raters", ylabel=unit, xscale="log")
    ticks = _spaced(sizes)
    panel.set_xticks(ticks, [f"{size:,}" for size in ticks])
    panel.minorticks_off()
    panel.grid(axis="y")
    if measure in CHANCES:
        panel.set_ylim(0, 1)
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        panel.set_ylim(0, panel.get_ylim()[1] * 1.1)


def _spaced(sizes: tuple[int, ...]) -> list[int]:
    """The sizes that are far enough apart, on a log scale, for their labels not to collide."""
    least = np.log(sizes[-1] / sizes[0]) / (_MOST_TICKS + 1)
    kept = [sizes[-1]]
    for size in sizes[-2::-1]:
        if np.log(kept[-1] / size) >= least:
            kept.append(size)
    return kept[::-1]
