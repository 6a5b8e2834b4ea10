"""LMArena's scale: a tie is half a win, and 400 points are odds of ten to one."""

import numpy as np
from scipy.special import logit

from humaine.model.families.pair import Pair
from humaine.threads import in_threads

_WITHOUT_TIES = Pair((1, -1))
_POINTS_PER_SKILL = 800 / np.log(10)  # A gap in skill is half the log odds.
_DRAWS_IN_A_BATCH = 128
_MOST_ROUNDS = 300
_TOLERANCE = 2e-4  # In skill, which is 0.07 points.


def ratings(scores: np.ndarray, skills: np.ndarray) -> np.ndarray:
    """The Bradley-Terry ratings, around 0, that would give these (scope, item, draw) scores.

    They are the maximum-likelihood ratings of an endless round robin whose ties are counted as
    half wins, since scores are that model's sufficient statistics (Zermelo 1929). The search
    starts from the model's `skills`, which are the answer if there are no ties and no groups.
    """

    def solve(start: int) -> np.ndarray:
        batch = slice(start, start + _DRAWS_IN_A_BATCH)
        return _skills_giving(scores[..., batch], skills[..., batch])

    found = in_threads(solve, range(0, scores.shape[-1], _DRAWS_IN_A_BATCH))
    return np.concatenate(found, axis=-1) * np.float32(_POINTS_PER_SKILL)


def _skills_giving(scores: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Move each skill by the gap between its wanted and its present log odds against the field."""
    n_scopes, n_items, n_draws = scores.shape
    few_items = n_items <= _WITHOUT_TIES.most_met
    play = _WITHOUT_TIES.round_robin if few_items else _WITHOUT_TIES.round_robin_on_grid
    no_ties = np.empty((n_scopes, 0, n_draws), np.float32)
    everyone = np.ones(n_items, np.float32)

    def against_the_field(points: np.ndarray) -> np.ndarray:
        # Half a point from meeting itself keeps an item's share of the points off 0 and 1.
        return logit((points + 0.5) / n_items) / 2

    wanted = against_the_field(scores)
    # Ties draw all scores together, so the start is first shrunk to give scores of the same spread.
    at_start = against_the_field(play(np.ascontiguousarray(start), no_ties, everyone).points)
    shrinkage = wanted.std(axis=1, keepdims=True) / at_start.std(axis=1, keepdims=True).clip(1e-9)
    skills = start * shrinkage
    for _ in range(_MOST_ROUNDS):
        step = wanted - against_the_field(play(skills, no_ties, everyone).points)
        step -= step.mean(axis=1, keepdims=True)
        skills += step
        if np.abs(step).max() < _TOLERANCE:
            break
    return skills - skills.mean(axis=1, keepdims=True)
