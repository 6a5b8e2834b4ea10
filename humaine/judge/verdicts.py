"""Tables of verdicts and of people's labels to one table: judge, human, verdict, cluster."""

import re
import warnings
from collections.abc import Iterable

import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing
from humaine.judge.categories import HARMLESS, find_category
from humaine.judge.conversations import first_column, read_rows
from humaine.tables import find_column, label_key, read_table, to_numbers
from humaine.tables.coded import TEXT
from humaine.tables.labels import first_spellings
from humaine.tables.read import Source
from humaine.votes import read_votes
from humaine.votes.outcomes import find_outcome
from humaine.votes.shapes import TRUTH

MAX_LABELS = 60

_USUAL = {
    "human": ("human", "human_winner", "Category_Final"),
    "verdict": ("verdict", "gpt4_winner", "category"),
    "swapped": ("verdict_swapped",),
    "judge": ("judge",),
    "cluster": ("question_id", "conversation_id", "pair"),
}
_IDS = ("case", "conversation_id", "model", "dimension")
_TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average"}


def read_verdicts(
    source: Source, people: Source | None, scores: bool, encoding: str, **named: str | None
) -> pd.DataFrame:
    """The columns judge, cluster, human, verdict and perhaps swapped, with labels spelled alike.

    `named` gives the source's name for any of them. Rows without a person's label are left out.
    """
    expect = [*filter(None, named.values()), *(n for names in _USUAL.values() for n in names)]
    table = read_table(source, encoding=encoding, expect=expect)
    if scores:
        _refuse_a_total(table)
    roles = [role for role in _USUAL if role != "human" or people is None]
    columns = {role: _column(table, role, named.get(role)) for role in roles}
    if people is not None:
        candidates = [*_USUAL["human"], str(columns["verdict"])]
        table = _with_people(table, people, named.get("human"), candidates, encoding)
        columns["human"] = "human"
    frame = pd.DataFrame({role: table[name] for role, name in columns.items() if name})
    frame["judge"] = _spelled_once(frame["judge"]) if "judge" in frame else columns["verdict"]
    if (name := find_column(table, "dimension")) and table[name].nunique() > 1:
        frame["judge"] = frame["judge"].astype(TEXT) + ", " + table[name].astype(TEXT).fillna("")
    frame["cluster"] = _clusters(frame)
    frame = _labelled(frame)
    labels = [role for role in ("human", "verdict", "swapped") if role in frame]
    if scores:
        for role in labels:
            frame[role] = to_numbers(frame[role], f"{role} score", missing=float("nan"))
        return frame
    spelling = _spellings(pd.unique(frame[labels].stack().dropna().to_numpy()))
    frame[labels] = frame[labels].map(spelling.get).astype(TEXT)
    _check_labels(set(frame["human"]), set(frame["verdict"].dropna()))
    return frame


def _column(table: pd.DataFrame, role: str, name: str | None) -> str | None:
    found = first_column(table, [name] if name else _USUAL[role])
    if found is None and (name or role in ("human", "verdict")):
        wanted = repr(name) if name else f"of {role} labels"
        flag = "by" if role == "judge" else role
        also = ", or their file with --people" if role == "human" else ""
        raise InputError(
            f"There is no column {wanted} among {listing(table, 20)}. Name it with --{flag}{also}."
        )
    return found


def _refuse_a_total(table: pd.DataFrame) -> None:
    """A spreadsheet's last line would pass for one more pair of scores."""
    for where, row in read_rows(table.tail(1)):
        if named := [cell for cell in row.values() if label_key(cell) in _TOTALS]:
            raise InputError(f"{where} is called {named[0]!r}, so it is not a verdict. Remove it.")


def _spelled_once(judges: pd.Series) -> pd.Series:
    names = judges.astype(TEXT).fillna("unnamed")
    return names.map(first_spellings(names.unique()))


