"""Writes 0.1.0/densities.json: the release's log density at random points of generated models.

Run it with the release's `humaine` and `tests`: ``run(release("0.1.0"), THIS_FILE)``.
"""

import json
from itertools import product
from pathlib import Path

import numpy as np
from humaine.inference.likelihood import log_likelihood, log_prior

from tests.inference import naive

PRIORS = {"skill_sd": 0.7, "tau_rate": 5, "log_nu_mean": -1, "log_nu_sd": 1.5, "effect_sd": 2}
GROUPS = [
    {},
    {"by": ["age"], "group_ties": True},
    {"by": ["age", "region"], "within": "country"},
    {"by": ["age", "region"], "within": "country", "within_offset": True, "group_ties": True},
]
EFFECTS = [{}, {"position": True}, {"position": True, "covariates": ["words"]}]


def case(seed, settings):
    _, model = naive.problem(seed, settings)
    rng = np.random.default_rng(seed)
    latent, tau = rng.normal(0, 0.4, model.size), rng.uniform(0.1, 0.5, len(model.blocks))
    skills, effects, ties, log_nu = model.split(model.expand(latent))
    values = {
        "theta": skills[0], "offset": skills[1:], "effect": effects / model.effects[1],
        "tie_offset": ties, "nu": np.exp(log_nu), "scales": tau,
    }  # fmt: skip
    density = log_likelihood(model, latent) + log_prior(model, latent, tau)
    listed = {name: np.asarray(value).tolist() for name, value in values.items()}
    return {"seed": seed, "settings": settings, "values": listed, "log_density": density}


if __name__ == "__main__":
    chosen = (groups | effects | {"priors": PRIORS} for groups, effects in product(GROUPS, EFFECTS))
    cases = [case(seed, settings) for seed, settings in enumerate(chosen)]
    (Path(__file__).parent / "0.1.0" / "densities.json").write_text(json.dumps(cases) + "\n")
