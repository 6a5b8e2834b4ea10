"""The votes of a simulated study, on pairs that are chosen as a selector would choose them."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.pairing import PairSettings, Policy, Voted
from humaine.pairing.events import Guided
from humaine.pairing.policies import lottery_for
from humaine.pairing.state import State
from humaine.planning.truth import Truth

# Beliefs are brought up to date once for each round of raters, which adds this share to the votes.
_ROUND = 0.04

Groups = Sequence[tuple[str, ...]]


def collect(
    truth: Truth,
    rater_cell: np.ndarray,
    rater_groups: Groups,
    per_rater: int,
    policy: Policy,
    rng: np.random.Generator,
    prompts: int = 0,
    guides: Sequence[Guided] = (),
) -> pd.DataFrame:
    """Canonical votes of these raters in turn. ``rater_id`` is a position in `rater_cell`.

    Each vote is on one of `prompts` at random or, if that is 0, on a prompt of its own.
    """
    items = len(truth.items)
    state = State(truth.items, PairSettings(policy=policy))
    for guide in guides:
        state.apply(guide)
    effects = rng.normal(0, truth.prompt_sd, (prompts, items))  # They last from round to round.
    rounds = []
    done = 0
    while done < len(rater_cell):
        # The first round joins all items. After it, uniform pairs need no selector.
        blind = policy == "uniform" and done > 0
        size = len(rater_cell) if blind else round_size(done, items, per_rater)
        raters = slice(done, done + size)
        groups = rater_groups[raters]
        if blind:
            pairs = _any_pairs(items, len(groups), per_rater, rng)
        else:
            pairs = chosen_pairs(state, groups, per_rater, rng)
        a, b = rng.permuted(pairs, axis=1).T
        tilt, ids = _prompted(effects, truth.prompt_sd, a, b, rng)
        votes = truth.cast(rater_cell[raters], np.arange(len(a)) // per_rater, rng, (a, b), tilt)
        if not blind:
            _report(state, votes, groups)
        rounds.append(votes.assign(rater_id=votes["rater_id"] + done, **ids))
        done += size
    return pd.concat(rounds, ignore_index=True)


def round_size(done: int, items: int, per_rater: int) -> int:
    """How many raters get their pairs from one belief, after `done` raters."""
    enough_to_link = math.ceil(items / per_rater)
    return max(enough_to_link, int(_ROUND * done))


def _prompted(
    effects: np.ndarray, sd: float, a: np.ndarray, b: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray | float, dict[str, np.ndarray]]:
    """What each vote's prompt adds to η, and the column that names prompts which are shared."""
    if not len(effects):
        return rng.normal(0, np.sqrt(2) * sd, len(a)) if sd else 0.0, {}
    prompt = rng.integers(len(effects), size=len(a))
    return effects[prompt, a] - effects[prompt, b], {"prompt_id": prompt}


def chosen_pairs(
    state: State, groups: Groups, per_rater: int, rng: np.random.Generator
) -> np.ndarray:
    """The pairs of one round, rater by rater. `groups` holds each rater's groups."""
    recruited = [names[0] if names else None for names in groups]
    lotteries = {group: lottery_for(state, group) for group in set(recruited)}
    parts = state.parts()
    pairs = np.empty((len(groups), per_rater, 2), np.int64)
    for group, own in zip(recruited, pairs, strict=True):
        for turn, luck in enumerate(rng.random(per_rater)):
            seen = own[:turn].ravel()
            (i, j), _ = lotteries[group].draw(parts, seen, luck)
            own[turn] = (i, j)
            if parts[i] != parts[j]:
                parts[parts == parts[j]] = parts[i]  # The pair joins two parts of the graph.
    return pairs.reshape(-1, 2)


def _any_pairs(items: int, raters: int, per_rater: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform pairs, with none twice for a rater while others remain."""
    pairs = np.transpose(np.triu_indices(items, 1))
    distinct = min(per_rater, len(pairs))
    chosen = np.array([rng.choice(len(pairs), distinct, replace=False) for _ in range(raters)])
    return pairs[chosen[:, np.arange(per_rater) % distinct].ravel()]


def _report(state: State, votes: pd.DataFrame, groups: Groups) -> None:
    columns = (votes[name].tolist() for name in ("item_a", "item_b", "outcome", "rater_id"))
    for a, b, outcome, rater in zip(*columns, strict=True):
        state.apply(Voted(a, b, outcome, groups=groups[rater]))
