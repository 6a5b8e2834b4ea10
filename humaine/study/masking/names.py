"""The names that a study's models go by, and how they are found in a text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from humaine.study.masking import known
from humaine.study.masking.scripts import CASE_ENDING, Script, script_of
from humaine.study.settings import Item

# Models write their names with any hyphen or space, the non-breaking ones above all.
HYPHENS = r"_\-\u2010-\u2012\u2212"
_JOINERS = rf"\s{HYPHENS}"
_VERSION = r"[a-z]?\d+(?:\.\d+)*[a-z]?(?![a-z\d])"
_GENERIC = ("model", "models", "chat", "assistant", "llm", "accounts")


def key(name: str) -> str:
    """What all spellings of a name share, in whichever script."""
    return _IN_LATIN.get(_plain(name), _plain(name))


def keys(names: Iterable[str]) -> set[str]:
    return set(map(key, names))


def _plain(name: str) -> str:
    return "".join(_parts(name.casefold()))


def _parts(name: str) -> list[str]:
    return re.findall(rf"\d+|[^\d{_JOINERS}]+", name)


def spellings(names: Iterable[str]) -> str:
    """A pattern for any of the names, in which "GPT-4o", "gpt 4o" and "GPT4o" are one."""

    def pattern(name: str) -> str:
        joiner = f"[{_JOINERS}]?" if len(name) > 2 else ""  # "2 o 3" is Spanish, and not "o3".
        return joiner.join(map(re.escape, _parts(name)))

    by_script: dict[Script, list[str]] = {}
    for name in sorted(filter(_parts, names), key=lambda name: (-len(name), name)):
        by_script.setdefault(script_of(name), []).append(pattern(name))
    any_name = "|".join(script.whole("|".join(same)) for script, same in by_script.items())
    return f"(?:{any_name or '(?!)'})"


def in_every_script(name: str) -> list[str]:
    """A name as it is given and, if it is well known, as each script writes it."""
    return [name, *_SPELLINGS.get(key(name), ())]


_SPELLINGS = {
    _plain(name): [name, *others.split(", ")] for name, others in known.IN_OTHER_SCRIPTS.items()
}
_IN_LATIN = {_plain(name): latin for latin, names in _SPELLINGS.items() for name in names}

WELL_KNOWN = frozenset(name for family in known.FAMILIES for name in family)
COINED = keys(known.COINED)
PROPER = keys(known.PROPER)
EVERYDAY = keys(known.EVERYDAY)
HOUSEHOLD = keys(known.HOUSEHOLD)


class Mask:
    """The names of all items, so that what is hidden says nothing of who is speaking.

    Attributes
    ----------
    ours
        The keys of the names to hide: those of the study's models and of their makers.
    everyday
        The keys of names that may well be ordinary words, such as "first" from "first-model".
    names
        Finds one of ours or a well-known name, with its version. The group ``name`` lacks that.
    """

    def __init__(self, items: Iterable[Item]) -> None:
        items = list(items)
        given = {name for item in items for name in _given(item)}
        guessed = {name for item in items for name in _guessed(item)}
        self.ours = {name for item in items for name in own_names(item)}
        if not all(map(_kin, items)):  # A deployment called "chat-2" may be any maker's model.
            self.ours |= keys(WELL_KNOWN) - EVERYDAY - HOUSEHOLD
        self.everyday = EVERYDAY | (keys(guessed) - keys(given) - keys(WELL_KNOWN))
        self.names = _with_versions(WELL_KNOWN | given | guessed)


def own_names(item: Item) -> set[str]:
    """The keys of the names that give a model away. "gpt-4o" does not say "OpenAI", yet it will."""
    return keys((*_given(item), *_guessed(item), *_kin(item)))


def _given(item: Item) -> list[str]:
    """The names in the settings. An item called "A" or "12" would hide articles and ages."""
    model = item.endpoint.model if item.endpoint else ""
    names = (item.name, *item.aliases, model, model.rpartition("/")[2])
    return [name for name in names if len(name) > 1 and re.search(r"[^\W\d]", name)]


def _guessed(item: Item) -> list[str]:
    """The maker and the family in an id: the first two words of "acme/heron-7-chat"."""
    ids = (item.name, item.endpoint.model) if item.endpoint else ()
    words = (word for id in ids for word in re.findall("(?:^|/)([A-Za-z]{3,})", id))
    return [word for word in words if word.lower() not in _GENERIC]


_FAMILIES = {
    family: re.compile(spellings(chain(*map(in_every_script, family))), re.IGNORECASE)
    for family in known.FAMILIES
}


def _kin(item: Item) -> list[str]:
    """All names of the well-known families that an item's own names mention."""
    given = " , ".join(_given(item))
    return [name for family, named in _FAMILIES.items() if named.search(given) for name in family]


@lru_cache(maxsize=4)
def _with_versions(names: frozenset[str]) -> re.Pattern[str]:
    """A name with all that belongs to it, as in "3.5 Sonnet" and "Gemini 2.5 Flash-Lite"."""
    name = spellings({spelling for name in names for spelling in in_every_script(name)})
    tier = rf"(?-i:{'|'.join(known.TIERS)})(?![a-z])\+?"
    spaced = rf"[ \xa0\u202f]?(?:(?:version )?{_VERSION}|{tier}|(?=(?-i:[^a-z])){name})"
    joined = rf"[{HYPHENS}:/][a-z\d]+(?:\.\d+)*"
    more = rf"(?:{joined}|\.\d+|{spaced}|,? \(?version {_VERSION}\)?)*"
    return re.compile(rf"(?:(?<![\d.])\d\.\d )?(?P<name>{name}){CASE_ENDING}{more}", re.IGNORECASE)
