"""The comparison graph: items that no chain of votes links cannot be ranked against each other."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from humaine.errors import InputError, listing, option
from humaine.votes.ledger import Ledger


def components(frame: pd.DataFrame) -> dict[str, list[list[str]]]:
    """For each dimension, the connected sets of its items, largest first."""
    items = frame["item_a"].cat.categories.tolist()
    dimensions = frame["dimension"].cat.categories.tolist()
    m = len(items)
    nodes = m * len(dimensions)
    # A node is an item on a dimension, and an edge is a node and the other item.
    edges = frame["dimension"].array.codes.astype(np.min_scalar_type(-nodes * m - 1)) * m
    edges = (edges + frame["item_a"].array.codes) * m + frame["item_b"].array.codes
    first, other = np.divmod(pd.unique(edges).astype(np.int64), m)
    second = first - first % m + other
    graph = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(nodes, nodes))
    component = connected_components(graph, directed=False)[1]
    sets: dict[str, dict[int, list[str]]] = {dimension: {} for dimension in dimensions}
    for node in np.union1d(first, second).tolist():
        sets[dimensions[node // m]].setdefault(component[node], []).append(items[node % m])
    return {name: sorted(found.values(), key=len, reverse=True) for name, found in sets.items()}


def disconnection(frame: pd.DataFrame) -> str | None:
    """A clause that names the separate components of the first dimension to have several."""
    found = components(frame)
    for dimension, sets in found.items():
        if len(sets) > 1:
            on = f" on {dimension!r}" if len(found) > 1 else ""
            shown = " and ".join(f"[{listing(items, 6)}]" for items in sets[:4])
            return (
                f"The comparison graph{on} is disconnected. The items fall into {len(sets):,} "
                f"components, {shown}{' and others' if len(sets) > 4 else ''}, and no vote "
                "compares items from two of them"
            )
    return None


def check_connected(frame: pd.DataFrame) -> None:
    """Refuse votes whose items fall into separate components on any dimension."""
    if clause := disconnection(frame):
        raise InputError(
            f"{clause}. The components therefore cannot be ranked against each other. Collect "
            "votes between them, or rank the largest one alone with "
            f"{option('largest_component', True)}."
        )


def largest_component(frame: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """On each dimension, the votes of the component with most items, and then with most votes."""
    found = components(frame)
    items = frame["item_a"].cat.categories
    for dimension, sets in found.items():
        if len(sets) == 1:
            continue
        here = (frame["dimension"] == dimension).to_numpy()
        first = frame["item_a"].array.codes
        counts = np.bincount(first[here], frame["count"][here], len(items))
        votes = dict(zip(items.tolist(), counts.tolist(), strict=True))
        main = max(sets, key=lambda names: (len(names), sum(map(votes.__getitem__, names))))
        strays = sorted(name for names in sets if names is not main for name in names)
        on = f" on {dimension!r}" if len(found) > 1 else ""
        reason = f"no vote{on} links {listing(strays, 5)} to the largest component"
        frame = ledger.leave_out(frame, {reason: here & items.isin(strays)[first]})
        ledger.name(reason, strays)
        ledger.warn(
            f"These items are left out{on}: {listing(strays, 30)}. No vote links them to the "
            f"largest component, which has {len(main):,} items."
        )
    return frame
