"""Ids that votes may share, and which make them a cluster; and the name of a judge."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.spec import Spec
from humaine.tables import column_key, find_column, label_key, table
from humaine.tables.coded import as_labels, relabel, spell, without_unused
from humaine.tables.groups import for_axis
from humaine.tables.labels import MAYBE_MISSING, first_column
from humaine.votes.layout import IDS, RATERS
from humaine.votes.names import find, needed_columns, own_columns, require
from humaine.votes.votes import Votes

_PERSON = "human|person|people|crowd|expert|annotator|rater|worker|participant|user|manual"
_PEOPLE = re.compile(rf"(({_PERSON})s?){{1,2}}(judges?)?[0-9]*|none")


def is_person(label: str) -> bool:
    """Whether a value of `judged_by` says that no model judged."""
    return (
        bool(_PEOPLE.fullmatch(re.sub(r"\W", "", column_key(label))))
        or label.casefold() in MAYBE_MISSING
    )


def id_columns(frame: pd.DataFrame, spec: Spec) -> dict[str, str]:
    """The column that holds each id, and the judge."""
    return {
        part: column
        for part, names in (IDS | {"judged_by": ("judged_by",)}).items()
        if (column := first_column(frame, names)) and for_axis(spec.columns, part, None) != ""
    }


def with_ids(frame: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """The frame with each id under its canonical name, and people's `judged_by` missing.

    A column such as question_id stays too, as it may be an axis, a filter or a key.
    """
    disowned = [part for part in (*IDS, "judged_by") if for_axis(spec.columns, part, None) == ""]
    frame = frame.drop(columns=[name for name in frame if find_column(disowned, name)])
    for part, column in id_columns(frame, spec).items():
        if column != part:
            frame[part] = frame.pop(column) if find_column([column], part) else frame[column]
        if part == "judged_by":
            frame[part] = relabel(as_labels(frame[part]), lambda by: None if is_person(by) else by)
    return frame


def is_named(part: str, spec: Spec) -> bool:
    """Whether the spec asks for an id, under any of its names."""
    names = [*IDS[part], spec.sources.get(part, part)]
    return any(find_column(names, name) for name in needed_columns(spec))


def ranking_keys(about: pd.DataFrame, own: Collection[str]) -> pd.DataFrame:
    """The codes that the rows of one ranking share, with the main id first and -1 for a gap.

    An id may recur under each rater, dimension or judge. Only the table's `own` columns count,
    and not those that were joined to it.
    """
    about = about.filter(own)
    ids = [name for name in ("ranking_id", "prompt_id", "conversation_id") if name in about]
    if not ids and "rater_id" not in about:
        raise InputError(
            "The table has no column ranking_id or rater_id, so it is not clear which rows make "
            "one ranking. Name the columns that tell the rankings apart in the spec, as "
            '[columns] ranking_id = ["...", "..."].'
        )
    keys = about.filter([*ids[:1], "rater_id", "dimension", "judged_by"])
    labels = {name: as_labels(column) for name, column in keys.items()}
    if "dimension" in labels:
        labels["dimension"] = relabel(labels["dimension"], label_key)
    codes = pd.DataFrame({name: column.codes for name, column in labels.items()})
    return _with_lone_values_shared(codes) if ids else codes


def _with_lone_values_shared(keys: pd.DataFrame) -> pd.DataFrame:
    """A rater or a dimension that stands on only one of an id's rows holds for all of them."""
    for name, codes in keys.filter(["rater_id", "dimension"]).items():
        if (codes < 0).any():
            rows = ranking_numbers(keys.filter([keys.columns[0], "judged_by"]))
            is_lone = np.bincount(rows, codes >= 0)[rows] == 1
            keys[name] = codes.mask(is_lone, codes.groupby(rows).transform("max"))
    return keys


def ranking_numbers(keys: pd.DataFrame) -> np.ndarray:
    """The number of each row's ranking, from its `ranking_keys`."""
    return keys.groupby([*keys], sort=False).ngroup().to_numpy()


def coded_ids(votes: Votes, keep: bool, code_all: bool = False) -> Votes:
    """The votes with each id as a categorical.

    An id that the spec does not name, and that no two votes share, is no cluster and is slow to
    code. It is dropped or, to `keep` it among many votes, left as it is.
    """
    frame = votes.frame.copy(deep=False)
    unread = [*votes.unread]
    for part in [part for part in IDS if part in frame and part not in votes.grouped]:
        wanted = code_all or is_named(part, votes.spec) or (keep and len(frame) <= table.HEAD_ROWS)
        if (
            wanted
            or (votes.ranked and part == "ranking_id")
            or _shared(frame[part], frame["count"])
        ):
            frame[part] = as_labels(frame[part])
        elif not keep:
            del frame[part]
            unread.append(votes.columns.get(part, part))
    return replace(votes, frame=frame, unread=tuple(unread))


def _shared(ids: pd.Series, counts: pd.Series) -> bool:
    top = ids.dropna().iloc[: table.HEAD_ROWS]
    top = top.map(spell) if top.dtype == object else top  # A list has no hash.
    return bool((counts > 1).any() or top[top != ""].duplicated().any())


def with_clusters(votes: Votes) -> Votes:
    """Each column of the spec's `clusters` as a categorical, under the name that the spec gives."""
    if any(votes.frame[part].dtype != "category" for part in IDS if part in votes.frame):
        votes = coded_ids(votes, keep=False)
    frame = votes.frame
    names = list(dict.fromkeys(_cluster(votes, name) for name in votes.spec.clusters or ()))
    for name in names:
        if name not in (*votes.grouped, "rater_id", *IDS, "period"):
            frame = frame.assign(**{name: without_unused(as_labels(frame[name]))})
    spec = votes.spec.updated(clusters=names) if names else votes.spec
    return replace(votes, frame=frame, spec=spec)


def _cluster(votes: Votes, name: str) -> str:
    for part, aliases in ({"rater_id": RATERS} | IDS).items():
        source = find_column([part, votes.columns.get(part, part)], name)
        alias = find_column(aliases, name) and not find(votes, name)
        if part in votes.frame and (source or alias):
            return part
    column = require(votes, name, "as a cluster")
    if column in own_columns(votes) or find_column(votes.spec.covariates, column):
        raise InputError(
            f"{name!r} is part of a vote or a covariate, so it cannot be a cluster. "
            "Name an id that votes share, such as the rater's or the prompt's."
        )
    return column
