"""The entries of rankings, to the pairs that they order."""

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.spec import Spec
from humaine.tables.coded import relabel
from humaine.tables.table import refuse_rows
from humaine.votes.clean import under_aliases
from humaine.votes.entries import Entries
from humaine.votes.layout import Layout
from humaine.votes.ledger import SHORTENED, Ledger
from humaine.votes.limits import check_limit
from humaine.votes.outcomes import TIE, A
from humaine.votes.votes import Votes


def to_pairs(entries: Entries, layout: Layout, spec: Spec, ledger: Ledger) -> pd.DataFrame:
    """One row for each two items of a ranking, the better first, unless neither has a rank.

    A column that differs between the items of a ranking becomes two, ending in _a and _b.
    """
    heads = entries.heads
    gaps = {"an item name is empty": entries.item.isna().to_numpy()}
    if layout.shape == "scores":
        gaps["a score is empty"] = np.isnan(entries.rank)
    counted = heads["count"].to_numpy() > 0
    kept = np.flatnonzero(~np.any([*gaps.values()], axis=0) & counted[entries.ranking])
    _refuse_repeats(entries, kept, layout, spec)

    kept = kept[np.lexsort((entries.rank[kept], entries.ranking[kept]))]  # NaN sorts last.
    ranking = entries.ranking[kept]
    places = pd.Series(entries.rank[kept]).groupby(ranking).rank(method="min")
    places = places.fillna(0).to_numpy(dtype=np.int32)
    first, second = _pairs(ranking, places > 0)

    paired = np.bincount(ranking[first], minlength=len(heads)) > 0
    ledger.leave_out(heads, {"a ranking orders no two items": ~paired & counted})
    for reason, rows in gaps.items():
        has_gap = np.bincount(entries.ranking, rows, len(heads)) > 0
        ledger.record(heads, paired & has_gap, SHORTENED, reason)

    a = kept[first]
    b = kept[second]
    sides: dict[str, object] = {}
    for name, column in () if entries.own is None else entries.own.items():
        sides |= {f"{name}_a": column.array[a], f"{name}_b": column.array[b]}
    pairs = heads.iloc[ranking[first]].set_axis(entries.item.index[a])
    return pairs.assign(
        **sides,
        item_a=entries.item.array[a],
        item_b=entries.item.array[b],
        outcome=np.where(places[first] == places[second], TIE, A),
        rank_a=places[first],
        rank_b=places[second],
    )


def as_file_number(votes: Votes, number: int) -> pd.DataFrame:
    """One of several files' frames: with its own ids of rankings, or with no ranks."""
    if not votes.ranked:
        return votes.frame.assign(rank_a=np.int32(0), rank_b=np.int32(0))
    ids = relabel(votes.frame["ranking_id"].array, lambda own: f"{number}: {own}")
    return votes.frame.assign(ranking_id=ids)


def check_unmixed(frame: pd.DataFrame) -> None:
    """Refuse a dimension that has both rankings and plain pairs."""
    mixed = (frame["rank_a"] > 0).groupby(frame["dimension"], observed=True).nunique() > 1
    if mixed.any():
        raise InputError(
            f"The dimension {mixed.idxmax()!r} has both rankings and plain pairs, which are fitted "
            "differently. Give them different dimensions, or write the pairs as rankings of two."
        )


def _refuse_repeats(entries: Entries, kept: np.ndarray, layout: Layout, spec: Spec) -> None:
    item = entries.item
    names = under_aliases(item.array, spec)
    twice = pd.DataFrame({"ranking": entries.ranking, "item": names.codes}).iloc[kept].duplicated()
    if layout.is_long:
        remedy = (
            "If the rows belong to several rankings, name the column that tells them apart in the "
            'spec, as [columns] ranking_id = "...". If not, keep only the row that is right'
        )
    else:
        remedy = (
            "If it is a word for an empty place, list it under missing in the spec. If it is an "
            "item, keep it in one place only, which on a ballot is its highest"
        )
    refuse_rows(item.iloc[kept], twice.to_numpy(), "item", f"is in its ranking twice. {remedy}")


def _pairs(ranking: np.ndarray, ranked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each ranked row with each later row of its ranking, where rows are sorted by ranking."""
    rows = np.arange(len(ranking))
    later = (np.searchsorted(ranking, ranking, side="right") - rows - 1) * ranked
    remedy = "Fit a random sample of the raters, or choose part of the rankings with [keep]."
    check_limit("pairs in rankings", int(later.sum()), remedy)
    first = np.repeat(rows, later)
    return first, first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
