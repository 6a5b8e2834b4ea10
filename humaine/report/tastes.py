"""What a run says about tastes: only where the votes show some, and never a rater's id."""

from typing import Any

import pandas as pd

from humaine.api import Fit
from humaine.report.groups import MOST_DRAWN, model_groups
from humaine.report.withholding import shown_dimensions, withholding
from humaine.tastes import Tastes
from humaine.tastes.screening import is_quick
from humaine.tastes.tables import END_SHARE
from humaine.tastes.wording import source_name

_MOST_AT_AN_END = 5


def has_tastes(fit: Fit, dimension: str) -> bool:
    """Whether its raters clearly have tastes of their own. A very large one is not tried."""
    if not is_quick(fit.model(dimension).counts):
        return False
    model = fit.taste_model(dimension)
    return isinstance(model, Tastes) and model.found


def any_tastes(fit: Fit) -> bool:
    return any(has_tastes(fit, name) for name in fit.dimensions)


def has_map(fit: Fit, dimension: str) -> bool:
    return has_tastes(fit, dimension) and "factor_1" in fit.tastes(dimension=dimension)


def _shows_ends(fit: Fit, dimension: str) -> bool:
    """The people at one end of a factor are a group, and a small group is withheld."""
    raters = fit.facts(dimension).raters or fit.facts(dimension).votes
    return has_map(fit, dimension) and END_SHARE * raters >= fit.spec.min_group_size


def taste_findings(fit: Fit, dimension: str) -> list[str]:
    """For the opening of the page: the split of the disagreement, and the main factor."""
    if not has_tastes(fit, dimension):
        return []
    split, factor, *_ = fit.taste_findings(dimension=dimension)
    several = len(fit.disagreement(dimension=dimension)) > 1
    return [split] * several + [factor] * has_map(fit, dimension)


def taste_tables(fit: Fit) -> dict[str, pd.DataFrame]:
    """The tables that a run writes, by the names of their files."""
    found = [name for name in fit.dimensions if has_tastes(fit, name)]
    mapped = [name for name in found if has_map(fit, name)]
    wanted: dict[str, tuple[Any, list[str]]] = {
        "disagreement": (fit.disagreement, found),
        "tastes": (fit.tastes, found),
        "taste_ends": (fit.taste_ends, [name for name in mapped if _shows_ends(fit, name)]),
        "taste_groups": (fit.taste_groups, mapped if fit.spec.cell_columns else []),
        "tipping_point": (fit.tipping_point, mapped),
    }
    return {
        file: pd.concat([table(dimension=name) for name in names], ignore_index=True)
        for file, (table, names) in wanted.items()
        if names
    }


def shown_groups(fit: Fit, dimension: str) -> pd.DataFrame:
    """`Fit.taste_groups` for the model's own groups that are large enough to show."""
    table = withholding(fit, dimension).applied(fit.taste_groups(dimension=dimension))
    return model_groups(table, fit.spec.within)


def taste_section(fit: Fit) -> dict[str, Any]:
    """What ``tastes.html`` is given."""
    return {"parts": [{"name": name, **_part(fit, name)} for name in shown_dimensions(fit)]}


def _part(fit: Fit, dimension: str) -> dict[str, Any]:
    if not has_tastes(fit, dimension):
        return {"found": False}
    split, *sentences = fit.taste_findings(dimension=dimension)
    sources = fit.disagreement(dimension=dimension)
    items = fit.tastes(dimension=dimension)
    shown = items.head(MOST_DRAWN)
    part = {
        "found": True,
        "split": split,
        "sentences": sentences,
        "sources": sources.assign(name=sources["source"].map(source_name)).to_dict("records"),
        "size": len(items),
        "mapped": has_map(fit, dimension),
    }
    if not part["mapped"]:
        return part | {"map": shown.to_dict("records")}
    ends = fit.taste_ends(dimension=dimension)
    leading = ends[(ends["factor"] == 1) & (ends["rank"] <= _MOST_AT_AN_END)]
    low, high = (leading[leading["end"] == end].to_dict("records") for end in ("low", "high"))
    return part | {
        "map": shown.sort_values("factor_1", ascending=False).to_dict("records"),
        "ends": list(zip(low, high, strict=True)) if _shows_ends(fit, dimension) else [],
        "groups": shown_groups(fit, dimension).to_dict("records"),
    }
