"""The fitted tastes of one dimension's raters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from humaine.model import Model
from humaine.model.counts import RATER
from humaine.seeds import stream
from humaine.tastes.careless import accounts
from humaine.tastes.comparisons import Comparisons
from humaine.tastes.extraction import comparisons_of
from humaine.tastes.factors import fit_tastes
from humaine.tastes.learning import loading_variances
from humaine.tastes.parameters import Parameters
from humaine.tastes.propagation import Propagation
from humaine.tastes.variances import Variances, variances
from humaine.threads import one_blas_thread

NAMED_ABOVE = 0.5  # A rater is named as careless, or as contrary, if that is more likely than not.


@dataclass(frozen=True, eq=False)
class Tastes:
    """Each rater's utilities are their cell's, plus a taste with covariance L Lᵀ + ψ I."""

    state: Propagation
    seed: int

    @classmethod
    def of(cls, model: Model, point: np.ndarray) -> "Tastes":
        """Fit tastes around a model's latent values, such as its posterior mean.

        Raises
        ------
        CannotTell
            If the votes say nothing about tastes.
        """
        seed = model.spec.seed
        with one_blas_thread():
            return cls(fit_tastes(comparisons_of(model, point), stream(seed, "factors")), seed)

    @property
    def votes(self) -> Comparisons:
        return self.state.votes

    @property
    def parameters(self) -> Parameters:
        return self.state.parameters

    @property
    def n_factors(self) -> int:
        return len(self.parameters.loadings)

    @cached_property
    def item_variance(self) -> np.ndarray:
        """Of the taste for each item, once each rater's tastes are centred.

        The loadings of an item with few votes are near zero because they are unknown, which must
        not make it look like one that everybody agrees on. So their posterior variance is added.
        ψ has already taken up as much of that as the items with many votes have.
        """
        unknown = loading_variances(self.state)
        votes = np.bincount(self.votes.shown.ravel(), minlength=len(unknown))
        unknown = (unknown - np.average(unknown, weights=votes)).clip(0)
        independent = self.parameters.variance(RATER) * (1 - 1 / self.votes.n_items)
        return independent + np.sum(self.parameters.loadings**2, axis=0) + unknown

    @cached_property
    def variances(self) -> Variances:
        """Of the effects of raters, and of each other kind of cluster."""
        with one_blas_thread():
            return variances(self.state, stream(self.seed, "variances"))

    @property
    def found(self) -> bool:
        """Whether the votes show that raters have tastes of their own, at the 1% level."""
        if self.n_factors:
            return True
        return (
            self.variances.apart_from_noise and np.quantile(self.variances.draws[RATER], 0.01) > 0
        )

    @cached_property
    def raters(self) -> pd.DataFrame:
        """A row for each rater with an id, by their number in the model's ballots.

        The chances are missing for a rater whose rankings tie everything.
        """
        with one_blas_thread():
            found = accounts(self.state)
        chances = {"p_careless": found.careless, "p_contrary": found.contrary}
        return self.votes.named.join(pd.DataFrame(chances, self.votes.raters))

    @property
    def careless(self) -> np.ndarray:
        """The numbers of the raters who more likely than not guessed."""
        return self.raters.index[self.raters["p_careless"] > NAMED_ABOVE].to_numpy()


def rater_ids(frame: pd.DataFrame) -> dict[str, pd.Index]:
    """The ids of each dimension's raters in prepared votes, as `count_votes` numbers them."""
    if RATER not in frame:
        return {}
    ids = frame[RATER].array
    dimensions = frame["dimension"].array
    seen = np.zeros((len(dimensions.categories), len(ids.categories) + 1), dtype=bool)
    seen[dimensions.codes, ids.codes] = True  # A missing id has the code −1, and so the last place.
    return {
        str(name): ids.categories[own[:-1]]
        for name, own in zip(dimensions.categories, seen, strict=True)
    }
