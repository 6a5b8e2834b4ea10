"""What the tables of tastes say, in sentences."""

import pandas as pd

from humaine.errors import in_words
from humaine.tastes.fitted import NAMED_ABOVE, Tastes
from humaine.tastes.tables import FARTHEST_SHIFT, TASTE

NO_FACTOR = "The votes show no factor along which raters divide."
_MOST_AT_AN_END = 2


def source_name(source: str) -> str:
    """``personal taste``, ``prompts`` for ``prompt_id``, or an axis as it is spelled."""
    if source == TASTE:
        return "personal taste"
    return f"{source.removesuffix('_id')}s" if source.endswith("_id") else source


def disagreement_sentence(table: pd.DataFrame, tastes: Tastes) -> str:
    """The split of the disagreement, and what qualifies it."""
    rows = list(table.sort_values("share", ascending=False).itertuples())
    if len(rows) > 1:
        parts = [
            f"{row.share:.0%} ({row.share_low:.0%} to {row.share_high:.0%}) to "
            + source_name(row.source)
            for row in rows
        ]
        parts[0] = parts[0].replace(") to ", ") is due to ", 1)
        split = f"Of the disagreement about the items, {in_words(parts, len(parts))}."
    else:
        split = "The fit has no axes and no other clusters, so all disagreement counts as taste."
    if not tastes.variances.apart_from_noise:
        return f"{split} Each rater gave one ranking, so any chance in it counts as taste too."
    if not tastes.found:
        return f"{split} The raters differ no more than chance could explain."
    return split


def factor_sentence(items: pd.DataFrame) -> str:
    """What the first factor sets against what, and the most divisive item."""
    if "factor_1" not in items:
        return NO_FACTOR
    ordered = items.sort_values("factor_1")
    # An item is named only if its loading is at least half the largest on its side.
    low = ordered[ordered["factor_1"] <= ordered["factor_1"].min() / 2]["item"]
    high = ordered[ordered["factor_1"] >= ordered["factor_1"].max() / 2]["item"][::-1]
    divisive = items.loc[items["divisiveness"].idxmax()]
    return (
        f"The main factor sets those who favour {in_words(list(high[:_MOST_AT_AN_END]))} against "
        f"those who favour {in_words(list(low[:_MOST_AT_AN_END]))}. The most divisive item is "
        f"{divisive['item']}, the favourite of {divisive['favourite_share']:.0%}."
    )


def tipping_sentence(table: pd.DataFrame) -> str:
    """The nearer of the two tipping points."""
    leader = table["leader"].iloc[0]
    if table["shift"].isna().all():
        return (
            f"{leader} would stay first even if the population lay {FARTHEST_SHIFT:g} sd from the "
            "raters along that factor, either way."
        )
    nearest = table.loc[table["shift"].idxmin()]
    shift = max(nearest["shift"], 0.01)
    return (
        f"If the population lay {shift:.2f} sd from the raters along that factor, "
        f"{nearest['new_leader']} would take first place from {leader}."
    )


def raters_sentence(raters: pd.DataFrame) -> str:
    """How many raters are named as careless or contrary. It holds no ids."""
    careless = int((raters["p_careless"] > NAMED_ABOVE).sum())
    contrary = int((raters["p_contrary"] > NAMED_ABOVE).sum())
    backwards = f", and {contrary:,} probably answered backwards" if contrary else ""
    number = f"{careless:,}" if careless else "none"
    return f"Of {len(raters):,} raters, {number} probably guessed{backwards}."
