"""What ArviZ needs beyond the draws: each unit's log-likelihood, and replicated votes."""

import numpy as np
from scipy import sparse

from humaine.evidence.units import units
from humaine.inference import Posterior
from humaine.model import Model
from humaine.model.families import Ranking
from humaine.seeds import stream
from humaine.threads import in_threads

_MOST_REPLICATED = 2000
_MOST_AT_ONCE = 1 << 21  # Rows × draws.


def log_likelihoods(posterior: Posterior, kind: str | None) -> np.ndarray:
    """(draw, unit), for leaving out one unit of this `kind` at a time by importance sampling.

    A cluster weighs less in an adjusted posterior than its votes' own likelihood says. So that
    likelihood is taken where the adjustment takes it, at draws that are moved towards their mean.
    """
    model = posterior.model
    ballots = model.counts.ballots
    n_rows = len(model.counts.cell)
    # From the log-probability of every outcome in every row, to each unit's weighted sum.
    place = (np.arange(len(ballots.row)), ballots.outcome.astype(int) * n_rows + ballots.row)
    observed = sparse.csr_array(
        (ballots.weight, place), (len(ballots.row), model.counts.outcomes.size)
    )
    to_units = (units(model.counts, kind) @ observed).astype(np.float32)

    batch = max(_MOST_AT_ONCE // n_rows, 1)
    predictors = _with_pair_term if model.dependence.pairs else _as_adjusted

    def of_batch(start: int) -> np.ndarray:
        at = predictors(posterior, slice(start, start + batch))
        logs = model.family.log_probabilities(at.astype(np.float32))
        return (to_units @ logs.reshape(to_units.shape[1], -1)).T

    return np.vstack(in_threads(of_batch, range(0, posterior.size, batch), "Predicting"))


def _as_adjusted(posterior: Posterior, batch: slice) -> np.ndarray:
    """The predictors where the adjusted likelihood takes them: (predictor, row, draw)."""
    model = posterior.model
    adjustment = model.adjustment
    deviations = model.latent.from_coefficients(posterior.coefficients(batch)) - posterior.mean
    if adjustment:
        deviations = deviations @ adjustment.matrix.T
    effective_votes = (adjustment.inner if adjustment else model).totals.sum()
    shrinkage = np.sqrt(effective_votes / model.counts.ballots.count.sum())
    return model.predictors((posterior.mean + shrinkage * deviations).T)


def _with_pair_term(posterior: Posterior, batch: slice) -> np.ndarray:
    """The same for a model whose pair term was drawn afterwards.

    A pair's effect makes up for the skills' errors, so the two must be moved alike: by the root of
    the design effect.
    """
    model = posterior.model
    assert model.dependence.pairs
    term = model.dependence.pairs.term
    shrinkage = model.design_effect**-0.5
    deviations = model.latent.from_coefficients(posterior.coefficients(batch)) - posterior.mean
    predictors = model.independent.predictors((posterior.mean + shrinkage * deviations).T)

    effects = term.coefficients(posterior.draws)
    mean = effects.mean(axis=0)
    predictors[0] += (
        term.signs(*model.counts.shown) @ (mean + shrinkage * (effects[batch] - mean)).T
    )
    return predictors


def replicated(posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
    """The grades of a random 2,000 of the votes, and of their like in every draw: (draw, vote).

    For a ranking under Plackett-Luce, it is the place of the item that comes first by name.
    """
    counts = posterior.model.counts
    rng = stream(0, "replicated")
    ends = counts.ballots.count.cumsum()
    vote = np.sort(rng.choice(ends[-1], min(ends[-1], _MOST_REPLICATED), replace=False))
    ballot = np.searchsorted(ends, vote, "right")

    model = _on_rows(posterior.model, counts.ballots.row[ballot])
    points = model.latent.from_coefficients(posterior.coefficients())
    outcomes = [model.family.draw(model.predictors(point), rng) for point in points]
    if not isinstance(model.family, Ranking):
        return counts.ballot_grades[ballot], np.array(counts.grades, np.int8)[np.array(outcomes)]

    # A row holds its items in the order that was observed, so a position in it is a place.
    observed = np.where(model.family.shown, model.counts.shown, model.n_items).argmin(axis=0)
    places = np.array([observed, *((order == observed).argmax(axis=0) for order in outcomes)])
    places = (1 + np.minimum(places, np.asarray(model.counts.placed))).astype(np.int16)
    return places[0], places[1:]


def _on_rows(model: Model, rows: np.ndarray) -> Model:
    """The model's terms, on some of its rows."""
    family = model.family
    if isinstance(family, Ranking):
        family = family.on_rows(rows)
    counts = model.counts.at(rows, model.counts.ballots)
    return Model(counts, model.spec, family, model.latent, pair_means=model.pair_means)
