"""The ways in which the groups of an axis can differ, each tested with the others left free.

A group that guesses more often has the same order of items on a smaller scale, and one that ties
more often has the same order too. A test that took either for a change of order would report rank
shifts that are not there. Choice modelling knows this as the confound of scale and taste (Swait
and Louviere 1993).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from humaine.evidence.flips import Units, flip_test
from humaine.evidence.layout import NO_GROUP, Layout
from humaine.evidence.null_fit import NullFit, Regression
from humaine.model import Axis, Model
from humaine.model.clusters.kinds import unit_of
from humaine.model.grouping import alike_columns, has_ties
from humaine.model.sharpness import skills_in_cells
from humaine.model.terms import Offsets
from humaine.model.terms.axes import cell_numbers
from humaine.tables import UNKNOWN

LEVEL = 0.05
QUESTIONS = ("order", "sharpness", "ties", "unknown")


@dataclass(frozen=True, eq=False)
class Split:
    """The groups that a test compares, and what it holds alike.

    Attributes
    ----------
    group
        Each cell's group, numbered from 0.
    compared
        Which groups are compared. The others get free effects.
    parent
        Each group is compared with those that have the same number here.
    held
        Other numberings of the cells, whose groups get free effects too.
    trend
        The contrasts of the groups' prior, if they have an order.
    """

    group: np.ndarray
    compared: np.ndarray
    parent: np.ndarray
    held: tuple[np.ndarray, ...]
    trend: np.ndarray | None = None

    @property
    def tested(self) -> np.ndarray:
        """Each cell's group, among those that are compared."""
        return self._among(self.compared)

    @property
    def free(self) -> tuple[np.ndarray, ...]:
        """All the numberings of the cells that the null hypothesis leaves free."""
        return (*self.held, self._among(~self.compared))

    def _among(self, chosen: np.ndarray) -> np.ndarray:
        return np.where(chosen, np.cumsum(chosen) - 1, NO_GROUP)[self.group]

    @cached_property
    def can_be_tested(self) -> bool:
        """Whether the groups divide the raters in some way that those held alike do not."""
        free = [_members(group) for group in (np.zeros_like(self.group), *self.free)]
        return _rank([*free, _members(self.tested)]) > _rank(free)

    def statistics(self, totals: np.ndarray) -> np.ndarray:
        """The squared length of each total of scores, less the mean of each group's parent.

        That is the locally most powerful statistic against exchangeable offsets (Goeman et al.
        2006). Ordered groups get a second one, which is most powerful against their own prior.
        """
        in_parent = _members(self.parent[self.compared])
        by_group = totals.reshape(in_parent.shape[0], -1)
        sizes = in_parent.sum(axis=0).clip(1)
        contrasts = [by_group - in_parent @ (in_parent.T @ by_group / sizes[:, None])]
        if self.trend is not None:
            contrasts.append(sparse.csr_array(self.trend[self.compared].T) @ contrasts[0])
        each = [contrast.reshape(-1, totals.shape[1]) for contrast in contrasts]
        return np.array([np.einsum("et,et->t", contrast, contrast) for contrast in each])


def split_by(model: Model, axis: Axis) -> Split:
    """The groups of an axis who gave an answer, with the other axes held alike."""
    cells = model.counts.cells
    spec = model.spec
    alike = alike_columns(cells, spec, axis.name)
    others = [other for other in model.axes if other.name in alike]
    if axis.name == spec.within:
        columns = [other.columns[-1:] for other in others]
    else:
        columns = [other.columns for other in others]
        columns += [axis.columns[:-1]] if spec.within else []
        outer = axis.columns[:-1]
        columns += [(*outer, *pair) for pair in spec.interacting if axis.name not in pair]
    return Split(
        group=axis.positions(cells),
        compared=np.array([group[-1] != UNKNOWN for group in axis.groups]),
        parent=axis.parents,
        held=tuple(cell_numbers(cells, own) for own in columns),
        trend=axis.contrasts if axis.places else None,
    )


