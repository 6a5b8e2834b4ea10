"""Which layout a table has, and which column plays which part."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import column_key, find_column, natural_key, preflib
from humaine.tables.coded import as_labels
from humaine.tables.labels import first_column
from humaine.tables.table import SAMPLE_ROWS, Table, is_matrix

PAIRS = (
    ("item_a", "item_b"), ("model_a", "model_b"), ("left", "right"), ("option_a", "option_b"),
    ("item_1", "item_2"), ("model_1", "model_2"), ("option_1", "option_2"),
    ("player_1", "player_2"), ("player_a", "player_b"),
)  # fmt: skip
_WINNERS = (("winner", "loser"), ("winner_id", "loser_id"))
ITEMS = ("item_a", "item_b", "winner", "loser", "item")  # The parts that hold an item's name.
OUTCOME_NAMES = ("outcome", "winner", "choice", "result", "preference")
RATERS = (
    "rater_id", "rater", "worker", "worker_id", "annotator", "annotator_id", "participant_id",
    "prolific_pid", "judge", "judge_hash",
)  # fmt: skip
IDS = {
    "prompt_id": ("prompt_id", "question_id"),
    "conversation_id": ("conversation_id", "session_id", "evaluation_session_id"),
    "ranking_id": ("ranking_id",),
}
COUNTS = ("wins_a", "ties", "wins_b", "ties_both_bad")
_OTHER_COUNTS = {"ties": ("tie", "draws", "draw"), "ties_both_bad": ("both_bad",)}
ONE_HOT = ("winner_model_a", "winner_tie", "winner_model_b")
# Of these, the first that a table has is taken.
_OPTIONAL = {
    "dimension": ("dimension", "metric"),
    "weight": ("weight",),
    "count": ("count",),
    "simulated": ("simulated",),
    "both_orders": ("both_orders",),
    "time": ("time", "timestamp", "tstamp", "recorded_date", "end_date"),
    "seconds": ("seconds",),
}
PARTS = ("item_a", "item_b", "outcome", "winner", "loser", "rater_id", *COUNTS, *_OPTIONAL)

# These play a part only in a table that needs them to. In any other they are ordinary columns.
_TEAMS = (("home_team", "away_team"), ("home", "away"), ("team_a", "team_b"), ("team_1", "team_2"))
_WINS = (("a_wins", "b_wins"), ("wins_1", "wins_2"), ("win_1", "win_2"), ("wins", "losses"))
TALLIES = ("count", "wins_a", *(names[0] for names in _WINS))
_SCORES = [
    (form.format(word, a), form.format(word, b))
    for word in ("score", "goals", "points")
    for a, b in (("a", "b"), ("1", "2"), ("home", "away"))
    for form in ("{0}_{1}", "{1}_{0}")
]
_LONG = {"item": ("item", "model"), "rank": ("rank", "place", "position")}
# These may be ranks, or slots on a screen. Beside them, a column of these names may be the result.
PLACES_OR_SLOTS = ("place", "position")
RESULTS = (
    *OUTCOME_NAMES, "response", "answer", "chosen", "selected", "picked", "best", "worst", "score",
    "rating", "value", "vote", "liking", "stars", "mark", "grade", "pick", "selection", "ranking",
    "judgment", "judgement", "clicked", "best_worst",
)  # fmt: skip
_PICKS = {"best": ("best", "most"), "worst": ("worst", "least")}
OF_SETS = ("block", "set", "set_id", "task", "task_id", "trial", "trial_id", "question")
SET_ITEM = "item of the set"  # With a number, a column that the spec's `sets` fills.
_SLOT = re.compile(r"(?:item|option|alternative|model)([0-9]+)")
_ORDINALS = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
]  # fmt: skip
_PLACE = re.compile(
    rf"(?:rank|place|choice)([0-9]+)|(?:([0-9]+)(?:st|nd|rd|th)|({'|'.join(_ORDINALS)}))(?:place|choice)?"
)
SPARE = (
    *(
        name
        for names in (*_TEAMS, *_WINS, *_SCORES, *_LONG.values(), *_PICKS.values(), *IDS.values())
        for name in names
    ),
    *("grade", "judged_by"),
)

# What HUMAINE's file and Prolific's export call the paper's axes.
AXIS_NAMES = {
    "ethnic_group": "ethnicity",
    "ethnicity_simplified": "ethnicity",
    "political_affiliation": "politics",
    "country_of_residence": "country",
    "education_level": "education",
}
_HUMAINE = (
    "model_a", "model_b", "metric", "choice", "age", "ethnic_group", "political_affiliation",
    "country_of_residence",
)  # fmt: skip

# Names that mark a header row, and that are always read.
VOCABULARY = (
    *(name for names in (*PAIRS, *_WINNERS, *_OTHER_COUNTS.values()) for name in names),
    *(*OUTCOME_NAMES, *RATERS, *COUNTS, *ONE_HOT, *_HUMAINE),
    *("dimension", "weight", "count", "simulated", "both_orders", "response_id", "status"),
)
TIME_TAKEN = "time_taken"  # A rater's seconds over a whole submission, as Prolific gives them.
MAY_VARY = ("time", "seconds", "date", "dimension")  # A ranking takes these from its first row.
TIMING = (*_OPTIONAL["time"], "date", "seconds")

RANKED = ("rankings", "places", "ranks", "scores", "best-worst")
_SOURCES = {
    "one-hot": "LMArena on Kaggle",
    "winners": "winner and loser",
    "questions": "Qualtrics",
    "matrix": "matrix of wins",
    "places": "rankings, a column for each place",
    "ranks": "rankings",
    "scores": "rankings from scores",
    ("itema", "outcome"): "canonical",
    ("modela", "winner"): "LMArena",
    ("left", "winner"): "evalica",
}
_ACCEPTED = (
    "If the file has another layout, docs/formats.md lists those that can be read: pairs with an "
    "outcome, a grade, two scores or counts of wins; winners and losers; a matrix of wins; "
    "rankings; best-worst answers; and surveys, with the settings wide, questions, places, ranks, "
    "scores or shown."
)
Columns = dict[str, str]


@dataclass(frozen=True)
class Layout:
    """How a table holds its votes.

    Attributes
    ----------
    source
        The format, as users know it.
    shape
        How its values are read.
    columns
        The column of each part, such as ``item_a`` or ``rater_id``.
    series
        Columns that are alike: one for each question, place or item.
    shown
        The columns that say which items a row showed, where those are more than a pair.
    """

    source: str
    shape: str
    columns: Columns
    series: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()

    @property
    def used(self) -> tuple[str, ...]:
        return (*self.columns.values(), *self.series, *self.shown)

    @property
    def is_long(self) -> bool:
        """Whether a ranking has a row for each of its items."""
        return "item" in self.columns

    @property
    def lists_places(self) -> bool:
        """Whether a ranking is a list of items, from the best down."""
        return self.shape == "places" or self.source == preflib.PLATFORM

    @property
    def may_leave_out(self) -> bool:
        """Whether a ranking can lack an item without saying if it was seen."""
        return self.lists_places or (self.shape == "ranks" and not (self.is_long or self.shown))


def recognise(table: Table, mapped: Columns, spec: Spec) -> Layout:
    """The layout of a table. What is `mapped` wins; two ways to read a table are refused."""
    parts = {part: column for part, column in mapped.items() if part in PARTS}
    shown = _shown(table, mapped, spec)
    shape, columns, series = (
        _named_series(table, mapped, spec, bool(shown))
        or (shown and _picks_from_shown(table, mapped))
        or _shape(table, mapped, spec)
    )
    source = table.platform or _source(table.header, shape, columns, parts)
    shown = shown if shape in ("ranks", "scores", "best-worst") else ()
    taken = {*columns.values(), *parts.values(), *series, *shown, mapped.get("judged_by")}
    free = [column for column in table.header if column not in taken]
    # Beside the project's own columns, another tool's name may well mean something else.
    own = source == "canonical" or ("grade" in columns and find_column(table.header, "item_a"))
    idle = {"counts": "count", "wide": "dimension", "questions": "dimension"}.get(shape)
    for part, names in _OPTIONAL.items():
        if part != idle:
            found = _present(free, names[:1] if own and part == "dimension" else names)
            columns[part] = mapped.get(part, found[0] if found else "")
    if "rater_id" in mapped:
        columns["rater_id"] = mapped["rater_id"]
    else:
        raters = _present(free, RATERS[:-2] if own else RATERS)
        if not raters and (shape == "questions" or _is_qualtrics(table)):
            raters = _present(free, ["response_id"])
        columns["rater_id"] = _one(table, "rater_id", raters)
    columns = {
        part: column for part, column in columns.items() if column and mapped.get(part) != ""
    }
    return Layout(source, shape, columns, series, shown)


def require_column(header: Sequence[str], column: str, name: str, setting: str) -> str:
    """The spelling that the header has for a column which the spec names."""
    if found := find_column(header, column):
        return found
    raise InputError(
        f"{name} has no column {column!r}, which the spec names under {setting}. "
        f"Its columns are {listing(filter(None, header), 20)}."
    )


def place_number(name: str) -> int | None:
    """The place that a column such as ``second``, ``2nd`` or ``rank_2`` stands for."""
    if not (found := _PLACE.fullmatch(column_key(name))):
        return None
    return _ORDINALS.index(found[3]) + 1 if found[3] else int(found[1] or found[2])


def slot_number(name: str) -> int | None:
    """The number of a column such as ``item_3`` or ``option_3``."""
    found = _SLOT.fullmatch(column_key(name))
    return int(found[1]) if found else None


Found = tuple[str, Columns, tuple[str, ...]]


def _shown(table: Table, mapped: Columns, spec: Spec) -> tuple[str, ...]:
    """The columns of the items shown: the spec's, or ``item_1`` to ``item_k`` beside ``best``."""
    if spec.sets:
        return tuple(name for name in table.header if name.startswith(SET_ITEM))
    if spec.shown or "best" not in _picks(table, mapped):
        return _series(table, spec, "shown")
    slots = sorted(filter(slot_number, table.frame), key=lambda name: slot_number(name) or 0)
    complete = list(map(slot_number, slots)) == [*range(1, max(len(slots), 3) + 1)]
    return tuple(slots) if complete else ()


