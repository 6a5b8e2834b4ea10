"""Lets a reply through without the names that would give a model away.

A name of the study's models or makers is hidden wherever it stands, unless the participant brought
it up or it is plainly something else. Where a model speaks of itself, and in the rest of that
paragraph, neither excuse holds, and any well-known name is hidden too.

Well-known names are found in other scripts from a list. Any other name is found there by its sound,
which is a weaker sign, and so only where a model would be expected to give its name.
"""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from humaine.study.masking import introductions
from humaine.study.masking.names import HOUSEHOLD, Mask, in_every_script, key, own_names, spellings
from humaine.study.masking.scripts import FOREIGN_WORD, sounds_like
from humaine.study.masking.senses import (
    MORE_CAPITALS,
    is_a_signature,
    is_a_word,
    is_something_else,
    senses_in,
)
from humaine.study.settings import Item

HIDDEN = "[name]"
_GAP = "\x00"  # Stands for a hidden name while a sentence is worked on. No stored text has it.

_END = re.compile(r"[.!?؟]\s|[。！？।\n]")
_ADDRESS = re.compile(
    r"""(?<![a-z\d.@+-])
    (?:https?://(?P<host>[a-z\d.:@-]+)
      | (?P<bare>[a-z\d.@+-]{1,200}\.(?:com|ai|org|net|io|dev|cn|co|google))\b)
    (?P<path>[/?\#](?:[!#-'*-;=?-Z_a-z~]|\([^\s()]*\))*)?
    (?<![.,;:!?*_'])""",
    re.VERBOSE | re.IGNORECASE,
)
_ABOUT_THE_MAKER = re.compile(r"\b(?:ai|about|policies)\b")
_LINK = re.compile(r"\[(?P<text>[^\[\]]*)\]\((?P<target>(?:[^()]|\([^()]*\)){0,2000})\)")


