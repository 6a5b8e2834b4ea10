"""Tastes in a population: its groups' skills and its raters' tastes, put together."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from humaine.ranking import Standings
from humaine.seeds import stream
from humaine.tastes.axes import BetweenCells, between_cells, mean_skills
from humaine.tastes.draws import as_ranked, drawn_tastes
from humaine.tastes.fitted import Tastes

_MOST_PEOPLE = 40_000
_MOST_UTILITIES = 2_000_000
_FEWEST_PEOPLE = 500


class Axes(NamedTuple):
    """The map's axes, as (factor, item), in order of the variance between people along them.

    A person at +1 on a factor has `loadings` more utility than the average person. Their position
    is `positions` times their difference in utility from that person.
    """

    loadings: np.ndarray
    positions: np.ndarray


class People(NamedTuple):
    """A sample from the population."""

    utility: np.ndarray  # (person, item), for the items on the leaderboard
    position: np.ndarray  # (person, factor)


@dataclass(frozen=True, eq=False)
class Crowd:
    """One dimension's tastes, for the population and the period of `standings`."""

    tastes: Tastes
    standings: Standings

    @cached_property
    def between(self) -> BetweenCells:
        return between_cells(self.standings)

    def utility_in(self, cells: pd.DataFrame) -> np.ndarray:
        """The mean utility of the people in each of some cells: (cell, item)."""
        skills = mean_skills(self.standings, cells)
        return self.tastes.votes.per_skill * skills + self.tastes.parameters.correction

    @cached_property
    def cell_utility(self) -> np.ndarray:
        return self.utility_in(self.standings.match.cells)

    @cached_property
    def mean_utility(self) -> np.ndarray:
        return self.standings.strata.weights[0] @ self.cell_utility

    @cached_property
    def axes(self) -> Axes:
        """The principal axes of all differences between people, in the space of the factors.

        The factors are fitted to what the groups leave unexplained. The groups' own differences
        along them are added here, so that groups and raters have places on one map.
        """
        factors = self.tastes.parameters.loadings
        basis = np.linalg.qr(factors.T)[0]
        within = factors @ basis
        between = (self.cell_utility - self.mean_utility) @ basis
        covariance = within.T @ within + between.T * self.standings.strata.weights[0] @ between
        values, vectors = np.linalg.eigh(covariance)
        directions = (basis @ vectors).T[::-1]
        # A factor's sign is arbitrary. Its largest loading is made positive.
        largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], 1)
        directions = directions * np.sign(largest)
        sd = np.sqrt(values[::-1].clip(1e-12))[:, None]
        return Axes(directions * sd, directions / sd)

    @cached_property
    def item_variance(self) -> np.ndarray:
        """Of each item's utility between people, once each person's utilities are centred."""
        groups = self.tastes.votes.per_skill**2 * self.between.by_item
        return self.tastes.item_variance + groups

    @cached_property
    def rater_cell(self) -> np.ndarray:
        """The cell of each rater's last vote."""
        votes = self.tastes.votes
        cell = np.empty(len(votes.raters), dtype=int)
        cell[votes.rater] = votes.cell
        return cell

    def rater_positions(self) -> np.ndarray:
        """The posterior mean of each rater's place on the map: (rater, factor)."""
        cells = self.standings.posterior.model.counts.cells
        of_cells = (self.utility_in(cells) - self.mean_utility) @ self.axes.positions.T
        of_factors = self.tastes.parameters.loadings @ self.axes.positions.T
        return of_cells[self.rater_cell] + self.tastes.state.raters.factors @ of_factors

    @cached_property
    def people(self) -> People:
        """Each has a cell of the population, and a draw of the taste of a rater from that cell.

        Real tastes form camps. The raters' posteriors keep those, where the normal prior would not.
        """
        rng = stream(self.tastes.seed, "people")
        size = int(np.clip(_MOST_UTILITIES // len(self.mean_utility), _FEWEST_PEOPLE, _MOST_PEOPLE))
        cell = _systematic_sample(self.standings.strata.weights[0], size)
        raters = self._lenders(cell)
        factors, own = drawn_tastes(self.tastes.state, raters, rng)
        common = self.cell_utility[cell] + factors @ self.tastes.parameters.loadings
        position = (common - self.mean_utility) @ self.axes.positions.T
        utility = common + own
        if self.tastes.votes.one_ranking_each:
            own_cell = self.rater_cell[raters] == self._fitted_cell[cell]
            utility[own_cell] = as_ranked(self.tastes.state, utility[own_cell], raters[own_cell])
        return People(utility[:, self.standings.present], position)

    @cached_property
    def _fitted_cell(self) -> np.ndarray:
        """For each cell of the population, its position among those of the votes, or −1."""
        fitted = self.standings.counts.cells
        number = {tuple(labels): index for index, labels in enumerate(fitted.to_numpy())}
        wanted = self.standings.match.cells[fitted.columns].to_numpy()
        return np.array([number.get(tuple(labels), -1) for labels in wanted])

    def _lenders(self, cell: np.ndarray) -> np.ndarray:
        """For each person, a rater of the same cell. Where it has none, any rater."""
        weight = self.tastes.votes.rater_weight
        lenders = []
        for own, size in zip(*np.unique(cell, return_counts=True), strict=True):
            alike = self.rater_cell == self._fitted_cell[own]
            pool = np.flatnonzero(alike | ~alike.any())
            lenders.append(pool[_systematic_sample(weight[pool], size)])
        return np.concatenate(lenders)

    def points(self, gap: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
        """The chance of a win and half that of a tie, for a normal difference in utility."""
        cut = self.tastes.votes.cuts[1] * np.exp(self.tastes.parameters.tie_centre)
        sd = np.sqrt(variance)
        return (ndtr((gap - cut) / sd) + ndtr((gap + cut) / sd)) / 2


def _systematic_sample(weight: np.ndarray, size: int) -> np.ndarray:
    """Sorted positions, each as often as its weight asks, to within one."""
    return np.searchsorted(np.cumsum(weight) / weight.sum(), (np.arange(size) + 0.5) / size)
