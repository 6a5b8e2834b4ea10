"""What a pilot fit says about the items, the tie rate, the spreads and its judges."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from humaine.api import Fit
from humaine.api.view import pick
from humaine.errors import HumaineWarning, InputError, option
from humaine.evidence.clusters import cluster_table, plural
from humaine.inference.adapting import adapted
from humaine.model import Counts, Model
from humaine.model.counts import FEWEST_CLUSTERS, RANKING, RATER
from humaine.model.families import PAIR
from humaine.pairing import PairSettings
from humaine.pairing.pair_sd import PairVariance
from humaine.pairing.tally import Tally
from humaine.planning.guidance import Guidance
from humaine.planning.spreads import responsiveness

_MOST_SHARPENING = 3.0
_PROMPT = "prompt_id"


def check_pilot(model: Model) -> None:
    """Refuse a pilot of a study that a plan does not simulate."""
    counts = model.counts
    if counts.placed is not None or RANKING in counts.ballots.others:
        fault = "has rankings, each of which says more than a vote does"
        remedy = "Give skill_sd instead"
    elif model.family != PAIR:
        fault = "has grades, each of which says more than a vote does"
        remedy = "Fit their signs as outcomes"
    elif counts.periods:
        fault = "has skills that drift, so that its old votes say less"
        remedy = f"Fit it without {option('period')}"
    elif len(counts.attributes.covariates.columns):
        fault = "has item covariates, which do some of the votes' work"
        remedy = f"Fit it without {option('items')}"
    else:
        return
    raise InputError(
        "A plan simulates wins, ties and losses between items of fixed skill, and this pilot "
        f"{fault}. {remedy}."
    )


def assumptions_from(
    pilot: Fit, dimension: str, guidance: Guidance | None, given: dict[str, Any]
) -> dict[str, Any]:
    """The settings of a plan: those `given`, and the rest as the pilot has them."""
    model = pilot.model(dimension)
    skills = pilot.draws("skill", dimension=dimension).transpose("item", "draw").to_pandas()
    skills = pd.DataFrame(skills, dtype=float)
    parameters = pilot.parameters()
    parameters = parameters[parameters["dimension"] == dimension].set_index("parameter")
    clusters = _clusters(model)

    tie_rate = min(float(pilot.draws("tie_rate", dimension=dimension).mean()), 0.99)
    skill_sd = _skill_sd(skills, parameters, model)
    if not skill_sd and "skill_sd" not in given:
        raise InputError(
            "The pilot's items differ no more than its noise would make them, so it says too "
            "little about the spread of skills. Give skill_sd yourself."
        )
    _warn_of_gaps(clusters, model.counts, given)
    tau = {axis: float(parameters["mean"][f"tau[{axis}]"]) for axis in pilot.spec.by}
    shared_sd = np.sqrt(skill_sd**2 + sum(sd**2 for sd in tau.values()) / max(len(tau), 1))

    # A fit's sds are against the noise that clusters leave, and its skills against all the noise.
    noise = 1 + 2 * responsiveness(tie_rate, shared_sd) * (clusters["sd"] ** 2).sum()
    taste_sd = clusters["sd"].get(RATER, 0) / noise**0.5
    prompt_sd = clusters["sd"].get(_PROMPT, 0) / noise**0.5
    scale = _sharpening(tie_rate, shared_sd, np.hypot(taste_sd, prompt_sd))

    def scaled(sd: float) -> float:
        return float(f"{scale * sd:.3g}")

    found: dict[str, Any] = {
        "items": len({*skills.index, *(guidance.items if guidance else ())}),
        "tie_rate": round(tie_rate, 3),
        "skill_sd": scaled(skill_sd),
        "taste_sd": scaled(taste_sd),
        "prompt_sd": scaled(prompt_sd),
        "pair_sd": scaled(_pair_sd(parameters, model.counts)),
        "within": pilot.spec.within,
    }
    if _PROMPT in clusters.index:
        found["prompts"] = int(clusters["count"][_PROMPT])
    if guidance and set(guidance.names) == {j.name for j in model.counts.attributes.judges}:
        found["judge_correlation"] = _correlation(skills, guidance.skill)
    if given.get("difference") and given.get("gap") is None:
        a, b = (skills.loc[pick(item, skills.index, "item")] for item in given["difference"])
        found["gap"] = scaled((a - b).mean())
    tau = {axis: scaled(sd) for axis, sd in tau.items()}
    return found | given | {"tau": tau | given.get("tau", {})}


def _skill_sd(skills: pd.DataFrame, parameters: pd.DataFrame, model: Model) -> float:
    """The spread of the skills, from their draws as (item, draw).

    It is that of the estimates as they were before the prior shrank them, less their noise. Where
    more than θ's own prior holds the skills, it is the spread of the draws.
    """
    if model.counts.attributes or {"neighbours", "seeding"} & {term.name for term in model.terms}:
        return float(skills.std().mean())
    if model.spec.priors.skill_sd:
        prior_variance = model.spec.priors.skill_sd**2
    else:
        prior_variance = parameters["mean"]["skill_sd"] ** 2 + parameters["sd"]["skill_sd"] ** 2
    mean = skills.mean(axis=1)
    variance = skills.var(axis=1)
    centring = 1 - 1 / len(skills)  # Skills sum to zero, which takes this share of the variance.
    kept = (1 - variance / (prior_variance * centring)).clip(0.01)
    excess = (mean**2 - kept * variance).sum() / (kept**2).sum() / centring
    return float(np.sqrt(max(excess, 0)))


def _pair_sd(parameters: pd.DataFrame, counts: Counts) -> float:
    """The size of the camps.

    A fit leaves the pair term out if it would change nothing, as it does in any small pilot. That
    does not show that the study will have no camps. So the size is then what the votes still allow.
    """
    if "pair_sd" in parameters.index:
        return float(parameters["mean"]["pair_sd"])
    tally = Tally(len(counts.items))
    for (a, b), outcomes in zip(counts.shown.T.tolist(), counts.outcomes.T.tolist(), strict=True):
        for sign, votes in zip(PAIR.grades, outcomes, strict=True):
            tally.count((min(a, b), max(a, b)), sign if a < b else -sign, votes)
    return PairVariance(PairSettings()).value(tally) ** 0.5


def _clusters(model: Model) -> pd.DataFrame:
    """The kinds whose spread is known. A pilot fitted without clusters has them learnt here."""
    if not model.spec.design_effect or model.spec.clusters is not None:
        spec = model.spec.model_copy(update={"clusters": None, "design_effect": True})
        model, _ = adapted(Model(model.counts, spec, model.family, model.latent))
    return cluster_table(model).set_index("cluster").dropna(subset="sd")


def _warn_of_gaps(clusters: pd.DataFrame, counts: Counts, given: dict[str, Any]) -> None:
    """Of each spread that the plan would leave out without being told to."""
    cautions = []
    if RATER not in clusters.index and "taste_sd" not in given:
        cautions.append(
            f"The pilot has too few known raters with several votes (it takes {FEWEST_CLUSTERS}), "
            "so the plan takes raters to have no tastes of their own. If they do, it is too "
            "hopeful: give taste_sd."
        )
    prompted = _PROMPT in counts.ballots.others or given.get("prompts")
    if prompted and _PROMPT not in clusters.index and "prompt_sd" not in given:
        cautions.append(
            f"The pilot has too few known prompts with several votes (it takes {FEWEST_CLUSTERS}), "
            "so the plan takes prompts to make no difference. If they do, give prompt_sd."
        )
    others = clusters.drop([RATER, _PROMPT], errors="ignore")
    cautions += [
        f"The pilot's {plural(str(kind))} have effects of sd {sd:.2f}. A plan simulates only "
        "raters and prompts, so it is too hopeful if your votes will share those too."
        for kind, sd in others["sd"][others["sd_low"] > 0].items()
    ]
    for caution in cautions:
        warnings.warn(caution, HumaineWarning, stacklevel=5)


def _correlation(skills: pd.DataFrame, judged: pd.Series) -> float:
    """Of people's skills (item, draw) with the judges', on average over the draws."""
    return round(float(skills.corrwith(judged).fillna(0).mean()), 3)


def _sharpening(tie_rate: float, shared_sd: float, own_sd: float) -> float:
    """By how much the skills in one vote exceed the fitted ones, which clusters have flattened."""
    fitted = responsiveness(tie_rate, shared_sd)
    scale = 1.0
    for _ in range(30):
        own = responsiveness(tie_rate, scale * np.hypot(shared_sd, own_sd))
        scale = min(fitted / own, _MOST_SHARPENING)
    return scale
