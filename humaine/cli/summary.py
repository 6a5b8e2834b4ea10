"""What ``humaine fit`` prints."""

import numpy as np
import pandas as pd

from humaine.api import Fit
from humaine.cli.terminal import say, show, warn
from humaine.evidence import finding
from humaine.evidence.clusters import precision
from humaine.report import explanations
from humaine.report.draws import level_with_next
from humaine.report.outcomes import outcomes
from humaine.report.predictions import marked, marks_note
from humaine.report.text import chance, share
from humaine.report.units import unit
from humaine.report.withholding import withheld_whole

_MOST_ROWS = 40
_LATER_ROWS = 5


def print_fit(fit: Fit) -> None:
    """The ledger, the population's rules, each dimension's leaderboard, and failed checks."""
    if fit.provenance.simulated:
        say("These votes are simulated.", style="bold")
    for entry in fit.provenance.ledger:
        say(f"Votes {entry.action}: {entry.rows:,} ({entry.reason}).")
    for note in fit.view().notes:
        say(note)
    for position, dimension in enumerate(fit.dimensions):
        _print_dimension(fit, dimension, _LATER_ROWS if position else _MOST_ROWS)
    _print_failed_checks(fit)
    if reason := withheld_whole(fit):
        warn(reason)


def _print_dimension(fit: Fit, dimension: str, most: int) -> None:
    say()
    when = f" in {fit.facts(dimension).period}" * bool(fit.spec.period)
    say(f"{dimension}{when}, population {fit.view().name}", style="bold")
    say(fit.facts(dimension).description)
    clusters = precision(fit.model(dimension))
    say(f"{clusters} {explanations.reliability_finding(fit, dimension)}".lstrip())
    _print_leaderboard(fit, dimension, most)
    if fit.spec.heterogeneity:
        for row in fit.heterogeneity(dimension=dimension).to_dict("records"):
            say(f"{row['axis']}: {finding(row)}.")
    for sentences in explanations.findings(fit, dimension).values():
        for sentence in sentences:
            say(sentence)
    if fit.spec.held_out:
        _print_held_out(fit, dimension)


def _print_leaderboard(fit: Fit, dimension: str, most: int) -> None:
    board = fit.leaderboard(dimension=dimension)
    top = board.head(most)
    level = level_with_next(fit, dimension)[:most]
    scale, form = unit(fit, dimension).name, unit(fit, dimension).form
    ends = zip(top[f"{scale}_low"], top[f"{scale}_high"], strict=True)
    table = pd.DataFrame(
        {
            "rank": top["rank"],
            "item": marked(fit, dimension, top["item"]),
            scale: [format(value, form) for value in top[scale]],
            "95% interval": [f"{low:{form}} to {high:{form}}" for low, high in ends],
            "wins": top["win_rate"].map("{:.0%}".format),
            "ranks": [f"{r.rank_low}-{r.rank_high}" for r in top.itertuples()],
            "P(best)": top["p_best"].map(chance),
            "next": [*np.where(level, "~", ">"), ""][: len(top)],
            f"{outcomes(fit, dimension).noun}s": top["votes"],
        }
    )
    if "both_bad" in top:
        table["both bad"] = top["both_bad"].map(share)
    say()
    show(table, right=(scale, "95% interval", "wins", "ranks", "P(best)", "next", "both bad"))
    notes = (
        "~ Cannot be told apart from the next item." * bool(level.any()),
        marks_note(fit, dimension, top["item"]),
        f"The other {len(board) - most:,} items are in leaderboard.csv." * (len(board) > most),
    )
    if any(notes):
        say(" ".join(filter(None, notes)))


def _print_held_out(fit: Fit, dimension: str) -> None:
    whole, *others = fit.held_out(dimension=dimension).itertuples()
    say(f"Held-out log loss is {whole.log_loss:.4f} a vote.")
    for row in others:
        say(
            f"Without {row.without}, held-out log loss {'rises' if row.gain > 0 else 'falls'} by "
            f"{abs(row.gain):.4f} (standard error {row.gain_se:.4f})."
        )


def _print_failed_checks(fit: Fit) -> None:
    for check in fit.checks():
        if check.verdict == "fail":
            warn(check.warning)
