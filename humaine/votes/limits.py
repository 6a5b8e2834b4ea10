"""The largest problems that are fitted. ``docs/formats.md`` states them."""

from humaine.errors import InputError

MAX_COUNT = 10**12  # Votes in one column of counts.

LIMITS = {
    "items": 50_000,
    "pairs in rankings": 20_000_000,
    "periods": 100_000,
    "dimensions": 100,
    "axes": 12,
    "groups on one axis": 250,
    "distinct numbers on an axis without bands": 12,
    "items × groups": 30_000,
    "cells": 20_000,
    "items × cells": 1_000_000,
}


def check_limit(what: str, size: int, remedy: str, subject: str = "The votes have") -> None:
    """Refuse a size that is past its limit."""
    if size > LIMITS[what]:
        raise InputError(f"{subject} {size:,} {what}, and the limit is {LIMITS[what]:,}. {remedy}")
