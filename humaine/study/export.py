"""What a study hands over: votes, participants, conversations and the list to approve."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import ColumnElement, Connection, case, func, select, true

from humaine.study import ballot
from humaine.study.assignments import VOTED
from humaine.study.fields import VOTE_COLUMNS
from humaine.study.raters import COUNTED
from humaine.study.reviews import FLAGGED, WARNED
from humaine.study.settings import Study
from humaine.study.storage.schema import asked, assignments, raters, texts, turns
from humaine.study.turns import as_messages
from humaine.tables import write_csv
from humaine.tables.labels import column_key, find_column
from humaine.writing import Output

OUTPUT = Output(
    "study export",
    "export.json",
    ("votes.csv", "participants.csv", "approvals.txt", "approvals-*.txt", "*.jsonl"),
    released=("participants.csv", "^rater_id,source,status,study_id,started,"),
)


@dataclass(frozen=True)
class Exported:
    """The files written, each with its number of records, and the comparisons left out."""

    files: dict[str, int]
    left_out: int


def export(db: Connection, study: Study, folder: Path, everyone: bool = False) -> Exported:
    """Write the study's files. Previews and removed participants are left out unless `everyone`."""
    who = true() if everyone else COUNTED
    tables = {
        "votes.csv": votes(db, study, everyone),
        "participants.csv": participants(db, study, everyone),
        "texts.csv": _texts(db),
    }
    lists = _approvals(db)
    if study.mode == "conversation":
        lists["conversations.jsonl"] = [json.dumps(line) for line in _conversations(db, who)]
    record = {"version": 1, "humaine": version("humaine"), "study": study.title, "all": everyone}
    with OUTPUT.writing(folder, record) as new:
        for name, table in tables.items():
            write_csv(table, new / name)
        for name, lines in lists.items():
            (new / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    others = select(func.count()).select_from(assignments.join(raters)).where(VOTED, ~who)
    counts = {name: len(records) for name, records in (*tables.items(), *lists.items())}
    return Exported(counts, db.execute(others).scalar_one())


def participants(db: Connection, study: Study, everyone: bool = False) -> pd.DataFrame:
    """One row for each rater, whether or not their votes count. Previews need `everyone`."""
    theirs = assignments.c.rater == raters.c.id
    standing = select(func.count()).select_from(turns.join(assignments)).where(~turns.c.overruled)
    query = select(
        raters.c.name.label("rater_id"),
        raters.c.source,
        raters.c.status,
        raters.c.study_id,
        raters.c.created_at.label("started"),
        select(func.count().filter(VOTED)).where(theirs).label("comparisons"),
        standing.where(theirs, WARNED).label("warnings"),
        raters.c.llm_calls,
        standing.where(theirs, FLAGGED).label("flags"),
        raters.c.session_id.label("submission_id"),
        raters.c.consent_version,
        raters.c.groups,
    )
    query = query.where(true() if everyone else raters.c.source != "preview")
    frame = _frame(db, query.order_by(raters.c.id)).astype({"consent_version": "Int64"})
    groups = _groups(study, frame.pop("groups"))
    return _beside(frame.assign(started=_iso(frame["started"])), groups)


def votes(db: Connection, study: Study, everyone: bool = False) -> pd.DataFrame:
    """One row for each vote, in the canonical columns, with the rater's groups."""
    # A topic is no shared prompt: the researcher fixes the list, and each person writes their own.
    by_api = raters.c.source == "api"
    query = select(
        assignments.c.item_a,
        assignments.c.item_b,
        raters.c.name.label("rater_id"),
        assignments.c.voted_at.label("time"),
        assignments.c.id.label("conversation_id"),
        assignments.c.probability,
        case((~by_api, assignments.c.topic)).label("topic"),
        case((by_api, assignments.c.topic)).label("prompt_id"),
        *([raters.c.source, raters.c.status] if everyone else []),
        raters.c.study_id,
        assignments.c.instructions_version,
        assignments.c.votes,
        raters.c.groups,
    )
    query = query.join_from(assignments, raters).where(VOTED, true() if everyone else COUNTED)
    pairs = _frame(db, query.order_by(assignments.c.voted_at, assignments.c.id))
    cast = _cast(study, pairs.pop("votes"), _levels(db, study))
    groups = _groups(study, pairs.pop("groups"))
    pairs = pairs.assign(time=_iso(pairs["time"])).astype({"instructions_version": "Int64"})
    if not (pairs["instructions_version"] > 1).any():
        del pairs["instructions_version"]
    if pairs["prompt_id"].isna().all():
        del pairs["prompt_id"]
    if study.mode == "conversation":
        pairs = pairs.join(_blemishes(db), on="conversation_id")
    else:
        del pairs["topic"]
    frame = _beside(cast.join(pairs), groups).reset_index(drop=True)
    first = [cast.columns[1] if name == "outcome" else name for name in VOTE_COLUMNS]
    return frame[[*first, *(name for name in frame if name not in first)]]


def _cast(study: Study, ballots: pd.Series, levels: dict[str, int]) -> pd.DataFrame:
    """Each ballot's dimensions, with their outcomes or, if any is graded, with their grades."""
    rows = [(row, *vote) for row, votes in ballots.items() for vote in votes.items()]
    cast = pd.DataFrame(rows, columns=["row", "dimension", "outcome"]).set_index("row")
    if study.grades or any(isinstance(vote, int) for *_, vote in rows):
        cast["grade"] = cast.pop("outcome").map(ballot.grade)
        # The grades that were cast need not show their scale: it may be that nobody chose B.
        cast["grade_levels"] = pd.array([levels.get(name) for _, name, _ in rows], "Int64")
    return cast


def _levels(db: Connection, study: Study) -> dict[str, int]:
    """The number of answers of each dimension, including those that are no longer asked."""
    wordings = select(asked.c.name, asked.c.wording).filter_by(kind="dimension")
    recorded = {name: wording["options"] for name, wording in db.execute(wordings)}
    levels = {name: len(options) if options else 3 for name, options in recorded.items()}
    return {name: len(ballot.answers(study, name)) for name in study.dimensions} | levels


def _texts(db: Connection) -> pd.DataFrame:
    query = select(*texts.c["kind", "version", "since", "text"])
    frame = _frame(db, query.order_by(texts.c.kind, texts.c.version))
    return frame.assign(since=_iso(frame["since"]))


def _blemishes(db: Connection) -> pd.DataFrame:
    """For each conversation: whether a model named itself, whose name was shown, and any cut."""

    def ever(condition: ColumnElement[bool]) -> ColumnElement[int]:
        return func.max(case((condition, 1), (~condition, 0)))  # Null where it was not recorded.

    query = select(
        turns.c.assignment,
        ever(turns.c.leak).label("leak"),
        ever(turns.c.cut_a | turns.c.cut_b).label("cut"),
        (ever(turns.c.name_shown_a) + 2 * ever(turns.c.name_shown_b)).label("name_shown"),
    )
    frame = _frame(db, query.group_by(turns.c.assignment)).set_index("assignment")
    name_shown = frame.pop("name_shown").map({0: "none", 1: "a", 2: "b", 3: "both"}.get)
    return frame.map({1: "true", 0: "false"}.get).assign(name_shown=name_shown)


def _beside(ours: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """An axis keeps its name, even one that a later release has wanted for a column."""
    taken = {name: f"study_{name}" for name in ours if find_column(groups, name)}
    return ours.rename(columns=taken).join(groups)


def _frame(db: Connection, query: Any) -> pd.DataFrame:
    result = db.execute(query)
    return pd.DataFrame(result.all(), columns=list(result.keys()))


def _groups(study: Study, groups: pd.Series) -> pd.DataFrame:
    """A column for each axis, in its first spelling: raters of the API may bring several."""
    given = dict.fromkeys([*study.known_groups, *(axis for one in groups for axis in one)])
    first: dict[str, str] = {}
    columns = {axis: first.setdefault(column_key(axis), axis) for axis in given}
    rows = [{columns[axis]: group for axis, group in one.items()} for one in groups]
    return pd.DataFrame(rows, index=groups.index, columns=list(first.values()))


def _iso(seconds: pd.Series) -> pd.Series:
    return pd.to_datetime(seconds.astype(float), unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")


def _approvals(db: Connection) -> dict[str, list[str]]:
    """Whom to pay, by their own ids and by their submissions'. Several studies get lists each."""
    rows = db.execute(select(raters).filter_by(source="prolific").order_by(raters.c.id)).all()
    paid = {"": [row for row in rows if row.status in ("finished", "excused")]}
    if len(ids := dict.fromkeys(row.study_id for row in rows)) > 1:
        paid |= {
            f"-{id or 'unknown'}": [row for row in paid[""] if row.study_id == id] for id in ids
        }
    lists = {}
    for suffix, theirs in paid.items():
        lists[f"approvals{suffix}.txt"] = [row.name for row in theirs]
        # The link is the participant's to write, and this list may be opened in a spreadsheet.
        submissions = (row.session_id or "" for row in theirs)
        lists[f"submissions{suffix}.txt"] = list(filter(str.isalnum, submissions))
    return lists


def _conversations(db: Connection, who: ColumnElement[bool]) -> Iterator[dict[str, Any]]:
    """Two records for each assignment with an answered turn, whether or not it was voted on."""
    query = (
        select(*turns.c["text", "reply_a", "reply_b", "name_shown_a"], assignments, raters.c.name)
        .select_from(turns.join(assignments).join(raters))
        .where(turns.c.status == "answered", who)
        .order_by(assignments.c.created_at, assignments.c.id, turns.c.id)
    )
    for id, group in groupby(db.execute(query), key=lambda row: row.id):
        rows: list[Any] = list(group)
        for side, model in (("a", rows[0].item_a), ("b", rows[0].item_b)):
            yield {
                "conversation_id": id,
                "model": model,
                "side": side,
                "rater_id": rows[0].name,
                "topic": rows[0].topic,
                "voted": rows[0].status == "voted",
                "messages": as_messages(rows, side),
            }
