"""Verdicts of models, which `judged_by` marks, and their separation from people's votes."""

import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from humaine.errors import HumaineWarning, InputError
from humaine.spec import Spec
from humaine.tables import find_column
from humaine.tables.read import Source, load_table
from humaine.tables.table import Wanted
from humaine.votes import clean
from humaine.votes.read import read_needed
from humaine.votes.votes import Votes

_SHARED = ("encoding", "aliases", "both_bad", "time_format", "missing")
_OF_LAYOUT = ("outcomes", "winner_is", "wide", "grades", "unlisted")
# Among people's votes these name the rater, or nothing. Among verdicts they name the judge.
_JUDGES = ("judge", "judge_model", "judge_name", "judge_id", "evaluator", "grader", "llm")


def read_verdicts(source: Source, spec: Spec, keep_ids: bool = False) -> Votes:
    """Read a table of judges' verdicts, with each judge's name in ``judged_by`` if it has several.

    Parameters
    ----------
    source
        A path or a DataFrame.
    spec
        That of people's votes. Its settings for their layout apply if they fit this table too.
    keep_ids
        As for `read_needed`.
    """
    given = spec.given()
    shared = {name: given[name] for name in _SHARED if name in given}
    named = shared | {"columns": _columns_of(source, spec)}
    in_layout = named | {name: given[name] for name in _OF_LAYOUT if name in given}
    for settings in (in_layout, named):
        if settings != shared | {"columns": {}}:
            with suppress(InputError):
                return _with_judges(source, settings, keep_ids)
    return _with_judges(source, shared, keep_ids)


def _columns_of(source: Source, spec: Spec) -> dict[str, Any]:
    """The entries of the spec's [columns] that this table has the columns for."""
    if not spec.columns:
        return {}
    names = spec.named_columns
    header = load_table(source, Wanted(names, names, short=False), spec.encoding).header

    def has(columns: str | tuple[str, ...]) -> bool:
        several = [columns] if isinstance(columns, str) else columns
        return all(
            find_column(header, name.partition(".")[0]) or find_column(header, name)
            for name in several
            if name
        )

    return {key: columns for key, columns in spec.columns.items() if has(columns)}


def _with_judges(source: Source, settings: dict[str, Any], keep_ids: bool) -> Votes:
    verdicts = read_needed(source, Spec.parse(settings), keep_ids=keep_ids)
    columns = settings.get("columns", {})
    if "judged_by" in verdicts.frame or "judged_by" in columns:
        return verdicts
    header = [*verdicts.columns.values(), *verdicts.frame, *verdicts.unread]
    for column in filter(None, (find_column(header, name) for name in _JUDGES)):
        renamed = {key: name for key, name in columns.items() if name != column}
        spec = Spec.parse(settings | {"columns": renamed | {"judged_by": column}})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", HumaineWarning)  # They were issued a moment ago.
            by_judge = read_needed(source, spec, keep_ids=keep_ids)
        if by_judge.frame["judged_by"].nunique() > 1:
            return by_judge
    if "rater_id" in verdicts.frame and verdicts.frame["rater_id"].nunique() > 1:
        column = verdicts.columns["rater_id"]
        warnings.warn(
            f"The verdicts have several values of {column!r}, and are pooled as one judge's. If "
            f'that column names the judge, put [columns] judged_by = "{column}" in the spec.',
            HumaineWarning,
            stacklevel=3,
        )
    return verdicts


def split_judges(votes: Votes) -> tuple[Votes | None, dict[str, Votes]]:
    """People's votes, if there are any, and each judge's.

    Returns
    -------
    people : Votes or None
        The votes whose `judged_by` is missing, without that column.
    judges : dict
        By the judge's name, in order. Each part has its own items, dimensions, ids and ledger.
    """
    if "judged_by" not in votes.frame:
        return votes, {}
    judged = votes.frame["judged_by"].array
    parts = {
        name: _part(votes, name, rows)
        for code, name in enumerate(["", *judged.categories], -1)
        if (rows := judged.codes == code).any()
    }
    return parts.pop("", None), parts


def _part(votes: Votes, judge: str, rows: np.ndarray) -> Votes:
    part = replace(votes, origins={}, **votes.origins.get(judge, {}))
    if judge:
        part = replace(part, both_bad=votes.both_bad.iloc[:0])
    frame = votes.frame[rows]
    idle = [] if judge else ["judged_by"]
    if votes.grades and frame["grade"].abs().max() <= 1 < votes.grades[-1]:
        part, idle = replace(part, grades=()), [*idle, "grade"]
    if votes.ranked and not frame["rank_a"].any():
        part, idle = replace(part, ranked=False), [*idle, "rank_a", "rank_b"]
    return clean.finished(replace(part, frame=frame.drop(columns=idle)))
