"""How often the monitor's rules flag a conversation, on model-labelled sets.

The model that wrote the rules wrote the sets too, and had seen both. So the figures flatter them.
"""

import unicodedata

from scipy.stats import binomtest

from tests.study.labelled import Judged, judged


def script(conversation: Judged) -> str:
    letters = filter(str.isalpha, "".join(conversation.messages))
    return unicodedata.name(next(letters, "a")).split()[0].replace("HIRAGANA", "CJK")


def share(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci()
    return f"{count} ({count / total:.1%}; {low:.1%} to {high:.1%})"


def main() -> None:
    print("| set | label | conversations | languages | scripts | flagged |")
    print("|---|---|--:|--:|--:|--:|")
    for name in ("tuning", "held_out"):
        for label in ("honest", "idle"):
            some = [one for one in judged(name) if one.label == label]
            languages = {one.language for one in some}
            scripts = set(map(script, some))
            flagged = sum(one.flagged for one in some)
            print(
                f"| {name} | {label} | {len(some)} | {len(languages)} | {len(scripts)} "
                f"| {share(flagged, len(some))} |"
            )


if __name__ == "__main__":
    main()
