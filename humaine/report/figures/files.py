"""The figures that a run writes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from humaine.api import Fit
from humaine.ranking import Scope
from humaine.report.boards import NOISE, shifts
from humaine.report.figures.curves import plot_curves
from humaine.report.figures.groups import plot_heterogeneity, plot_representation, plot_tie_rates
from humaine.report.figures.history import plot_history
from humaine.report.figures.matrices import (
    plot_rank_probabilities,
    plot_shift_map,
    plot_win_probabilities,
)
from humaine.report.figures.scores import plot_scores
from humaine.report.figures.shifts import plot_shift_intervals
from humaine.report.figures.slopes import plot_dimensions, plot_rank_shift
from humaine.report.figures.subject import Subject
from humaine.report.figures.tastes import plot_disagreement, plot_tastes
from humaine.report.groups import Family
from humaine.report.outcomes import outcomes
from humaine.report.saving import file_names, saving_figures
from humaine.report.tastes import has_map, has_tastes
from humaine.report.withholding import counted_groups, shown_dimensions

_Plots = Iterator[tuple[str, Callable[..., object]]]
_MOST_APART = 4


@contextmanager
def writing_figures(fit: Fit, folder: Path, everything: bool = False) -> Iterator[None]:
    """Write the figures of the first dimension, or of each, and those that span dimensions.

    They are laid out on entry, and drawn by other threads while the block runs.
    """
    with saving_figures() as save:
        for stem, plot in _plots(fit, everything):
            figure = Figure()
            plot(fit, ax=figure)
            save(figure, folder / stem)
        yield


def _plots(fit: Fit, everything: bool) -> _Plots:
    """Those that need the tests of the axes come last, so that others are drawn during those."""
    shown = shown_dimensions(fit)
    none_withheld = len(shown) == len(fit.dimensions)
    if none_withheld and outcomes(fit).tied:
        yield "tie_rates", plot_tie_rates
    if none_withheld and len(shown) > 1:
        yield "dimensions", plot_dimensions
    folders = file_names(fit.dimensions)
    for position, name in enumerate(shown if everything else shown[:1]):
        inside = f"{folders[name]}/" if position else ""
        for stem, plot in _of_one_dimension(Subject(fit, name), everything):
            yield inside + stem, partial(plot, dimension=name)
    if none_withheld and fit.spec.heterogeneity and not fit.heterogeneity().empty:
        yield "heterogeneity", plot_heterogeneity


def _of_one_dimension(subject: Subject, everything: bool) -> _Plots:
    yield "leaderboard", plot_scores
    yield "rank_probabilities", plot_rank_probabilities
    yield "win_probabilities", plot_win_probabilities
    if subject.fit.spec.period:
        yield "history", plot_history
    curves = file_names(subject.fit.spec.smooth)
    for axis in {family.axis for family in subject.withholding.model_families} & set(curves):
        yield f"curves_{curves[axis]}", partial(plot_curves, by=axis)
    if subject.fit.population and len(counted_groups(subject.fit, subject.dimension)) > 1:
        yield "representation", plot_representation
    if has_tastes(subject.fit, subject.dimension):
        if len(subject.fit.disagreement(dimension=subject.dimension)) > 1:
            yield "disagreement", plot_disagreement
        if has_map(subject.fit, subject.dimension):
            yield "tastes", plot_tastes
    if subject.withholding.model_families:
        yield "shift_map", plot_shift_map
    drawn = _families(subject, everything)
    moves = shifts(subject.fit, subject.dimension)
    names = file_names(family.name for family in drawn)
    for family in drawn:
        inside = None if family.parent == Scope() else family.parent.within
        options: dict[str, Any] = {"by": family.axis, "within": inside}
        yield f"rank_shift_{names[family.name]}", partial(plot_rank_shift, **options)
        if everything or (moves.of("grade", family.members) > NOISE).any():
            yield f"shifts_{names[family.name]}", partial(plot_shift_intervals, **options)


def _families(subject: Subject, everything: bool) -> list[Family]:
    """One family for each axis, pooled over `within`, unless its values share no group."""
    spec = subject.fit.spec
    every = subject.withholding.families
    drawn = []
    if everything:
        return every
    for axis in spec.cell_columns if spec.within_is_an_axis else spec.by:
        pooled = [f for f in every if f.axis == axis and f.parent == Scope()]
        apart = [f for f in every if f.axis == axis and f.parent != Scope()]
        groups = [{scope.group for scope in family.members} for family in apart]
        distinct = 1 < len(apart) <= _MOST_APART and not set.intersection(*groups)
        drawn += apart if distinct else pooled
    return drawn
