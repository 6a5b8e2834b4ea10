"""Who disagrees, and about what."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

from humaine.api.methods.base import FitBase
from humaine.api.view import PopulationLike
from humaine.errors import HumaineWarning
from humaine.ranking.intervals import LEVEL
from humaine.tables.coded import TEXT
from humaine.tastes import CannotTell, Crowd, Tastes, tables, wording


class Disagreement(FitBase):
    """Part of `Fit`."""

    def disagreement(
        self,
        *,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """How much of the disagreement each ``source`` explains: ``disagreement.csv``.

        The sources are each axis, ``taste``, and each other kind of cluster, such as ``prompt_id``.

        - ``share``: its part in the variance of an item's skill. The shares sum to 1, as the noise
          of single votes is left out
        - ``sd``: the spread that it causes, on the scale of the leaderboard's skills

        Each has an interval that holds with chance `level`.

        Raises
        ------
        InputError
            If the votes cannot show tastes, as with one vote a rater, or no ids. This goes for all
            tables of tastes. If only some dimensions cannot, a warning says so.
        """
        return self._taste_table(tables.disagreement, population, dimension, level)

    def tastes(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """What divides people, item by item: ``tastes.csv``.

        - ``divisiveness``: the sd of the item's skill from one person to the next
        - ``favourite_share``: the share of the population who like it best
        - ``factor_1``, and so on: how much more skill it has for a person who lies one sd along
          that factor. There is a column for each factor that the votes support, which may be none
        """
        return self._taste_table(tables.items, population, dimension)

    def raters(self, *, dimension: str | None = None) -> pd.DataFrame:
        """Who guessed, and who only disagrees. The raters most likely to have guessed come first.

        - ``rater_id``: empty in a fit that was loaded, since ids are never saved
        - ``votes``: how many votes, or rankings, the rater gave
        - ``agreement``: the share of their decided pairs that go to the item that the fit favours
        - ``p_careless``: the chance that they guessed, rather than followed a taste of their own
        - ``p_contrary``: the chance that they gave the reverse of a taste like the others'
        - ``factor_1``, and so on: their place on the map of `tastes`, in sds of the population
        """

        def rows_of(name: str) -> pd.DataFrame:
            return self._cache.get(
                ("raters", name),
                lambda: tables.raters(self._crowd(name, None)),
                self._view_key(self.population),
            )

        parts = {}
        for name in self._with_tastes(dimension):
            table = rows_of(name).copy()
            if table.empty:
                raise CannotTell("The rankings name no raters, so there are no raters to list.")
            table.insert(0, "rater_id", pd.Series(self.rater_ids.get(name), dtype=TEXT))
            table.insert(0, "dimension", name)
            parts[name] = table.sort_values("p_careless", ascending=False, kind="stable")
        if not self.rater_ids:
            warnings.warn(
                "A saved fit holds no rater ids, so rater_id is empty. To see who each rater is, "
                "fit the votes again.",
                HumaineWarning,
                stacklevel=2,
            )
        return pd.concat(parts.values(), ignore_index=True)

    def taste_groups(
        self,
        *,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """Where each group's average member lies on the map of `tastes`: ``taste_groups.csv``.

        ``factor_1`` and the others are in sds of the population, with intervals that take the
        factors as known.
        """
        return self._taste_table(tables.groups, population, dimension, level, of_factors=True)

    def taste_ends(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """The leaderboards of the fifth of the people at each ``end``: ``taste_ends.csv``.

        Each ``factor`` has a ``"low"`` and a ``"high"`` end. ``win_rate`` and ``favourite_share``
        are among those people.
        """
        return self._taste_table(tables.ends, population, dimension, of_factors=True)

    def tipping_point(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """What if the volunteers are not like everyone else? ``tipping_point.csv``.

        ``shift`` is how far the population would have to lie from the raters of the same groups, in
        sds ``towards`` each end of the first factor, for ``new_leader`` to overtake the ``leader``.
        It is empty if 3 sds are not enough.
        """
        return self._taste_table(tables.tipping_point, population, dimension, of_factors=True)

    def taste_findings(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> tuple[str, ...]:
        """One dimension's tables of tastes in a few sentences, or why the votes cannot tell."""
        name = self._one(dimension)
        tastes = self.taste_model(name)
        if isinstance(tastes, CannotTell):
            return (str(tastes),)
        split = self.disagreement(population=population, dimension=name)
        items = self.tastes(population=population, dimension=name)
        sentences = [wording.disagreement_sentence(split, tastes), wording.factor_sentence(items)]
        if tastes.n_factors:
            tipping = self.tipping_point(population=population, dimension=name)
            sentences.append(wording.tipping_sentence(tipping))
        if len(tastes.votes.named):
            sentences.append(wording.raters_sentence(tastes.raters))
        return tuple(sentences)

    def taste_model(self, dimension: str | None = None) -> Tastes | CannotTell:
        """The model behind the tables of tastes, fitted on first use; or why there can be none."""
        name = self._one(dimension)
        posterior = self.posteriors[name]

        def fitted() -> Tastes | CannotTell:
            try:
                return Tastes.of(posterior.model, posterior.mean)
            except CannotTell as reason:
                return reason

        return self._cache.get(("tastes", name), fitted)

    def _careless(self, name: str) -> np.ndarray:
        """The numbers of the raters who probably guessed, if the votes can tell."""
        tastes = self.taste_model(name)
        return tastes.careless if isinstance(tastes, Tastes) else np.empty(0, dtype=int)

    def _crowd(self, name: str, population: PopulationLike) -> Crowd:
        view = self.view(population)
        tastes = self.taste_model(name)
        assert isinstance(tastes, Tastes)
        return self._cache.get(
            ("crowd", name),
            lambda: Crowd(tastes, view.standings[name]),
            self._view_key(view.population),
        )

    def _with_tastes(self, dimension: str | None, of_factors: bool = False) -> list[str]:
        """The dimensions asked for that have an answer. Each of the others gets a warning."""
        reasons = {}
        for name in self._names(dimension):
            tastes = self.taste_model(name)
            if isinstance(tastes, CannotTell):
                reasons[name] = str(tastes)
            elif of_factors and not tastes.n_factors:
                reasons[name] = f"{wording.NO_FACTOR} So there is no map of tastes."
        able = [name for name in self._names(dimension) if name not in reasons]
        if not able:
            raise CannotTell(" ".join(dict.fromkeys(reasons.values())))
        for name, reason in reasons.items():
            warnings.warn(f"{name!r} is left out. {reason}", HumaineWarning, stacklevel=3)
        return able

    def _taste_table(
        self,
        rows: Callable[..., pd.DataFrame],
        population: PopulationLike,
        dimension: str | None,
        level: float | None = None,
        of_factors: bool = False,
    ) -> pd.DataFrame:
        """Stack the `rows` of each dimension that has an answer. They are given any `level`."""

        def rows_of(name: str, _: object) -> pd.DataFrame:
            crowd = self._crowd(name, population)
            return rows(crowd) if level is None else rows(crowd, level)

        names = self._with_tastes(dimension, of_factors)
        parts = [self._table(rows, rows_of, population, name, level) for name in names]
        return pd.concat(parts, ignore_index=True)
