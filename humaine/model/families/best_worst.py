"""The maxdiff logit of Marley and Louviere (2005): a rater picks the two items furthest apart.

With the utility u = 2 · skill, item i is picked as the best and item j as the worst with the chance

    exp(u[i] − u[j]) / Σ over all k ≠ l of exp(u[k] − u[l]).

Where only one end was picked, the other's utility drops out, which leaves a multinomial logit.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from humaine.model.families.ranking import Ranking
from humaine.model.predictor import Predictor, Slots

_FURTHEST = 40  # A utility further than this from its set's mean would overflow single precision.


@dataclass(frozen=True, eq=False)
class BestWorst(Ranking):
    """A row lists the items of one set, with the best first and the worst last.

    `shown` says which places of each row hold an item, `chosen` which holds the best, and `worst`
    which holds the worst, all as (place, row). The normaliser is minus the whole log-probability.
    """

    worst: np.ndarray

    name = "maxdiff"
    formula = (
        "Two items of a set are picked as its best and its worst with odds "
        "exp(2 · the difference of their skills)."
    )

    @cached_property
    def _has_best(self) -> np.ndarray:
        return self.chosen.sum(axis=0) > 0

    @cached_property
    def _has_worst(self) -> np.ndarray:
        return self.worst.sum(axis=0) > 0

    @cached_property
    def _observed(self) -> np.ndarray:
        """The statistic of the answer: 1 for the best, −1 for the worst, and 0 for the others."""
        return self.chosen.astype(np.int8) - self.worst

    @cached_property
    def _pairs_per_answer(self) -> np.ndarray:
        """How many (best, worst) pairs give a row's answer: more than one if an end is open."""
        size = self.shown.sum(axis=0)
        return np.where(self._has_best, 1, size - 1) * np.where(
            self._has_worst, 1, np.where(self._has_best, size - 1, size)
        )

    def log_normaliser(self, predictors: np.ndarray) -> np.ndarray:
        utility, as_best, as_worst = self._odds(predictors)
        total = as_best.sum(axis=0) * as_worst.sum(axis=0) - (as_best * as_worst).sum(axis=0)
        pairs = _like(self._pairs_per_answer[None], predictors)[0]
        return np.log(total / pairs) - (_like(self._observed, predictors) * utility).sum(axis=0)

    def moments(self, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        joint = self._chances_of_pairs(predictors)
        best = joint.sum(axis=1) * self._has_best
        worst = joint.sum(axis=0) * self._has_worst
        mean = best - worst
        # The statistic's square is 1 for either pick, and its product is −1 for the two together.
        products = -(joint + joint.swapaxes(0, 1)) * (self._has_best & self._has_worst)
        places = np.arange(len(mean))
        products[places, places] = best + worst
        return 2 * (mean - self._observed), 4 * (products - mean * mean[:, None])

    def symbolic_sum(self, predictor: Predictor, times: np.ndarray, slots: Slots, math: Any) -> Any:
        utility = 2 * slots.skill[predictor.skill.ravel()].reshape(self.shown.shape) * self.shown
        as_best = math.exp(utility * self._has_best) * self.shown
        as_worst = math.exp(-utility * self._has_worst) * self.shown
        total = as_best.sum(axis=0) * as_worst.sum(axis=0) - (as_best * as_worst).sum(axis=0)
        picked = (utility * self._observed).sum(axis=0)
        return (times * (math.log(total / self._pairs_per_answer) - picked)).sum()

    def draw(self, predictors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each row, its places in a new order: the best, the others, and the worst."""
        size, rows = self.shown.shape
        below = self._chances_of_pairs(predictors).reshape(-1, rows).cumsum(axis=0)
        best, worst = np.divmod((rng.random(rows) * below[-1] >= below).sum(axis=0), size)
        places = np.arange(size)[:, None]
        order = np.select([places == best, places == worst, self.shown], [0, 2, 1], 3)
        return np.argsort(order, axis=0, kind="stable")

    def _odds(self, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each place's utility about its set's mean, and its odds as the best and as the worst."""
        shown = _like(self.shown, predictors)
        mean = (predictors * shown).sum(axis=0) / shown.sum(axis=0)
        utility = (2 * (predictors - mean)).clip(-_FURTHEST, _FURTHEST)
        as_best = np.exp(utility * _like(self._has_best[None], predictors)) * shown
        as_worst = np.exp(-utility * _like(self._has_worst[None], predictors)) * shown
        return utility, as_best, as_worst

    def _chances_of_pairs(self, predictors: np.ndarray) -> np.ndarray:
        """(best, worst, row)."""
        _, as_best, as_worst = self._odds(predictors)
        odds = as_best[:, None] * as_worst * ~np.eye(len(as_best), dtype=bool)[..., None]
        return odds / odds.sum(axis=(0, 1))


def _like(values: np.ndarray, predictors: np.ndarray) -> np.ndarray:
    """(place, row) values, in the type of predictors that may have an axis of draws as well."""
    return np.expand_dims(values, tuple(range(2, predictors.ndim))).astype(predictors.dtype)
