"""Every check of a fit. Those of the engine, of thin data and of the priors are here."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.special import softmax

from humaine.errors import FailedCheckWarning, listing, option
from humaine.evidence.clusters import design_effect
from humaine.evidence.misfit import Residuals, misfit, side_bias
from humaine.evidence.record import Check, judged, skipped
from humaine.evidence.wording import noun
from humaine.inference import Diagnostics, Posterior
from humaine.model import Model
from humaine.model.identified import doubtful_terms
from humaine.model.priors import Pooled
from humaine.model.terms import Patterns
from humaine.ranking.sample import are_rankings, item_support, raters_in
from humaine.tables import UNKNOWN
from humaine.threads import in_threads

_FEWEST_VOTES = 30
_SMALLEST_GROUP = 20

# How far another prior may move a posterior mean, in posterior sds. With no votes at all, τ moves
# by only 0.52 under its heavy-tailed default, so that needs a lower bar than an exponential prior.
_LARGEST_TAU_MOVE = 0.42
_LARGEST_EXPONENTIAL_TAU_MOVE = 0.5
_LARGEST_SKILL_MOVE = 0.3


def run_checks(posteriors: Mapping[str, Posterior], sided: bool) -> tuple[Check, ...]:
    """Every check of every dimension. `sided` says whether a was shown first."""
    found = in_threads(lambda name: _checks(posteriors[name], name, sided), list(posteriors))
    return tuple(check for checks in found for check in checks)


def cautions(posteriors: Mapping[str, Posterior]) -> list[str]:
    """What whoever fits must hear, though no check fails on it."""
    found = []
    for name, posterior in posteriors.items():
        diagnostics = posterior.diagnostics
        if diagnostics.fallback and not diagnostics.problems:
            found.append(f"{name}: {engine_check(diagnostics).sentence}")
        found += [f"{name}: {sentence}" for sentence in doubtful_terms(posterior.model)]
    return found


def warn_of_failures(checks: Iterable[Check], stacklevel: int) -> None:
    """Give a warning for each check that failed. `stacklevel` counts from the caller."""
    for check in checks:
        if check.verdict == "fail":
            warnings.warn(check.warning, FailedCheckWarning, stacklevel=stacklevel + 1)


def _checks(posterior: Posterior, dimension: str, sided: bool) -> list[Check]:
    model = posterior.model
    residuals = Residuals.of(posterior)
    checks = [
        engine_check(posterior.diagnostics),
        side_bias(residuals, sided),
        *misfit(residuals),
        design_effect(model),
        _thin_items(model),
        _small_groups(model),
        _prior_on_tau(posterior),
        _prior_on_skills(posterior),
    ]
    return [replace(check, dimension=dimension) for check in checks]


def engine_check(diagnostics: Diagnostics) -> Check:
    """Whether the engine passed its own diagnostics."""
    engine = diagnostics.engine
    ess = diagnostics.figures["ess"]
    found = f"{engine} gave an effective {ess:,.0f} draws."
    if diagnostics.problems:
        found = f"{engine} failed its diagnostics: {'; '.join(diagnostics.problems)}."
    elif engine == "variational":
        found += " It is an approximation, and its error is not checked."
    if diagnostics.fallback:
        found = f"auto moved from laplace to {engine}, because {diagnostics.fallback}. {found}"
    remedy = f"Raise {option('draws')}." if engine == "nuts" else f"Use {option('engine', 'nuts')}."
    advice = f"Do not trust the intervals. {remedy}"
    return judged("engine", bool(diagnostics.problems), ess, found, advice)


def _thin_items(model: Model) -> Check:
    """An item with no votes at all is marked as predicted instead."""
    counts = model.counts
    votes = counts.item_votes
    if are_rankings(counts):  # A ranking is one, however many pairs it was fitted as.
        (votes,), _ = item_support(counts, np.ones((1, len(counts.cells)), dtype=bool))
    thin = list(compress(counts.items, (votes > 0) & (votes < _FEWEST_VOTES)))
    fewest = votes[votes > 0].min()
    found = f"The smallest number of {noun(model)} of an item is {fewest:,.0f}."
    advice = (
        f"With under {_FEWEST_VOTES}, the prior noticeably affects the rank of {listing(thin)}."
    )
    return judged("thin items", bool(thin), fewest, found, advice)


def _small_groups(model: Model) -> Check:
    name = "small groups"
    labels: list[str] = []
    cells_of_group = []
    for axis in model.axes:
        is_known = [UNKNOWN not in group for group in axis.groups]
        position = axis.positions(model.counts.cells)
        labels += compress(axis.labels, is_known)
        cells_of_group += [position == group for group in np.flatnonzero(is_known)]
    if not labels:
        return skipped(name, "The model has no groups.")
    raters = raters_in(model.counts, np.array(cells_of_group))
    is_small = raters < _SMALLEST_GROUP

    # A group that the report withholds gets no name or size here either.
    is_withheld = raters < model.spec.min_group_size
    fewest = max(int(raters.min()), model.spec.min_group_size)
    size = f"{fewest:,} rater" if fewest == 1 else f"{fewest:,} raters"
    if is_withheld.any():
        size = f"under {size}"
    named = [listing(compress(labels, is_small & ~is_withheld))]
    if (is_small & is_withheld).any():
        named.append("those withheld")
    advice = (
        f"With under {_SMALLEST_GROUP}, a group's ranking is mostly borrowed from the others: "
        f"{' and '.join(filter(None, named))}."
    )
    return judged(name, bool(is_small.any()), fewest, f"The smallest group has {size}.", advice)


def _prior_on_tau(posterior: Posterior) -> Check:
    """The draws are reweighted for a prior on τ of half the scale, and of twice the scale."""
    name = "prior on tau"
    latent = posterior.model.latent
    moves = {}
    for index in latent.blocks_of("offset"):
        block = latent.blocks[index]
        tau = posterior.scales[:, index].astype(float)
        if block.size and tau.std() > 0:
            log_prior = block.hyperprior.log_density
            means = [softmax(log_prior(tau * factor) - log_prior(tau)) @ tau for factor in (0.5, 2)]
            moves[block.label] = max(abs(means - tau.mean())) / tau.std()
    if not moves:
        return skipped(name, "The model has no axis with two groups.")
    axis = max(moves, key=moves.__getitem__)
    is_exponential = posterior.model.spec.priors.tau_rate
    largest = _LARGEST_EXPONENTIAL_TAU_MOVE if is_exponential else _LARGEST_TAU_MOVE
    found = (
        f"Halving or doubling the prior's scale moves τ by up to {moves[axis]:.2f} posterior sd "
        f"({axis})."
    )
    advice = (
        "The size of that axis's rank shifts depends on the prior, though its p-value does not."
    )
    return judged(name, moves[axis] > largest, moves[axis], found, advice)


def _prior_on_skills(posterior: Posterior) -> Check:
    """How far a prior twice as wide would move the spread of the skills.

    To first order, a change in the log prior moves a posterior mean by its covariance with that
    change (Gustafson 1996). Here the change is the derivative by the log of the prior's width.
    """
    name = "prior on skills"
    model = posterior.model
    if model.counts.attributes:
        return skipped(name, "Item covariates or judges set the spread of skills.")
    term = model.term("theta")
    assert term is not None
    theta = term.coefficients(posterior.draws)
    # Along a ladder, θ is only a small part of the skills, and its prior hardly matters.
    patterns = (other for other in model.terms if isinstance(other, Patterns))
    skills = sum((p.coefficients(posterior.draws) @ p.patterns.T for p in patterns), theta)
    spread = _lengths(skills)
    if isinstance(term.prior, Pooled):
        log_prior = term.prior.hyperprior.log_density
        scale = posterior.draws[term.prior.name].to_numpy().astype(float)
        change = (log_prior(scale * 0.99) - log_prior(scale)) / 0.01
    else:
        change = (_lengths(theta) / term.prior.sd) ** 2
    move = np.log(2) * abs(np.cov(spread, change)[0, 1]) / spread.std()
    found = (
        f"A prior twice as wide would move the spread of skills by about {move:.2f} posterior sd."
    )
    advice = f"So the distances between the items depend on the prior. Collect more {noun(model)}."
    return judged(name, move > _LARGEST_SKILL_MOVE, move, found, advice)


def _lengths(draws: np.ndarray) -> np.ndarray:
    """The root sum of squares of each row, without a copy of what may be a large array."""
    return np.sqrt(np.einsum("di,di->d", draws, draws, dtype=float))
