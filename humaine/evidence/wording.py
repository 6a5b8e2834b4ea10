"""What a check calls the data."""

from humaine.model import Model
from humaine.ranking.sample import are_rankings


def noun(model: Model) -> str:
    """``votes``, ``grades`` or ``rankings``."""
    counts = model.counts
    if are_rankings(counts):
        return "rankings"
    return "grades" if len(counts.grades) > 3 else "votes"


def fitted_noun(model: Model) -> str:
    """What the model counts. That is ``pairs`` for rankings, unless they are fitted whole."""
    is_split = are_rankings(model.counts) and model.counts.placed is None
    return "pairs" if is_split else noun(model)
