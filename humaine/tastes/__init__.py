"""Who disagrees, and about what: a model of each rater's own taste, fitted on demand."""

from humaine.tastes.crowd import Crowd
from humaine.tastes.fitted import NAMED_ABOVE, Tastes, rater_ids
from humaine.tastes.limits import CannotTell

__all__ = ["NAMED_ABOVE", "CannotTell", "Crowd", "Tastes", "rater_ids"]
