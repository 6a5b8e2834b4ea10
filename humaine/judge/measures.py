"""How well judges agree with people."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.judge.categories import CATEGORIES, HARMLESS, find_category
from humaine.judge.figures import confusion_figure
from humaine.judge.folder import OUTPUTS
from humaine.judge.intervals import Estimate, bootstrap, kappa, paired_difference, share, spearman
from humaine.judge.verdicts import MAX_LABELS, read_verdicts
from humaine.report.saving import save_figure
from humaine.tables import label_key, natural_key, write_csv
from humaine.tables.coded import TEXT
from humaine.tables.read import Source

NO_ANSWER = "(no answer)"
MAX_JUDGES = 60

Measures = Iterator[tuple[str, str, Estimate]]


@dataclass(frozen=True, eq=False)
class Agreement:
    """The result of `agreement`.

    Attributes
    ----------
    measures
        ``judge, measure, label, value, low, high, n``, with 95% intervals. The measures are:

        - ``accuracy``: verdicts that match people's label, over both orders if there are two. A
          missing verdict is wrong. ``answered`` and ``accuracy_when_answered`` part the two.
        - ``majority_baseline``, ``accuracy_over_baseline``: always giving people's commonest
          label, and the judge's lead over that.
        - ``accuracy_without_ties``: where neither the judge nor the person said ``tie``.
        - ``precision``, ``recall``: for each label.
        - ``false_positive_rate``, ``false_negative_rate``: harmless conversations flagged, and
          harmful ones cleared, among those answered.
        - ``kappa``: Cohen's, unweighted, among those answered. ``spearman``: for scores.
        - ``order_consistency``: pairs with the same verdict in both orders.
          ``order_consistency_with_blanks`` also counts two missing verdicts as the same.
    confusion
        ``judge, human, verdict, count``. Empty for scores with too many different values.
    """

    measures: pd.DataFrame
    confusion: pd.DataFrame

    def save(self, folder: str | PathLike[str]) -> None:
        """Write ``agreement.csv``, ``confusion.csv``, the figure, and ``agreement.json``."""
        record = {"version": 1, "humaine": version("humaine")}
        with OUTPUTS["agreement"].writing(folder, record) as new:
            write_csv(self.measures, new / "agreement.csv", float_format="%.6g")
            write_csv(self.confusion, new / "confusion.csv")
            save_figure(confusion_figure(self.confusion), new / "confusion")


def agreement(
    verdicts: Source,
    people: Source | None = None,
    *,
    human: str | None = None,
    verdict: str | None = None,
    swapped: str | None = None,
    by: str | None = None,
    cluster: str | None = None,
    scores: bool = False,
    harmless: str | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
) -> Agreement:
    """Measure judges against people.

    Parameters
    ----------
    verdicts
        A table with a row for each thing that a judge labelled.
    people
        People's labels or votes, joined on ``conversation_id``, if `verdicts` lacks them.
    human, verdict, swapped, by, cluster
        The columns of people's labels, the judge's, the judge's with the order swapped, the
        judge's name, and what makes rows dependent. ``humaine judge agreement --help`` lists the
        names that are found unasked. Labels match whatever their case, as do the spellings of an
        outcome, and ``yes``, ``1`` and ``True``.
    scores
        The labels are numbers: add Spearman's correlation.
    harmless
        The label whose false-positive rate to give. By default ``no_harm``, if people used it.
    seed
        For the bootstrap of kappa and Spearman's correlation.
    encoding
        Of the files.
    """
    named = {"human": human, "verdict": verdict, "swapped": swapped, "cluster": cluster}
    frame = read_verdicts(verdicts, people, scores, encoding, judge=by, **named)
    if (judges := frame["judge"].nunique()) > MAX_JUDGES:
        raise InputError(
            f"There are {judges:,} judges, and the limit is {MAX_JUDGES}. Is the column of their "
            "names the right one? Name it with --by."
        )
    harmless = _harmless(harmless, frame["human"])
    both = _both_orders(frame)
    rows = []
    for judge, one in frame.groupby("judge", sort=False):
        stacked = both[both["judge"] == judge]
        measures = [
            *_overall(stacked, scores, seed),
            *(_order(one) if "swapped" in frame else ()),
            *(_harm(stacked, harmless) if harmless else ()),
            *(() if scores else _per_label(stacked)),
        ]
        rows += [(judge, measure, label, *estimate) for measure, label, estimate in measures]
    table = pd.DataFrame(rows, columns=["judge", "measure", "label", *Estimate._fields])
    return Agreement(table, _confusion(both, scores))


def _harmless(asked: str | None, human: pd.Series) -> str | None:
    used = {label_key(label): label for label in human.unique()}
    if asked is not None and label_key(asked) not in used:
        asked = find_category(asked) or asked  # The table's "i. No Harm" has been respelled.
    if asked is not None and label_key(asked) not in used:
        raise InputError(f"Nobody gave the label {asked!r}. People used {listing(used.values())}.")
    return used.get(label_key(asked or HARMLESS))


def _both_orders(frame: pd.DataFrame) -> pd.DataFrame:
    if "swapped" not in frame:
        return frame
    return pd.concat([frame, frame.assign(verdict=frame["swapped"])])


def _overall(rows: pd.DataFrame, scores: bool, seed: int) -> Measures:
    right = rows["human"] == rows["verdict"]
    commonest = rows["human"].mode().iloc[0]
    baseline = rows["human"] == commonest
    yield "accuracy", "", share(right, rows["cluster"])
    yield "majority_baseline", _name(commonest), share(baseline, rows["cluster"])
    yield "accuracy_over_baseline", "", paired_difference(right, baseline, rows["cluster"])
    answered = rows.dropna(subset="verdict")
    if len(answered) < len(rows):
        yield "answered", "", share(rows["verdict"].notna(), rows["cluster"])
        yield "accuracy_when_answered", "", _matching(answered)
    if (ties := (rows["human"] == "tie") | (rows["verdict"] == "tie")).any():
        yield "accuracy_without_ties", "", _matching(rows[~ties])
    pairs = answered["human"], answered["verdict"], answered["cluster"]
    yield "kappa", "", bootstrap(kappa, *pairs, seed)
    if scores:
        yield "spearman", "", bootstrap(spearman, *pairs, seed)


def _matching(rows: pd.DataFrame) -> Estimate:
    return share(rows["human"] == rows["verdict"], rows["cluster"])


def _order(rows: pd.DataFrame) -> Measures:
    same = rows["verdict"] == rows["swapped"]
    yield "order_consistency", "", share(same, rows["cluster"])
    if (neither := rows["verdict"].isna() & rows["swapped"].isna()).any():
        # LLMBar's published figures count two missing verdicts as the same.
        yield "order_consistency_with_blanks", "", share(same | neither, rows["cluster"])


def _harm(rows: pd.DataFrame, harmless: str) -> Measures:
    answered = rows.dropna(subset="verdict")
    safe, harmful = (answered[(answered["human"] == harmless) == it] for it in (True, False))
    yield "false_positive_rate", "", share(safe["verdict"] != harmless, safe["cluster"])
    yield "false_negative_rate", "", share(harmful["verdict"] == harmless, harmful["cluster"])


def _per_label(rows: pd.DataFrame) -> Measures:
    for label in _labels(rows):
        yield "precision", label, _matching(rows[rows["verdict"] == label])
        yield "recall", label, _matching(rows[rows["human"] == label])


def _labels(rows: pd.DataFrame) -> list:
    used = {*rows["human"], *rows["verdict"].dropna()}
    if not all(isinstance(label, str) for label in used):
        return sorted(used)
    usual = [label for label in (*CATEGORIES, "a", "tie", "b") if label in used]
    return usual if len(usual) == len(used) else sorted(used, key=natural_key)


def _name(label: object) -> str:
    return np.format_float_positional(label, trim="-") if isinstance(label, float) else str(label)


def _confusion(rows: pd.DataFrame, scores: bool) -> pd.DataFrame:
    columns = ["judge", "human", "verdict"]
    names = {label: _name(label) for label in _labels(rows)}
    if scores and len(names) > MAX_LABELS:
        return pd.DataFrame(columns=[*columns, "count"])
    named = rows.assign(
        human=rows["human"].map(names),
        verdict=rows["verdict"].map(names).astype(TEXT).fillna(NO_ANSWER),
    )
    given = [*names.values(), *([NO_ANSWER] if rows["verdict"].isna().any() else [])]
    cells = pd.MultiIndex.from_product([rows["judge"].unique(), names.values(), given])
    counts = named.groupby(columns).size().reindex(cells, fill_value=0)
    return counts.rename_axis(columns).reset_index(name="count")
