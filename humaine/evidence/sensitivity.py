"""Does the finding survive other priors, clusters and populations, and the loss of some raters?"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np
import pandas as pd

from humaine.errors import InputError, in_words
from humaine.evidence.clusters import plural
from humaine.inference import Posterior, fit_counts, refit_engine
from humaine.model import Counts
from humaine.model.build import without_axes
from humaine.model.clusters.sandwich import FEWEST_RATERS, rater_scores
from humaine.population import SHIPPED, Population, read_population
from humaine.population.countries import refuse_foreigners
from humaine.progress import track
from humaine.ranking import Standings, match_population
from humaine.ranking.ranks import places
from humaine.seeds import stream
from humaine.spec import Spec

_DRAWS = 1000
_TAU_RATES = (3, 36)  # A quarter of the rate in the HUMAINE paper, and three times that rate.
_INFLUENTIAL_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class _Choice:
    """Another way to fit the votes: its name in the table, its counts and its own settings."""

    name: str
    counts: Counts
    settings: dict[str, object] = field(default_factory=dict)


def sensitivity(
    standings: Standings,
    population: Population | None,
    dimension: str,
    countries: tuple[str, ...],
    fewest_raters: int,
    careless: np.ndarray,
) -> pd.DataFrame:
    """The whole population's leaderboard under each other choice, and how far each item moved.

    Parameters
    ----------
    standings
        Of the fit as it was made.
    population
        The one that those are for, or None for the sample.
    dimension
        Its name, for messages and for the random stream.
    countries
        The raters', if the fit does not tell them apart. A population must have them all.
    fewest_raters
        A population with fewer raters is not tried, as that would publish their leaderboard.
    careless
        The numbers of the raters who probably guessed.
    """
    posterior = standings.posterior
    if posterior.extension is not None:
        raise InputError(
            "These draws are from your own extension, which cannot be fitted again here."
        )
    others = dict(_other_populations(standings, population, countries, fewest_raters))
    choices = [*_other_priors(posterior), *_other_terms(posterior), *_other_clusters(posterior)]
    if len(careless):
        choices.append(_without_careless_raters(posterior.model.counts, careless))
    for choice in track(choices, "Trying other choices"):
        refitted = _refit(choice, posterior.model.spec, dimension)
        others[choice.name] = replace(standings, posterior=refitted)
    tables = [_moves(name, standings, other) for name, other in others.items()]
    return pd.concat(tables, ignore_index=True)


def sensitivity_finding(table: pd.DataFrame) -> str:
    """One dimension's table, in a sentence."""
    largest = table.loc[table["moved_in_sd"].abs().idxmax()]
    return (
        f"{_leader_finding(table)}; no rank moves by more than {table['places'].abs().max()}, and "
        f"no score by more than {abs(largest['moved_in_sd']):.1f} sd "
        f"({largest['item']}, with {largest['choice']})."
    )


def _leader_finding(table: pd.DataFrame) -> str:
    n_choices = table["choice"].nunique()
    tried = f"all {n_choices} other choices" if n_choices > 1 else "the one other choice"
    original_rank = table["rank"] + table["places"]
    leader = table["item"][original_rank == 1].iloc[0]
    upsets = table[(table["rank"] == 1) & (table["item"] != leader)]
    if upsets.empty:
        return f"{leader} stays first under {tried} tried"
    rivals = in_words([f"{row.item} is first with {row.choice}" for row in upsets.itertuples()], 3)
    if n_kept := n_choices - len(upsets):
        return f"{leader} is first under {n_kept} of {n_choices} other choices, while {rivals}"
    return f"{leader} is no longer first under {tried} tried, while {rivals}"


def _refit(choice: _Choice, spec: Spec, dimension: str) -> Posterior:
    spec = spec.updated(draws=_DRAWS, engine=refit_engine(spec), **choice.settings)
    return fit_counts(choice.counts, spec, stream(spec.seed, "sensitivity", dimension), dimension)


def _moves(choice: str, original: Standings, other: Standings) -> pd.DataFrame:
    """The rows of one choice."""
    before = original.score[0].mean(axis=-1, dtype=float)
    sd = original.score[0].std(axis=-1)
    whole = other.cell_skills().scored(other.strata.weights[:1])  # Groups are not needed.
    after = whole.score[0].mean(axis=-1, dtype=float)
    table = pd.DataFrame(
        {
            "choice": choice,
            "item": original.items,
            "rank": places(after),
            "score": after,
            "moved": after - before,
            "moved_in_sd": (after - before) / sd.clip(1e-9),
            "places": places(before) - places(after),
            "p_best": (whole.rank[0] == 1).mean(axis=-1),
        }
    )
    return table.sort_values("rank")


