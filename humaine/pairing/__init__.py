"""Choosing which pair to show next."""

from humaine.pairing.events import (
    Added,
    Assigned,
    Assignment,
    Cancelled,
    Erased,
    Event,
    Paused,
    Resumed,
    Voted,
    decode_event,
    encode_event,
)
from humaine.pairing.selector import PairSelector
from humaine.pairing.settings import PairSettings, Policy

__all__ = [
    "Added",
    "Assigned",
    "Assignment",
    "Cancelled",
    "Erased",
    "Event",
    "PairSelector",
    "PairSettings",
    "Paused",
    "Policy",
    "Resumed",
    "Voted",
    "decode_event",
    "encode_event",
]