class Screen:
    """One reply as it arrives, let through a sentence at a time.

    Parameters
    ----------
    mask
        The study's names.
    said
        The participant's messages so far.
    speaker
        The model that is replying. It is needed for the two records below, and hides nothing more.

    Attributes
    ----------
    leak
        Whether the model has named itself. A hidden name counts, since the words around it differ
        from model to model.
    name_shown
        Whether its own name was let through, because the participant had brought it up.
    """

    def __init__(self, mask: Mask, said: Sequence[str] = (), speaker: Item | None = None) -> None:
        self.leak = False
        self.name_shown = False
        self._mask = mask
        self._own = own_names(speaker) if speaker else set()
        self._said = "\n".join(said)
        self._brought_up: dict[str, bool] = {}
        self._topics = senses_in(self._said)
        self._asked_who = bool(said and introductions.ASKS_WHO.search(said[-1]))
        self._about_itself = self._asked_who
        self._waiting = ""

    def add(self, piece: str) -> str:
        """Take the next piece, and return what can now be shown."""
        text = self._waiting + piece
        start = 0
        shown = []
        for end in _END.finditer(text, max(0, len(self._waiting) - 1)):
            shown.append(self._sentence(text[start : end.end()]))
            start = end.end()
        self._waiting = text[start:]
        return "".join(shown)

    def close(self) -> str:
        """The rest."""
        rest = self._waiting
        self._waiting = ""
        return self._sentence(rest)

    def whole(self, reply: str) -> str:
        """What can be shown of a whole reply."""
        return self.add(reply) + self.close()

    def _sentence(self, text: str) -> str:
        if not text.strip():
            self._about_itself = self._asked_who
        for stranger in introductions.STRANGERS:
            text, count = stranger.subn(rf"\1{_GAP}", text)
            if count:
                self.leak = self._about_itself = True
        # Addresses are judged whole, so the search for names must not see into them.
        prose = _ADDRESS.sub(lambda address: "#" * len(address[0]), text)
        names = [found for found in self._mask.names.finditer(prose) if self._may_be_a_name(found)]
        unlisted = self._sound_alikes(prose)
        self._about_itself |= any(map(introductions.is_about_itself, [*names, *unlisted]))
        spans = [(found.start(), end) for found in names if (end := self._hidden_until(found))]
        spans += [word.span() for word, name in unlisted.items() if self._hides_word(word, name)]
        spans += [found.span() for found in _ADDRESS.finditer(text) if self._hides_address(found)]
        shown = _LINK.sub(_unlinked, _with_gaps(text, spans))
        # Markdown would take "[name](...)" for a link.
        return shown.replace(f"{_GAP}(", f"{_GAP} (").replace(_GAP, HIDDEN)

    def _sound_alikes(self, prose: str) -> dict[re.Match[str], str]:
        """The foreign words that no list has and that sound like one of our names, with its key."""
        alike = {}
        for word in FOREIGN_WORD.finditer(prose):
            if word[0].islower() or self._mask.names.match(prose, word.start()):
                continue
            ours = self._mask.ours
            if name := sounds_like(word[0], ours) or sounds_like(word["name"], ours):
                alike[word] = name
        return alike

    def _hides_word(self, word: re.Match[str], name: str) -> bool:
        """Whether to hide one of the `_sound_alikes`."""
        if self._about_itself:
            self.leak = True
            return True
        is_telling = is_a_signature(word) or introductions.is_cited(word)
        return is_telling and self._hides(name, word["name"], telling=True)

    def _may_be_a_name(self, found: re.Match[str]) -> bool:
        """A "llama" is a word, unless a model gives it as its own name or as its maker's."""
        if not is_a_word(found):
            return True
        name = key(found["name"])
        is_its_maker = name not in self._mask.everyday and introductions.is_attributed(found)
        return name in self._mask.ours and (is_its_maker or introductions.is_introduced(found))

    def _hidden_until(self, found: re.Match[str]) -> int | None:
        """Where to hide a name up to, if at all. More capitals after it may make it a product's."""
        more = MORE_CAPITALS.match(found.string, found.end())
        if self._about_itself and (not more or introductions.is_about_itself(found)):
            self.leak = True
            return (more or found).end()
        return found.end() if self._hides_name(found) else None

    def _hides_name(self, found: re.Match[str]) -> bool:
        if is_something_else(found, self._topics, self._mask.everyday):
            return False
        cited = key(found["name"]) in HOUSEHOLD and introductions.is_cited(found)
        return self._hides(found["name"], telling=cited)

    def _hides(self, name: str, *other_spellings: str, telling: bool = False) -> bool:
        """Whether to hide a name that means a model or a maker. This keeps the two records.

        A name is `telling` where it stands as a signature, or as the author of some rules.
        """
        if key(name) not in self._mask.ours:
            return False
        own = key(name) in self._own
        if not any(map(self._was_brought_up, (name, *other_spellings))):
            self.leak |= own
            return True
        # Every model answers a question about Google, or about a haiku, with that word.
        anyone_would_say_it = key(name) in HOUSEHOLD | self._mask.everyday and not telling
        if own and not anyone_would_say_it:
            self.leak = self.name_shown = True
        return False

    def _was_brought_up(self, name: str) -> bool:
        if name not in self._brought_up:
            pattern = spellings(in_every_script(name))
            self._brought_up[name] = bool(re.search(pattern, self._said, re.IGNORECASE))
        return self._brought_up[name]

    def _hides_address(self, address: re.Match[str]) -> bool:
        """Whether an address is a maker's own, or has a name in its path."""
        for found in self._mask.names.finditer(address["host"] or address["bare"]):
            if self._about_itself:
                return True
            a_product = key(found[0]) in HOUSEHOLD and not _ABOUT_THE_MAKER.search(address[0])
            if not a_product and self._hides(found["name"]):
                return True
        words = re.sub("[/_+]", " ", unquote(address["path"] or ""))
        return any(map(self._hides_name, self._mask.names.finditer(words)))


def _with_gaps(text: str, spans: list[tuple[int, int]]) -> str:
    parts = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], _GAP]
        done = max(done, end)
    return "".join(parts) + text[done:]


def _unlinked(link: re.Match[str]) -> str:
    """A link's text alone, if a name was hidden in it: where it leads would tell which."""
    return link["text"] if _GAP in link[0] else link[0]
