"""Counts, the likelihood, and the engines that turn them into draws."""

from humaine.inference.axes import ALL, Axis
from humaine.inference.counts import Ballots, Counts, count_votes
from humaine.inference.draws import Diagnostics, Draws, Posterior
from humaine.inference.engines import fit_counts
from humaine.inference.model import Model

__all__ = [
    "ALL",
    "Axis",
    "Ballots",
    "Counts",
    "Diagnostics",
    "Draws",
    "Model",
    "Posterior",
    "count_votes",
    "fit_counts",
]
