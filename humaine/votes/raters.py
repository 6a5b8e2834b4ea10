"""Tables of raters, Prolific's exports included, joined on the rater id."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import column_key, find_column, label_key, to_numbers
from humaine.tables.coded import TEXT, as_labels, per_row, relabel, rows_where
from humaine.tables.groups import for_axis
from humaine.tables.numbers import parse_numbers
from humaine.tables.read import Source, load_table
from humaine.tables.table import Table, Wanted
from humaine.votes.frames import stack
from humaine.votes.joins import Match, attach, attributes, match_keys
from humaine.votes.layout import require_column
from humaine.votes.ledger import Ledger
from humaine.votes.votes import Votes

TIME_TAKEN = "time_taken"
_IDS = ("rater_id", "participant_id", "prolific_pid")
_UNFINISHED = {
    "returned": "the submission was returned",
    "timedout": "the submission timed out",
    "rejected": "the submission was rejected",
    "screenedout": "the rater was screened out",
}
_REVOKED = ("consent_revoked", "consentrevoked")
_FINISHED = ("approved", "awaitingreview", "partiallyapproved")
_PARTIES = ("U.s. political affiliation", "Political affiliation (uk)")
# These describe a submission, so one person's rows differ in them without conflicting.
_BOOKKEEPING = (
    "Submission id", "Status", "Custom study tncs accepted at", "Started at", "Completed at",
    "Reviewed at", "Archived at", "Time taken", "Completion code", "Total approvals",
)  # fmt: skip
_COUNTRIES = {"recodes": {"country": {"United States": "US", "United Kingdom": "UK"}}}


def read_raters(source: Source, in_votes: Sequence[str], spec: Spec, ledger: Ledger) -> Table:
    """Read a table of raters. `in_votes` is what the votes call their column of rater ids."""
    names = [*_id_names(in_votes, spec), *spec.model_columns, *spec.named_columns]
    table = load_table(source, Wanted(names, [*names, "Status", "Age"], True), spec.encoding)
    ledger.headers += table.header
    return table


def join_raters(
    votes: Votes, tables: Sequence[Table], needed: Sequence[str] | None, ledger: Ledger
) -> Votes:
    """The votes with their raters' `needed` attributes, or all, less those who must be left out."""
    require_rater_ids(votes, "a table of raters")
    name = ", ".join(table.name for table in tables)
    table = stack([_named(table, votes) for table in tables])
    prolific = find_column(table, "Submission id") is not None
    if prolific:
        votes = replace(votes, spec=votes.spec.over(Spec.parse(_COUNTRIES)))
    match = match_keys(votes.frame["rater_id"], table["rater_id"], name)
    reasons = _reasons_to_leave_out(table, match, prolific, ledger)
    columns = _without_bookkeeping(table, prolific, needed)
    told = for_axis(votes.spec.sources, "weight", None)
    if told and "weight" in columns and not find_column(votes.columns.values(), told):
        votes = replace(votes, frame=votes.frame.drop(columns="weight", errors="ignore"))
    if "weight" in votes.frame or told == "":
        columns = columns.drop(columns="weight", errors="ignore")
    votes, conflicts = attach(votes, columns, needed, match, name, ledger)
    frame = votes.frame
    if "weight" in columns:
        frame["weight"] = to_numbers(frame["weight"], "weight", missing=np.nan)
        votes = replace(votes, columns=votes.columns | {"weight": f"{told or 'weight'} in {name}"})
    if "weight" in columns and not told:
        ledger.warn(
            f"The column 'weight' of {name} is taken as each rater's sampling weight. "
            'If it is something else, put [columns] weight = "" in the spec.'
        )
    if prolific and (taken := find_column(table, TIME_TAKEN)):
        frame[TIME_TAKEN] = match.spread(_total_seconds(table[taken], match), np.nan)
    _report(match, conflicts, name, ledger)
    ledger.record(frame, match.rows < 0, "kept", "the rater is not in the table of raters")
    frame = ledger.leave_out(frame, {why: match.spread(of, False) for why, of in reasons.items()})
    return replace(votes, frame=frame)


def require_rater_ids(votes: Votes, what: str) -> None:
    """Refuse what cannot be done on anonymous votes."""
    if "rater_id" not in votes.frame:
        raise InputError(
            f"The votes have no column 'rater_id', which {what} needs. "
            'If another column holds the ids, name it in the spec as [columns] rater_id = "...".'
        )


def revoked_rows(labels: pd.Categorical) -> np.ndarray:
    """Which rows have what Prolific writes for someone who withdrew their consent."""
    return rows_where(labels, lambda label: label_key(label) in _REVOKED)


def _id_names(in_votes: Sequence[str], spec: Spec) -> list[str]:
    if spec.raters_on:
        return [spec.raters_on]
    return [*filter(None, [for_axis(spec.sources, "rater_id", "")]), *in_votes, *_IDS]


