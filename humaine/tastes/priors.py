"""The priors of the parameters. Those of loadings and of habits of tying have learnt scales."""

from dataclasses import dataclass

import numpy as np

from humaine.tastes.derivatives import ByParameter
from humaine.tastes.parameters import Parameters
from humaine.tastes.propagation import Propagation

BARRIER = 0.25  # The prior Π share^this keeps every share off its bound of 0.
_CORRECTION_SD = 0.15
_LOADING_FREEDOM = 4
_LEAST_LOADING_VARIANCE = 1e-3
_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Priors:
    """An item's loadings have Student's t distribution, and a habit of tying is normal.

    The loadings' scale is learnt from all items. An item with few votes is therefore drawn towards
    the middle of the map, and the heavy tails leave alone one that many votes show to be divisive.

    Attributes
    ----------
    loading_variance
        The square of that scale.
    habit_variance
        For each habit of tying, the variance of its kind.
    """

    loading_variance: float
    habit_variance: np.ndarray

    @classmethod
    def learnt(
        cls, state: Propagation, gradient: ByParameter, information: ByParameter
    ) -> "Priors":
        """By empirical Bayes. One Newton step gives what the votes alone say of each parameter."""
        now = state.parameters
        loadings = now.loadings + gradient.loadings / information.loadings
        habits = now.tie_habits + gradient.tie_habits / information.tie_habits
        kinds = (state.habit_nest == nest for nest in range(len(state.nests)))
        variances = [_habit_variance(habits[kind], information.tie_habits[kind]) for kind in kinds]
        return cls(
            _loading_variance(loadings, information.loadings, now.loadings),
            np.array(variances)[state.habit_nest],
        )

    def log_density(self, parameters: Parameters) -> float:
        """Up to a constant."""
        distance = np.sum(parameters.loadings**2, axis=0) / self.loading_variance
        power = (_LOADING_FREEDOM + len(parameters.loadings)) / 2
        value = BARRIER * np.log(parameters.above_floors).sum()
        value -= power * np.log1p(distance / _LOADING_FREEDOM).sum()
        value -= np.sum(parameters.correction**2) / (2 * _CORRECTION_SD**2)
        value -= np.sum(parameters.tie_habits**2 / self.habit_variance) / 2
        return float(value)

    def gradient(self, parameters: Parameters) -> ByParameter:
        precision = self.precision(parameters)
        return ByParameter(
            shares=BARRIER / parameters.above_floors,
            loadings=-precision.loadings * parameters.loadings,
            correction=-precision.correction * parameters.correction,
            tie_centre=np.zeros(1),
            tie_habits=-precision.tie_habits * parameters.tie_habits,
        )

    def precision(self, parameters: Parameters) -> ByParameter:
        """What the priors add to the information."""
        loadings = _loading_precision(parameters.loadings, self.loading_variance)
        return ByParameter(
            shares=np.zeros(len(parameters.shares)),
            loadings=np.broadcast_to(loadings, parameters.loadings.shape),
            correction=np.full(len(parameters.correction), _CORRECTION_SD**-2),
            tie_centre=np.zeros(1),
            tie_habits=1 / self.habit_variance,
        )


def _loading_precision(loadings: np.ndarray, variance: float) -> np.ndarray:
    """For each item, the precision of a normal prior that pulls its loadings as the t does."""
    squared_length = np.sum(loadings**2, axis=0)
    return (_LOADING_FREEDOM + len(loadings)) / (_LOADING_FREEDOM * variance + squared_length)


def _loading_variance(observed: np.ndarray, information: np.ndarray, start: np.ndarray) -> float:
    """By MacKay's (1992) iteration: the squared estimates, over the number that the votes fix."""
    if not observed.size:
        return 1.0
    variance = float(np.mean(start**2)) + _LEAST_LOADING_VARIANCE
    shrunk = start
    for _ in range(_ROUNDS):
        precision = _loading_precision(shrunk, variance)
        reliability = information / (information + precision)
        shrunk = reliability * observed
        variance *= np.sum(precision * shrunk**2) / reliability.sum()
        variance = min(max(variance, _LEAST_LOADING_VARIANCE), 1.0)
    return variance


def _habit_variance(observed: np.ndarray, information: np.ndarray) -> float:
    """By DerSimonian and Laird's estimator."""
    deviations = observed - np.average(observed, weights=information)
    excess = information @ deviations**2 - (len(observed) - 1)
    variance = excess / (information.sum() - information @ information / information.sum())
    return float(np.clip(variance, 1e-3, 1.0))
