"""From rows of any source to canonical votes: one name per item, and no unusable row."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import label_key, natural_key
from humaine.tables.coded import from_names, in_use, relabel, tidy, without_unused
from humaine.tables.groups import recodes_of
from humaine.tables.labels import MAYBE_MISSING
from humaine.tables.table import place
from humaine.votes import missing
from humaine.votes.both_bad import FLAG
from humaine.votes.layout import IDS
from humaine.votes.ledger import Ledger
from humaine.votes.limits import check_limit
from humaine.votes.outcomes import BOTH_BAD, EMPTY, SKIP, TIE
from humaine.votes.votes import OUTCOMES, Votes

_MOST_BEFORE_FILTERS = 500_000  # A filter may yet bring the items under the limit.
_FIRST = ("item_a", "item_b", "outcome", "dimension", "count", "rater_id", "weight", "time")


def named(frame: pd.DataFrame, spec: Spec, ledger: Ledger) -> pd.DataFrame:
    """The frame with items under their aliases, and dimensions under their recodes."""
    a = frame["item_a"].array
    b = frame["item_b"].array
    if (most := max(len(a.categories), len(b.categories))) > _MOST_BEFORE_FILTERS:
        check_items(most)
    names = aliases([*a.categories.tolist(), *b.categories.tolist()], spec)
    keys = {label_key(item) for item in names} if spec.aliases else set()
    if absent := [tidy(old) for old in spec.aliases if label_key(old) not in keys]:
        ledger.warn(
            f"The spec has aliases for {listing(absent)}, which no vote has. Check the spelling."
        )
    order = sorted(set(names.values()) - {""})
    return frame.assign(
        item_a=relabel(a, names.get, order),
        item_b=relabel(b, names.get, order),
        dimension=dimensions(frame["dimension"].array, spec),
    )


def under_aliases(items: pd.Categorical, spec: Spec) -> pd.Categorical:
    """A column of items, each under the name that the spec's `aliases` give it."""
    return relabel(items, aliases(items.categories.tolist(), spec).get)


def aliases(items: list[str], spec: Spec) -> dict[str, str]:
    """The name of each item: its alias by its exact spelling, else by any, else its own."""
    exact = {tidy(old): tidy(new) for old, new in spec.aliases.items()}
    loose = {label_key(old): new for old, new in exact.items()}
    return {item: exact.get(item, loose.get(label_key(item), item)) for item in items}


def usable(frame: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """The rows that are votes, with outcomes as labels. "Both are bad" is a tie, and is flagged."""
    a = frame["item_a"].array.codes
    b = frame["item_b"].array.codes
    outcome = frame["outcome"].to_numpy()
    reasons = {
        "an item name is empty": (a < 0) | (b < 0),
        "the outcome is empty": outcome == EMPTY,
        "the spec skips the outcome": outcome == SKIP,
        "an item is compared with itself": a == b,
        "the dimension is empty": frame["dimension"].array.codes < 0,
    }
    if (both_bad := outcome == BOTH_BAD).any():
        frame = frame.assign(**{FLAG: both_bad})
    labels = from_names(np.where(outcome >= BOTH_BAD, TIE, outcome), OUTCOMES, OUTCOMES)
    return ledger.leave_out(frame.assign(outcome=labels), reasons)


def with_weight(frame: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """The votes that weigh something."""
    if "weight" not in frame:
        return frame
    weights = frame["weight"].to_numpy()
    for bad, fault in ((np.isnan(weights), "empty"), (weights < 0, "negative")):
        if bad.any():
            raise InputError(
                f"The weight of the vote in {place(frame.index, int(bad.argmax()))} is {fault}. "
                "Give every vote a weight of 0 or more. A weight of 0 leaves the vote out."
            )
    if len(weights) and not weights.any():
        raise InputError(
            "Every weight is 0, which leaves no votes. Correct the weights or, if the column does "
            'not hold sampling weights, put [columns] weight = "" in the spec.'
        )
    return ledger.leave_out(frame, {"the weight is 0": weights == 0})


def finished(votes: Votes) -> Votes:
    """The votes without unused categories, numbered afresh, and with their own columns first."""
    frame = votes.frame
    a = frame["item_a"].array
    b = frame["item_b"].array
    used = in_use(a, b)
    coded = {"item_a": without_unused(a, used), "item_b": without_unused(b, used)}
    for name, column in frame.filter(
        ["dimension", "rater_id", *IDS, "judged_by", *votes.grouped]
    ).items():
        if column.dtype == "category":
            coded[name] = without_unused(column.array)
    frame = frame.assign(**coded).reset_index(drop=True)
    nobody = [name for name in ("rater_id", *IDS) if name in coded and coded[name].categories.empty]
    order = dict.fromkeys([*(name for name in _FIRST if name in frame), *frame])
    return replace(votes, frame=frame[[name for name in order if name not in nobody]])


def warn_of_near_twins(items: pd.Index, ledger: Ledger) -> None:
    """Items may really differ only by case or spacing, so they are named and not merged."""
    spellings = defaultdict(list)
    for item in items.tolist():
        spellings[label_key(item)].append(item)
    if twins := [names for names in spellings.values() if len(names) > 1]:
        ledger.warn(
            "Some item names differ only by case or spacing, and are ranked as separate items: "
            f"{'; '.join(listing(names) for names in twins[:10])}"
            f"{f'; and {len(twins) - 10:,} more' if len(twins) > 10 else ''}. If they are the same "
            f'item, merge them in the spec, as [aliases] "{twins[0][1]}" = "{twins[0][0]}".'
        )


def warn_of_gaps_as_raters(frame: pd.DataFrame, spec: Spec, ledger: Ledger) -> None:
    """R writes a missing id as NA, which would make one rater of all who have none."""
    if "rater_id" not in frame:
        return
    ids = frame["rater_id"].cat.categories
    if len(odd := ids[ids.str.lower().isin(MAYBE_MISSING)]):
        ledger.warn(
            f"The rater id {listing(odd)} is taken as one person. "
            f"If it stands for no id, put {missing.remedy(odd.tolist(), spec)} in the spec."
        )


def check_items(items: int) -> None:
    """Refuse more items than can be ranked."""
    remedy = (
        "Check that the columns of items hold their names, and not the ids or texts of single "
        "responses. If they do, choose part of the votes with [keep] in the spec."
    )
    check_limit("items", items, remedy)


def dimensions(labels: pd.Categorical, spec: Spec) -> pd.Categorical:
    """Dimensions under their recodes, with spellings that differ by case or spacing as one."""
    labels = without_unused(labels)
    remedy = (
        "A dimension is a question that raters were asked. If the column holds something else, "
        'put [columns] dimension = "" in the spec.'
    )
    check_limit("dimensions", len(labels.categories), remedy)
    recodes = recodes_of("dimension", spec)
    names = [recodes.get(label_key(name), name) for name in labels.categories.tolist()]
    spelling = {label_key(name): name for name in sorted(names)}  # Lower case sorts last, and wins.
    order = sorted(spelling.values(), key=natural_key)
    return from_names(labels.codes, [spelling[label_key(name)] for name in names], order)
