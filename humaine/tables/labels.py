"""Labels match whatever their case and spacing."""

import unicodedata

UNKNOWN = "unknown"


def label_key(label: object) -> str:
    """What two spellings of one label have in common."""
    return "".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
