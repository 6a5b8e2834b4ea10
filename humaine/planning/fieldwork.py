"""The votes of a simulated study, on pairs that a real selector chooses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.pairing import PairSelector, Policy, Voted
from humaine.planning.truth import Truth

# The selector is consulted once for each round of raters, which adds this share to the votes.
_ROUND = 0.04
_OPENING = 5  # Votes an item before rounds begin: while the graph is being joined, each counts.


def collect(
    truth: Truth,
    rater_cell: np.ndarray,
    rater_groups: Sequence[tuple[str, ...]],
    per_rater: int,
    policy: Policy,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Canonical votes of these raters in turn. ``rater_id`` is a position in `rater_cell`."""
    selector = PairSelector(truth.items, policy, int(rng.integers(2**63)))
    rounds, done = [], 0
    while done < len(rater_cell):
        opening = done * per_rater < _OPENING * len(truth.items)
        if opening:
            raters = range(done, min(done + -(-len(truth.items) // per_rater), len(rater_cell)))
            pairs = _assigned(selector, raters, rater_groups, per_rater)
        else:
            size = len(rater_cell) if policy == "uniform" else max(1, int(_ROUND * done))
            raters = range(done, min(done + size, len(rater_cell)))
            pairs = _drawn(selector, [rater_groups[r][:1] for r in raters], per_rater, rng)
        voter = np.repeat(np.arange(len(raters)), per_rater)
        votes = truth.cast(rater_cell[raters], voter, rng, (pairs[:, 0], pairs[:, 1]))
        votes["rater_id"] += done
        if opening or policy != "uniform":
            _report(selector, votes, rater_groups)
        rounds.append(votes)
        done = raters.stop
    return pd.concat(rounds, ignore_index=True)


def _assigned(
    selector: PairSelector, raters: range, groups: Sequence[tuple[str, ...]], per_rater: int
) -> np.ndarray:
    number = {item: number for number, item in enumerate(selector.items)}
    pairs = [selector.assign(r, groups[r]) for r in raters for _ in range(per_rater)]
    for pair in pairs:
        selector.cancel(pair)
    return np.array([(number[pair.a], number[pair.b]) for pair in pairs])


def _drawn(
    selector: PairSelector,
    groups: Sequence[tuple[str, ...]],
    per_rater: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each rater's pairs, by the selector's chances now, with none twice while others remain."""
    upper = np.triu_indices(len(selector.items), 1)
    chances = {g: selector.chances(groups=g).to_numpy()[upper] for g in dict.fromkeys(groups)}
    count, distinct = len(upper[0]), min(per_rater, len(upper[0]))
    chosen = [rng.choice(count, distinct, replace=False, p=chances[g]) for g in groups]
    pairs = np.transpose(upper)[np.array(chosen)[:, np.arange(per_rater) % distinct].ravel()]
    return rng.permuted(pairs, axis=1)


def _report(selector: PairSelector, votes: pd.DataFrame, groups: Sequence[tuple[str, ...]]) -> None:
    columns = (votes[name].tolist() for name in ("item_a", "item_b", "outcome", "rater_id"))
    for a, b, outcome, rater in zip(*columns, strict=True):
        selector.apply(Voted(a, b, outcome, groups=groups[rater]))
