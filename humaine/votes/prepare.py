"""Votes made ready for a model, once its axes and covariates are known."""

from dataclasses import replace

import numpy as np

from humaine.errors import InputError, listing, option
from humaine.spec import Spec
from humaine.spec.reading import Reading
from humaine.tables import column_key, find_column
from humaine.tables.coded import as_labels
from humaine.tables.groups import for_axis
from humaine.votes import axes, clean, graph, periods
from humaine.votes.covariates import covariate, with_style
from humaine.votes.filters import filters_of
from humaine.votes.ids import with_clusters
from humaine.votes.ignored import UNUSED, unused_note
from humaine.votes.layout import IDS
from humaine.votes.ledger import Ledger
from humaine.votes.limits import check_limit
from humaine.votes.names import on_top, require_axis
from humaine.votes.rankings import check_unmixed
from humaine.votes.raters import revoked_rows
from humaine.votes.select import select
from humaine.votes.smooth import check_order, to_steps, with_smooth_axes
from humaine.votes.votes import Votes, tallies

_GROUPING = ("recodes", "bands", "groups")
_SELECTING = ("keep", "drop", "since", "until", "time_format", "exclude")


def prepare(votes: Votes, spec: Spec, *, linked: bool = False) -> Votes:
    """Form the groups, periods and covariates that `spec` names, and refuse what cannot be fitted.

    Parameters
    ----------
    linked
        Whether item covariates or judges link the items. A comparison graph that is disconnected
        on some dimension then gets a warning, and is not refused.

    Returns
    -------
    Votes
        Its spec is `spec` over the votes' own. Each of that spec's `cell_columns` is a categorical
        column without missing values or unused categories, and each covariate is finite. Each of
        its `clusters` is a categorical column, which may have gaps. If it has a `period`, that
        column is an ordered categorical of every period from the first to the last.
    """
    ledger = Ledger(votes.ledger, votes.ranked)
    votes = with_groups(votes, spec, ledger)
    if not linked:
        graph.check_connected(votes.frame)
    elif clause := graph.disconnection(votes.frame):
        ledger.warn(f"{clause}. Their order rests on the item covariates or the judges alone.")
    return ledger.close(votes)


def with_groups(votes: Votes, spec: Spec, ledger: Ledger) -> Votes:
    """All of `prepare` but the test of the comparison graph."""
    read_under = votes.spec
    votes = replace(votes, spec=with_smooth_axes(on_top(spec, read_under)))
    changed = [n for n in Reading.model_fields if getattr(votes.spec, n) != getattr(read_under, n)]
    _check_changes(votes, read_under, changed)
    check_limit("axes", len(votes.spec.by), "Use fewer axes.", "The spec has")
    period = votes.spec.period
    if period and not (period == read_under.period and "period" in votes.frame):
        votes = replace(votes, frame=votes.frame.assign(period=periods.to_periods(votes)))
    rows = len(votes.frame)
    if set(changed) & set(_SELECTING):
        # A filter that the votes were read under has done its work, on the values as written.
        new = [
            one for one in filters_of(votes.spec) if ("keep" if one.keeps else "drop") in changed
        ]
        votes = select(votes, new, ledger)
        # Which of the votes that are left said "both bad" is not known.
        if len(votes.frame) < rows:
            votes = replace(votes, both_bad=votes.both_bad.iloc[:0])
    votes = _fittable(_under_spec_names(votes), ledger)
    votes = clean.finished(votes) if len(votes.frame) < rows else votes
    votes = with_clusters(_with_cells(votes, ledger))
    _check_model(votes)
    columns = {name: covariate(votes, name) for name in votes.spec.covariates}
    columns |= {"period": periods.trimmed(votes.frame["period"].array)} if period else {}
    votes = replace(votes, frame=votes.frame.assign(**columns))
    others = [text for text in votes.warnings if not text.startswith(UNUSED)]
    return replace(votes, warnings=(*others, *unused_note(votes)))


