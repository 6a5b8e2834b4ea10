"""Figures with a row for each axis or group: shifts against noise, ties, and shares."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from humaine.api import Fit
from humaine.api.view import PopulationLike
from humaine.errors import InputError
from humaine.evidence import LEVEL, p_text
from humaine.report.figures.pens import FAINT, MUTED, ink
from humaine.report.figures.rows import Scale, rows_sheet
from humaine.report.figures.sheet import Look, Target
from humaine.report.figures.subject import Labels, Subject
from humaine.report.groups import model_groups, scopes_of
from humaine.report.outcomes import counted_as, outcomes
from humaine.report.style import BLUE, MARKERS, PALETTE
from humaine.report.withholding import counted_groups, withhold

_DOT = {"marker": "o", "ms": 5, "mew": 0, "color": BLUE}


def _ring() -> Look:
    return {"marker": "o", "ms": 6.5, "mew": 0.8, "color": ink(), "mfc": ink(0)}


def plot_heterogeneity(
    fit: Fit,
    *,
    population: PopulationLike = None,
    dimension: str | None = None,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw `Fit.heterogeneity`: each axis's ``held_shift`` against its noise floor.

    By default, every dimension is drawn. The keywords are those of `plot_scores`.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    table = subject.fit.heterogeneity(dimension=dimension)
    if table.empty:
        raise InputError("The fit has no axes. Name some with `by`.")
    several = table["dimension"].nunique() > 1
    names: list[str] = []
    headings: list[int] = []
    for name, rows in table.groupby("dimension", sort=False):
        if several:
            headings.append(len(names))
            names.append(subject.name(str(name)))
        names += map(subject.name, rows["axis"])
    y = np.delete(np.arange(len(names)), headings)

    floor = ink(0.17)
    band = {"ls": "-", "lw": 7, "solid_capstyle": "butt", "color": floor}
    words = subject.words(
        "Do groups rank differently?",
        "A mark is the average number of places that an item moves between a group and the whole, "
        "for groups with the same mix of the other axes, with its 95% interval. The grey band "
        "reaches the 95th percentile of the shift that noise alone gives, and its tick is the "
        "mean. The p-value is for a difference in order, Holm-adjusted over all axes and "
        "dimensions.",
        key=[
            ("orders differ", _DOT),
            ("no evidence", _ring()),
            ("noise alone", band | {"marker": "|", "ms": 7, "mec": ink(MUTED)}),
        ],
        every_dimension=several,
    )
    end = np.nanmax([*table["held_shift_high"], *table["noise_floor_high"], 0.1])
    sheet = rows_sheet(
        ax,
        words,
        names,
        Scale(0, 1.05 * end, "Mean absolute rank shift, in places"),
        columns={"Adj. p": list(map(_p_text, table["p_adjusted"]))},
        headings=headings,
    )
    passes = (table["p_adjusted"] <= LEVEL).to_numpy()
    thickness = min(9, 0.7 * sheet.pitch)
    sheet.ax.hlines(y, 0, table["noise_floor_high"], color=floor, lw=thickness)
    sheet.points(table["noise_floor"], y, marker="|", ms=thickness, color=ink(MUTED))
    colours = np.where(passes, BLUE, ink()).tolist()
    sheet.ax.hlines(y, table["held_shift_low"], table["held_shift_high"], colours, lw=1.3)
    sheet.points(table["held_shift"][passes], y[passes], **_DOT)
    sheet.points(table["held_shift"][~passes], y[~passes], **_ring())
    return sheet.ax


def plot_tie_rates(
    fit: Fit,
    *,
    population: PopulationLike = None,
    dimension: str | None = None,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw `Fit.tie_rates`: the model's rate and the observed one, by dimension and group.

    By default, every dimension is drawn. The keywords are those of `plot_scores`.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    if not outcomes(subject.fit).can_tie:
        raise InputError("These votes cannot be ties, so there are no tie rates to draw.")
    rates = withhold(subject.fit.tie_rates(dimension=dimension), subject.fit)
    table = model_groups(rates, subject.withholding.within)
    if table.empty:
        raise InputError("There are no tie rates to draw: all are withheld.")
    parts = list(table.groupby("dimension", sort=False))
    looks: list[Look] = [
        {"marker": marker, "color": colour, "ms": 4.5}
        for _, marker, colour in zip(parts, cycle(MARKERS), cycle(PALETTE))
    ]
    # With no groups, the dimensions are the rows.
    by_group = table["name"].nunique() > 1 or len(parts) == 1
    column = "name" if by_group else "dimension"
    firsts = table.drop_duplicates(column)
    if by_group:
        names, headings = subject.group_rows(scopes_of(firsts))
    else:
        names = list(map(subject.name, firsts["dimension"]))
        headings = []
    places = np.delete(np.arange(len(names)), headings)

    tie = outcomes(subject.fit).tie
    key = [("model", _DOT), ("observed", _ring() | {"color": BLUE})]
    if by_group and len(parts) > 1:
        key = [(subject.name(str(x)), look) for (x, _), look in zip(parts, looks, strict=True)]
    words = subject.words(
        f"How common are {tie}s?",
        "A filled mark is the model's rate for two items picked at random, with its 95% interval. "
        "A hollow one is the rate observed, which depends on the pairs that were shown.",
        subject.withheld_note(),
        key=key,
        every_dimension=len(parts) > 1,
    )
    end = np.nanmax([*table["tie_rate_high"], *table["observed"], 0.05])
    scale = Scale(0, min(1.08 * end, 1), f"Share of {tie}s", ".0%")
    sheet = rows_sheet(ax, words, names, scale, headings=headings)
    for i, ((_, rows), look) in enumerate(zip(parts, looks, strict=True)):
        dodge = by_group * 0.4 * ((i + 0.5) / len(parts) - 0.5)
        y = places[pd.Index(firsts[column]).get_indexer(rows[column])] + dodge
        sheet.ax.hlines(y, rows["tie_rate_low"], rows["tie_rate_high"], look["color"], lw=1.2)
        sheet.points(rows["observed"], y, **look | {"ms": 6.5}, mfc=ink(0), mew=0.7)
        sheet.points(rows["tie_rate"], y, **look, mew=0)
    return sheet.ax


def plot_representation(
    fit: Fit,
    *,
    population: PopulationLike = None,
    dimension: str | None = None,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw `Fit.representation`: each group's share of the sample and of the population.

    The keywords are those of `plot_scores`.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    table = counted_groups(subject.fit, subject.dimension)
    if len(table) < 2:
        raise InputError("There are no groups to draw: the fit has none, or all are withheld.")
    unit = counted_as(subject.fit, subject.dimension)
    whole = table.iloc[0]
    table = table.iloc[1:]
    words = subject.words(
        "Sample against population",
        f"Under the population's weights, the {whole['raters']:,} {unit}s are worth "
        f"{whole['effective_raters']:,.0f} from a representative sample. Groups with no raters "
        "make up "
        f"{whole['unsampled_share']:.1%} of the population.",
        subject.withheld_note(),
        "The sizes of some other groups are withheld too, since subtracting them from the total "
        "would reveal the size of a withheld group."
        * bool(subject.withholding.uncounted - subject.withholding.small),
        key=[("sample", _ring()), ("population", _DOT)],
    )
    sample = table["sample_share"]
    target = table["population_share"]
    names, headings = subject.group_rows(scopes_of(table))
    y = np.delete(np.arange(len(names)), headings)
    sheet = rows_sheet(
        ax,
        words,
        names,
        Scale(0, 1.05 * max(sample.max(), target.max()), "Share of the whole", ".0%"),
        columns={f"{unit.capitalize()}s": [f"{raters:,}" for raters in table["raters"]]},
        headings=headings,
    )
    sheet.ax.hlines(y, sample, target, color=ink(FAINT), lw=2)
    sheet.points(sample, y, **_ring())
    sheet.points(target, y, **_DOT)
    return sheet.ax


def _p_text(p: float) -> str:
    return "not tested" if np.isnan(p) else p_text(p)
