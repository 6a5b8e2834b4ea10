"""Whether a fit can be trusted."""

from os import PathLike

import pandas as pd

from humaine import evidence
from humaine.api import saved
from humaine.api.methods.base import FitBase
from humaine.api.methods.tastes import Disagreement
from humaine.api.view import (
    PopulationLike,
    saved_file,
    stack,
)
from humaine.errors import InputError
from humaine.evidence import Check
from humaine.evidence.cross_validation import FOLDS, held_out, predictions_compared, same_votes
from humaine.evidence.sensitivity import sensitivity
from humaine.ranking import Standings


class Checks(Disagreement):
    """Part of `Fit`."""

    def checks(self) -> tuple[Check, ...]:
        """Checks of the engine, the model and the design, for each dimension.

        `humaine.fit` runs them, and warns of each that fails.
        """
        return self._cache.get(
            "checks", lambda: evidence.run_checks(self.posteriors, self.provenance.sided)
        )

    def cautions(self) -> list[str]:
        """The other warnings that fitting gave: on a change of engine, and on doubtful terms."""
        return evidence.cautions(self.posteriors)

    def held_out(self, folds: int = FOLDS, *, dimension: str | None = None) -> pd.DataFrame:
        """Does each axis help to predict new raters? The rows of ``held_out.csv``.

        The model is fitted again without each fold of whole clusters, with and without each axis.
        Gains of a thousandth are usual for real effects, as a single vote is mostly noise.

        - ``log_loss``: per vote, on the held-out folds
        - ``gain``, ``gain_se``: how much the loss rises ``without`` the axis, and its standard
          error. An axis predicts something when its gain is clearly above zero
        - ``left_out``: the kind of cluster that was held out
        """

        def loss(name: str) -> pd.DataFrame:
            model = self.posteriors[name].model
            return self._cache.get(("held_out", name, folds), lambda: held_out(model, folds))

        return stack({name: loss(name) for name in self._names(dimension)})

    def compare_predictions(
        self, other: FitBase | str | PathLike[str], *, dimension: str | None = None
    ) -> pd.DataFrame:
        """Does this fit or `other`, of the same votes under another spec, predict them better?

        Both are fitted again without each of five folds of whole clusters. ``gain`` is how much
        lower this one's log loss per vote is, and ``gain_se`` the error of that.
        """
        if not isinstance(other, FitBase):
            other = FitBase(*saved.read(saved_file(other)))
        tables = {}
        for name in self._names(dimension):
            own, theirs = self.posteriors[name], other.posteriors.get(name)
            if theirs is None or not same_votes(own.model.counts, theirs.model.counts):
                raise InputError(f"The two fits do not have the same votes on {name!r}.")
            if own.extension is not None or theirs.extension is not None:
                raise InputError("Draws from your own extension cannot be fitted again here.")
            tables[name] = predictions_compared(own.model, theirs.model)
        return stack(tables)

    def sensitivity(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """The leaderboard under each other ``choice``: ``sensitivity.csv``.

        It tries other priors, clusters and populations, and leaves out the most influential 2% of
        the raters, or those who probably guessed. ``moved`` is the change in score, and ``places``
        are those gained.
        """
        chosen = self.view(population).population

        def rows(name: str, standings: Standings) -> pd.DataFrame:
            countries = self.provenance.countries
            fewest = self.spec.min_group_size
            return sensitivity(standings, chosen, name, countries, fewest, self._careless(name))

        return self._table("sensitivity", rows, population, dimension)
