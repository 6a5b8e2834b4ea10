"""The few parameters that are worth a row each, and what follows from the skills as a whole."""

import numpy as np
import pandas as pd

from humaine.inference import Posterior
from humaine.model.terms import ItemCovariates, OutlierEffects, Rows, Term
from humaine.model.terms.term import labelled
from humaine.ranking.intervals import LEVEL, summary
from humaine.ranking.standings import Standings

_MOST_LISTED = 50
_SPREADS = {"skill": "cluster_sd", "eta": "cluster_effect_sd", "ties": "cluster_tie_sd"}


def parameters(posterior: Posterior, level: float = LEVEL) -> pd.DataFrame:
    """Each term's scales or coefficients, what an extension added, and the clusters' spreads."""
    model = posterior.model
    listed: dict[str, np.ndarray] = {}
    for term in model.all_terms:
        listed |= term.parameters(posterior.draws)
    if model.counts.attributes:
        listed["share_explained"] = _share_explained(posterior)
    listed |= _added_by_extension(posterior)

    rows = []
    for name, draws in listed.items():
        mean, low, high = summary(draws, level)
        rows.append((name, float(mean), draws.std(dtype=float), float(low), float(high)))
    for spread in model.dependence.spreads:
        rows.append((f"{_SPREADS[spread.on]}[{spread.kind}]", *spread.summary(level)))
    table = pd.DataFrame(rows, columns=["parameter", "mean", "sd", "low", "high"])
    return table.astype({"parameter": str} | dict.fromkeys(table.columns[1:], float))


def _added_by_extension(posterior: Posterior) -> dict[str, np.ndarray]:
    """The variables of a user's own extension, except those with many values."""
    listed: dict[str, np.ndarray] = {}
    for name in posterior.extension or ():
        variable = posterior.draws[name]
        if variable[0].size <= _MOST_LISTED:
            coords = {str(dim): list(map(str, variable[dim].values)) for dim in variable.dims[1:]}
            listed |= labelled(name, coords, posterior.draws)
    return listed


def _share_explained(posterior: Posterior) -> np.ndarray:
    """The share of the variance in skill that covariates and judges explain, in each draw.

    It is the Bayesian R² of Gelman, Goodrich, Gabry and Vehtari (2019), over the items with votes.
    """
    model = posterior.model
    rows = Rows.crossing(model.counts.cells[:1], model.n_items).at(model.counts.item_votes > 0)

    def variance_of(terms: list[Term]) -> np.ndarray:
        skills = sum(term.design(rows) @ term.coefficients(posterior.draws).T for term in terms)
        return np.var(skills, axis=0)

    explained = variance_of([term for term in model.terms if isinstance(term, ItemCovariates)])
    residual = variance_of(
        [term for term in model.terms if term.name == "theta" or isinstance(term, OutlierEffects)]
    )
    return explained / (explained + residual)


def reliability(standings: Standings) -> pd.DataFrame:
    """Scale separation reliability: the share of the skills' variance that is not error."""
    skill = standings.skill_of_all([0])[0, standings.counts.item_votes > 0]
    variance_of_means = skill.mean(axis=-1, dtype=float).var()
    error_variance = skill.var(axis=-1).mean(dtype=float)
    return pd.DataFrame(
        {
            "reliability": [variance_of_means / (variance_of_means + error_variance)],
            "separation": [np.sqrt(variance_of_means / error_variance)],
        }
    )
