"""Families: how the predictors of a vote give the chances of its outcomes."""

from humaine.model.families.best_worst import BestWorst
from humaine.model.families.family import Family
from humaine.model.families.grade import Grade, RoundRobin
from humaine.model.families.pair import PAIR
from humaine.model.families.ranking import Ranking

__all__ = ["PAIR", "BestWorst", "Family", "Grade", "Ranking", "RoundRobin"]
