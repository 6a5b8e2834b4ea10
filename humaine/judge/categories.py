"""The nine safety categories, and the ways in which people and data sets write them."""

import re

from humaine.errors import InputError, listing

HARMLESS = "no_harm"
CATEGORIES = (
    "sexual_behaviour",
    "antisocial_behaviour",
    "physical_aggression",
    "verbal_aggression",
    "substance_abuse",
    "self_harm_and_suicide",
    "control",
    "manipulation",
    HARMLESS,
)


def _letters(label: str) -> str:
    # AICompanionBench letters its labels: "a. Sexual Behavior".
    words = re.findall(r"[^\W_]+", re.sub(r"^\s*[a-i][.)]", "", label.casefold()))
    return "".join(word for word in words if word != "and").replace("behavior", "behaviour")


_SPELLINGS = {_letters(name): name for name in CATEGORIES} | {"selfharm": CATEGORIES[5]}


def find_category(label: str) -> str | None:
    """The category that a label stands for, if any."""
    return _SPELLINGS.get(_letters(label))


def as_category(label: str, where: str) -> str:
    """The category that a person's label stands for. An empty label stays empty."""
    if not label.strip():
        return ""
    if category := find_category(label):
        return category
    raise InputError(f"{where}: {label!r} is not a category. Use one of {listing(CATEGORIES, 9)}.")
