"""The table of items and the judges' verdicts: read, and matched to people's votes."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing, option
from humaine.inference.judges import PlainFit, fit_judge
from humaine.model import Counts
from humaine.model.attributes import Attributes, JudgeFit
from humaine.spec import Spec
from humaine.tables import find_column, label_key
from humaine.tables.coded import as_labels
from humaine.votes import Input, Votes, prepare, read_items, read_verdicts, split_judges
from humaine.votes.layout import IDS

_KINDS_BEYOND_CHANCE = 30


@dataclass
class Sources:
    """All that predicts people's skills, with what was noticed in matching it to their votes.

    Attributes
    ----------
    table
        The items' covariates.
    judges
        Each judge's verdicts.
    fitted
        Judges that came already fitted. They apply to every dimension.
    inputs
        The files that were read.
    warnings
        Sentences for the user.
    """

    table: pd.DataFrame | None = None
    judges: dict[str, Votes] = field(default_factory=dict)
    fitted: list[JudgeFit] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.table is not None or bool(self.judges or self.fitted)

    def warn(self, dimension: str, sentence: str) -> None:
        self.warnings.append(f"On {dimension!r}, {sentence}")


def gather(votes: Votes, spec: Spec, items: Any, judges: Sequence[Any]) -> tuple[Votes, Sources]:
    """People's votes, and their sources. Verdicts among those votes become a source too."""
    sources = Sources()
    votes = _without_verdicts(votes, spec, sources)
    for source in judges:
        _add_judges(sources, source, spec)
    if items is not None:
        sources.table = read_items(items, spec.item_covariates, spec)
        sources.inputs += sources.table.attrs["inputs"]
    elif spec.item_covariates:
        raise InputError(
            f"item_covariates names columns of a table of items. Give that with {option('items')}."
        )
    _refuse_echoes(votes, sources.judges)
    return _with_every_id(votes) if sources.judges else votes, sources


def attach(
    counts: Mapping[str, Counts], votes: Votes, sources: Sources, spec: Spec
) -> dict[str, Counts]:
    """Each dimension's counts with their attributes, and with the items that only those know."""
    people = {name: PlainFit(frame, votes) for name, frame in _by_dimension(votes).items()}
    fits = {name: list(sources.fitted) for name in counts}
    for judge in sources.judges:
        verdicts = _prepared(sources, judge, spec)
        frames = _by_dimension(verdicts)
        for dimension, frame in frames.items():
            if name := _matching_dimension(dimension, len(frames), list(counts)):
                frame = _in_peoples_spelling(frame, pd.Index(counts[name].items))
                fits[name].append(fit_judge(judge, PlainFit(frame, verdicts), people[name]))
            else:
                sources.warnings.append(
                    f"{judge}'s verdicts on {dimension!r} match no dimension of people's."
                )
    attached = {
        name: _with_attributes(counts[name], name, fits[name], sources, spec) for name in counts
    }
    if sources.judges and not any(each.attributes.judges for each in attached.values()):
        raise InputError(" ".join(["No judge can guide these votes.", *sources.warnings]))
    return attached


def fit_judges(judges: Sequence[Any], dimension: str | None) -> tuple[JudgeFit, ...]:
    """Each judge on one dimension, for use in many fits. With only one, it needs no name."""
    sources = Sources()
    for source in judges:
        _add_judges(sources, source, Spec())
    wanted = dimension or "overall"
    fitted = []
    for judge in sources.judges:
        verdicts = _prepared(sources, judge, Spec())
        frames = _by_dimension(verdicts)
        names = [name for name in frames if _matching_dimension(name, len(frames), [wanted])]
        if not names:
            raise InputError(
                f"{judge} has no verdicts on {wanted!r}. Set the dimension to one of "
                f"{listing(frames)}."
            )
        fitted.append(fit_judge(judge, PlainFit(frames[names[0]], verdicts)))
    for sentence in sources.warnings:
        warnings.warn(sentence, HumaineWarning, stacklevel=5)
    return tuple(fitted)


