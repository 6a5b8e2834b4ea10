"""A PyMC extension: every rater has a taste of their own for every item.

    python models/rater_taste.py VOTES

The design effect corrects the average width of intervals for raters who vote more than once.
This models the cause instead, so it leaves the design effect out. Its leaderboard is that of a
rater with average tastes, whose scores are a little more spread than a whole population's.
"""

import sys

import nutpie
import pandas as pd
import pymc as pm

import humaine


def tastes(votes: pd.DataFrame):
    """The term to add to η: the rater's taste for item a, less that for item b."""
    if (votes["rater"] < 0).any():
        raise humaine.InputError("Tastes need a rater_id for every vote.")
    # Only the items that a rater has met need a parameter.
    items = votes[["a", "b"]].to_numpy()
    met, distinct = pd.factorize((votes[["rater"]].to_numpy() * (items.max() + 1) + items).ravel())
    taste = pm.HalfNormal("taste_sd", 0.5) * pm.Normal("taste_z", shape=len(distinct))
    return taste[met[0::2]] - taste[met[1::2]]


def fit_with_tastes(fit: humaine.Fit, dimension: str | None = None, seed: int = 0):
    """Sample the extended model. Returns a `Fit` that holds its draws, and the whole trace."""
    model = fit.to_pymc(dimension, extend=tastes, design_effect=False)
    compiled = nutpie.compile_pymc_model(model, freeze_model=True)
    trace = nutpie.sample(compiled, chains=4, seed=seed, save_warmup=False, progress_bar=False)
    return fit.with_trace(trace, dimension), trace


if __name__ == "__main__":
    plain = humaine.fit(sys.argv[1:])
    extended, trace = fit_with_tastes(plain, plain.dimensions[0])
    print(f"The sd of tastes is {float(trace.posterior['taste_sd'].mean()):.2f}.")
    print(extended.leaderboard()[["rank", "item", "score", "score_low", "score_high", "p_best"]])
