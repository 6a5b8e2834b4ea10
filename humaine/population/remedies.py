"""What to tell someone whose votes and population have different groups."""

import json
import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches

from humaine.errors import listing
from humaine.tables import UNKNOWN, label_key
from humaine.tables.groups import span_of


def overlaps(one: str, other: str) -> bool:
    """Whether two labels are ranges with a value in common."""
    a, b = span_of(one), span_of(other)
    return a is not None and b is not None and a[0] <= b[1] and b[0] <= a[1]


def holds(outer: str, inner: str) -> bool:
    """Whether two labels are ranges, and the first covers the second."""
    a, b = span_of(outer), span_of(inner)
    return a is not None and b is not None and a[0] <= b[0] and b[1] <= a[1]


def recode(column: str, changes: Mapping[str, str]) -> str:
    """Recodes as a spec file has them, on lines of their own to be pasted."""

    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    table = column if re.fullmatch("[A-Za-z0-9_-]+", column) else quoted(column)
    lines = [f"{quoted(old)} = {quoted(new)}" for old, new in changes.items()]
    return "\n".join(["", f"[recodes.{table}]", *lines])


def banded_differently(name: str, column: str, ours: list[str], theirs: list[str]) -> str:
    """For ranges of the population (`ours`) that do not fit into those of the votes."""
    cause = (
        f"On {column!r}, the votes have {listing(theirs)} and the population {name!r} has "
        f"{listing(ours)}: they are banded differently."
    )
    wider = {g: next((label for label in ours if holds(label, g)), None) for g in theirs}
    changes = {group: label for group, label in wider.items() if label and label != group}
    if changes and all(wider.values()):
        return f"{cause} Fit again with this in the spec:{recode(column, changes)}"
    return (
        f"{cause} No recode can split a band. Use a population with the votes' bands, "
        "or recode both under [recodes] to bands that they share."
    )


def lacking_groups(
    name: str, column: str, place: str | None, lacking: list[str], ours: Collection[str]
) -> str:
    """For groups of the votes that the population, whose groups are `ours`, does not have."""
    changes = {group: _likeliest(group, ours) for group in lacking[:20]}
    where = "" if place is None else f" in {place!r}"
    return (
        f"On {column!r}{where}, the votes have {listing(lacking)}, which the population {name!r} "
        f"lacks. It has {listing(ours)}. Add the missing rows to the population, or fit again "
        f"with a recode in the spec, such as:{recode(column, changes)}"
    )


def _likeliest(group: str, ours: Collection[str]) -> str:
    keyed = {label_key(label): label for label in ours}
    key = label_key(group)
    # "Latino/Hispanic" and "Asian or Asian British" each have a word that is the group.
    words = [word for word in re.split(r"\W+", group.casefold()) if word in keyed]
    close = get_close_matches(key, list(keyed), n=1, cutoff=0.8)
    # Male and Female are spelled alike, as are 18-24 and 18-34.
    close = [found for found in close if found[0] == key[0] and not span_of(group)]
    return keyed.get([*words, *close, "other"][0], UNKNOWN)
