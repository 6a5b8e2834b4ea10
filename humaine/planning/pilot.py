"""What a pilot fit says about the items, the tie rate, the spreads and its judges."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from humaine.api.view import pick
from humaine.errors import HumaineWarning, InputError
from humaine.evidence.clusters import cluster_table, plural
from humaine.inference import Posterior
from humaine.inference.adapting import adapted
from humaine.model import Counts, Model
from humaine.model.counts import FEWEST_CLUSTERS, RATER
from humaine.model.families import PAIR
from humaine.planning.guidance import Guidance
from humaine.planning.spreads import responsiveness
from humaine.ranking import Standings

_MOST_SHARPENING = 3.0
_PROMPT = "prompt_id"


def check_pilot(model: Model) -> None:
    """Refuse a pilot of a study that a plan does not simulate."""
    counts = model.counts
    if counts.placed is not None or "ranking_id" in counts.ballots.others:
        why = "has rankings, each of which says more than a vote does", "Give skill_sd instead"
    elif model.family != PAIR:
        why = "has grades, each of which says more than a vote does", "Fit their signs as outcomes"
    elif counts.periods:
        why = "has skills that drift, so that its old votes say less", "Fit it without --period"
    elif len(counts.attributes.covariates.columns):
        why = "has item covariates, which do some of the votes' work", "Fit it without --items"
    else:
        return
    raise InputError(
        "A plan simulates wins, ties and losses between items of fixed skill, and this pilot "
        "{}. {}.".format(*why)
    )


def assumptions_from(
    standings: Standings, guidance: Guidance | None, given: dict[str, Any]
) -> dict[str, Any]:
    """The settings of a plan: those `given`, and the rest as the pilot has them."""
    posterior, model = standings.posterior, standings.posterior.model
    skills = standings.cell_skills().mean_skills(standings.strata.weights[:1])[0]
    skills = pd.DataFrame(skills, list(standings.items), dtype=float)
    outcomes, clusters = model.counts.outcomes, _clusters(posterior)
    tie_rate = min(float(outcomes[1].sum() / outcomes.sum()), 0.99)
    skill_sd = float(skills.std().mean()) if model.counts.attributes else _skill_sd(posterior)
    if not skill_sd and "skill_sd" not in given:
        raise InputError(
            "The pilot's items differ no more than its noise would make them, so it says too "
            "little about the spread of skills. Give skill_sd yourself."
        )
    _warn_of_gaps(clusters, model.counts, given)
    tau = {axis: float(posterior.draws["tau"].sel(axis=axis).mean()) for axis in model.spec.by}
    shared_sd = np.sqrt(skill_sd**2 + sum(t**2 for t in tau.values()) / max(len(tau), 1))
    # A fit's sds are against the noise that clusters leave, and its skills against all the noise.
    noise = 1 + 2 * responsiveness(tie_rate, shared_sd) * (clusters["sd"] ** 2).sum()
    taste_sd, prompt_sd = (clusters["sd"].get(kind, 0) / noise**0.5 for kind in (RATER, _PROMPT))
    scale = _sharpening(tie_rate, shared_sd, np.hypot(taste_sd, prompt_sd))

    def scaled(sd: float) -> float:
        return float(f"{scale * sd:.3g}")

    found: dict[str, Any] = {
        "items": len({*skills.index, *(guidance.items if guidance else ())}),
        "tie_rate": round(tie_rate, 3),
        "skill_sd": scaled(skill_sd),
        "taste_sd": scaled(taste_sd),
        "prompt_sd": scaled(prompt_sd),
        "within": model.spec.within,
    }
    if _PROMPT in clusters.index:
        found["prompts"] = int(clusters["count"][_PROMPT])
    if guidance and set(guidance.names) == {j.name for j in model.counts.attributes.judges}:
        found["judge_correlation"] = _correlation(skills, guidance.skill)
    if given.get("difference") and given.get("gap") is None:
        a, b = (skills.loc[pick(item, skills.index, "item")] for item in given["difference"])
        found["gap"] = scaled((a - b).mean())
    return found | given | {"tau": {a: scaled(t) for a, t in tau.items()} | given.get("tau", {})}


def _skill_sd(posterior: Posterior) -> float:
    """The spread of the estimates as they were before the prior shrank them, less their noise."""
    theta, items = posterior.draws["theta"].values, posterior.model.n_items
    mean, variance = theta.mean(axis=0), theta.var(axis=0)
    prior_sd = posterior.model.spec.priors.skill_sd or posterior.draws["skill_sd"].values
    kept = (1 - variance / (np.mean(prior_sd**2) * (1 - 1 / items))).clip(0.01)
    excess = (mean**2 - kept * variance).sum() / (kept**2).sum() * items / (items - 1)
    return float(np.sqrt(max(excess, 0)))


def _clusters(posterior: Posterior) -> pd.DataFrame:
    """The kinds whose spread is known. A pilot fitted without clusters has them learnt here."""
    model = posterior.model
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
    fitted, scale = responsiveness(tie_rate, shared_sd), 1.0
    for _ in range(30):
        own = responsiveness(tie_rate, scale * np.hypot(shared_sd, own_sd))
        scale = min(fitted / own, _MOST_SHARPENING)
    return scale