def _picks(table: Table, mapped: Columns) -> Columns:
    """The columns that hold the best item and the worst, as far as the table has them."""
    found = {end: mapped.get(end, _first(table, names)) for end, names in _PICKS.items()}
    return {end: column for end, column in found.items() if column}


def _outcome(table: Table, mapped: Columns) -> str:
    if "outcome" in mapped:
        return mapped["outcome"]
    return _one(table, "outcome", _present(table.header, OUTCOME_NAMES))


def _picks_from_shown(table: Table, mapped: Columns) -> Found:
    if picks := _picks(table, mapped):
        return "best-worst", picks, ()
    if chosen := _outcome(table, mapped):
        return "best-worst", {"best": chosen}, ()
    raise InputError(
        f"The spec says which items the rows of {table.name} show, but not where the answer is. "
        "If raters ranked or scored the items, name a column for each item under ranks or scores. "
        'If they picked the best, name its column, as [columns] best = "...", and do the same for '
        "worst if they picked that too."
    )


def _named_series(table: Table, mapped: Columns, spec: Spec, shown: bool) -> Found | None:
    """The shapes without two columns of items, which a setting names."""
    for setting in ("questions", "places", "ranks", "scores"):
        if series := _series(table, spec, setting):
            if setting in ("questions", "places") or len(series) > 1 or shown:
                return setting, {}, series
            if not (item := mapped.get("item") or _first(table, _LONG["item"])):
                raise _missing(table, "item")
            return setting, {"item": item, "rank": series[0]}, ()
    return None


