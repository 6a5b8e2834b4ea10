"""The ways in which the groups of an axis can differ, each tested with the others left free.

A group that guesses more often has the same order of items on a smaller scale, and one that ties
more often has the same order too. A test that took either for a change of order would report rank
shifts that are not there. Choice modelling knows this as the confound of scale and taste (Swait
and Louviere 1993).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from humaine.evidence.flips import Flips, flip_test
from humaine.evidence.layout import NO_GROUP, Layout
from humaine.evidence.null_fit import NullFit, Regression
from humaine.model import Axis, Model
from humaine.model.clusters.kinds import unit_of
from humaine.model.grouping import alike_columns, has_ties
from humaine.model.sharpness import skills_in_cells
from humaine.model.terms import Departures, Offsets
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
        return self.among(self.compared)

    @property
    def free(self) -> tuple[np.ndarray, ...]:
        """All the numberings of the cells that the null hypothesis leaves free."""
        return (*self.held, self.among(~self.compared))

    def among(self, chosen: np.ndarray) -> np.ndarray:
        """Each cell's group, numbered among the `chosen` ones, or `NO_GROUP`."""
        return np.where(chosen, np.cumsum(chosen) - 1, NO_GROUP)[self.group]

    def can_be_tested(self) -> bool:
        """Whether the groups divide the raters in some way that those held alike do not.

        If they do, then random values for the groups are no sum of effects of the others.
        """
        free = sparse.hstack([_members(group) for group in (0 * self.group, *self.free)], "csr")
        values = np.random.default_rng(0).standard_normal(len(self.compared))[self.group]
        left_over = lsqr(free, values, atol=1e-9, btol=1e-9, iter_lim=10 * len(values))[3]
        return bool(left_over > 1e-5)

    def contrasts(self, totals: np.ndarray) -> list[np.ndarray]:
        """Each group's totals of scores, less the mean of those of its parent's groups.

        Their sum of squares is the locally most powerful statistic against exchangeable offsets
        (Goeman et al. 2006). Ordered groups get a second set of contrasts, whose sum of squares is
        most powerful against their own prior.
        """
        parent = self.parent[self.compared]
        by_group = totals.reshape(len(parent), -1)
        sizes = np.bincount(parent).astype(np.float32).clip(1)
        means = _members(parent).T @ by_group / sizes[:, None]
        found = [by_group - means[parent]]
        if self.trend is not None:
            found.append(sparse.csr_array(self.trend[self.compared].T, dtype=np.float32) @ found[0])
        return [contrast.reshape(-1, totals.shape[1]) for contrast in found]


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
        model = self._layout.model
        flips = Flips.of(model, unit_of(model, split.group[model.counts.cell]), rng)
        streams = dict(zip(QUESTIONS, rng.spawn(len(QUESTIONS)), strict=True))
        found = dict.fromkeys(QUESTIONS, np.nan)
        if split.can_be_tested():
            found["order"] = self._order(split, flips, streams["order"])
            if "sharpness" in questions:
                # If the test of order put a difference down to sharpness, this test must see it
                # as that. So groups get orders of their own only where those were shown to differ.
                order = self._own_order if found["order"] <= LEVEL else self._common_order(axis)
                found["sharpness"] = self._sharpness(split, order, flips, streams["sharpness"])
            if "ties" in questions and has_ties(self.model.counts):
                found["ties"] = self._ties(split, flips, streams["ties"])
        if "unknown" in questions and not split.compared.all() and answering.can_be_tested():
            found["unknown"] = self._order(answering, flips, streams["unknown"])
        return {question: found[question] for question in questions}

    def _order(self, split: Split, flips: Flips, rng: np.random.Generator) -> float:
        """The null hypothesis is that each group's skills are a positive multiple of one set."""
        layout = self._layout
        offsets = [layout.on_skills(group) for group in split.free]
        ties = [layout.on_ties(group) for group in (split.group, *split.held)]
        fit = self._common.plus([*offsets, *ties], _sharpened(self._common, split)).fit().exact()
        tested = layout.on_skills(split.tested)
        return flip_test(fit, tested, split.contrasts, flips, rng, _dilution(fit, split.group))

    def _sharpness(
        self, split: Split, order: np.ndarray, flips: Flips, rng: np.random.Generator
    ) -> float:
        """The null hypothesis is that the groups' skills spread equally along this `order`."""
        layout = self._layout
        slopes = [layout.slopes(group, order) for group in split.free]
        ties = [layout.on_ties(group) for group in (split.group, *split.held)]
        fit = self._along(order).plus([*slopes, *ties]).fit()
        return flip_test(fit, layout.slopes(split.tested, order), split.contrasts, flips, rng)

    def _ties(self, split: Split, flips: Flips, rng: np.random.Generator) -> float:
        """The null hypothesis is that the groups have one ν, whatever their skills."""
        layout = self._layout
        slopes = [layout.slopes(group, self._own_order) for group in (split.group, *split.held)]
        ties = [layout.on_ties(group) for group in split.free]
        fit = self._along(self._own_order).plus([*slopes, *ties]).fit()
        return flip_test(fit, layout.on_ties(split.tested), split.contrasts, flips, rng)

    @cached_property
    def _layout(self) -> Layout:
        return Layout.of(self.model.weighted.folded, self.point)

    @cached_property
    def _common(self) -> Regression:
        return Regression.common(self._layout, self.scales)

    @cached_property
    def _common_but_skills(self) -> Regression:
        return Regression.common(self._layout, self.scales, skills=False)

    @cached_property
    def _spreads(self) -> np.ndarray:
        """The sd of each cell's fitted skills."""
        return skills_in_cells(self.model, self.point).std(axis=1)

    @cached_property
    def _own_order(self) -> np.ndarray:
        """Each slot's fitted skill, over the sd of its cell's skills. A slope on it is a spread."""
        slots = self._layout.skills
        skills = self._layout.fitted[: len(slots)]
        return skills / self._spreads.clip(1e-9)[slots.cell]

    def _common_order(self, axis: Axis) -> np.ndarray:
        """Each slot's fitted skill without the effects of this axis, over the skills' mean sd."""
        latent = self.model.latent
        coefficients = []
        for term, span in zip(latent.terms, latent.spans, strict=True):
            values = term.basis @ self.point[span]
            if isinstance(term, Offsets):
                values[term.groups_split_by(axis.name).repeat(term.levels)] = 0
            elif isinstance(term, Departures):
                values[term.on_axis(axis.name)] = 0
            coefficients.append(values)
        slots = self._layout.design @ np.concatenate(coefficients)
        return slots[: len(self._layout.skills)] / max(self._spreads.mean(), 1e-9)

    def _along(self, order: np.ndarray) -> Regression:
        """Skills that follow this order of the slots, with one spread for all cells."""
        everyone = np.zeros(len(self.model.counts.cells), dtype=int)
        null = self._common_but_skills
        with_spread = null.plus([self._layout.slopes(everyone, order)])
        return replace(with_spread, start=np.append(null.start, self._spreads.mean()))


