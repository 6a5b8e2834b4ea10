"""A fitted model's votes, as statements about differences in utility.

The model of tastes is Thurstone's. A vote says in which interval the difference between two
utilities fell, and a ranking says that each item's utility is above the next one's. The unit of
utility is the sd of that difference over raters, clusters and noise, within one cell.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import gammaln, ndtr, ndtri

from humaine.errors import InputError
from humaine.model import Model
from humaine.model.counts import (
    ANONYMOUS,
    FEWEST_CLUSTERS,
    RANKING,
    RATER,
    Ballots,
    Counts,
    distinct,
    renumbered,
)

FEWEST_RATERS = 10
MOST_RANKED_PAIRS = 5_000_000


class CannotTell(InputError):
    """The votes say nothing about tastes. The message is the reason, in a sentence."""


class Ranks(NamedTuple):
    """More about each pair of a ranking.

    Attributes
    ----------
    tier, utility
        For each of its items, a number that rises with its place, and what the fit expects of it:
        (side, comparison).
    log_guess
        Its part in the log chance that shuffling would give its ranking.
    """

    tier: np.ndarray
    utility: np.ndarray
    log_guess: np.ndarray


@dataclass(frozen=True, eq=False)
class Comparisons:
    """The votes that bear on tastes. All arrays have one value for each.

    Attributes
    ----------
    shown
        The two items: (side, comparison).
    step
        The outcome, in steps from the middle of the scale. A positive one favours the first item.
    count, weight, cell
        How many such votes there are, their sampling weight, and the rater's cell.
    expected
        The difference in utility that the fit expects of the rater's cell.
    clusters
        For each kind of cluster, raters first, numbers from 0 without gaps.
    raters
        For each rater here, their number in the model's ballots.
    named
        The ``votes`` and the ``agreement`` of every rater with an id, by that number.
    per_skill
        The utility of one unit of skill.
    ranks
        What else there is to know, if the votes are rankings.
    """

    n_items: int
    shown: np.ndarray
    step: np.ndarray
    count: np.ndarray
    weight: np.ndarray
    cell: np.ndarray
    expected: np.ndarray
    clusters: dict[str, np.ndarray]
    raters: np.ndarray
    named: pd.DataFrame
    per_skill: float
    ranks: Ranks | None = None

    @property
    def ranked(self) -> bool:
        return self.ranks is not None

    @property
    def one_ranking_each(self) -> bool:
        return self.ranked and RANKING not in self.clusters

    @property
    def rater(self) -> np.ndarray:
        return self.clusters[RATER]

    def of_raters(self, chosen: np.ndarray) -> "Comparisons":
        """The votes of the raters in a mask."""
        kept = chosen[self.rater]
        by_vote = ("shown", "step", "count", "weight", "cell", "expected")
        return replace(
            self,
            **{name: getattr(self, name)[..., kept] for name in by_vote},
            clusters={kind: renumbered(own[kept]) for kind, own in self.clusters.items()},
            raters=self.raters[chosen],
            ranks=self.ranks and Ranks(*(own[..., kept] for own in self.ranks)),
        )

    def by_rater(self, values: np.ndarray | float) -> np.ndarray:
        """Sum a value over the votes of each rater."""
        return np.bincount(self.rater, self.count * values)

    @cached_property
    def rater_weight(self) -> np.ndarray:
        """Each rater's sampling weight. They average 1."""
        weight = np.bincount(self.rater, self.weight) / np.bincount(self.rater)
        return weight / weight.mean()

    @cached_property
    def cuts(self) -> np.ndarray:
        """Where each size of step begins, from 0 to infinity, so that each is as common as seen."""
        sizes = np.bincount(np.abs(self.step), self.count)
        expected = np.quantile(self.expected, np.linspace(0.005, 0.995, 100))

        def excess(cut: float, share: float) -> float:
            return float(np.mean(ndtr(cut - expected) - ndtr(-cut - expected))) - share

        below = np.cumsum(sizes)[:-1] / sizes.sum()
        inner = [brentq(excess, 0, 100, args=(share,)) if share else 0.0 for share in below]
        return np.array([0.0, *inner, np.inf])

    @cached_property
    def intervals(self) -> np.ndarray:
        """Between which differences in utility each outcome is given: (end, comparison)."""
        size = np.abs(self.step)
        far = self.cuts[size + 1]
        near = np.where(size > 0, self.cuts[size], -far)
        return np.where(self.step < 0, [-far, -near], [near, far])


class _Pairs(NamedTuple):
    """Each is of one `ballot`, between two `places` (side, pair) in that ballot's row."""

    ballot: np.ndarray
    places: np.ndarray
    step: np.ndarray
    votes: np.ndarray
    ranking: np.ndarray | None = None


