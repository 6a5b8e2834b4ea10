"""Tables of raters, Prolific's exports included, joined on the rater id."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import column_key, find_column, label_key, to_numbers
from humaine.tables.coded import TEXT, as_labels, per_row, relabel, rows_where
from humaine.tables.groups import for_axis
from humaine.tables.labels import first_column
from humaine.tables.numbers import parse_numbers
from humaine.tables.read import Source, load_table
from humaine.tables.table import Table, Wanted
from humaine.votes.filters import first_reason, leave_out_rows
from humaine.votes.frames import stack
from humaine.votes.joins import Match, attach, attributes, match_keys, with_unmatched_marked
from humaine.votes.layout import TIME_TAKEN, require_column
from humaine.votes.ledger import Ledger
from humaine.votes.names import needed_columns
from humaine.votes.naming import NamedTable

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
_NOT_ASKED = ("na", "n/a", "not applicable", "data_expired")


def read_raters(
    source: Source, of_votes: Sequence[NamedTable], spec: Spec, ledger: Ledger
) -> Table:
    """Read a table of raters, whose column of ids may have the name that it has in the votes."""
    names = [*_id_names(of_votes, spec), *spec.model_columns, *spec.named_columns]
    table = load_table(source, Wanted(names, [*names, "Status", "Age"], True), spec.encoding)
    ledger.headers += table.header
    return table


def with_prolifics_countries(spec: Spec, of_raters: Sequence[Table]) -> Spec:
    """The spec, with the short names of countries if a table of raters is Prolific's export."""
    if any(_is_prolific(table.frame) for table in of_raters):
        return spec.over(Spec.parse(_COUNTRIES))
    return spec


def join_raters(
    tables: list[NamedTable],
    of_raters: Sequence[Table],
    needed: Sequence[str] | None,
    spec: Spec,
    ledger: Ledger,
) -> list[NamedTable]:
    """The tables of votes with their raters' `needed` attributes, or all.

    The rows of raters who did not finish, or who revoked their consent, are left out.
    """
    require_rater_ids([name for named in tables for name in named.about], "a table of raters")
    name = ", ".join(table.name for table in of_raters)
    raters = stack([_named(table, tables, spec) for table in of_raters])
    match = match_keys(tables, "rater_id", raters["rater_id"], name, spec)
    reasons = _reasons_to_leave_out(raters, match, ledger)
    _warn_of_unknown_statuses(raters, tables, name, spec, ledger)

    columns = _without_bookkeeping(raters, [*needed_columns(spec), *spec.named_columns])
    weighs = "weight" in columns and _gives_the_weights(tables, name, spec, ledger)
    if weighs:
        tables = [replace(t, about=t.about.drop(columns="weight", errors="ignore")) for t in tables]
    else:
        columns = columns.drop(columns="weight", errors="ignore")
    tables, conflicts = attach(tables, columns, needed, match, spec, ledger)
    if weighs:
        source = f"{for_axis(spec.sources, 'weight', 'weight')} in {name}"
        tables = [_with_weights_as_numbers(named, source) for named in tables]
    if _is_prolific(raters) and (taken := find_column(raters, TIME_TAKEN)):
        seconds = np.append(_total_seconds(raters[taken], match), np.nan)
        tables = [
            named.with_joined({TIME_TAKEN: seconds[rows]})
            for named, rows in zip(tables, match.rows, strict=True)
        ]
    _report(match, conflicts, ledger)

    tables = with_unmatched_marked(tables, match, "the rater is not in the table of raters")
    of_rater = first_reason(reasons, len(match.used))
    return [
        leave_out_rows(named, of_rater.take(rows, allow_fill=True), ledger)
        for named, rows in zip(tables, match.rows, strict=True)
    ]


def require_rater_ids(columns: Iterable[str], what: str) -> None:
    """Refuse what cannot be done on anonymous votes, which have these columns."""
    if "rater_id" not in columns:
        raise InputError(
            f"The votes have no column 'rater_id', which {what} needs. If another column holds "
            'the raters\' ids, name it in the spec, as [columns] rater_id = "...".'
        )


def revoked_rows(labels: pd.Categorical) -> np.ndarray:
    """Which rows have what Prolific writes for someone who withdrew their consent."""
    return rows_where(labels, lambda label: label_key(label) in _REVOKED)


def _is_prolific(raters: pd.DataFrame) -> bool:
    return find_column(raters, "Submission id") is not None


def _gives_the_weights(tables: list[NamedTable], name: str, spec: Spec, ledger: Ledger) -> bool:
    """Whether the weights are those in the table of raters `name`, and not the votes' own."""
    told = for_axis(spec.sources, "weight", None)
    if told is not None:
        return bool(told) and not any(find_column(t.sources.values(), told) for t in tables)
    if any("weight" in named.about for named in tables):
        return False
    ledger.warn(
        f"The column 'weight' of {name} is taken as each rater's sampling weight. If it is "
        'something else, such as their body weight, put [columns] weight = "" in the spec.'
    )
    return True


def _with_weights_as_numbers(named: NamedTable, source: str) -> NamedTable:
    labels = named.about["weight"].array
    weights = per_row(labels, labels.categories.astype(float), np.nan)
    return replace(
        named.with_columns({"weight": weights}), sources=named.sources | {"weight": source}
    )


def _id_names(of_votes: Sequence[NamedTable], spec: Spec) -> list[str]:
    """The names that the column of ids may have in a table of raters, the likeliest first."""
    if spec.raters_on:
        return [spec.raters_on]
    in_votes = [named.sources.get("rater_id", "") for named in of_votes]
    return [*filter(None, [for_axis(spec.sources, "rater_id", ""), *in_votes]), *_IDS]


