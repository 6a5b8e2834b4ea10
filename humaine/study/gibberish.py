"""Tells struck keys from writing. It knows keyboards and no language, and so misses much."""

import re

_ROWS = (
    *("qwertyuiop", "asdfghjkl", "zxcvbnm", "azertyuiop", "qsdfghjklm", "wxcvbn", "qwertzuiop"),
    *("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю", "ςερτυθιοπ", "ασδφγηξκλ", "ζχψωβνμ"),
    *("ضصثقفغعهخحج", "شسيبلاتنمك", "קראטוןםפ", "שדגכעיחלךף", "זסבהנמצתץ"),
    *("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ", "ㅁㄴㅇㄹㅎㅗㅓㅏㅣ", "ㅋㅌㅊㅍㅠㅜㅡ"),
)
_RUNS = {keys[i : i + 3] for row in _ROWS for keys in (row, row[::-1]) for i in range(len(row) - 2)}

# Laughter, "thx" and "HTTPS" look like struck keys too, but are short or stand among words.
FEWEST_LETTERS = 6
LEAST_SHARE = 0.75


def is_gibberish(text: str) -> bool:
    """Whether most of a message's letters are in words that no writer would make."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    struck = sum(len(word) for word in words if _along_a_row(word) or _unpronounceable(word))
    return struck >= max(FEWEST_LETTERS, LEAST_SHARE * sum(map(len, words)))


def _along_a_row(word: str) -> bool:
    starts = [i for i in range(len(word)) if word[i : i + 3] in _RUNS]
    return len({i + step for i in starts for step in range(3)}) > 0.8 * len(word)


def _unpronounceable(word: str) -> bool:
    """Allows for "Fortschritt", for the Welsh w, and for the four letters of DNA."""
    if not word.isascii():
        return False
    sounds = re.sub("s?ch|st|th|ng|ll|dd", "c", word)
    consonants = max(map(len, re.split("[aeiouyw]", sounds)))
    if len(re.findall("[asdfghjkl]", word)) >= 0.85 * len(word):  # where idle fingers rest
        return consonants >= 4 and len(set(word)) >= 3
    # A run of consonants alone shows nothing: "Knightsbridge" has six.
    return consonants == len(sounds) and len(set(word)) >= 5