def _other_priors(posterior: Posterior) -> Iterator[_Choice]:
    model = posterior.model

    def with_prior(name: str, **change: float | None) -> _Choice:
        return _Choice(name, model.counts, {"priors": model.spec.priors.model_dump() | change})

    fitted_sd = float(posterior.draws["theta"].std())
    wide_sd = float(np.clip(round(3 * fitted_sd, 1), 1, 100))
    yield with_prior(f"a fixed skill_sd of {wide_sd:g}", skill_sd=wide_sd)
    if model.spec.priors.skill_sd:
        yield with_prior("a learnt skill_sd", skill_sd=None)
    if model.axes:
        for rate in _TAU_RATES:
            yield with_prior(f"a tau_rate of {rate}", tau_rate=rate)


def _other_terms(posterior: Posterior) -> Iterator[_Choice]:
    counts = posterior.model.counts
    if posterior.model.spec.interacting:
        yield _Choice("no interactions", counts, {"interactions": False})
    if counts.attributes.judges:
        unguided = replace(counts.attributes, judges=(), outlier_sd=None)
        yield _Choice("no judge", replace(counts, attributes=unguided))


def _other_clusters(posterior: Posterior) -> Iterator[_Choice]:
    model = posterior.model
    counts = model.counts
    ballots = counts.ballots
    kinds = model.dependence.kinds
    if kinds or model.design_effect > 1:
        yield _Choice("votes taken as independent", counts, {"design_effect": False})
    if not model.spec.design_effect and ballots.n_raters < ballots.count.sum():
        yield _Choice("clusters", counts, {"design_effect": True})
    if len(kinds) > 1:
        for kind in kinds:
            yield _Choice(f"clusters of {plural(kind)} alone", counts, {"clusters": (kind,)})
    if ballots.n_named >= FEWEST_RATERS:
        yield _without_influential_raters(posterior)


def _without_influential_raters(posterior: Posterior) -> _Choice:
    counts = posterior.model.counts
    ballots = counts.ballots
    n_dropped = ceil(_INFLUENTIAL_SHARE * ballots.n_named)
    dropped = np.argsort(-_influence(posterior))[:n_dropped]
    kept = counts.with_counts(ballots.count * ~np.isin(ballots.rater, dropped))
    how_many = f"{n_dropped:,} " if n_dropped > 1 else ""
    return _Choice(f"the {how_many}most influential of the raters left out", kept)


def _without_careless_raters(counts: Counts, careless: np.ndarray) -> _Choice:
    kept = counts.with_counts(counts.ballots.count * ~np.isin(counts.ballots.rater, careless))
    raters = f"{len(careless):,} careless raters" if len(careless) > 1 else "one careless rater"
    return _Choice(f"{raters} left out", kept)


def _influence(posterior: Posterior) -> np.ndarray:
    """Each named rater's Cook's distance on the skills, with the items taken one at a time.

    It is Σ score² / precision over the items (Cook 1977), where the prior adds about 1 to each
    item's precision.
    """
    model = posterior.model.weighted
    skills = model.latent.span("theta")
    scores = rater_scores(model, model.counts.ballots, model.residuals(posterior.mean))
    precision = 1 + without_axes(model).information_diagonal()[skills]
    return scores[:, skills].power(2) @ (1 / precision)


def _other_populations(
    standings: Standings,
    population: Population | None,
    countries: tuple[str, ...],
    fewest_raters: int,
) -> Iterator[tuple[str, Standings]]:
    """The sample, and those of the shipped populations that a fit of these votes would take."""
    model = standings.posterior.model
    if not model.spec.cell_columns:
        return
    current = population.name if population else "sample"
    for name in ("sample", *SHIPPED[:3]):
        if name == current:
            continue
        with suppress(InputError):  # A fit would refuse this population.
            other = None if name == "sample" else read_population(name)
            refuse_foreigners(other, countries)
            seen = replace(standings, match=match_population(model.counts, other, model.spec))
            if other is None or seen.raters[0] >= fewest_raters:
                yield f"the population {name}", seen