def _sharpened(null: Regression, split: Split) -> sparse.csr_array:
    """The slots of each group that gets a sharpness of its own: (slot, group).

    Sharpness is relative, so one group's is fixed in each parent: that of the group whose votes
    agree most with the common skills. One with the reverse order can then only fall towards zero.
    """
    layout = null.layout
    observed = layout.to_slots(layout.model.observed)
    agreement = ((null.design @ null.start) * observed) @ layout.slopes(split.tested)
    best_first = np.argsort(-agreement, kind="stable")
    _, first_in_parent = np.unique(split.parent[split.compared][best_first], return_index=True)
    is_sharpened = split.compared.copy()
    is_sharpened[np.flatnonzero(split.compared)[best_first[first_in_parent]]] = False
    return layout.slopes(split.among(is_sharpened))


def _dilution(fit: NullFit, group: np.ndarray) -> np.ndarray | None:
    """The score that the fit would leave, if its groups differed by guesses and idle ties.

    Those multiply the expected lead, P(a) − P(b), by a constant, which is not quite what a smaller
    scale of skills does. Thousands of raters can show the gap, and it is no change of order.
    """
    layout = fit.layout
    model = layout.model
    if len(model.family.contrast) > 1:  # A whole ranking has no lead.
        return None
    common = layout.predictors(fit.position.slots / fit.position.stretch)
    common[1:] = np.average(common[1:], axis=1, weights=model.totals)[:, None]
    common_lead = model.family.moments(common)[0][0]
    fitted_lead = fit.position.votes.expected[0]

    of_row = group[model.counts.cell]
    products = np.bincount(of_row, model.totals * common_lead * fitted_lead)
    squares = np.bincount(of_row, model.totals * common_lead**2)
    diluted_lead = (products / squares.clip(1e-12))[of_row] * common_lead

    gap = np.zeros_like(common)
    gap[0] = model.totals * (diluted_lead - fitted_lead)
    return layout.to_slots(gap)


def _members(group: np.ndarray) -> sparse.csr_array:
    """Indicators of the group of each entry: (entry, group)."""
    has_group = group != NO_GROUP
    ones = np.ones(has_group.sum(), dtype=np.float32)
    starts = np.append(0, has_group.cumsum())
    return sparse.csr_array((ones, group[has_group], starts), (len(group), group.max() + 1))
