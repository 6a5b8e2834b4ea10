"""Which axes have groups in an order, and what that order is."""

import re

from humaine.spec import Spec
from humaine.tables import UNKNOWN, column_key, label_key
from humaine.tables.groups import for_axis, span_of

# Levels of education from the least up, as the Census Bureau, ANES and Prolific word them.
_EDUCATION = (
    "lessthan|noformal|nohighschool|somehighschool|primary",
    "secondary",
    "highschool",
    "somecollege",
    "associate|technical|communitycollege",
    "bachelor|undergraduate",
    "graduatedegree|postgraduate|master|professional",
    "doctor|phd",
)


def order_of(axis: str, labels: list[str], spec: Spec) -> list[str]:
    """The labels of an axis that have an order, from first to last. It is empty if none is known.

    The spec's ``[order]`` decides. Otherwise ranges of numbers have an order, and so do the usual
    levels of education. Plain numbers do not, as they may be codes.
    """
    known = [label for label in labels if label != UNKNOWN]
    if (given := for_axis(spec.order, axis, None)) is not None:
        by_key = {label_key(label): label for label in known}
        return [by_key[key] for key in dict.fromkeys(map(label_key, given)) if key in by_key]
    if "ordered" in spec.without:
        return []
    spans = {label: span for label in known if (span := span_of(label))}
    if len(spans) == len(known) and any(low < high for low, high in spans.values()):
        return sorted(spans, key=spans.__getitem__)
    if "education" in column_key(axis):
        levels = {label: level for label in known if (level := _level_of_education(label))}
        return sorted(levels, key=levels.__getitem__)
    return []


def _level_of_education(label: str) -> int:
    """From 1, or 0 for a label that names none."""
    found = (n for n, words in enumerate(_EDUCATION, 1) if re.search(words, label_key(label)))
    return next(found, 0)
