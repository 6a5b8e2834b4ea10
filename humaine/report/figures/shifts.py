"""Each item's rank shift in each group, with its interval."""

import numpy as np
from matplotlib.axes import Axes

from humaine.api import Fit
from humaine.api.view import PopulationLike
from humaine.report.boards import SUPPORTED, baseline, shifts, verdict
from humaine.report.figures.pens import MUTED, ink
from humaine.report.figures.rows import Scale, rows_sheet
from humaine.report.figures.sheet import Look, Target
from humaine.report.figures.subject import Items, Labels, Subject
from humaine.report.groups import short_name
from humaine.report.style import MARKERS, PALETTE
from humaine.report.text import label

_FILLED = 0.8  # The share of an item's row that its groups spread over.


def plot_shift_intervals(
    fit: Fit,
    by: str,
    *,
    within: str | None = None,
    population: PopulationLike = None,
    dimension: str | None = None,
    top: int = 40,
    items: Items = None,
    labels: Labels = None,
    title: str | None = None,
    notes: bool = True,
    ax: Target = None,
) -> Axes:
    """Draw `Fit.rank_shift` with its uncertainty: each item's shift in each group of one axis.

    A mark is the posterior mean of the places that the item gains in the group, and its line is
    the 95% interval. Supported shifts are filled. The six groups with the most raters are drawn.
    The arguments are those of `plot_rank_shift`.
    """
    subject = Subject.of(fit, population, dimension, title, labels, notes)
    family = subject.family(by, within)
    scopes = subject.largest(family.members, len(PALETTE))
    board = subject.rows(items, top, family.parent)
    moves = shifts(subject.fit, subject.dimension)
    drawn = moves.items.get_indexer(board["item"])
    shift = moves.of("shift", scopes)[drawn]
    low = moves.of("shift_low", scopes)[drawn]
    high = moves.of("shift_high", scopes)[drawn]
    supported = moves.of("grade", scopes)[drawn] == SUPPORTED

    looks: list[Look] = [
        {"marker": marker, "color": colour, "ms": 4, "mew": 0.8}
        for marker, colour in zip(MARKERS, PALETTE, strict=True)
    ]
    names = [subject.name(short_name(scope)) for scope in scopes]
    words = subject.words(
        f"Rank shift by {label(subject.name(family.axis))}",
        f"The places that an item gains in each group, against {label(baseline(fit, family), 72)}, "
        "with 95% intervals that are not adjusted for multiple comparisons.",
        "Filled marks are supported shifts, which stand out from noise after that adjustment."
        if supported.any()
        else "No single shift stands out from noise after that adjustment.",
        verdict(subject.fit, subject.dimension, family.axis),
        f"The {len(scopes)} groups with the most raters are shown."
        * (len(scopes) < len(family.members)),
        subject.items_note(board["item"]),
        subject.withheld_note(),
        scope=family.parent,
        key=[(name, look | {"ls": "-", "lw": 1}) for name, look in zip(names, looks, strict=False)],
    )
    reach = 1.08 * max(np.abs([low, high]).max(), 2)
    sheet = rows_sheet(
        ax,
        words,
        subject.names(board["item"]),
        Scale(-reach, reach, "Places gained"),
        ranks=board["rank"].tolist(),
        lines=max(1.6, 0.65 * len(scopes)),
    )
    sheet.ax.axvline(0, color=ink(MUTED), lw=0.7, zorder=1)
    for i, look in enumerate(looks[: len(scopes)]):
        y = np.arange(len(board)) + _FILLED * ((i + 0.5) / len(scopes) - 0.5)
        sure = supported[:, i]
        look = look | {"ms": min(look["ms"], sheet.pitch / len(scopes))}
        sheet.ax.hlines(y, low[:, i], high[:, i], look["color"], lw=np.where(sure, 1.4, 0.7))
        sheet.points(shift[sure, i], y[sure], **look)
        sheet.points(shift[~sure, i], y[~sure], **look, mfc=ink(0))
    return sheet.ax
