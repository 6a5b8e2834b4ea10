"""A fit that prints its own data, model and priors."""

from collections.abc import Mapping
from html import escape

import pandas as pd

from humaine.evidence import wording
from humaine.inference import Posterior
from humaine.ranking.sample import total_votes

_MOST_SHOWN = 10
_SHOWN = [
    "rank", "item", "score", "score_low", "score_high", "win_rate", "rating", "rank_low",
    "rank_high", "p_best", "votes", "predicted",
]  # fmt: skip


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as ``1 vote`` or ``8,884 votes``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(posteriors: Mapping[str, Posterior], simulated: bool) -> str:
    """A few lines on what was fitted, and how."""
    spec = next(iter(posteriors.values())).model.spec
    votes = "simulated votes" if simulated else "votes"
    heading = f"Fit of {votes} by {', '.join(spec.by) or 'no axes'}"
    if spec.within:
        heading += f", within {spec.within}"
    dimensions = [f"{name}: {describe_dimension(found)}" for name, found in posteriors.items()]
    return "\n  ".join([heading, *priors(posteriors), *dimensions])


def priors(posteriors: Mapping[str, Posterior]) -> list[str]:
    """The prior of each term, as in ``log nu ~ Normal(0, 2)``."""
    terms = (term for posterior in posteriors.values() for term in posterior.model.all_terms)
    return list(dict.fromkeys(f"{'log ' * t.logged}{t.name} ~ {t.prior}" for t in terms))


def describe_dimension(posterior: Posterior) -> str:
    """The size of one dimension's data, and how the engine fared."""
    model = posterior.model
    ballots = model.counts.ballots
    noun = wording.noun(model).removesuffix("s")
    data = f"{counted(total_votes(model.counts), noun)} on {counted(model.n_items, 'item')}"
    if ballots.n_named:
        data += f" by {counted(ballots.n_raters, 'rater')}"
    else:
        data += ", each counted as its own rater"
    if model.design_effect > 1:
        data += f", design effect {model.design_effect:.2f}"
    engine = posterior.diagnostics.engine
    if engine == "variational":
        engine += " (an approximation)"
    return f"{data}; {engine}, an effective {posterior.diagnostics.figures['ess']:,.0f} draws"


def describe_in_html(text: str, board: pd.DataFrame) -> str:
    """For a notebook: the description, and the top of each dimension's leaderboard."""
    parts = [f"<pre>{escape(text)}</pre>"]
    for (dimension, population), rows in board.groupby(["dimension", "population"], sort=False):
        top = rows.head(_MOST_SHOWN).filter(_SHOWN)
        rest = f", the first {len(top)} of {len(rows):,} items" if len(rows) > len(top) else ""
        parts.append(f"<p><b>{escape(dimension)}</b>, population {escape(population)}{rest}</p>")
        parts.append(top.to_html(index=False, border=0, float_format="{:.2f}".format))
    return "\n".join(parts)
