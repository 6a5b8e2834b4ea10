"""The votes by whole clusters: what is left out together, and how well a fit predicts each."""

import numpy as np
from scipy import sparse

from humaine.errors import InputError, listing
from humaine.inference import Posterior
from humaine.model import Counts, Model
from humaine.model.families import Ranking
from humaine.seeds import stream
from humaine.threads import in_threads

_MOST_UNITS = _MOST_SHOWN = 2000
_MOST_DEALT = 50_000_000
_MOST_HELD = 1 << 21
FOLDS = 5


def left_out_kind(counts: Counts, kind: str | None = None) -> str | None:
    """The kind asked for, or else the first that votes share: raters, prompts, and so on."""
    ballots = counts.ballots
    if kind is not None and kind not in ballots.clusters:
        raise InputError(
            f"The votes have no clusters {kind!r}. They have {listing(ballots.clusters) or 'none'}."
        )
    shared = (k for k in ballots.clusters if FOLDS <= ballots.by(k).n_raters < ballots.count.sum())
    return kind or next(shared, None)


def units(counts: Counts, kind: str | None) -> sparse.csr_array:
    """How many votes of each ballot each unit has. Many clusters, or single votes, are bundled.

    The dealing depends on the votes alone, so that fits of them under two specs can be compared.
    """
    by, rng = (
        counts.ballots.by(kind) if kind else counts.ballots.anonymous(),
        np.random.default_rng(0),
    )
    if by.n_raters > _MOST_DEALT:
        raise InputError(f"Leaving votes out takes at most {_MOST_DEALT:,} of them.")
    unit = rng.permutation(by.n_raters) % _MOST_UNITS
    named, single = np.flatnonzero(by.named), np.flatnonzero(~by.named)
    single = single[np.lexsort((by.outcome[single], *counts.shown[:, by.row[single]]))]
    ballot = np.r_[named, single.repeat(by.count[single])]
    where = np.r_[unit[by.rater[named]], unit[by.n_named :]], ballot
    return sparse.csr_array((np.r_[by.count[named], np.ones(len(ballot) - len(named), int)], where))


def log_likelihoods(posterior: Posterior, kind: str | None) -> np.ndarray:
    """(draw, unit), for leave-one-out by importance sampling.

    A cluster weighs less in an adjusted posterior than its votes' own likelihood says. So that is
    taken where the adjustment takes it, at draws that are drawn in towards their mean.
    """
    model, ballots, rows = (
        posterior.model,
        posterior.model.counts.ballots,
        len(posterior.model.totals),
    )
    place = (np.arange(len(ballots.row)), ballots.outcome.astype(int) * rows + ballots.row)
    cells = sparse.csr_array(
        (ballots.weight, place), (len(ballots.row), model.counts.outcomes.size)
    )
    gather, mean = (units(model.counts, kind) @ cells).astype(np.float32), posterior.mean
    adjustment = model.adjustment
    counted = (adjustment.inner if adjustment else model).totals.sum()
    temper = ballots.count.sum() / counted
    step = max(_MOST_HELD // rows, 1)

    def heights(start: int) -> np.ndarray:
        away = (
            model.latent.from_coefficients(posterior.coefficients(slice(start, start + step)))
            - mean
        )
        points = mean + (away @ adjustment.matrix.T if adjustment else away) / np.sqrt(temper)
        logs = model.family.log_probabilities(model.predictors(points.T).astype(np.float32))
        return (gather @ logs.reshape(gather.shape[1], -1)).T

    return np.vstack(in_threads(heights, range(0, posterior.size, step), "Predicting"))


def replicated(posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
    """The grades of a random 2,000 of the votes, and of their like in every draw: (draw, vote).

    For a ranking, it is the place of the item that comes first by name.
    """
    model, counts, rng = posterior.model, posterior.model.counts, stream(0, "replicated")
    ends = counts.ballots.count.cumsum()
    vote = np.sort(rng.choice(ends[-1], min(ends[-1], _MOST_SHOWN), replace=False))
    ballot = np.searchsorted(ends, vote, "right")
    own = build_rows(model, counts.ballots.row[ballot])
    drawn = (own.family.draw(own.predictor(values), rng) for values in posterior.coefficients())
    if not isinstance(own.family, Ranking):
        grades = np.array(counts.grades, dtype=np.int8)
        return counts.ballot_grades[ballot], np.array([grades[outcome] for outcome in drawn])
    first, last = (
        np.where(own.family.shown, own.counts.shown, model.n_items).argmin(axis=0),
        own.counts.placed,
    )
    places = np.array([first, *((order == first).argmax(axis=0) for order in drawn)])
    places = (1 + np.minimum(places, np.asarray(last))).astype(np.int16)
    return places[0], places[1:]


def build_rows(model: Model, rows: np.ndarray) -> Model:
    """The model's terms, on some of its rows."""
    counts, family = model.counts.at(rows, model.counts.ballots), model.family
    if isinstance(family, Ranking):
        family = Ranking(family.shown[:, rows], family.chosen[:, rows])
    return Model(counts, model.spec, family, model.latent)