def _fittable(votes: Votes, ledger: Ledger) -> Votes:
    """The votes less those that this model cannot take, with each new axis as labels."""
    spec = votes.spec
    frame = votes.frame
    labels = {name: as_labels(frame[name]) for name in _new_axes(votes)}
    reasons = {"the time is empty": frame["period"].isna().to_numpy()} if spec.period else {}
    if labels:
        reasons["consent was revoked"] = np.any([*map(revoked_rows, labels.values())], axis=0)
    frame = ledger.leave_out(frame.assign(**labels), reasons)
    ledger.require_votes(frame)
    votes = replace(votes, frame=frame)
    votes = with_style(votes, ledger) if spec.style_control else votes
    if spec.largest_component:
        votes = replace(votes, frame=graph.largest_component(votes.frame, ledger))
    return votes


def _new_axes(votes: Votes) -> list[str]:
    return [name for name in votes.spec.cell_columns if not find_column(votes.grouped, name)]


def _check_model(votes: Votes) -> None:
    axes.check_not_pooled(votes.frame, votes.spec)
    axes.check_size(votes.frame, votes.spec)
    if votes.ranked:
        check_unmixed(votes.frame)
    elif votes.spec.family == "maxdiff":
        raise InputError(
            "The maxdiff model is for best-worst answers, and these votes are on pairs. Leave out "
            f"{option('family', 'maxdiff')}."
        )
    if votes.spec.position and not votes.sided:
        kind = "Rankings" if votes.ranked else "These votes"
        raise InputError(
            f"{kind} do not say which side each item was shown on, so no position effect can be "
            f"fitted. Leave out {option('position', True)}."
        )


def _check_changes(votes: Votes, old: Spec, changed: list[str]) -> None:
    """Refuse settings that come too late to have any effect."""
    late = [name for name in changed if name not in (*_GROUPING, *_SELECTING)]
    late += [
        f"{table}.{column}"
        for table in _GROUPING
        for column in (*votes.grouped, "dimension")
        if for_axis(getattr(old, table), column, None)
        != for_axis(getattr(votes.spec, table), column, None)
    ]
    # A filter can be added to votes that are already read, but none can be loosened.
    late += [n for n in changed if n in _SELECTING and n in old.model_fields_set]
    if late:
        raise InputError(
            f"These votes were read under other settings for {listing(late)}, which cannot be "
            "changed afterwards. Read the votes again, and give the new settings to read_votes."
        )


def _under_spec_names(votes: Votes) -> Votes:
    """Spell each axis as the spec does, unless the spec has its name in the source."""
    spec = votes.spec
    found = {name: require_axis(votes, name) for name in spec.cell_columns}
    if len(set(found.values())) < len(found):
        raise InputError(f"Two of {listing(found)} are the same column. Name it once.")
    final = {n: n if column_key(n) == column_key(column) else column for n, column in found.items()}
    if renames := {column: final[name] for name, column in found.items() if column != final[name]}:
        ids = {name: votes.frame[name] for name in IDS if name in renames}
        votes = replace(votes, frame=votes.frame.rename(columns=renames).assign(**ids))
    if all(name == new for name, new in final.items()):
        return votes
    tables = {
        table: {final.get(find_column(final, key) or "", key): v for key, v in entries.items()}
        for table in _GROUPING
        if (entries := getattr(spec, table))
    }
    by = [final[axis] for axis in spec.by]
    within = final.get(spec.within or "")
    smooth = [final[axis] for axis in spec.smooth]
    return replace(votes, spec=spec.updated(by=by, within=within, smooth=smooth, **tables))


def _with_cells(votes: Votes, ledger: Ledger) -> Votes:
    spec = votes.spec
    frame = votes.frame
    new = _new_axes(votes)
    labels = {}
    counts = tallies(frame, votes.ranked)
    for name in new:
        spec = axes.with_age_bands(spec, name, frame[name].array)
        labels[name] = axes.to_axis(frame[name].array, name, spec, counts, ledger)
        check_order(name, labels[name].categories.tolist(), spec)
        if column := spec.number_columns.get(name):
            labels[column] = to_steps(frame[name].array, labels[name], name, spec, counts)
    frame = frame.assign(**labels)
    within = frame[spec.within].array if spec.within else None
    for name in [axis for axis in new if axis in spec.by and for_axis(spec.groups, axis, None)]:
        frame[name] = axes.only_listed(frame, name, spec, within, ledger)
    return replace(votes, frame=frame, spec=spec, grouped=(*votes.grouped, *new))
