"""Small simulated studies, shared by the tests."""

import re
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from humaine.model import build
from humaine.planning.truth import Truth, draw_offsets, made_up_names, zero_sum

OUTCOME = {">": "a", "=": "tie", "<": "b"}
AXES = {"age": ("young", "middle", "old"), "region": ("north", "south")}


def written(text):
    """Votes from text such as "a>b, b=c"."""
    votes = [vote.strip() for vote in text.split(",") if vote.strip()]
    rows = [(vote[0], vote[2], OUTCOME[vote[1]]) for vote in votes]
    return pd.DataFrame(rows, columns=["item_a", "item_b", "outcome"])


def make_truth(rng, items=5, axes=AXES, tau=0.15, nu=0.5, skill_sd=0.4, taste_sd=0.0):
    cells = pd.DataFrame(list(product(*axes.values())), columns=list(axes))
    spreads = tau if isinstance(tau, dict) else dict.fromkeys(axes, tau)
    skill = skill_sd * zero_sum((items,), rng) + draw_offsets(cells, spreads, items, rng)
    return Truth(made_up_names(items), cells, skill, np.full(len(cells), nu), taste_sd)


def cast(truth, rng, raters=300, each=4, shares=None, **options):
    rater_cell = rng.choice(len(truth.cells), raters, p=shares)
    return truth.cast(rater_cell, np.arange(raters).repeat(each), rng, **options)


def study(seed=0, raters=300, each=4, **options):
    """Votes by age and region."""
    rng = np.random.default_rng(seed)
    return cast(make_truth(rng, **options), rng, raters, each)


def drawn(fit, dimension=None):
    """One dimension's draws, as plain arrays."""
    draws = fit.posteriors[dimension or fit.dimensions[0]].draws
    return SimpleNamespace(**{name: values.values for name, values in draws.items()})


def add_the_documented_term(monkeypatch):
    """Run the example of docs/architecture.md, and return it. Its term is gone after the test."""
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.setattr(build, "TERMS", [*build.TERMS])
    exec(example, {})
    return example
