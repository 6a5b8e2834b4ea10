"""Draws and a population, to leaderboards and rank shifts."""

from humaine.ranking.scopes import Scope
from humaine.ranking.standings import Standings, match_population

__all__ = ["Scope", "Standings", "match_population"]