def _series(table: Table, spec: Spec, setting: str) -> tuple[str, ...]:
    """A setting's columns, unless the table has none of them: then it may be for another file."""
    names = getattr(spec, setting)
    if not _present(table.header, names):
        return ()
    return tuple(require_column(table.header, name, table.name, setting) for name in names)


def _shape(table: Table, mapped: Columns, spec: Spec) -> Found:
    named = {part: find_column(table.header, part) for part in PARTS} | mapped
    known = {part: column for part, column in named.items() if column}
    pair = _pair(table, known)
    if mapped.get("loser") or not (pair or "item_a" in known):
        found = [known.get(part, "") for part in _WINNERS[0]]
        if winners := found if all(found) else _both(table.header, _WINNERS[1:]):
            return "winners", dict(zip(_WINNERS[0], winners, strict=True)), ()
        if "loser" in known and not _is_matrix(table):
            raise _missing(table, "winner")
        pair = _both(table.frame, _TEAMS)
        if not pair:
            return _without_pairs(table, known, mapped)
    if not pair:
        raise _missing(table, "item_b")
    items = dict(zip(PAIRS[0], pair, strict=True))
    if series := _series(table, spec, "wide"):
        return "wide", items, series
    shape, columns = _results(table, known, mapped, spec)
    return shape, items | columns, ()


