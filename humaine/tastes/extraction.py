"""From a fitted model to its `Comparisons`: what it expects of each vote, and who cast it."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from humaine.model import Model
from humaine.model.counts import ANONYMOUS, FEWEST_CLUSTERS, RANKING, RATER, Ballots
from humaine.tastes.comparisons import Comparisons, Ranks, lies_within
from humaine.tastes.limits import CannotTell, refuse_few_raters, refuse_without_repeats
from humaine.tastes.pairs import Pairs, neighbours, plain_pairs, ranked_pairs, with_singletons


def comparisons_of(model: Model, point: np.ndarray) -> Comparisons:
    """The comparisons of a model, around its latent values `point`."""
    counts = model.counts
    ballots = counts.ballots
    refuse_without_repeats(counts)
    slots = model.predictor.slots(model.latent.basis @ point)
    skill = slots.skill[model.predictor.skill]  # (place, row)
    ranked = counts.placed is not None or RANKING in ballots.others
    pairs = ranked_pairs(counts) if ranked else plain_pairs(counts)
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
        kept, tiers, log_guess = neighbours(ids[RANKING], shown, step)
        ranks = Ranks(tiers, per_skill * skill[places, row][:, kept], log_guess)
    raters = np.unique(ids[RATER][kept])
    refuse_few_raters(len(raters))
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


def _named_raters(ballots: Ballots, pairs: Pairs, agrees: np.ndarray) -> pd.DataFrame:
    """`agrees` is 1 if a pair went as the fit expects, −1 if it did not, and 0 if it tied."""

    def by_rater(ballot: np.ndarray, count: np.ndarray) -> np.ndarray:
        named = ballots.named[ballot]
        return np.bincount(ballots.rater[ballot][named], count[named], ballots.n_named)

    each = np.arange(len(ballots.row))
    if RANKING in ballots.others:  # One ballot stands for each ranking.
        each = np.unique(with_singletons(ballots.others[RANKING]), return_index=True)[1]
    votes = by_rater(each, ballots.count[each]).astype(int)
    agreed = pd.Series(by_rater(pairs.ballot, pairs.votes * (agrees > 0)))
    decided = by_rater(pairs.ballot, pairs.votes * (agrees != 0))
    return pd.DataFrame({"votes": votes, "agreement": agreed / decided})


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


def _distinct_kinds(model: Model, ids: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Raters, rankings, and the other kinds of cluster whose variance can be told from theirs."""
    wanted = model.spec.clusters
    kinds: dict[str, np.ndarray] = {}
    for kind in sorted(ids, key=lambda kind: (kind != RATER, kind != RANKING)):
        own = with_singletons(ids[kind])
        size = own.max() + 1
        if any(size == seen.max() + 1 and lies_within(own, seen) for seen in kinds.values()):
            continue
        estimable = FEWEST_CLUSTERS <= size < len(own) and (wanted is None or kind in wanted)
        if estimable or kind in (RATER, RANKING):
            kinds[kind] = own
    return kinds