def _named(table: Table, of_votes: Sequence[NamedTable], spec: Spec) -> pd.DataFrame:
    """A table's rater ids and attributes, under the names that they have among the votes."""
    if spec.raters_on:
        require_column(table.header, spec.raters_on, table.name, "raters_on")
    if not (key := first_column(table.frame, _id_names(of_votes, spec))):
        raise InputError(
            f"{table.name} has no column of rater ids. Its columns are "
            f"{listing(table.header, 20)}. Rename the right one to rater_id, or name it in the "
            'spec, as raters_on = "...".'
        )
    if table.frame.empty:
        raise InputError(
            f"{table.name} has a header but no raters. Export it again, with its rows."
        )
    frame = _with_simple_ethnicity(_with_one_party(table.frame.drop(columns=key)), spec)
    if weight := find_column(frame, for_axis(spec.sources, "weight", "")):
        others = [name for name in frame if find_column([weight, "weight"], name)]
        frame = frame.drop(columns=others).assign(weight=frame[weight])
    frame = attributes(frame, of_votes, spec, but="weight")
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
        was_asked = first.notna() & ~first.str.lower().isin(_NOT_ASKED)
        first = first.where(was_asked | second.isna(), second)
    return table.assign(politics=first)


def _without_bookkeeping(table: pd.DataFrame, needed: Sequence[str]) -> pd.DataFrame:
    """The columns that describe people, and not their submissions, or that are `needed`."""
    prolific = _is_prolific(table)
    hidden = {column_key(name) for name in (_BOOKKEEPING if prolific else ("Status",))}
    hidden -= {column_key(name) for name in needed} - {column_key(TIME_TAKEN)}
    if not prolific and (status := find_column(table, "Status")):
        labels = map(column_key, as_labels(table[status]).categories)
        hidden = hidden if {*labels} & {*_FINISHED, *_UNFINISHED} else set()
    return table[[c for c in table if column_key(c) not in hidden and c != "rater_id"]]


def _reasons_to_leave_out(
    table: pd.DataFrame, match: Match, ledger: Ledger
) -> dict[str, np.ndarray]:
    """For each reason, the raters that it applies to. One finished submission keeps a rater."""
    revoked = np.zeros(len(table), dtype=bool)
    for _, column in table.items():
        if column.dtype.kind == "O":
            revoked |= revoked_rows(as_labels(column))
    reasons = {}
    if name := find_column(table, "Status"):
        status = relabel(as_labels(table[name]), column_key)
        unfinished = rows_where(status, lambda key: key in _UNFINISHED)
        kept = match.any_row(~unfinished)
        reasons = {why: match.any_row(status == key) & ~kept for key, why in _UNFINISHED.items()}
        if (mixed := kept & match.any_row(unfinished) & match.used).any():
            ledger.warn(
                f"In {match.name}, {mixed.sum():,} of the raters have both a finished and an "
                "unfinished submission. All their votes were kept, unless they revoked consent.",
                f"Raters whose statuses conflict: {listing(match.keys.categories[mixed], 20)}.",
            )
    return reasons | {"consent was revoked": match.any_row(revoked)}


def _warn_of_unknown_statuses(
    raters: pd.DataFrame, of_votes: Sequence[NamedTable], name: str, spec: Spec, ledger: Ledger
) -> None:
    """Warn of the statuses in Prolific's export that neither the reader nor a filter decides."""
    if not (_is_prolific(raters) and (column := find_column(raters, "Status"))):
        return
    written = as_labels(raters[column]).categories
    odd = [status for status in written if column_key(status) not in (*_FINISHED, *_UNFINISHED)]
    remedy = "list it under [drop] Status in the spec"
    if any(find_column(named.table.header, "Status") for named in of_votes):
        # A filter would mean the votes' own Status, such as that of Qualtrics.
        remedy = 'put their ids in a file, and name it in the spec, as [exclude] raters = "FILE"'
    elif find_column(spec.keep, "Status"):
        return
    else:
        dropped = {*map(label_key, for_axis(spec.drop, "Status", ()))}
        odd = [status for status in odd if label_key(status) not in dropped]
    if odd:
        ledger.warn(
            f"The status {listing(odd)} in {name} is not known, so no votes were left out for it. "
            f"To leave out those raters, {remedy}."
        )


def _total_seconds(taken: pd.Series, match: Match) -> np.ndarray:
    labels = as_labels(taken)
    seconds = per_row(labels, parse_numbers(labels.categories.tolist())[0], np.nan)
    totals = pd.Series(seconds).groupby(match.keys, observed=False).sum(min_count=1)
    return totals.to_numpy()


def _report(match: Match, conflicts: dict[str, pd.Index], ledger: Ledger) -> None:
    name = match.name
    if match.unmatched:
        ledger.warn(
            f"Of the rater ids in the votes, {len(match.unmatched):,} do not match any in {name}. "
            "Those raters' votes were kept, and their attributes are unknown.",
            f"Rater ids that are not in {name}: {listing(match.unmatched, 20)}.",
        )
        if not match.used.all():
            spare = listing(match.keys.categories[~match.used], 20)
            ledger.note(f"Rater ids in {name} that have no votes: {spare}.")
    for column, raters in conflicts.items():
        ledger.warn(
            f"In {name}, {len(raters):,} of the raters have several rows that conflict on "
            f"{column!r}. Their {column} is taken as unknown.",
            f"Raters whose rows conflict on {column!r}: {listing(raters, 20)}.",
        )
