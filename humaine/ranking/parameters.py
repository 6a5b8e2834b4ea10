"""The few parameters that are worth a row each, and what follows from the skills as a whole."""

import numpy as np
import pandas as pd

from humaine.inference import Posterior
from humaine.model.terms import ItemCovariates, OutlierEffects, Rows
from humaine.model.terms.term import labelled
from humaine.ranking.intervals import summary
from humaine.ranking.standings import Standings

_MOST_LISTED = 50
_SPREADS = {"skill": "cluster_sd", "eta": "cluster_effect_sd", "ties": "cluster_tie_sd"}


def parameters(posterior: Posterior) -> pd.DataFrame:
    """ν, each learnt scale, each effect and slope, and what few values a user's extension added."""
    draws, model, terms = posterior.draws, posterior.model, posterior.model.all_terms
    listed: dict[str, np.ndarray] = {}
    for term in terms:
        listed |= term.parameters(draws)
    if model.counts.attributes:
        listed["share_explained"] = _share_explained(posterior)
    for name in posterior.extension or ():
        if draws[name][0].size <= _MOST_LISTED:
            coords = {str(dim): list(map(str, draws[dim].values)) for dim in draws[name].dims[1:]}
            listed |= labelled(name, coords, draws)
    rows = [(name, *_figures(values)) for name, values in listed.items()]
    rows += [(f"{_SPREADS[s.on]}[{s.kind}]", *s.summary()) for s in model.dependence.spreads]
    table = pd.DataFrame(rows, columns=["parameter", "mean", "sd", "low", "high"])
    return table.astype({"parameter": str} | dict.fromkeys(table.columns[1:], float))


def _figures(values: np.ndarray) -> tuple[float, ...]:
    mean, low, high = summary(values)
    return float(mean), float(values.std(dtype=float)), float(low), float(high)


def _share_explained(posterior: Posterior) -> np.ndarray:
    """Of the variance of the skills of items with votes, by covariates and judges: Bayesian R²."""
    model = posterior.model
    rows = Rows.crossing(model.counts.cells[:1], model.n_items).at(model.counts.item_votes > 0)
    explained, residual = (
        np.var(sum(t.design(rows) @ t.coefficients(posterior.draws).T for t in terms), axis=0)
        for terms in (
            [t for t in model.terms if isinstance(t, ItemCovariates)],
            [model.terms[0], *(t for t in model.terms if isinstance(t, OutlierEffects))],
        )
    )
    return explained / (explained + residual)


def reliability(standings: Standings) -> pd.DataFrame:
    """Scale separation reliability: the share of the skills' variance that is not error."""
    skill = standings.skill_of_all([0])[0]
    skill = skill[standings.posterior.model.counts.item_votes > 0]
    known, error = skill.mean(axis=-1, dtype=float).var(), skill.var(axis=-1).mean(dtype=float)
    return pd.DataFrame(
        {"reliability": [known / (known + error)], "separation": np.sqrt(known / error)}
    )