def _named(table: Table, votes: Votes) -> pd.DataFrame:
    """A table's rater ids and attributes, under the names that they have among the votes."""
    spec = votes.spec
    ids = _id_names([votes.columns["rater_id"]], spec)
    key = next(filter(None, (find_column(table.frame, name) for name in ids)), None)
    if spec.raters_on:
        key = require_column(table.header, spec.raters_on, table.name, "raters_on")
    if key is None:
        raise InputError(
            f"{table.name} has no column of rater ids. Its columns are {listing(table.header, 20)}."
            ' Call it rater_id, or name it in the spec as raters_on = "...".'
        )
    if table.frame.empty:
        raise InputError(f"{table.name} has a header but no raters. Export it again.")
    frame = _with_simple_ethnicity(_with_one_party(table.frame.drop(columns=key)), spec)
    if weight := find_column(frame, for_axis(spec.sources, "weight", "")):
        others = [name for name in frame if find_column([weight, "weight"], name)]
        frame = frame.drop(columns=others).assign(weight=frame[weight])
    frame = attributes(frame, votes, but="weight")
    if weight := find_column(frame, "weight"):
        weights = to_numbers(frame[weight], "weight", missing=np.nan)
        frame = frame.drop(columns=weight).assign(weight=weights)
    return frame.assign(rater_id=table.frame[key])


def _with_simple_ethnicity(table: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """Prolific may export both. Its simplified ethnicity has the groups that populations have."""
    detailed = find_column(table, "Ethnicity")
    if not (detailed and find_column(table, "Ethnicity simplified")):
        return table
    if find_column(spec.sources.values(), detailed):
        return table
    return table.rename(columns={detailed: "ethnicity_detailed"})


def _with_one_party(table: pd.DataFrame) -> pd.DataFrame:
    """Prolific asks each country its own question about politics."""
    columns = [found for name in _PARTIES if (found := find_column(table, name))]
    if not columns or find_column(table, "politics"):
        return table
    first, *other = (pd.Series(as_labels(table[c]), table.index).astype(TEXT) for c in columns)
    for second in other:
        us = first.notna() & ~first.str.lower().isin(
            ["na", "n/a", "not applicable", "data_expired"]
        )
        first = first.where(us | second.isna(), second)
    return table.assign(politics=first)


def _without_bookkeeping(
    table: pd.DataFrame, prolific: bool, needed: Sequence[str] | None
) -> pd.DataFrame:
    hidden = {column_key(name) for name in (_BOOKKEEPING if prolific else ("Status",))}
    hidden -= {column_key(name) for name in needed or ()} - {column_key(TIME_TAKEN)}
    if not prolific and (status := find_column(table, "Status")):
        labels = map(column_key, as_labels(table[status]).categories)
        hidden = hidden if {*labels} & {*_FINISHED, *_UNFINISHED} else set()
    return table[[c for c in table if column_key(c) not in hidden and c != "rater_id"]]


def _reasons_to_leave_out(
    table: pd.DataFrame, match: Match, prolific: bool, ledger: Ledger
) -> dict[str, np.ndarray]:
    """For each reason, the raters that it applies to. One finished submission keeps a rater."""
    revoked = np.zeros(len(table), dtype=bool)
    for _, column in table.items():
        if column.dtype.kind == "O":
            revoked |= revoked_rows(as_labels(column))
    reasons, gone = {}, match.any_row(revoked)
    if name := find_column(table, "Status"):
        written = as_labels(table[name])
        status = relabel(written, column_key)
        unfinished = rows_where(status, lambda key: key in _UNFINISHED)
        kept = match.any_row(~unfinished)
        reasons = {why: match.any_row(status == key) & ~kept for key, why in _UNFINISHED.items()}
        if (mixed := kept & match.any_row(unfinished) & match.used).any():
            ledger.warn(
                f"Raters with both a finished and an unfinished submission: {mixed.sum():,}. "
                "All their votes were kept, unless a row says that they revoked consent.",
                f"Raters whose statuses conflict: {listing(match.keys.categories[mixed], 20)}.",
            )
        odd = [s for s in written.categories if column_key(s) not in (*_FINISHED, *_UNFINISHED)]
        if prolific and odd:
            ledger.warn(f"Raters with the status {listing(odd)} were kept.")
    return reasons | {"consent was revoked": gone}


def _total_seconds(taken: pd.Series, match: Match) -> np.ndarray:
    labels = as_labels(taken)
    seconds = per_row(labels, parse_numbers(labels.categories.tolist())[0], np.nan)
    totals = pd.Series(seconds).groupby(match.keys, observed=False).sum(min_count=1)
    return totals.to_numpy()


def _report(match: Match, conflicts: dict[str, pd.Index], name: str, ledger: Ledger) -> None:
    if match.unmatched:
        ledger.warn(
            f"Rater ids of the votes that do not match any in {name}: {len(match.unmatched):,}. "
            "Their votes were kept, with unknown attributes.",
            f"Rater ids that are not in {name}: {listing(match.unmatched, 20)}.",
        )
        if not match.used.all():
            spare = listing(match.keys.categories[~match.used], 20)
            ledger.note(f"Rater ids in {name} that have no votes: {spare}.")
    for column, raters in conflicts.items():
        ledger.warn(
            f"Raters whose rows in {name} conflict on {column!r}: {len(raters):,}. "
            "It is unknown for them.",
            f"Raters whose rows conflict on {column!r}: {listing(raters, 20)}.",
        )
