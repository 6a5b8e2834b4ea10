"""Items' win rates along an axis that is fitted as a curve."""

from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from humaine.api import Fit
from humaine.api.view import PopulationLike, pick
from humaine.errors import InputError
from humaine.model import ALL
from humaine.report.figures.pens import GRID, font_size, ink, shortened
from humaine.report.figures.sheet import Margins, Sheet, Target
from humaine.report.figures.subject import Items, Labels, Subject, chosen
from humaine.report.style import PALETTE

_DASHES = ("-", "--", "-.", ":")


def plot_curves(
    fit: Fit,
    by: str | None = None,
    *,
    within: str | None = None,
    items: Items = None,
    population: PopulationLike = None,
    dimension: str | None = None,
    top: int = 6,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw `Fit.curve`: win rates with their 95% bands, along the smooth axis `by`.

    By default it shows the `top` items whose win rates change most, in the first value of
    `within`. The other keywords are those of `plot_scores`.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    table = subject.fit.curve(by, dimension=subject.dimension)
    axis = table["axis"].iloc[0]
    withheld = {(scope.within, scope.axis, scope.group) for scope in subject.withholding.small}
    table = table[~table.set_index(["within", "axis", "group"]).index.isin(withheld)]
    if table.empty:
        raise InputError(f"Every group of {axis} is withheld, for having too few raters.")
    places = table["within"].unique()
    place = places[0] if within is None else pick(within, places, "group")
    table = table[table["within"] == place]

    win_rates = table.groupby("item")["win_rate"]
    change = (win_rates.max() - win_rates.min()).sort_values(ascending=False)
    shown = chosen(change.index, items, top)
    looks: list[dict[str, Any]] = [
        {"color": colour, "ls": dashes, "lw": 1.5}
        for _, colour, dashes in zip(shown, cycle(PALETTE), cycle(_DASHES))
    ]
    names = shortened(subject.names(shown), 14 * font_size(), font_size())
    is_selection = items is None and len(shown) < len(change)
    words = subject.words(
        f"Win rates by {subject.name(axis)}"
        + ("" if place == ALL else f" in {subject.name(place)}"),
        "Bands are 95% intervals.",
        "The other axes are held alike." * (len(fit.spec.by) > 1),
        f"These are the {len(shown)} of {len(change):,} items that change most." * is_selection,
        subject.withheld_note(),
        key=list(zip(names, looks, strict=True)),
    )
    sheet = Sheet(ax, words, 1)
    size = font_size()
    sheet.lay_out(Margins(4.5 * size, size, 0, 3.2 * size), lines=18)
    for item, look in zip(shown, looks, strict=True):
        own = table[table["item"] == item]
        band = (own["win_rate_low"], own["win_rate_high"])
        sheet.ax.fill_between(own["value"], *band, color=look["color"], alpha=0.15, lw=0)
        sheet.ax.plot(own["value"], own["win_rate"], **look)

    drawn = table[table["item"].isin(shown)]
    _draw_frame(sheet.ax, subject.name(axis))
    sheet.ax.set_xlim(drawn["value"].min(), drawn["value"].max())
    sheet.ax.set_ylim(drawn["win_rate_low"].min() - 0.02, drawn["win_rate_high"].max() + 0.02)
    return sheet.ax


def _draw_frame(ax: Axes, name: str) -> None:
    ax.xaxis.set_visible(True)
    ax.yaxis.set_visible(True)
    ax.spines["bottom"].set_visible(True)
    ax.set_xlabel(name, parse_math=False)
    ax.set_ylabel("Win rate")
    ax.xaxis.set_major_locator(MaxNLocator(6))
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.grid(axis="y", color=ink(GRID), lw=0.7)
    ax.set_axisbelow(True)
