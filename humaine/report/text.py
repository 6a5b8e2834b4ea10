"""Users' text, made fit to print."""

import re

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]+")


def one_line(text: object) -> str:
    """Text with a space for each run of control characters, line breaks among them."""
    return _UNPRINTABLE.sub(" ", str(text))