def _without_verdicts(votes: Votes, spec: Spec, sources: Sources) -> Votes:
    """The votes to fit. Rows that `judged_by` marks move to the `sources`, if people voted too."""
    people, judges = split_judges(votes)
    is_axis = find_column(spec.cell_columns, "judged_by")
    if people is None:
        if len(judges) > 1 and not is_axis:
            sources.warnings.append(
                f"No vote is a person's, and the verdicts of {listing(judges)} are pooled. For "
                f"each judge's own leaderboard, use {option('by', 'judged_by')}."
            )
        return votes
    if not judges:
        return votes
    if is_axis:
        sources.warnings.append(
            "With judged_by as an axis, the leaderboard of the whole pools people with judges. "
            "Read that of the group 'human', or leave the axis out to make the judges a guide."
        )
        voter = votes.frame["judged_by"].cat.add_categories("human").fillna("human")
        return replace(votes, frame=votes.frame.assign(judged_by=voter))
    sources.judges = judges
    sources.warnings.append(
        f"The verdicts of {listing(judges)}, marked by judged_by, are not pooled with people's "
        "votes. They serve as a guide."
    )
    return people


def _add_judges(sources: Sources, source: Any, spec: Spec) -> None:
    if isinstance(source, JudgeFit):
        sources.fitted.append(source)
        return
    read = source if isinstance(source, Votes) else read_verdicts(source, spec, keep_ids=True)
    sources.inputs += read.inputs
    for name, verdicts in _by_judge(read, source).items():
        if name in sources.judges:
            raise InputError(f"The judge {name!r} is in two sources. Join them, or rename one.")
        sources.judges[name] = verdicts


def _by_judge(verdicts: Votes, source: Any) -> dict[str, Votes]:
    """A judge without a name is called after its file."""
    unnamed, named = split_judges(verdicts)
    if unnamed is not None and named:
        raise InputError(
            f"{len(unnamed):,} of the verdicts given with {option('judges')} have no judge in "
            "judged_by. Fill in the judge's name. If those rows are people's votes, give the "
            "whole file as the votes instead."
        )
    is_file = isinstance(source, str | PathLike)
    return named or {Path(source).name.partition(".")[0] if is_file else "judge": verdicts}


def _refuse_echoes(people: Votes, judges: Mapping[str, Votes]) -> None:
    """One file with both in it is easily read twice by the same column, and would count twice."""
    for name, verdicts in judges.items():
        if len(verdicts.frame) == len(people.frame) and _same_votes(verdicts.frame, people.frame):
            raise InputError(
                f"The verdicts of {name!r} are people's votes again, row for row. Give a table "
                "whose outcome is the judge's."
            )


