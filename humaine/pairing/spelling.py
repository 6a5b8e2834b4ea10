"""The dimension and the items of a table of votes, matched to a selector's."""

from collections.abc import Sequence

import pandas as pd

from humaine.errors import InputError, listing
from humaine.tables import label_key


def on_dimension(frame: pd.DataFrame, dimension: str, whose: str) -> pd.DataFrame:
    """The votes on the dimension that drives selection. `whose` opens a refusal."""
    names = list(frame["dimension"].unique())
    chosen = [name for name in names if label_key(name) == label_key(dimension)]
    if not chosen:
        raise InputError(
            f"{whose} have no dimension {dimension!r}. "
            f"Set the dimension that drives selection to one of {listing(names)}."
        )
    return frame[frame["dimension"].isin(chosen)]


def spellings(frame: pd.DataFrame, items: Sequence[str], whose: str) -> dict[str, str]:
    """Each name in the votes as the selector spells it, where only case or spacing differs."""
    voted = {*frame["item_a"].unique(), *frame["item_b"].unique()}
    own = set(items)
    known = {label_key(item): item for item in items if item not in voted}
    spelling = {}
    for name in sorted(voted):
        spelling[name] = name if name in own else known.pop(label_key(name), name)
    if own.isdisjoint(spelling.values()):
        raise InputError(
            f"{whose} are on {listing(spelling)}, and none of these is among the items "
            f"{listing(items)}. Spell them alike."
        )
    return spelling
