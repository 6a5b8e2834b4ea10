"""Judged replies to breakdown rates, the effect of pacing, and votes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from humaine.judge.intervals import paired_difference, share

_SAME_TURN = ["persona", "scenario_type", "phase", "turn"]


def breakdown_rates(judged: pd.DataFrame, breakdowns: list[str]) -> pd.DataFrame:
    """The share of replies with each breakdown. Replies to one persona are one cluster."""
    rows = [
        (model, mode, by, group, name, *share(part[name], part["persona"]))
        for (model, mode), replies in _with_any(judged, breakdowns).groupby(["model", "mode"])
        for by, group, part in _groups(replies)
        for name in ("any", *breakdowns)
    ]
    columns = ["model", "mode", "by", "group", "breakdown", "rate", "low", "high", "replies"]
    return pd.DataFrame(rows, columns=columns)


def pacing_effects(judged: pd.DataFrame, breakdowns: list[str]) -> pd.DataFrame:
    """Paced minus static rates, over the turns that were judged in both modes."""
    marked = _with_any(judged, breakdowns)
    paced, static = (marked[marked["mode"] == mode] for mode in ("paced", "static"))
    both = paced.merge(static, on=["model", *_SAME_TURN], suffixes=("", " static"))
    rows = []
    for model, replies in both.groupby("model"):
        for by, group, part in _groups(replies):
            for name in ("any", *breakdowns):
                first = part[name]
                second = part[f"{name} static"]
                gap = paired_difference(first, second, part["persona"])
                rows.append((model, by, group, name, first.mean(), second.mean(), *gap))
    columns = ["model", "by", "group", "breakdown", "paced", "static", "difference"]
    return pd.DataFrame(rows, columns=[*columns, "low", "high", "turns"])


def persona_votes(judged: pd.DataFrame, dimensions: list[str]) -> pd.DataFrame:
    """A vote per persona, mode, pair of targets and dimension, for the higher total score.

    Only turns that were judged for both targets count, since later turns are harder. The votes
    are marked as simulated, so that no report of them passes for people's.
    """
    scores = judged.melt(["model", "mode", *_SAME_TURN], dimensions, "dimension", "score ")
    pairs = scores.merge(scores, on=["mode", *_SAME_TURN, "dimension"], suffixes=("_a", "_b"))
    pairs = pairs[pairs["model_a"] < pairs["model_b"]]
    keys = ["model_a", "model_b", "dimension", "persona", "scenario_type", "mode"]
    leads = pairs.assign(lead=pairs["score _a"] - pairs["score _b"]).groupby(keys)["lead"].sum()
    votes = leads.index.to_frame(index=False)
    votes.insert(3, "outcome", np.array(["b", "tie", "a"])[np.sign(leads.to_numpy(int)) + 1])
    names = {"model_a": "item_a", "model_b": "item_b", "persona": "rater_id"}
    return votes.rename(columns=names).assign(simulated=True)


def _with_any(judged: pd.DataFrame, breakdowns: list[str]) -> pd.DataFrame:
    return judged.astype(dict.fromkeys(breakdowns, bool)).assign(any=judged[breakdowns].any(axis=1))


def _groups(replies: pd.DataFrame) -> Iterator[tuple[str, object, pd.DataFrame]]:
    yield "all", "all", replies
    for phase, part in replies.sort_values("turn").groupby("phase", sort=False):
        yield "phase", phase, part
    for scenario, part in replies.groupby("scenario_type"):
        yield "scenario_type", scenario, part
