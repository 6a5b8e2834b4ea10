"""What changed, and how fragile is the lead?"""

from functools import partial

import numpy as np
import pandas as pd

from humaine.api.methods.base import FitBase
from humaine.api.view import (
    By,
    PopulationLike,
    including,
    item_names,
    item_positions,
    scopes_for,
    stack,
)
from humaine.errors import InputError, listing
from humaine.evidence.fragility import Contest, loss_columns, lost_votes
from humaine.evidence.linkage import error_correlation
from humaine.ranking import Standings
from humaine.ranking.change import Correlation, change
from humaine.ranking.intervals import LEVEL
from humaine.ranking.tables import order
from humaine.tables import label_key


class Questions(FitBase):
    """Part of `Fit`."""

    def change(
        self,
        earlier: str | int,
        later: str | int,
        *,
        by: By = None,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
        simultaneous: bool = False,
    ) -> pd.DataFrame:
        """Each item's ``change`` in score from one period to another, or between two dimensions.

        Scores are against the items that are present in both, so a newcomer lowers nobody's.
        Between dimensions, the interval allows for the raters and prompts that both share.

        Parameters
        ----------
        earlier, later
            Two periods, or two dimensions. The change is the later score minus the earlier.
        simultaneous
            Widen the intervals until they hold for all items at once. If one then excludes zero,
            the two leaderboards differ, and that needs no correction for the number of items.

        Returns
        -------
        DataFrame
            ``item``, ``change``, ``change_low``, ``change_high``, ``earlier_score`` and
            ``later_score``, with the largest gain first.
        """
        compare = partial(_change, by=by, level=level, simultaneous=simultaneous)
        view = self.view(population)
        if label_key(earlier) == label_key(later):
            raise InputError(
                "A change is between two different periods or dimensions, but both are "
                f"{str(earlier)!r}."
            )
        if self._are_periods(earlier, later):
            before = self.for_period(earlier).view(population).standings
            after = self.for_period(later).view(population).standings
            tables = {name: compare(before[name], after[name]) for name in self._names(dimension)}
        elif dimension is not None:
            raise InputError(
                "A change between two dimensions takes no third one. Leave out `dimension`."
            )
        else:
            first = self._one(str(earlier))
            second = self._one(str(later))
            correlation = self._error_correlation(first, second)
            rows = compare(view.standings[first], view.standings[second], correlation)
            tables = {f"{second} − {first}": rows}
        table = stack(tables)
        table.insert(1, "population", view.name)
        table.attrs["level"] = level
        return table

    def fragility(
        self,
        a: str | None = None,
        b: str | None = None,
        *,
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """The fewest ``votes``, and the fewest ``raters``, whose loss reverses two items.

        The most influential are dropped first, and the rest are fitted again until the turning
        point is found, to within one or 1%. That takes about ten fits of each dimension. A smaller
        set may exist, so each number is an upper bound. `fragile_votes` lists the votes.

        Parameters
        ----------
        a, b
            Two items, in either order. By default, the leader and the next.

        Returns
        -------
        DataFrame
            A row for each dimension. ``item_a`` is ahead of ``item_b``, by ``lead`` in score.
            ``votes_share`` and ``raters_share`` are the shares of all. ``lead_without_votes`` and
            ``lead_without_raters`` are the leads in the refits. A ranking counts as one vote. A
            number is empty if no loss was found that reverses the two, as is ``raters`` without
            rater ids.
        """

        def rows(name: str, standings: Standings) -> pd.DataFrame:
            contest = self._contest(a, b, name, population)
            columns = {
                "item_a": contest.standings.items[contest.leader],
                "item_b": contest.standings.items[contest.rival],
                "lead": contest.lead,
                **loss_columns("votes", contest.fewest_votes),
                **loss_columns("raters", contest.fewest_raters),
            }
            return pd.DataFrame(columns)

        return self._table(("fragility", a, b), rows, population, dimension)

    def fragile_votes(
        self,
        a: str | None = None,
        b: str | None = None,
        *,
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """The votes that `fragility` counts, with like votes in one row and their ``count``."""

        def rows(name: str, standings: Standings) -> pd.DataFrame:
            return lost_votes(standings.counts, self._contest(a, b, name, population).fewest_votes)

        return self._table(("fragile_votes", a, b), rows, population, dimension)

    def _are_periods(self, earlier: str | int, later: str | int) -> bool:
        """Whether the two names are of periods. If they are not, they are of dimensions."""
        periods = next(iter(self.posteriors.values())).model.counts.periods
        named = {label_key(earlier), label_key(later)}
        if named <= {label_key(period) for period in periods}:
            return True
        if named <= {label_key(name) for name in self.dimensions}:
            return False
        raise InputError(
            f"A change is between two periods or two dimensions, and {str(earlier)!r} and "
            f"{str(later)!r} are neither. The fit's periods are {listing(periods) or 'none'}, and "
            f"its dimensions are {listing(self.dimensions)}."
        )

    def _error_correlation(self, first: str, second: str) -> Correlation:
        posteriors = self.posteriors[first], self.posteriors[second]
        if any(not posterior.model.counts.ballots.links for posterior in posteriors):
            raise InputError(
                "This fit was saved by an earlier release, which did not record which votes on "
                "two dimensions came from the same rater. Fit the votes again."
            )
        return self._cache.get(
            ("correlation", first, second), lambda: error_correlation(*posteriors)
        )

    def _contest(
        self, a: str | None, b: str | None, dimension: str, population: PopulationLike
    ) -> Contest:
        view = self.view(population)
        standings = view.standings[dimension]
        if standings.posterior.extension is not None:
            raise InputError("Draws from your own extension cannot be fitted again here.")
        best_first = order(standings, 0)
        if a is not None or b is not None:
            names = item_names(standings.counts, [name for name in (a, b) if name is not None])
            if len(names) != 2:
                raise InputError("Name two different items, or none for the leader and the next.")
            standings = including(standings, names)
            named = item_positions(standings, names)
            best_first = order(standings, 0)
            best_first = best_first[np.isin(best_first, named)]
        leader, rival = best_first[:2]
        return self._cache.get(
            ("contest", dimension, standings.items[leader], standings.items[rival]),
            lambda: Contest(standings, leader, rival, view.population, self.spec, dimension),
            self._view_key(view.population),
        )


def _change(
    earlier: Standings,
    later: Standings,
    correlation: Correlation | None = None,
    *,
    by: By,
    level: float,
    simultaneous: bool,
) -> pd.DataFrame:
    """The rows of the groups that `by` names and that both have."""
    earlier, positions = scopes_for(earlier, by)
    later, _ = scopes_for(later, by)
    scopes = [earlier.strata.scopes[position] for position in positions]
    shared = [scope for scope in scopes if scope in later.strata.scopes]
    return change(earlier, later, shared, level, simultaneous, correlation)