def refuse_without_repeats(counts: Counts) -> None:
    """Tastes show only in how the votes of one rater go together. This takes no time to check."""
    ballots = counts.ballots
    if not ballots.n_named and RANKING not in ballots.others and counts.placed is None:
        raise CannotTell(
            "The votes name no raters, so a personal taste cannot be told from chance."
        )
    if RANKING in ballots.others or counts.placed is not None:
        return
    votes = np.bincount(ballots.rater[ballots.named], ballots.count[ballots.named])
    if votes.max() == 1:
        raise CannotTell(
            "Each rater cast one vote, so a personal taste cannot be told from chance."
        )
    _refuse_few_raters(int((votes > 1).sum()))


def _refuse_few_raters(raters: int) -> None:
    if raters < FEWEST_RATERS:
        raise CannotTell(
            f"It takes {FEWEST_RATERS} raters who each compared several pairs to learn how tastes "
            f"vary, and these votes have {raters}."
        )


def comparisons_of(model: Model, point: np.ndarray) -> Comparisons:
    """The comparisons of a model, around its latent values `point`."""
    counts = model.counts
    ballots = counts.ballots
    refuse_without_repeats(counts)
    slots = model.predictor.slots(model.latent.basis @ point)
    skill = slots.skill[model.predictor.skill]  # (place, row)
    ranked = counts.placed is not None or RANKING in ballots.others
    pairs = _ranked_pairs(counts) if ranked else _plain_pairs(counts)
    ballot, places, step, count, ranking = pairs
    if not step.any():
        raise CannotTell("Every vote is a tie, so the votes show no tastes.")
    ids = {kind: own[ballot] for kind, own in ({RATER: ballots.rater} | {**ballots.others}).items()}
    if ranking is not None:
        # A ranking without an id of some kind is a cluster of its own, and so its own rater.
        ids = {
            kind: np.where(own == ANONYMOUS, ballots.by(kind).n_named + ranking, own)
            for kind, own in ids.items()
        }
        ids = {kind: own for kind, own in ids.items() if lies_within(ranking, own)}
        ids[RANKING] = ranking
    row = ballots.row[ballot]
    shown = counts.shown[places, row]
    gap = skill[places[0], row] - skill[places[1], row]
    # A ranking has no sides, and its pairs must all follow from one utility for each item.
    eta = gap if ranked else gap + slots.eta[model.predictor.eta][row]
    per_skill = _utility_per_skill(eta, ranked, model, slots.ties)
    named = _named_raters(ballots, pairs, np.sign(step * gap))

    kept = np.ones(len(ballot), dtype=bool)
    ranks = None
    if ranked:
        kept, tiers, log_guess = _neighbours(ids[RANKING], shown, step)
        ranks = Ranks(tiers, per_skill * skill[places, row][:, kept], log_guess)
    raters = np.unique(ids[RATER][kept])
    _refuse_few_raters(len(raters))
    return Comparisons(
        n_items=model.n_items,
        shown=shown[:, kept],
        step=step[kept],
        count=count[kept].astype(float),
        weight=ballots.weight[ballot[kept]],
        cell=counts.cell[row[kept]],
        expected=per_skill * eta[kept],
        clusters=_distinct_kinds(model, {kind: own[kept] for kind, own in ids.items()}),
        raters=raters,
        named=named,
        per_skill=per_skill,
        ranks=ranks,
    )


def _named_raters(ballots: Ballots, pairs: _Pairs, agrees: np.ndarray) -> pd.DataFrame:
    """`agrees` is 1 if a pair went as the fit expects, −1 if it did not, and 0 if it tied."""

    def by_rater(ballot: np.ndarray, count: np.ndarray) -> np.ndarray:
        named = ballots.named[ballot]
        return np.bincount(ballots.rater[ballot][named], count[named], ballots.n_named)

    each = np.arange(len(ballots.row))
    if RANKING in ballots.others:  # One ballot stands for each ranking.
        each = np.unique(_with_singletons(ballots.others[RANKING]), return_index=True)[1]
    votes = by_rater(each, ballots.count[each]).astype(int)
    agreed = pd.Series(by_rater(pairs.ballot, pairs.votes * (agrees > 0)))
    decided = by_rater(pairs.ballot, pairs.votes * (agrees != 0))
    return pd.DataFrame({"votes": votes, "agreement": agreed / decided})


def _plain_pairs(counts: Counts) -> _Pairs:
    """The votes of the raters who have an id."""
    ballot = np.flatnonzero(counts.ballots.named)
    places = np.repeat([[0], [1]], len(ballot), axis=1)
    return _Pairs(
        ballot, places, _steps(counts.ballot_grades[ballot]), counts.ballots.count[ballot]
    )


def _steps(grades: np.ndarray) -> np.ndarray:
    """Grades as steps from the middle, leaving no gap for a size that nobody used."""
    sizes = np.union1d(np.abs(grades), [0])
    return np.sign(grades).astype(int) * np.searchsorted(sizes, np.abs(grades))


