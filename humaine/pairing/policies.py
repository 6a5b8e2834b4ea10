"""Each policy's lottery, from what the selector knows."""

from functools import lru_cache

import numpy as np

from humaine.pairing.gains import gains, leading, sketched_gains
from humaine.pairing.lottery import Lottery, OneStep, TwoSteps, Worth, all_pairs, opponents
from humaine.pairing.posterior import Belief
from humaine.pairing.state import State
from humaine.pairing.tournament import Tournament

# Past this, a rater without a group gets a pair in two steps: valuing all costs the items cubed.
MANY_ITEMS = 400


def lottery_for(state: State, group: str | None) -> Lottery:
    """The lottery for a rater of this group. It holds until the next event."""
    state.need_two_items()
    two_steps = group is None and len(state.items) > MANY_ITEMS
    focus = None
    if focused := state.focused():
        focus = np.zeros(len(state.items))
        focus[focused] = 1
    if state.settings.policy in ("ranking", "best"):
        return _lottery_of_gains(state, state.belief(group, sketch=two_steps), focus, two_steps)
    tournament = state.tournament(group) if state.settings.policy == "trueskill" else None
    return _lottery_of_matches(state, tournament, focus, two_steps)


def _lottery_of_gains(
    state: State, belief: Belief, focus: np.ndarray | None, two_steps: bool
) -> Lottery:
    """Under `ranking` and `best`."""
    active = state.active
    exploration = state.settings.exploration
    if focus is not None:
        concern = focus
    elif state.settings.policy == "best":
        concern = leading(belief.point, belief.covariance, belief.eventual, active)
    else:
        concern = active.astype(float)
    if two_steps:
        need, worth = sketched_gains(belief, active, concern, state.everyone.counts())
        return TwoSteps(need, worth, active, exploration)
    gain, anchor = gains(belief, active, concern, all_scores=focus is None)
    if focus is not None:
        anchor *= _touching(focus, all_pairs(len(active)))
    return OneStep((gain, anchor), active, exploration)


def _lottery_of_matches(
    state: State, tournament: Tournament | None, focus: np.ndarray | None, two_steps: bool
) -> Lottery:
    """Under `trueskill` or, without a tournament, `uniform`."""
    n_items = len(state.items)
    exploration = state.settings.exploration
    if not two_steps:
        worth = _by_matches(tournament, focus, all_pairs(n_items))
        return OneStep(worth, state.active, exploration)
    need = tournament.eventual() if tournament else np.ones(n_items)
    return TwoSteps(
        need if focus is None else need * focus,
        lambda item: _by_matches(tournament, focus, opponents(item, n_items)),
        state.active,
        exploration,
    )


def _by_matches(
    tournament: Tournament | None, focus: np.ndarray | None, pairs: np.ndarray
) -> Worth:
    gain, anchor = tournament.gains(pairs) if tournament else _even(len(pairs))
    if focus is None:
        return gain, anchor
    touching = _touching(focus, pairs)
    return gain * touching, anchor * touching


@lru_cache(maxsize=4)
def _even(count: int) -> Worth:
    return np.ones(count), np.zeros(count)


def _touching(focus: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """1 for each pair that has an item in focus, and else 0."""
    return np.maximum(focus.take(pairs[:, 0]), focus.take(pairs[:, 1]))
