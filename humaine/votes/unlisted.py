"""Items that a ranking leaves out. They came last, or were not seen, and only `unlisted` can tell.

On a ballot that names three of five candidates, the other two lost. In a tasting of three of five
apples, they took no part. The files look the same, and the two readings have different winners.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing, option
from humaine.spec import Spec
from humaine.tables import label_key
from humaine.tables.coded import relabel
from humaine.tables.table import check_rows, place
from humaine.votes.clean import aliases, under_aliases
from humaine.votes.entries import Entries
from humaine.votes.frames import end_to_end
from humaine.votes.names import time_column
from humaine.votes.select import outside_dates

# For each dimension, the items on offer: their names after aliases, and a spelling in the source.
Offer = dict[str, dict[str, str]]


def on_offer(tables: Sequence[Entries], spec: Spec) -> Offer:
    """The items that some list of a dimension names, in any file and within the spec's dates.

    Those that the spec excludes are not on offer.
    """
    excluded = {label_key(name) for name in spec.exclude.items}
    offer: Offer = defaultdict(dict)
    for entries in tables:
        names = aliases(entries.item.cat.categories.tolist(), spec)
        named = pd.DataFrame(
            {"dimension": _dimensions(entries)[entries.ranking], "item": entries.item.array}
        )
        named = named[_within_dates(entries, spec)[entries.ranking]]
        for dimension, item in named.dropna().drop_duplicates().itertuples(index=False):
            if label_key(names[item]) not in excluded:
                offer[dimension].setdefault(names[item], item)
    return offer


def of_lists(entries: Entries, offer: Offer, spec: Spec) -> Entries:
    """Lists of places, with the items that each leaves out added if they came last."""
    if spec.unlisted == "unseen":
        return entries
    names = under_aliases(entries.item.array, spec)
    dimensions = _dimensions(entries)
    counted = entries.heads["count"].to_numpy() > 0
    started = np.bincount(entries.ranking, minlength=len(counted)) > 0
    if spec.unlisted is None:  # No setting is needed for rankings that will be left out.
        counted &= _within_dates(entries, spec)
    found = entries
    for dimension, items in offer.items():
        here = (dimensions == dimension) & counted & started
        code = relabel(names, str, items).codes
        listed = here[entries.ranking] & (code >= 0)
        lengths = np.bincount(entries.ranking[listed], minlength=len(here))
        short = np.flatnonzero(here & (lengths < len(items)))
        if not len(short):
            continue
        if spec.unlisted is None:
            has = set(names[entries.ranking == short[0]])
            _refuse(entries, short, [name for name in items if name not in has])
        check_rows(len(short) * len(items), "With its unlisted items, the table")
        absent = np.ones((len(short), len(items)), dtype=bool)
        listed &= np.isin(entries.ranking, short)
        absent[np.searchsorted(short, entries.ranking[listed]), code[listed]] = False
        row, item = np.nonzero(absent)
        found = _with_unranked(
            found, short[row], pd.Categorical.from_codes(item, [*items.values()])
        )
    return found


def of_columns(entries: Entries, spec: Spec) -> Entries:
    """Columns of ranks, less the items whose column is empty if they were not seen."""
    empty = np.isnan(entries.rank)
    if spec.unlisted is None:
        started = np.bincount(entries.ranking, ~empty) > 0
        started &= _within_dates(entries, spec)[: len(started)]
        short = np.flatnonzero(started & (np.bincount(entries.ranking, empty) > 0))
        if len(short):
            _refuse(entries, short, entries.item[empty & (entries.ranking == short[0])].tolist())
    return entries.only(~empty) if spec.unlisted == "unseen" else entries


def _within_dates(entries: Entries, spec: Spec) -> np.ndarray:
    """For each ranking, whether the spec's `since` and `until` keep it."""
    inside = np.ones(len(entries.heads), dtype=bool)
    if time_column(entries.heads):
        for outside in outside_dates(entries.heads, spec).values():
            inside &= ~outside
    return inside


def _dimensions(entries: Entries) -> pd.Categorical:
    return relabel(entries.heads["dimension"].array, label_key)


def _with_unranked(entries: Entries, ranking: np.ndarray, items: pd.Categorical) -> Entries:
    rows = entries.item.index.append(entries.heads.index[ranking])
    return replace(
        entries,
        ranking=np.concatenate([entries.ranking, ranking]),
        item=pd.Series(end_to_end([entries.item, pd.Series(items)]), rows),
        rank=np.concatenate([entries.rank, np.full(len(ranking), np.nan)]),
        own=None,
    )


def _refuse(entries: Entries, short: np.ndarray, lacking: list[str]) -> None:
    raise InputError(
        f"The ranking in {place(entries.heads.index, int(short[0]))} leaves out "
        f"{listing(lacking, 4)}. In all, {len(short):,} of the rankings as written leave out an "
        "item, which can mean two things. If raters saw every item and ranked only their "
        "favourites, as on a ballot, use "
        f"{option('unlisted', 'last')}. If they saw only the items that they ranked, use "
        f"{option('unlisted', 'unseen')}."
    )
