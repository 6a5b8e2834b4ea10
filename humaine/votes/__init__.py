"""Frames to validated votes, with a ledger of what was left out."""

from humaine.votes.items import read_items
from humaine.votes.judges import read_verdicts, split_judges
from humaine.votes.prepare import prepare
from humaine.votes.read import read_needed, read_votes
from humaine.votes.votes import OUTCOMES, Input, LedgerEntry, Votes

__all__ = [
    "OUTCOMES", "Input", "LedgerEntry", "Votes", "prepare", "read_items", "read_needed",
    "read_verdicts", "read_votes", "split_judges",
]  # fmt: skip
