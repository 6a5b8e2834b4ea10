"""A model, to draws from its posterior. The engines treat all terms alike."""

from humaine.inference.draws import Diagnostics, Posterior
from humaine.inference.engines import fit_counts, refit_engine

__all__ = ["Diagnostics", "Posterior", "fit_counts", "refit_engine"]
