"""The caption of a leaderboard, which can be read without the paper around it."""

import pandas as pd

from humaine.api import Fit
from humaine.api.describe import counted
from humaine.errors import in_words
from humaine.evidence.clusters import plural
from humaine.report.explanations import APPROXIMATE, absence_findings, is_approximate
from humaine.report.methods import population_phrase
from humaine.report.outcomes import outcomes, split_rankings
from humaine.report.predictions import marks_note
from humaine.report.units import ELO, on_elo, unit


def leaderboard_caption(fit: Fit, board: pd.DataFrame, sign: str = "≈") -> str:
    """Plain text, for one dimension's `board`. `sign` marks an item that is level with the next."""
    dimension = board["dimension"].iloc[0]
    level = f"{100 * board.attrs['level']:g}%"
    facts = fit.facts(dimension)
    votes = outcomes(fit, dimension)
    what = f"Leaderboard of {counted(len(board), 'item')}"
    if fit.dimensions != ("overall",):
        what += f" on {dimension}"
    if facts.period:
        what += f" in {facts.period}"
    size = counted(facts.votes, votes.noun)
    intervals = f"central {level} intervals for {unit(fit, dimension).name} and rank"
    if kinds := [plural(kind) for kind in fit.model(dimension).dependence.kinds]:
        intervals += f", which allow for clusters of {in_words(kinds)}"
    sentences = (
        "Simulated data." * fit.provenance.simulated,
        f"{what}, from {size}, for {population_phrase(fit)}.",
        *split_rankings(fit, dimension),
        f"A score is the points expected from meeting every other item once ({votes.points}), so "
        f"at most {len(board) - 1:,}. The win rate is the score as a share of that maximum.",
        ELO * on_elo(fit),
        f"Figures are posterior means, with {intervals}.",
        "The intervals of the ranks are simultaneous. If they all hold, every item in a tier is "
        "ahead of every item in the later tiers." * ("tier" in board),
        "P(best) is the posterior chance that the item has the highest score.",
        f"Under Next, {sign} says that the 95% interval of its difference from the next item "
        "includes zero.",
        f"Both bad is the share of an item's {votes.noun}s that called both sides bad."
        * ("both_bad" in board),
        *absence_findings(fit, dimension),
        APPROXIMATE * is_approximate(fit, dimension),
        marks_note(fit, dimension, board["item"]),
    )
    return " ".join(filter(None, sentences))
