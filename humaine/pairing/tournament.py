"""TrueSkill ratings of one group, and the match that is most uncertain."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import trueskill

from humaine.compiling import compiled_in_order
from humaine.pairing.lottery import Worth

_RULES = trueskill.TrueSkill()
_NOISE = 2 * _RULES.beta**2


@dataclass(slots=True)
class Tournament:
    """Each item's TrueSkill mean and variance, and its number of matches in progress."""

    mean: np.ndarray
    variance: np.ndarray
    in_progress: np.ndarray

    @classmethod
    def empty(cls, size: int) -> Self:
        return cls(np.full(size, _RULES.mu), np.full(size, _RULES.sigma**2), np.zeros(size))

    def offshoot(self) -> "Tournament":
        """A new tournament that starts from these ratings."""
        return Tournament(self.mean.copy(), self.variance.copy(), np.zeros(len(self.mean)))

    def grow(self) -> None:
        """Make room for one more item."""
        self.mean = np.append(self.mean, _RULES.mu)
        self.variance = np.append(self.variance, _RULES.sigma**2)
        self.in_progress = np.append(self.in_progress, 0)

    def rate(self, pair: tuple[int, int], sign: int, tie_rate: float) -> None:
        """Rate a match: `sign` is 1 if the pair's first item won, -1 if it lost, 0 for a tie.

        For two players, the package's factor graph comes down to its V and W functions. Calling
        those gives the ratings of ``trueskill.rate_1vs1`` in a small part of the time.
        """
        winner, loser = pair if sign >= 0 else pair[::-1]
        winner_variance = self.variance.item(winner) + _RULES.tau**2
        loser_variance = self.variance.item(loser) + _RULES.tau**2
        spread = math.sqrt(_NOISE + winner_variance + loser_variance)
        lead = (self.mean.item(winner) - self.mean.item(loser)) / spread
        shift, shrink = _corrections(lead, _draw_margin(round(tie_rate, 2)) / spread, sign == 0)
        self.mean[winner] += winner_variance / spread * shift
        self.mean[loser] -= loser_variance / spread * shift
        self.variance[winner] = winner_variance * (1 - winner_variance / spread**2 * shrink)
        self.variance[loser] = loser_variance * (1 - loser_variance / spread**2 * shrink)

    def eventual(self) -> np.ndarray:
        """The variances once the matches in progress are in."""
        return _eventual(self.variance, self.in_progress)

    def gains(self, pairs: np.ndarray) -> Worth:
        """What each match is worth: its gain is how uncertain it is."""
        return _uncertainty(self.mean, self.variance, self.in_progress, pairs)


@lru_cache(maxsize=128)
def _draw_margin(tie_rate: float) -> float:
    # With a margin of zero a tie would be impossible, and could not be rated.
    return trueskill.calc_draw_margin(min(max(tie_rate, 0.01), 0.99), 2, _RULES)


def _corrections(lead: float, margin: float, tied: bool) -> tuple[float, float]:
    """TrueSkill's V and W: how far a match shifts the gap's mean, and shrinks its variance."""
    v, w = (_RULES.v_draw, _RULES.w_draw) if tied else (_RULES.v_win, _RULES.w_win)
    try:
        return v(lead, margin), min(max(w(lead, margin), 0.0), 1.0)
    except FloatingPointError:
        # Far in a tail: a sure win teaches nothing, and an upset closes the whole gap.
        if tied:
            return math.copysign(margin, lead) - lead, 1.0
        return (0.0, 0.0) if lead > margin else (margin - lead, 1.0)


@compiled_in_order
def _eventual(variance: np.ndarray, in_progress: np.ndarray) -> np.ndarray:
    # An even match that is in progress will bring W = 2/π of a full observation.
    return 1 / (1 / variance + in_progress * 2 / math.pi / _NOISE)


@compiled_in_order
def _uncertainty(
    mean: np.ndarray, variance: np.ndarray, in_progress: np.ndarray, pairs: np.ndarray
) -> Worth:
    """Match quality times the variance of the gap. Quality alone would prefer settled items."""
    variance = _eventual(variance, in_progress)
    gain = np.empty(len(pairs))
    anchor = np.empty(len(pairs))
    for k in range(len(pairs)):
        i = pairs[k, 0]
        j = pairs[k, 1]
        unknown = variance[i] + variance[j]
        squared_gap = (mean[i] - mean[j]) ** 2
        total = _NOISE + unknown
        quality = math.sqrt(_NOISE / total) * math.exp(-squared_gap / (2 * total))
        gain[k] = quality * unknown
        anchor[k] = quality * squared_gap
    return gain, anchor
