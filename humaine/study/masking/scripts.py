"""Names in scripts other than Latin: where a word begins and ends, and what it sounds like."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

from anyascii import anyascii

_ALIKE = 0.8  # The share of their letters that two spellings of one name have in common.
_SHORTEST = 4  # A shorter name sounds like too many words.


class Script(NamedTuple):
    """How a name stands among the words of one script.

    Attributes
    ----------
    letters
        The inside of a character class.
    prefixes
        The words of one letter that are joined to the front of a name.
    endings
        A pattern for the case endings and particles that are joined to its end.
    """

    letters: str
    prefixes: str = ""
    endings: str = ""

    def whole(self, pattern: str) -> str:
        """The pattern, where it is not a part of a longer word."""
        letter = f"[{self.letters}]"
        start = f"(?<!{letter})"
        if self.prefixes:
            start = f"(?:{start}|(?<={start}[{self.prefixes}]))"
        return f"{start}(?:{pattern})(?=(?:{self.endings})?(?!{letter}))"


LATIN = Script(r"a-z\xe0-\xf6\xf8-\u024f")
CYRILLIC = Script(r"\u0400-\u04ff", endings="[аеиуыюя]|[ое][мй]|ові")
_KOREAN_PARTICLES = "[은는이가을를의에와과도로사]|으로|에[서게]|입니다|(?:이에|예)요|이?라[고는]"
_WITH_WORDS = (
    CYRILLIC,
    Script(r"\u0386-\u03ce"),  # Greek
    Script(r"\u05d0-\u05ea", prefixes="ובלמהש"),  # Hebrew
    Script(r"\u0621-\u0652\u067e-\u06d3", prefixes="ولب"),  # Arabic
    Script(r"\u0900-\u0963"),  # Devanagari
    Script(r"\u30a1-\u30fa\u30fc"),  # katakana, in which Japanese writes foreign names
    Script(r"\uac00-\ud7a3", endings=_KOREAN_PARTICLES),  # Hangul
)

# A Cyrillic ending is hidden with its name, since it would tell the name's gender.
CASE_ENDING = f"(?:(?<=[{CYRILLIC.letters}])[{CYRILLIC.letters}]+)?"
_ANY_WORD = "|".join(script.whole(f"[{script.letters}]{{2,}}?") for script in _WITH_WORDS)
# Finds each word in one of those scripts. The group ``name`` lacks its ending.
FOREIGN_WORD = re.compile(f"(?P<name>{_ANY_WORD}){CASE_ENDING}")


def script_of(name: str) -> Script:
    """The script whose letters may not touch a name. Chinese has no spaces, so there any may."""
    found = (script for script in _WITH_WORDS if re.fullmatch(f"[{script.letters} -]+", name))
    return next(found, LATIN)


def sounds_like(word: str, names: Iterable[str]) -> str | None:
    """The name, in lower-case Latin letters, of which a foreign word is a spelling."""
    long_enough = [name for name in names if len(name) >= _SHORTEST]
    closest = get_close_matches(anyascii(word).lower(), long_enough, n=1, cutoff=_ALIKE)
    return closest[0] if closest else None