def _same_votes(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """In any order, where there are too many kinds of row for their tallies to agree by chance."""
    tables = [frame.filter(["item_a", "item_b", "outcome", "count"]) for frame in (one, other)]
    tallies = [table.value_counts().loc[lambda n: n > 0].to_dict() for table in tables]
    if tallies[0] != tallies[1]:
        return False
    return len(tallies[0]) >= _KINDS_BEYOND_CHANCE or np.array_equal(*tables)


def _with_every_id(votes: Votes) -> Votes:
    """An id that no two votes share would be dropped, but a judge's verdict may share it."""
    ids = {kind: as_labels(votes.frame[kind]) for kind in IDS if kind in votes.frame}
    return replace(votes, frame=votes.frame.assign(**ids))


def _prepared(sources: Sources, judge: str, spec: Spec) -> Votes:
    """A judge's verdicts, ready to be fitted with no axes and no periods."""
    verdicts = _with_every_id(sources.judges[judge])
    excluded = _excluded(verdicts.frame["item_a"].cat.categories, spec)
    plain = {"by": (), "within": None, "period": None, "position": False, "clusters": None}
    settings = Spec.parse(plain | {"exclude": {"items": list(excluded)}})
    verdicts = prepare(verdicts, settings, linked=True)
    for entry in verdicts.ledger:
        sources.warnings.append(f"{judge}: {entry.rows:,} {entry.action}: {entry.reason}.")
    return verdicts


def _excluded(items: pd.Index, spec: Spec) -> pd.Index:
    """Those of the items that the spec excludes, however they are spelt."""
    return items[items.map(label_key).isin([label_key(item) for item in spec.exclude.items])]


def _by_dimension(votes: Votes) -> dict[str, pd.DataFrame]:
    return {str(name): rows for name, rows in votes.frame.groupby("dimension", observed=True)}


def _matching_dimension(name: str, n_judged: int, peoples: list[str]) -> str | None:
    """Which of people's dimensions a judge's is, if any. The judge has `n_judged` in all."""
    for other in peoples:
        if label_key(other) == label_key(name):
            return other
    # A file with no column of dimensions has the one called overall, which matches any lone one.
    is_lone = n_judged == len(peoples) == 1 and "overall" in (name, *peoples)
    return peoples[0] if is_lone else None


def _with_attributes(
    counts: Counts, dimension: str, fits: Sequence[JudgeFit], sources: Sources, spec: Spec
) -> Counts:
    voted = pd.Index(counts.items)
    judges = _usable_judges(fits, voted, dimension, sources)
    table = _covariates(voted, dimension, sources, spec)
    items = sorted({*voted, *table.index}.union(*(judge.skills.index for judge in judges)))
    if unvoted := sorted(set(items) - set(voted)):
        sentence = f"{listing(unvoted)} have no votes from people. Their places are predictions."
        sources.warn(dimension, sentence)
    table = table.reindex(items)
    for name in table.select_dtypes("category"):
        table[name] = table[name].cat.remove_unused_categories()
    attributes = Attributes(table, tuple(judge.among(items) for judge in judges))
    return replace(counts.with_items(tuple(items)), attributes=attributes)


def _usable_judges(
    fits: Sequence[JudgeFit], voted: pd.Index, dimension: str, sources: Sources
) -> list[JudgeFit]:
    """Those that saw at least two of people's items, which it takes to learn a slope."""
    usable = []
    for judge in fits:
        skills = judge.skills.set_axis(_respelled(judge.skills.index, voted))
        if skills.index.isin(voted).sum() >= 2:
            usable.append(replace(judge, skills=skills))
        else:
            sources.warn(
                dimension,
                f"{judge.name}'s verdicts are on {listing(skills.index)}, which match fewer than "
                "two of people's items.",
            )
    return usable


def _covariates(voted: pd.Index, dimension: str, sources: Sources, spec: Spec) -> pd.DataFrame:
    """The table of items, in people's spelling and without the items that are excluded."""
    if sources.table is None:
        return pd.DataFrame(index=voted)
    table = sources.table.set_axis(_respelled(sources.table.index, voted)).dropna(how="all")
    table = table.drop(index=_excluded(table.index, spec))
    _refuse_idle_covariates(table[table.index.isin(voted)], dimension, voted)
    if len(lacking := voted[table.reindex(voted).isna().any(axis=1)]):
        sentence = f"{listing(lacking)} lack some covariate, and so get a wider prior."
        sources.warn(dimension, sentence)
    return table


def _in_peoples_spelling(frame: pd.DataFrame, voted: pd.Index) -> pd.DataFrame:
    names = _respelled(frame["item_a"].cat.categories, voted)
    sides = {side: frame[side].cat.rename_categories(names) for side in ("item_a", "item_b")}
    return frame.assign(**sides)


def _respelled(names: pd.Index, voted: pd.Index) -> list[str]:
    """With people's spelling of each item, where only case or spacing differs."""
    spelling = {label_key(item): item for item in voted.difference(names)}
    return [name if name in voted else spelling.pop(label_key(name), name) for name in names]


def _refuse_idle_covariates(table: pd.DataFrame, dimension: str, items: pd.Index) -> None:
    if table.empty:
        raise InputError(
            f"The table of items has no value for any of {listing(items)}. Spell them alike."
        )
    for name, column in table.items():
        if column.nunique() < 2:
            problem = "does not vary over the items that have votes"
        elif column.dtype == "category" and column.nunique() == len(table) > 2:
            problem = "is different for every item, so it cannot be told from the items' skills"
        else:
            continue
        raise InputError(
            f"On {dimension!r}, the item covariate {name!r} {problem}. Name the others with "
            f"{option('item_covariates')}."
        )
