"""Plackett (1975) and Luce (1959): a ranking is a series of choices.

Each place goes to one of the items left, with odds exp(2 · skill).
The 2 makes a ranking of two items Davidson's model without ties.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from humaine.model.families.family import Family
from humaine.model.families.grade import Grade
from humaine.model.families.pair import Pair
from humaine.model.predictor import Predictor, Slots


@dataclass(frozen=True, eq=False)
class Ranking(Family):
    """A row lists its items in the order ranked, and has that one outcome.

    The predictors are their skills. `shown` says which places of each row hold an item, and
    `chosen` which of those were ranked, as (place, row). The normaliser is minus the whole
    log-probability: a sum of one choice's for each place.
    """

    shown: np.ndarray
    chosen: np.ndarray

    name = "Plackett-Luce"
    formula = "Each place of a ranking goes to one of the items left, with odds exp(2 · skill)."
    cuts = ()

    @cached_property
    def statistics(self) -> np.ndarray:  # type: ignore[override]
        return np.zeros((1, len(self.shown)))

    @cached_property
    def contrast(self) -> np.ndarray:  # type: ignore[override]
        return np.eye(len(self.shown))

    @property
    def pairs(self) -> Grade:
        return Pair((1, -1))

    def on_rows(self, rows: np.ndarray) -> Self:
        """The same family, for some of the rows."""
        return type(self)(*(getattr(self, field.name)[:, rows] for field in fields(self)))

    def log_normaliser(self, predictors: np.ndarray) -> np.ndarray:
        worth, left = self._worths(predictors)
        chosen = np.expand_dims(self.chosen, tuple(range(2, worth.ndim)))
        return np.log(np.divide(left, worth, np.ones_like(left), where=chosen)).sum(axis=0)

    def moments(self, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        worth, left = self._worths(predictors)
        # An item takes part in the choices down to its own place, and wins each with the chance
        # worth / left. Two items take part together down to the higher of their places.
        expected_wins = worth * (self.chosen / left).cumsum(axis=0)
        places = np.arange(len(worth))
        together = (self.chosen / left**2).cumsum(axis=0)[np.minimum.outer(places, places)]
        covariance = -together * worth * worth[:, None]
        covariance[places, places] += expected_wins
        return 2 * (expected_wins - self.chosen), 4 * covariance

    def _worths(self, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the item in each place, and of all that are left there."""
        shown = np.expand_dims(self.shown, tuple(range(2, predictors.ndim)))
        worth = np.exp((2 * (predictors - predictors.max(axis=0))).clip(-300)) * shown
        left = worth[::-1].cumsum(axis=0)[::-1]
        return worth, left + ~shown  # 1 in an empty place, so that it can be divided by.

    def symbolic_sum(self, predictor: Predictor, times: np.ndarray, slots: Slots, math: Any) -> Any:
        utility = 2 * slots.skill[predictor.skill.ravel()].reshape(self.shown.shape)
        left = np.triu(np.ones((len(self.shown),) * 2)) @ (math.exp(utility) * self.shown)
        return (times * self.chosen * (math.log(left + ~self.shown) - utility)).sum()

    def draw(self, predictors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each row, its places in a new order, by Gumbel noise on the utilities."""
        utility = np.where(self.shown, 2 * predictors + rng.gumbel(size=predictors.shape), -np.inf)
        return np.argsort(-utility, axis=0, kind="stable")
