"""The model of the method page, written vote by vote with nothing shared with the package."""

from typing import get_args

import numpy as np
from hypothesis import strategies as st

import humaine
from humaine.model import build_model, count_votes
from humaine.spec.model import DefaultTerm
from humaine.votes import prepare
from tests.studies import cast, make_truth

AXES = {"country": ("UK", "US"), "age": ("middle", "old", "young"), "region": ("north", "south")}

settings_of_a_model = st.fixed_dictionaries(
    {
        "by": st.sampled_from([(), ("age",), ("age", "region")]),
        "position": st.booleans(),
        "covariates": st.sampled_from([(), ("words",)]),
    }
).flatmap(
    lambda plain: st.sampled_from(
        [
            plain,
            plain | {"within": "country"},
            plain | {"group_ties": bool(plain["by"])},
            plain | {"within": "country", "within_offset": True, "group_ties": True},
        ]
    )
)


def problem(seed, settings, design_effect=1.3):
    """Prepared votes with weights and a covariate, and their model."""
    rng = np.random.default_rng(seed)
    votes = cast(make_truth(rng, items=rng.integers(2, 6), axes=AXES), rng, raters=60, each=2)
    votes = votes.assign(
        weight=rng.uniform(1, 3, len(votes)), words=rng.integers(-3, 4, len(votes))
    )
    spec = humaine.Spec(without=get_args(DefaultTerm), **settings)
    votes = prepare(humaine.read_votes(votes, spec), spec)
    return votes.frame, build_model(count_votes(votes.frame, votes.spec), votes.spec, design_effect)


def values_at(model, point):
    """The value of each term at a latent point."""
    values = model.latent.values(point[None], np.ones((1, len(model.latent.blocks))))
    named = {name: value[0] for name, value in zip(model.latent.variables, values, strict=True)}
    return {term.name: named[term.name] for term in model.terms}


def log_likelihood(frame, model, theta, nu, offset=(), effect=(), tie_offset=()):
    """`effect` is per unit, and `offset` and `tie_offset` run through the axes' groups."""
    spec, items, total = model.spec, list(model.counts.items), 0.0
    labels = [label for axis in model.axes for label in axis.labels]
    scale = 1 / np.sqrt(max(len(spec.by), 1))
    if model.counts.cell_weight is not None:  # The likelihood has only the weights inside cells.
        cells = model.counts.cells.assign(between=model.counts.cell_weight)
        frame = frame.astype(dict.fromkeys(model.counts.cells, str)).merge(cells)
        frame["weight"] /= frame["between"]
    for vote in frame.to_dict("records"):
        inside = f"{vote[spec.within]}: " if spec.within else ""
        names = [f"{axis}: {inside}{vote[axis]}" for axis in spec.by]
        names += [f"{spec.within}: {vote[spec.within]}"] if spec.within_offset else []
        groups = [labels.index(name) for name in names]
        skill = theta + scale * sum(offset[group] for group in groups)
        values = [1.0] * spec.position + [vote[name] for name in spec.covariates]
        eta = skill[items.index(vote["item_a"])] - skill[items.index(vote["item_b"])]
        eta += np.dot(values, effect)
        own_nu = np.log(nu) + (scale * sum(tie_offset[g] for g in groups) if spec.group_ties else 0)
        odds = {"a": np.exp(eta), "tie": np.exp(own_nu), "b": np.exp(-eta)}
        chance = odds[vote["outcome"]] / sum(odds.values())
        total += vote["weight"] / frame["weight"].mean() * np.log(chance)
    return total / model.design_effect
