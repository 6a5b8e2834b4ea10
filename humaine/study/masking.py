"""Hides items' names in models' replies, which like to introduce themselves."""

import re
from collections.abc import AsyncIterable, AsyncIterator, Iterable

from humaine.study.settings import Item

HIDDEN = "[name]"
SHORTEST = 3  # An item called "A" would hide every article.

# Models write their names with any hyphen or space, the non-breaking ones above all.
_JOINERS = r"\s_\-\u2010-\u2015\u2212"


class Mask:
    """Hides the names of all items, so that what is hidden says nothing of who is speaking."""

    def __init__(self, items: Iterable[Item]) -> None:
        names = {name for item in items for name in _names(item) if len(name) >= SHORTEST}
        longest_first = sorted(names, key=lambda name: (-len(name), name))
        # "GPT-4o", "gpt 4o" and "GPT4o" are one name.
        spellings = [f"[{_JOINERS}]?".join(map(re.escape, _parts(name))) for name in longest_first]
        either = "|".join(filter(None, spellings)) or "(?!)"
        self._pattern = re.compile(f"(?<![a-z])(?:{either})(?![a-z])", re.IGNORECASE)
        self._reach = max((len(name) + len(_parts(name)) for name in names), default=0)

    def hide(self, text: str) -> str:
        return self._pattern.sub(HIDDEN, text)

    async def stream(self, pieces: AsyncIterable[str]) -> AsyncIterator[str]:
        """Hide names that may be split between pieces, by holding back the end of the text."""
        text, sent = "", 0
        async for piece in pieces:
            text += piece
            shown, sent = self._settle(text, sent, len(text) - self._reach)
            if shown:
                yield shown
        yield self._settle(text, sent, len(text))[0]

    def _settle(self, text: str, start: int, stop: int) -> tuple[str, int]:
        shown = ""
        for found in self._pattern.finditer(text, start):
            if found.start() >= stop:
                break
            shown += text[start : found.start()] + HIDDEN
            start = found.end()
        stop = max(start, stop)
        return shown + text[start:stop], stop


def _parts(name: str) -> list[str]:
    return re.findall(rf"\d+|[^\d{_JOINERS}]+", name)


def _names(item: Item) -> list[str]:
    model = item.endpoint.model if item.endpoint else ""
    return [item.name, *item.aliases, model, model.rpartition("/")[2]]
