"""What is asked of each saved fit of release 0.2.0, by that release and by today's code."""

import numpy as np

DENSITY_DRAWS = (0, 1, 2)


def tables(fit):
    """The tables of a fit that involve no further random numbers, by name."""
    first, second = sorted(fit.leaderboard()["item"])[:2]
    found = {
        "leaderboard": fit.leaderboard(by="*"),
        "parameters": fit.parameters(),
        "difference": fit.difference(first, second),
        "predict": fit.predict([(first, second), (second, first)]),
        "tie_rates": fit.tie_rates(),
        "clusters": fit.clusters(),
    }
    if fit.spec.period:
        found["history"] = fit.history()
    if "judge_slope" in term_names(fit):
        found["judges"] = fit.judges()
        found["judge_bias"] = fit.judge_bias()
    return found


def term_names(fit):
    return [term.name for term in fit.posteriors["overall"].model.terms]


def printed_priors(fit):
    return [line.strip() for line in repr(fit).splitlines() if " ~ " in line]


def log_densities(fit):
    """The log-likelihood of independent votes, and the log prior, at a few of the fit's draws."""
    posterior = fit.posteriors["overall"]
    model = posterior.model
    outcomes = model.counts.outcomes
    densities = []
    for draw in DENSITY_DRAWS:
        point = model.latent.mean_of(posterior.draws.isel(draw=[draw]))
        predictors = model.predictors(point)
        log_likelihood = np.vdot(model.family.statistics.T @ outcomes, predictors)
        log_likelihood -= outcomes.sum(axis=0) @ model.family.log_normaliser(predictors)
        log_prior = model.latent.log_prior(point, posterior.scales[draw].astype(float))
        densities.append([float(log_likelihood), log_prior])
    return densities
