"""The one likelihood: P(outcome) ∝ exp(statistics[outcome] · predictors).

So log P is linear in the predictors, less a convex normaliser. The normaliser's gradient is the
mean of the statistics, and its Hessian is their covariance: the information.
Arrays have the predictors or the outcomes along their first axis.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from humaine.model.predictor import Predictor, Slots


class Family(ABC):
    """A choice among alternatives.

    Attributes
    ----------
    statistics
        (outcome, predictor).
    contrast
        How the skills of the items shown make the first predictors: (predictor, item shown).
    cuts
        Labels of the other predictors, which tie terms add to.
    name, formula
        What the methods text says of it.
    """

    statistics: np.ndarray
    contrast: np.ndarray
    cuts: tuple[str, ...]
    name: str
    formula: str

    def skill_information(self, covariance: np.ndarray) -> np.ndarray:
        """What one vote tells of the skill of each item that it shows: (item shown, row).

        `covariance` is that of the vote's statistics, as `moments` gives it.
        """
        on_skills = covariance[: len(self.contrast), : len(self.contrast)]
        return np.einsum("is,ijr,js->sr", self.contrast, on_skills, self.contrast)

    def log_normaliser(self, predictors: np.ndarray) -> np.ndarray:
        """log Σ exp(utility) over the outcomes."""
        utilities = self._utilities(predictors)
        largest = utilities.max(axis=0)
        return largest + np.log(np.exp(utilities - largest).sum(axis=0))

    def log_probabilities(self, predictors: np.ndarray) -> np.ndarray:
        return self._utilities(predictors) - self.log_normaliser(predictors)

    def _utilities(self, predictors: np.ndarray) -> np.ndarray:
        dtype = np.result_type(predictors, np.float32)
        return np.tensordot(self.statistics.astype(dtype), predictors, 1)

    def chances(self, *predictors: np.ndarray | float) -> np.ndarray:
        """Of each outcome, for predictors that broadcast together."""
        utilities = self._utilities(np.array(np.broadcast_arrays(*predictors)))
        odds = np.exp(utilities - utilities.max(axis=0))
        return odds / odds.sum(axis=0)

    def moments(self, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The statistics' mean (predictor, row) and covariance (predictor, predictor, row)."""
        chances = self.chances(*predictors)
        statistics = self.statistics.T
        mean = statistics @ chances
        mean_products = (statistics[:, None] * statistics) @ chances
        return mean, mean_products - mean[:, None] * mean

    def mean_moments(self, several: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The mean of `moments` over several values of the predictors."""
        each = map(self.moments, several)
        mean, covariance = next(each)
        count = 1
        for next_mean, next_covariance in each:
            mean += next_mean
            covariance += next_covariance
            count += 1
        return mean / count, covariance / count

    def lead_moments(self, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of the first statistic alone, which is the lead of item a."""
        chances = self.chances(*predictors)
        lead = self.statistics[:, 0]
        mean = lead @ chances
        return mean, lead**2 @ chances - mean**2

    def draw(self, predictors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """An outcome for each row."""
        below = self.chances(*predictors)[:-1].cumsum(axis=0)
        return (rng.random(predictors.shape[1:]) > below).sum(axis=0)

    def sum_log_normalisers(
        self, predictor: Predictor, times: np.ndarray
    ) -> Callable[[Slots], np.ndarray]:
        """A function from the slots of a batch of draws to Σ times × log normaliser, for each."""
        return lambda slots: times @ self.log_normaliser(predictor.from_slots(slots))

    @abstractmethod
    def symbolic_sum(self, predictor: Predictor, times: np.ndarray, slots: Slots, math: Any) -> Any:
        """Σ times × log normaliser, in the operations of a tensor library `math`."""

    @property
    @abstractmethod
    def pairs(self) -> Any:
        """The `Grade` by which two items meet, in every estimand."""