def _ranked_pairs(counts: Counts) -> _Pairs:
    """The decided pairs of rankings. A ranking that was counted several times is written out."""
    ballots = counts.ballots
    if counts.placed is None:
        ballot = np.flatnonzero(counts.ballot_grades)
        places = np.repeat([[0], [1]], len(ballot), axis=1)
        step = np.sign(counts.ballot_grades[ballot]).astype(int)
        ranking = _with_singletons(ballots.others[RANKING])[ballot]
    else:
        ahead, behind = np.triu_indices(len(counts.shown), 1)
        decided = (ahead[:, None] < counts.placed) & (counts.shown[behind] >= 0)
        if counts.worst is not None:
            decided |= behind[:, None] == counts.worst
        if counts.worst is not None:
            decided |= behind[:, None] == counts.worst
        pair, ballot = np.nonzero(decided[:, ballots.row])
        places = np.array([ahead[pair], behind[pair]])
        step = np.ones(len(ballot), dtype=int)
        ranking = ballot
    copies = ballots.count[ballot]
    if copies.sum() > MOST_RANKED_PAIRS:
        raise CannotTell(
            f"These rankings hold {copies.sum():,} pairs, and tastes are fitted only up to "
            f"{MOST_RANKED_PAIRS:,}. Fit a sample of the rankings."
        )
    pair = np.repeat(np.arange(len(ballot)), copies)
    copy = np.arange(len(pair)) - (np.cumsum(copies) - copies)[pair]
    ranking = distinct(len(pair), ranking[pair], copy)[0]
    return _Pairs(ballot[pair], places[:, pair], step[pair], np.ones(len(pair), int), ranking)


def _neighbours(
    ranking: np.ndarray, shown: np.ndarray, step: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which pairs of rankings are of adjacent tiers. The others follow from those.

    A tier is the items of a ranking that beat equally many. Also returned, for each pair that is
    kept, are its two tiers, and its part in the log chance of its ranking under shuffling, which is
    Π (size of a tier)! / n!.
    """
    both = np.tile(ranking, 2)
    slot, first = distinct(len(both), both, shown.ravel())
    owner = both[first]
    wins = np.bincount(slot, np.r_[step > 0, step < 0]).astype(int)
    tier, member = distinct(len(owner), owner, wins)
    tiers = tier[slot].reshape(2, -1)
    kept = np.abs(tiers[0] - tiers[1]) == 1
    orders_within_tiers = np.bincount(owner[member], gammaln(np.bincount(tier) + 1))
    log_chance = orders_within_tiers - gammaln(np.bincount(owner) + 1)
    pairs = np.bincount(ranking[kept])
    return kept, tiers[:, kept], log_chance[ranking[kept]] / pairs[ranking[kept]]


def _utility_per_skill(eta: np.ndarray, ranked: bool, model: Model, ties: np.ndarray) -> float:
    """The slope that makes Thurstone's chances closest to those of the model's own family.

    If a wins with chance Φ(d − c) and loses with chance Φ(−d − c), then d is half the difference of
    the probits of those two chances. It is regressed on η.
    """
    family = model.family.pairs
    gaps = np.quantile(np.abs(eta), np.linspace(0.05, 0.95, 10)).clip(0.01, 2)
    typical_ties = np.reshape(ties, (-1, len(family.cuts))).mean(axis=0) if family.cuts else ()
    win, tie, loss = family.results(gaps, *typical_ties)
    if ranked:  # Their ties are left out.
        win = win / (1 - tie)
        loss = 1 - win
    difference = (ndtri(win.clip(1e-9, 1 - 1e-9)) - ndtri(loss.clip(1e-9, 1 - 1e-9))) / 2
    return float(difference @ gaps / (gaps @ gaps))


def _with_singletons(ids: np.ndarray) -> np.ndarray:
    """Numbers without gaps, in which a vote without an id is a cluster of its own."""
    own = ids.max() + 1 + np.arange(len(ids))
    return renumbered(np.where(ids == ANONYMOUS, own, ids))


def _distinct_kinds(model: Model, ids: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Raters, rankings, and the other kinds of cluster whose variance can be told from theirs."""
    wanted = model.spec.clusters
    kinds: dict[str, np.ndarray] = {}
    for kind in sorted(ids, key=lambda kind: (kind != RATER, kind != RANKING)):
        own = _with_singletons(ids[kind])
        size = own.max() + 1
        if any(size == seen.max() + 1 and lies_within(own, seen) for seen in kinds.values()):
            continue
        estimable = FEWEST_CLUSTERS <= size < len(own) and (wanted is None or kind in wanted)
        if estimable or kind in (RATER, RANKING):
            kinds[kind] = own
    return kinds


def lies_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each cluster of one kind is inside a single cluster of another."""
    parent = np.zeros(inner.max() + 1, dtype=outer.dtype)
    parent[inner] = outer
    return bool((parent[inner] == outer).all())
