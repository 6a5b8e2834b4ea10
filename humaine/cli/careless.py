"""The part of ``humaine check`` that lists the raters who probably guessed."""

from typing import TYPE_CHECKING

from humaine.cli.terminal import say, show

if TYPE_CHECKING:
    from humaine.votes import Votes

_MOST_LISTED = 50


def to_exclude(setting: str) -> str:
    """The sentence that says how to leave out what was just counted."""
    return f"To leave them out, put [exclude] {setting} in the spec."


def show_careless(votes: "Votes") -> None:
    """Each rater is held against guessing, with their own taste allowed for."""
    import pandas as pd

    from humaine.tastes import NAMED_ABOVE
    from humaine.tastes.screening import screen

    found = screen(votes, only_if_quick=True)
    tables = {name: own for name, own in found.items() if isinstance(own, pd.DataFrame)}
    reasons = {name: own for name, own in found.items() if name not in tables}
    if not tables:
        say(f"Raters who probably guessed: not known. {next(iter(reasons.values()))}\n")
        return
    for name, reason in reasons.items():
        say(f"Raters who probably guessed on {name!r}: not known. {reason}")
    raters = pd.concat(tables, names=["dimension"]).reset_index()
    careless = raters["p_careless"] > NAMED_ABOVE
    contrary = raters["p_contrary"] > NAMED_ABOVE
    remedy = f". {to_exclude('careless = true')}" if careless.any() else ""
    say(f"Raters who probably guessed: {raters['rater_id'][careless].nunique():,}{remedy}")
    say(f"Raters who probably answered backwards: {raters['rater_id'][contrary].nunique():,}\n")

    named = raters[careless | contrary]
    if named.empty:
        return
    likeliest = (-named[["p_careless", "p_contrary"]].max(axis="columns")).argsort(kind="stable")
    table = named.iloc[likeliest[:_MOST_LISTED]]
    more = f" (the {len(table)} most likely of {len(named):,})" if len(named) > len(table) else ""
    show(table if len(found) > 1 else table.drop(columns="dimension"), f"Raters to review{more}")
