"""Checks of the engine, of who voted on what, and of the prior."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.special import softmax

from humaine.errors import listing
from humaine.evidence.clusters import ANONYMOUS, design_effect, too_few_clusters
from humaine.evidence.misfit import Residuals, misfit, side_bias
from humaine.evidence.record import Check, judged, skipped
from humaine.inference import Diagnostics, Posterior
from humaine.inference.scales import evident_scale
from humaine.model import Model
from humaine.model.counts import RATER
from humaine.model.identified import doubtful_terms
from humaine.model.priors import Pooled
from humaine.ranking.sample import raters_in
from humaine.tables import UNKNOWN
from humaine.threads import in_threads

_FEWEST_VOTES = 30
_SMALLEST_GROUP = 20
_LARGEST_MOVE, _LARGEST_SKILL_MOVE = 0.5, 0.3
_LARGEST_DEFAULT_MOVE = 0.42  # With no votes at all, τ's heavy-tailed default moves by only 0.52.


def run_checks(posteriors: Mapping[str, Posterior], sided: bool) -> tuple[Check, ...]:
    """Every check of every dimension. `sided` says whether a was shown first."""
    found = in_threads(lambda name: _checks(posteriors[name], name, sided), list(posteriors))
    return tuple(check for checks in found for check in checks)


def _checks(posterior: Posterior, dimension: str, sided: bool) -> list[Check]:
    model, found = posterior.model, Residuals.of(posterior)
    checks = [
        _engine(posterior.diagnostics),
        side_bias(found, sided),
        *misfit(found),
        design_effect(model),
        _dominant_raters(model),
        _thin_items(model),
        _small_groups(model),
        _prior_sensitivity(posterior),
        _prior_on_skills(posterior),
    ]
    return [replace(check, dimension=dimension) for check in checks]


def cautions(posteriors: Mapping[str, Posterior]) -> list[str]:
    """What whoever fits must hear at once, without asking for the checks."""
    found = []
    for name, posterior in posteriors.items():
        diagnostics, model = posterior.diagnostics, posterior.model
        if diagnostics.problems or diagnostics.fallback:
            found.append(f"{name}: {_engine(diagnostics).sentence}")
        found += [f"{name}: {sentence}" for sentence in too_few_clusters(model)]
        found += [f"{name}: {sentence}" for sentence in doubtful_terms(model)]
    return found


def _engine(diagnostics: Diagnostics) -> Check:
    """Whether the engine passed its own diagnostics."""
    engine, ess = diagnostics.engine, diagnostics.figures["ess"]
    found = f"{engine} gave an effective {ess:,.0f} draws."
    if diagnostics.problems:
        found = f"{engine} failed its diagnostics: {'; '.join(diagnostics.problems)}."
    elif engine == "variational":
        found += " It is an approximation, which no importance weights check."
    if diagnostics.fallback:
        found = f"auto moved from laplace to {engine}, because {diagnostics.fallback}. {found}"
    remedy = "Use --engine nuts." if engine != "nuts" else "Ask for more --draws."
    advice = f"Do not trust the intervals. {remedy}"
    return judged("engine", bool(diagnostics.problems), ess, found, advice)


def _dominant_raters(model: Model) -> Check:
    ballots = model.counts.ballots
    if not ballots.n_named:
        return skipped("dominant raters", ANONYMOUS)
    amount = ballots.count * ballots.weight
    cast = np.sort(np.bincount(ballots.rater[ballots.named], amount[ballots.named]))
    busiest = min(-(-ballots.n_raters // 10), len(cast))
    share = cast[-busiest:].sum() / amount.sum()
    return judged(
        "dominant raters",
        share > 0.5 and RATER not in model.dependence.kinds,
        share,
        f"The busiest {busiest:,} of {ballots.n_raters:,} raters cast {share:.0%} of the votes."
        + " As clusters, they count for less than that." * (RATER in model.dependence.kinds),
        "The ranking is largely theirs: weight or cap each rater's votes.",
    )


def _thin_items(model: Model) -> Check:
    counts = model.counts
    votes = counts.item_votes.tolist()
    thin = [item for item, n in zip(counts.items, votes, strict=True) if 0 < n < _FEWEST_VOTES]
    votes = [n for n in votes if n]
    return judged(
        "thin items",
        bool(thin),
        min(votes),
        f"The fewest votes on an item are {min(votes):,.0f}.",
        f"With under {_FEWEST_VOTES}, the prior has a say in the place of {listing(thin)}.",
    )


def _small_groups(model: Model) -> Check:
    cells, inside = model.counts.cells, []
    labels: list[str] = []
    for axis in model.axes:
        known, position = [UNKNOWN not in group for group in axis.groups], axis.positions(cells)
        labels += compress(axis.labels, known)
        inside += [position == i for i in np.flatnonzero(known)]
    if not labels:
        return skipped("small groups", "The model has no groups.")
    raters = raters_in(model.counts, np.array(inside))
    # What the report withholds, by `min_group_size`, gets no name or size here either.
    shown, small = raters >= model.spec.min_group_size, raters < _SMALLEST_GROUP
    fewest = f"{raters.min():,}" if shown.all() else f"under {model.spec.min_group_size}"
    named = [listing(compress(labels, small & shown))] if (small & shown).any() else []
    return judged(
        "small groups",
        bool(small.any()),
        raters.min() if shown.all() else model.spec.min_group_size,
        f"The smallest group has {fewest} {'rater' if fewest == '1' else 'raters'}.",
        f"With under {_SMALLEST_GROUP}, a group's ranking is mostly borrowed from the others: "
        f"{' and '.join(named + ['those withheld'] * bool((small & ~shown).any()))}.",
    )


def _prior_sensitivity(posterior: Posterior) -> Check:
    """Reweight the draws for a prior on τ of half, and of twice, the scale."""
    latent, moves = posterior.model.latent, {}
    for i in latent.blocks_of("offset"):
        block, tau = latent.blocks[i], posterior.scales[:, i].astype(float)
        if block.size and tau.std() > 0:
            own = block.hyperprior.log_density
            means = [softmax(own(tau * factor) - own(tau)) @ tau for factor in (0.5, 2)]
            moves[block.label] = max(abs(means - tau.mean())) / tau.std()
    if not moves:
        return skipped("prior on tau", "The model has no axis with two groups.")
    axis, exponential = max(moves, key=moves.__getitem__), posterior.model.spec.priors.tau_rate
    return judged(
        "prior on tau",
        moves[axis] > (_LARGEST_MOVE if exponential else _LARGEST_DEFAULT_MOVE),
        moves[axis],
        f"Halving or doubling the prior's scale moves τ by up to {moves[axis]:.2f} posterior sd "
        f"({axis}).",
        "The size of that axis's rank shifts owes much to the prior; its p-value does not.",
    )


def _prior_on_skills(posterior: Posterior) -> Check:
    """To first order, a change in the log prior moves a mean by its covariance with the change."""
    model, term = posterior.model, posterior.model.terms[0]
    if model.counts.attributes:
        return skipped("prior on skills", "Item covariates or judges set the spread of skills.")
    theta = term.coefficients(posterior.draws)
    spread = np.sqrt(np.einsum("di,di->d", theta, theta, dtype=float))
    if isinstance(term.prior, Pooled):
        own, scale = term.prior.hyperprior.log_density, posterior.scales[:, 0].astype(float)
        change = (own(scale * 0.99) - own(scale)) / 0.01
    else:
        change = (spread / term.prior.sd) ** 2
    move = np.log(2) * abs(np.cov(spread, change)[0, 1]) / spread.std()
    found = (
        f"A prior twice as wide would move the spread of skills by about {move:.2f} posterior sd."
    )
    fitted = spread.mean() / np.sqrt(term.size)
    if fitted > 1 and (evident := _evident_spread(posterior)) > 1.05 * fitted:
        found = (
            f"The votes alone show skills with an sd of {evident:.1f}, and the fit {fitted:.1f}."
        )
        move = max(move, (evident / fitted - 1) * spread.mean() / spread.std())
    advice = "The prior matters to how far apart the items are, and less to their order."
    return judged("prior on skills", move > _LARGEST_SKILL_MOVE, move, found, advice)


def _evident_spread(posterior: Posterior) -> float:
    model, span = posterior.model, posterior.model.latent.spans[0]
    if not model.latent.dense or model.n_items > 1000:
        return 0.0
    near = model.folded.expansion(posterior.mean)
    information, directions = np.linalg.eigh(near.information[span, span])
    score = near.gradient[span] @ directions + information * (near.point[span] @ directions)
    return evident_scale(information.clip(0), score)