def _by_answering(split: Split) -> Split:
    """Those who gave no answer against all who did, in each parent."""
    keys, number = np.unique(2 * split.parent + split.compared, return_inverse=True)
    return Split(number[split.group], np.ones(len(keys), dtype=bool), keys // 2, split.held)


@dataclass(frozen=True, eq=False)
class Tester:
    """Tests the axes of a model. `point` and `scales` are from a fit of it, which may be rough."""

    model: Model
    point: np.ndarray
    scales: np.ndarray

    def p_values(
        self, axis: Axis, rng: np.random.Generator, questions: tuple[str, ...] = QUESTIONS
    ) -> dict[str, float]:
        """The p-value of each question about an axis, or NaN where it cannot be asked."""
        split = split_by(self.model, axis)
        answering = _by_answering(split)
        units = Units.of(
            unit_of(self._layout.model, split.group[self._layout.model.counts.cell]), rng
        )
        streams = dict(zip(QUESTIONS, rng.spawn(len(QUESTIONS)), strict=True))
        found = dict.fromkeys(QUESTIONS, np.nan)
        if split.can_be_tested:
            found["order"] = self._order(split, units, streams["order"])
            if "sharpness" in questions:
                # If the test of order put a difference down to sharpness, this test must see it
                # as that. So groups get orders of their own only where those were shown to differ.
                order = self._own_order if found["order"] <= LEVEL else self._common_order(axis)
                found["sharpness"] = self._sharpness(split, order, units, streams["sharpness"])
            if "ties" in questions and has_ties(self.model.counts):
                found["ties"] = self._ties(split, units, streams["ties"])
        if "unknown" in questions and not split.compared.all() and answering.can_be_tested:
            found["unknown"] = self._order(answering, units, streams["unknown"])
        return {question: found[question] for question in questions}

    def _order(self, split: Split, units: Units, rng: np.random.Generator) -> float:
        """The null hypothesis is that each group's skills are a positive multiple of one set."""
        layout = self._layout
        offsets = [layout.on_skills(group) for group in split.free]
        ties = [layout.on_ties(group) for group in (split.group, *split.held)]
        null = Regression.common(layout, self.scales)
        sharpened = _sharpened(null, split)
        fit = replace(null.plus(*offsets, *ties), sharpened=sharpened).fit().exact()
        tested = layout.on_skills(split.tested)
        return flip_test(fit, tested, split.statistics, units, rng, _dilution(fit, split.group))

    def _sharpness(
        self, split: Split, order: np.ndarray, units: Units, rng: np.random.Generator
    ) -> float:
        """The null hypothesis is that the groups' skills spread equally along this `order`."""
        layout = self._layout
        slopes = [layout.slopes(group, order) for group in split.free]
        ties = [layout.on_ties(group) for group in (split.group, *split.held)]
        fit = self._along(order).plus(*slopes, *ties).fit()
        return flip_test(fit, layout.slopes(split.tested, order), split.statistics, units, rng)

    def _ties(self, split: Split, units: Units, rng: np.random.Generator) -> float:
        """The null hypothesis is that the groups have one ν, whatever their skills."""
        layout = self._layout
        slopes = [layout.slopes(group, self._own_order) for group in (split.group, *split.held)]
        ties = [layout.on_ties(group) for group in split.free]
        fit = self._along(self._own_order).plus(*slopes, *ties).fit()
        return flip_test(fit, layout.on_ties(split.tested), split.statistics, units, rng)

    @cached_property
    def _layout(self) -> Layout:
        return Layout.of(self.model.weighted.folded, self.point)

    @cached_property
    def _spreads(self) -> np.ndarray:
        """The sd of each cell's fitted skills."""
        return skills_in_cells(self.model, self.point).std(axis=1)

    @cached_property
    def _own_order(self) -> np.ndarray:
        """Each slot's fitted skill, over the sd of its cell's skills. A slope on it is a spread."""
        slots = self._layout.skills
        skills = self._layout.slots[: len(slots)]
        return skills / self._spreads.clip(1e-9)[slots.cell]

    def _common_order(self, axis: Axis) -> np.ndarray:
        """Each slot's fitted skill without the effects of this axis, over the skills' mean sd."""
        latent = self.model.latent
        coefficients = []
        for term, span in zip(latent.terms, latent.spans, strict=True):
            values = term.basis @ self.point[span]
            if isinstance(term, Offsets):
                values[term.groups_split_by(axis.name).repeat(term.levels)] = 0
            coefficients.append(values)
        slots = self._layout.design @ np.concatenate(coefficients)
        return slots[: len(self._layout.skills)] / max(self._spreads.mean(), 1e-9)

    def _along(self, order: np.ndarray) -> Regression:
        """Skills that follow this order of the slots, with one spread for all cells."""
        everyone = np.zeros(len(self.model.counts.cells), dtype=int)
        null = Regression.common(self._layout, self.scales, skills=False)
        with_spread = null.plus(self._layout.slopes(everyone, order))
        return replace(with_spread, start=np.append(null.start, self._spreads.mean()))


def _sharpened(null: Regression, split: Split) -> sparse.csr_array:
    """The slots of each group that gets a sharpness of its own: (slot, group).

    Sharpness is relative, so one group's is fixed in each parent: that of the group whose votes
    agree most with the common skills. One with the reverse order can then only fall towards zero.
    """
    layout = null.layout
    members = layout.slopes(split.tested)
    agreement = ((null.design @ null.start) * layout.to_slots(layout.observed)) @ members
    fixed = pd.Series(agreement).groupby(split.parent[split.compared]).idxmax()
    return members[:, np.setdiff1d(np.arange(len(agreement)), fixed)]


def _dilution(fit: NullFit, group: np.ndarray) -> np.ndarray | None:
    """The score that the fit would leave, if its groups differed by guesses and idle ties.

    Those multiply the expected lead, P(a) − P(b), by a constant, which is not quite what a smaller
    scale of skills does. Thousands of raters can show the gap, and it is no change of order.
    """
    layout = fit.layout
    model = layout.model
    if len(model.family.contrast) > 1:  # A whole ranking has no lead.
        return None
    common = layout.with_pairs(fit.regression.design @ fit.x)
    common[1:] = np.average(common[1:], axis=1, weights=layout.totals)[:, None]
    common_lead = model.family.moments(common)[0][0]
    fitted_lead = fit.expected[0]

    of_row = group[model.counts.cell]
    products = np.bincount(of_row, layout.totals * common_lead * fitted_lead)
    squares = np.bincount(of_row, layout.totals * common_lead**2)
    diluted_lead = (products / squares.clip(1e-12))[of_row] * common_lead

    gap = np.zeros_like(common)
    gap[0] = layout.totals * (diluted_lead - fitted_lead)
    return layout.to_slots(gap)


def _members(group: np.ndarray) -> sparse.csr_array:
    """Indicators of the group of each entry: (entry, group)."""
    entries = np.flatnonzero(group != NO_GROUP)
    ones = np.ones(len(entries), dtype=np.float32)
    return sparse.csr_array((ones, (entries, group[entries])), (len(group), group.max() + 1))


def _rank(designs: list[sparse.csr_array]) -> int:
    design = sparse.hstack(designs, dtype=float)
    return int(np.linalg.matrix_rank((design.T @ design).toarray(), hermitian=True))