def _pair(table: Table, known: Columns) -> list[str]:
    if "item_a" in known and "item_b" in known:
        return [known["item_a"], known["item_b"]]
    pairs = {found[0]: found for pair in PAIRS if (found := _both(table.header, [pair]))}
    return pairs.get(_one(table, "item_a", [*pairs]), [])


def _results(table: Table, known: Columns, mapped: Columns, spec: Spec) -> tuple[str, Columns]:
    """The shape of a table with two items in a row, and the columns that say which won."""
    counts = {
        p: found[0]
        for p, names in _OTHER_COUNTS.items()
        if (found := _present(table.header, names))
    }
    counts |= (given := {part: known[part] for part in COUNTS if part in known})
    wins = "wins_a" in given or "wins_b" in given
    if not mapped.get("outcome") and (mapped.get("wins_a") or ("outcome" not in known and wins)):
        if lacking := [part for part in ("wins_a", "wins_b") if part not in counts]:
            raise _missing(table, lacking[0])
        return "counts", counts
    scores = [mapped.get(part, "") for part in _SCORES[0]]
    # Beside a result, they may have been named only to be a covariate.
    if (
        all(scores)
        and not mapped.get("outcome")
        and not {"score", *_SCORES[0]} & {*spec.covariates}
    ):
        return "two scores", dict(zip(_SCORES[0], scores, strict=True))
    others = dict.fromkeys(
        filter(None, [known.get("winner"), *_present(table.header, OUTCOME_NAMES)])
    )
    outcome = known.get("outcome", "")
    if not outcome and "outcome" not in mapped:
        outcome = _one(table, "outcome", [*others])
    grade = mapped.get("grade", _first(table, ["grade"]))
    if outcome:
        graded = grade and (spec.grades or _take_turns(table, outcome, grade))
        return "votes", {"outcome": outcome, "grade": grade if graded else ""}
    if len(one_hot := _present(table.header, ONE_HOT)) == len(ONE_HOT):
        return "one-hot", dict(zip(ONE_HOT, one_hot, strict=True))
    if grade:
        return "grades", {"grade": grade}
    if scores := scores if all(scores) else _both(table.frame, _SCORES):
        return "two scores", dict(zip(_SCORES[0], scores, strict=True))
    if found := _both(table.frame, _WINS):
        return "counts", counts | {"wins_a": found[0], "wins_b": found[1]}
    raise _missing(table, "outcome")


def _take_turns(table: Table, outcome: str, grade: str) -> bool:
    """Whether grades stand only where outcomes are empty, as a rater's attribute would not."""
    graded, decided = (~as_labels(table.frame[name]).isna() for name in (grade, outcome))
    return bool(graded.any() and not (graded & decided).any())


def _is_matrix(table: Table) -> bool:
    names = table.frame.columns
    return len(names) > 0 and is_matrix(names[1:], table.frame.iloc[:SAMPLE_ROWS, 0].dropna())


def _without_pairs(table: Table, known: Columns, mapped: Columns) -> Found:
    frame = table.frame
    if _is_matrix(table):
        return "matrix", {}, tuple(frame)
    long = {part: known.get(part) or _first(table, names) for part, names in _LONG.items()}
    if long["item"] and (marks := _marks_of_items(table, long["rank"], mapped)):
        return "best-worst", {"item": long["item"], **marks, **_set_column(table, mapped)}, ()
    if all(long.values()):
        return "rankings", long, ()
    places = sorted(filter(place_number, frame), key=lambda name: place_number(name) or 0)
    # Columns called first and second are more often the two items of a vote.
    if list(map(place_number, places)) == [*range(1, max(len(places), 3) + 1)]:
        _refuse_numbers_as_places(table, places)
        return "places", {}, tuple(places)
    if _is_qualtrics(table):
        raise InputError(
            f"{table.name} looks like a Qualtrics export. Say in the spec which pair each question "
            'shows, as in [questions] Q1 = { a = "first item", b = "second item" }. For a question '
            'that ranks items, name its columns, as in ranks = ["Q1_1", "Q1_2", "Q1_3"].'
        )
    raise _missing(table, "item_a")


