"""What a fit holds, and the steps that its methods share."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Self, TypeVar, cast

import pandas as pd

from humaine.api.cache import Cache
from humaine.api.provenance import Provenance
from humaine.api.view import PopulationLike, View, as_population, pick, stack
from humaine.errors import InputError, listing
from humaine.inference import Posterior
from humaine.model import Model
from humaine.population import Population
from humaine.population.countries import refuse_foreigners
from humaine.ranking import Standings
from humaine.spec import Spec

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False, repr=False)
class FitBase:
    """The fields of `Fit`, its views, and its cache."""

    spec: Spec
    posteriors: Mapping[str, Posterior]
    provenance: Provenance
    population: Population | None = None
    # Each dimension's ids, for `raters`. They are never saved, and never pickled.
    rater_ids: Mapping[str, pd.Index] = field(default_factory=dict)
    _cache: Cache = field(default_factory=Cache, init=False)

    @property
    def dimensions(self) -> tuple[str, ...]:
        """The names of the dimensions."""
        return tuple(self.posteriors)

    def model(self, dimension: str | None = None) -> Model:
        """The model of one dimension: its ``family``, and its ``terms`` with their priors."""
        return self.posteriors[self._one(dimension)].model

    def view(self, population: PopulationLike = None) -> View:
        """Every dimension's standings for a population, with the matching rules that applied."""
        chosen = self.population if population is None else as_population(population, self.spec)

        def matched() -> View:
            refuse_foreigners(chosen, self.provenance.countries)
            return View.of(self.posteriors, chosen, self.spec)

        return self._cache.get("view", matched, self._view_key(chosen))

    def standings(
        self, dimension: str | None = None, population: PopulationLike = None
    ) -> Standings:
        """One dimension's draws for a population, as plain arrays. `draws` labels them."""
        return self.view(population).standings[self._one(dimension)]

    def for_population(self, population: PopulationLike) -> Self:
        """The same fit, with another default population."""
        if population is None:
            return self
        view = self.view(population)
        return self._seen_as(self.spec.updated(population=view.name), view.population)

    def for_period(self, period: str | int | None) -> Self:
        """The same fit, with its tables for a period other than the latest."""
        if period is None:
            return self
        other = self._seen_as(self.spec.updated(at_period=period), self.population)
        # One cache for both, so that asking twice about a period does its work once.
        object.__setattr__(other, "_cache", self._cache)
        return other

    def on_scale(self, scale: str = "elo", anchor: Any = None) -> Self:
        """The same fit, with ``rating`` in its leaderboards.

        Parameters
        ----------
        scale
            ``"elo"``, or ``"score"`` for no ratings.
        anchor
            An item and its rating, as in ``"gpt-4=1200"``. Without one, ratings average 1000.
        """
        settings = self.spec.given() | {"scale": scale, "anchor": anchor}
        return self._seen_as(Spec.parse(settings), self.population)

    @property
    def _rated(self) -> bool:
        """Whether tables have ratings."""
        return self.spec.scale == "elo" or self.spec.anchor is not None

    def _seen_as(self, spec: Spec, population: Population | None) -> Self:
        """A copy with other settings of display, which keeps all that was worked out."""
        other = replace(self, spec=spec, population=population)
        object.__setattr__(other, "_cache", self._cache.copy())
        return other

    def __getstate__(self) -> dict[str, Any]:
        """For pickle: without what was worked out, which is large and holds compiled functions."""
        posteriors = {
            name: replace(posterior, model=replace(posterior.model))
            for name, posterior in self.posteriors.items()
        }
        return vars(self) | {"posteriors": posteriors, "rater_ids": {}, "_cache": Cache()}

    def _view_key(self, population: Population | None) -> Hashable:
        """What tells one view from another. A population is hashed only once."""
        if population is None:
            return ("sample", self.spec.at_period)
        if population is not self.population:
            return (population.name, population.sha256, self.spec.at_period)
        # The cache holds the population too, so that no other object can be given its id.
        _, sha256 = self._cache.get(id(population), lambda: (population, population.sha256))
        return (population.name, sha256, self.spec.at_period)

    def _table(
        self,
        key: Hashable,
        rows: Callable[[str, Standings], pd.DataFrame],
        population: PopulationLike,
        dimension: str | None,
        level: float | None = None,
    ) -> pd.DataFrame:
        """Stack the `rows` of each dimension, given its name and standings.

        They are made once for each `key` and `level`, which must hold every argument that they
        depend on. A table with intervals records their level in its ``attrs``.
        """
        view = self.view(population)
        view_key = self._view_key(view.population)

        def rows_of(name: str) -> pd.DataFrame:
            standings = view.standings[name]
            return self._cache.get(
                (key, level, name),
                lambda: _marking_predictions(rows(name, standings), standings),
                view_key,
            )

        def stacked() -> pd.DataFrame:
            table = stack({name: rows_of(name) for name in names})
            table.insert(1, "population", view.name)
            if level is not None:
                table.attrs["level"] = level
            return table

        names = self._names(dimension)
        return self._cache.get((key, level, names), stacked, view_key).copy()

    def _table_of(
        self,
        rows: Callable[..., pd.DataFrame],
        population: PopulationLike,
        dimension: str | None,
        *arguments: Hashable,
    ) -> pd.DataFrame:
        """`_table`, for the function ``rows(standings, *arguments)``."""
        return self._table(
            (rows, arguments),
            lambda _, standings: rows(standings, *arguments),
            population,
            dimension,
        )

    def _names(self, dimension: str | None) -> tuple[str, ...]:
        """The dimension that a caller named, or all."""
        if dimension is None:
            return self.dimensions
        return (pick(dimension, self.dimensions, "dimension"),)

    def _one(self, dimension: str | None) -> str:
        """The dimension that a caller named. If there is only one, it need not be named."""
        name, *others = self._names(dimension)
        if others:
            raise InputError(f"Name a dimension: one of {listing(self.dimensions)}.")
        return name


def remembered(function: Function) -> Function:
    """Keep the results of ``function(fit, *arguments)`` in the fit's cache.

    They may depend on its population, period and scale. Callers share them, and so must not
    change them. A result must not hold the fit.
    """

    @wraps(function)
    def recall(fit: FitBase, *arguments: Hashable) -> Any:
        key = (function, arguments, fit.spec.scale, fit.spec.anchor)
        view_key = fit._view_key(fit.population)
        return fit._cache.get(key, lambda: function(fit, *arguments), view_key)

    return cast(Function, recall)


def _marking_predictions(table: pd.DataFrame, standings: Standings) -> pd.DataFrame:
    """With a column that says which items have no votes, where there can be such items."""
    if standings.predicted is None or "item" not in table:
        return table
    unvoted = pd.Index(standings.items)[standings.predicted]
    return table.assign(predicted=table["item"].isin(unvoted))