def _with_people(
    table: pd.DataFrame, people: Source, name: str | None, candidates: list[str], encoding: str
) -> pd.DataFrame:
    if {"item_a", "item_b", "conversation_id"} <= set(table) and name is None:
        theirs = _peoples_votes(people, encoding)
        keys = ["conversation_id", "item_a", "item_b", "dimension"]
        keys = keys if "dimension" in table else keys[:3]
        if "dimension" in table and set(theirs["dimension"]).isdisjoint(table["dimension"]):
            raise InputError(
                f"People voted on {listing(theirs['dimension'].unique())}, and the judges on "
                f"{listing(table['dimension'].unique())}. Use one name in both: a judge's "
                "dimensions are the questions of its prompt file."
            )
    else:
        theirs = read_table(people, encoding=encoding, expect=(*_IDS, *candidates))
        if source := find_column(theirs, "source"):  # `read_review` also fills in for the judges.
            theirs = theirs[theirs[source] != "judges"]
        label = _column(theirs, "human", name or first_column(theirs, candidates))
        ids = {key: (find_column(table, key), find_column(theirs, key)) for key in _IDS}
        shared = {mine: other for mine, other in ids.values() if mine and other}
        if not (keys := [*shared]) or not (all(ids["case"]) or all(ids["conversation_id"])):
            raise InputError("To be joined, both tables need a column 'conversation_id'.")
        theirs = pd.DataFrame({key: theirs[shared[key]] for key in keys} | {"human": theirs[label]})
    mine = table.drop(columns="human", errors="ignore").astype(dict.fromkeys(keys, TEXT))
    theirs = theirs[[*keys, "human"]].astype(dict.fromkeys(keys, TEXT))
    # Before pandas 3.1, a join on an index fails where one of several keys is empty.
    joined = mine.reset_index(names="_row").merge(theirs, how="left", on=keys)
    return joined.set_index("_row").rename_axis(table.index.name)


def _peoples_votes(source: Source, encoding: str) -> pd.DataFrame:
    """People's votes both ways round, so that each matches whichever way the judge had it."""
    votes = read_votes(source, encoding=encoding).frame
    if (identity := first_column(votes, ("conversation_id", "id", "question_id"))) is None:
        raise InputError("To be joined to verdicts, people's votes need a 'conversation_id'.")
    if (votes["count"] > 1).any():
        raise InputError("People's votes come as counts. To be joined, each needs its own row.")
    votes = votes.assign(conversation_id=votes[identity], human=votes["outcome"])
    votes = votes[["conversation_id", "item_a", "item_b", "dimension", "human"]].astype(TEXT)
    flipped = votes.rename(columns={"item_a": "item_b", "item_b": "item_a"})
    flipped["human"] = flipped["human"].map({"a": "b", "b": "a", "tie": "tie"})
    return pd.concat([votes, flipped])


def _clusters(frame: pd.DataFrame) -> pd.Series:
    """Cluster numbers. A row without a cluster is its own."""
    own = pd.Series(range(len(frame)), frame.index)
    if "cluster" not in frame:
        return own
    codes = pd.factorize(frame["cluster"])[0]
    return own.where(codes < 0, codes + len(frame))


def _labelled(frame: pd.DataFrame) -> pd.DataFrame:
    unlabelled = int(frame["human"].isna().sum())
    if unlabelled == len(frame):
        raise InputError("No verdict has a person's label to compare it with. Check the ids.")
    if unlabelled:
        warnings.warn(
            f"Verdicts left out for having no person's label: {unlabelled:,} of {len(frame):,}. "
            "Unless the rest are a random sample, the figures do not hold for the whole.",
            HumaineWarning,
            stacklevel=4,
        )
    return frame.dropna(subset="human")


def _spellings(labels: Iterable[object]) -> dict[object, str]:
    """One spelling for each label. pandas writes 1 as 1.0 in a column with gaps."""
    texts = {label: re.sub(r"^(-?\d+)[.,]0+$", r"\1", str(label)) for label in labels}
    categories = {label: find_category(text) for label, text in texts.items()}
    if HARMLESS in categories.values() or all(categories.values()):
        texts = {label: categories[label] or text for label, text in texts.items()}
    keys = set(map(label_key, texts.values()))
    outcomes = {label: find_outcome(text) or "" for label, text in texts.items()}
    if all(outcomes.values()) and not keys <= {"left", "right"}:  # Those alone may be politics.
        return {label: outcome.replace("both_bad", "tie") for label, outcome in outcomes.items()}
    if keys <= TRUTH.keys() and keys & {"true", "false"}:  # As a yes_no answer is saved.
        return {label: str(bool(TRUTH[label_key(text)])) for label, text in texts.items()}
    first = first_spellings(["tie", *texts.values()])
    return {label: first[text] for label, text in texts.items()}


def _check_labels(human: set[str], judged: set[str]) -> None:
    if len(human | judged) > MAX_LABELS:
        raise InputError(
            f"There are {len(human | judged):,} different labels, and the limit is {MAX_LABELS}. "
            "Check the columns or, if these are scores, add --scores."
        )
    known = all(map(find_category, human | judged)) or (human | judged) <= {"a", "b", "tie"}
    if judged and human.isdisjoint(judged) and not known:
        raise InputError(
            f"People's labels ({listing(sorted(human))}) and the judges' "
            f"({listing(sorted(judged))}) have none in common. Spell them alike."
        )