def _is_qualtrics(table: Table) -> bool:
    return len(_present(table.header, ("response_id", "status"))) == 2


def _marks_of_items(table: Table, rank: str, mapped: Columns) -> Columns:
    """With a row for each item, the columns that mark the best and the worst, if they are meant."""
    told = any(mapped.get(part) for part in ("outcome", *_PICKS))
    if rank and not told and (mapped.get("rank") or not find_column(PLACES_OR_SLOTS, rank)):
        return {}
    if not mapped.get("outcome") and (picks := _picks(table, mapped)):
        return picks if told or not rank or len(picks) == 2 else {}
    if rank and not told:  # Only the words themselves show that a position is a mere slot.
        worded = [name for name in _present(table.frame, RESULTS) if _says_both_ends(table, name)]
        return {"outcome": worded[0]} if worded else {}
    outcome = _outcome(table, mapped)
    return {"outcome": outcome} if outcome else {}


def _says_both_ends(table: Table, column: str) -> bool:
    labels = as_labels(table.frame[column].head(SAMPLE_ROWS)).categories
    return all(_present(labels, words) for words in _PICKS.values())


def _set_column(table: Table, mapped: Columns) -> Columns:
    """What tells a rater's sets apart, unless an id does."""
    if "ranking_id" in mapped or _present(table.header, ("ranking_id", *IDS["prompt_id"])):
        return {}
    found = [name for name in _present(table.frame, OF_SETS) if name not in mapped.values()]
    return {"ranking_id": _one(table, "ranking_id", found)}


def _refuse_numbers_as_places(table: Table, places: list[str]) -> None:
    labels = {label for name in places for label in as_labels(table.frame[name]).categories}
    if labels and labels <= set(map(str, range(len(places) + 1))):
        raise InputError(
            f"In {table.name}, the numbers {listing(sorted(labels, key=natural_key))} could be the "
            "item in each place, or the rank of each item. If the first column says which item "
            f"came first, put places = {places} in the spec. If it gives the rank of the first "
            f"item, put ranks = {places} there."
        )


def _present(header: Iterable[str], names: Iterable[str]) -> list[str]:
    spelling = {column_key(column): column for column in header}
    return [spelling[key] for key in map(column_key, names) if key in spelling]


def _first(table: Table, names: Sequence[str]) -> str:
    return first_column(table.frame, names) or ""


def _both(header: Iterable[str], pairs: Iterable[Sequence[str]]) -> list[str]:
    """The first of the pairs of names that the header has."""
    return next((found for pair in pairs if len(found := _present(header, pair)) == 2), [])


def _one(table: Table, part: str, columns: Sequence[str]) -> str:
    """The only column that could play a part, or the one that is named for it."""
    if len(columns) > 1 and (part != "rater_id" or column_key(columns[0]) != "raterid"):
        raise InputError(
            f"{table.name} has several columns that could be {part}: {listing(columns)}. "
            f'Name the right one in the spec, as [columns] {part} = "...".'
        )
    return columns[0] if columns else ""


def _source(header: Sequence[str], shape: str, columns: Columns, mapped: Columns) -> str:
    if shape != "votes":
        return _SOURCES.get(shape, shape)
    if len(_present(header, _HUMAINE)) == len(_HUMAINE):
        return "HUMAINE"
    keys = (column_key(columns["item_a"]), column_key(columns["outcome"]))
    return _SOURCES.get(keys, "mapped in the spec" if mapped else "two items and an outcome")


def _missing(table: Table, part: str) -> InputError:
    several = ', or as ["...", "..."] if several columns make up a name' if "item" in part else ""
    return InputError(
        f"{table.name} has no column {part!r}. Its columns are "
        f"{listing(filter(None, table.header), 20)}. Rename the right one, or name it in the spec "
        f'as [columns] {part} = "..."{several}. {_ACCEPTED}'
    )
