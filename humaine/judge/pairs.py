"""A judge's votes on pairs of conversations, asked in both orders."""

import warnings
from dataclasses import dataclass
from itertools import combinations
from os import PathLike

import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing
from humaine.judge.conversations import Conversation, Conversations, read_conversations
from humaine.judge.panel import Calls, Models, Panel, Receipt, check_size
from humaine.judge.rubric import Rubric
from humaine.tables.coded import TEXT

_AS_SHOWN = {"first": "a", "second": "b", "tie": "tie"}
_SWAPPED = {"first": "b", "second": "a", "tie": "tie"}


@dataclass(frozen=True, eq=False)
class PairVerdicts:
    """The result of `judge_pairs`.

    Attributes
    ----------
    verdicts
        A row per pair, judge and dimension. `verdict` had ``item_a`` shown first, and
        `verdict_swapped` had it second. In both, ``a`` means that ``item_a`` won.
    votes
        Votes for `humaine.fit`. Two verdicts that differ are a tie, and a pair that lacks either
        has no vote. `judged_by` is the judge's name, and `prompt_id` the task. The task is also
        the rater, since votes on one are not independent. `both_orders` tells a fit that they
        have no side.
    receipt
        What was asked, and its cost.
    """

    verdicts: pd.DataFrame
    votes: pd.DataFrame
    receipt: Receipt

    def save(self, folder: str | PathLike[str]) -> None:
        """Write each table as CSV, and ``run.json``."""
        self.receipt.save(folder, verdicts=self.verdicts, votes=self.votes)


def judge_pairs(
    conversations: Conversations,
    judges: Models,
    *,
    prompt: str | PathLike[str] | None = None,
    calls: Calls | None = None,
) -> PairVerdicts:
    """Have each judge compare every two models that share a ``conversation_id``, in both orders.

    The parameters are those of `annotate`.
    """
    rubric = Rubric.load(prompt, "pairs")
    for dimension in rubric.named("choice") or ["overall"]:
        rubric.require(dimension, _AS_SHOWN)
    others = rubric.named("text", "score", "yes_no")
    if taken := sorted({"verdict", "verdict_swapped", "status_swapped"}.intersection(others)):
        raise InputError(f"The output has a column {taken[0]!r} already. Rename that question.")
    panel = Panel(rubric, judge=judges)

    async def compare(job: tuple[Conversation, Conversation, str]) -> list[dict[str, object]]:
        a, b, judge = job
        shown = await panel.judge(judge, {"first": a.messages, "second": b.messages})
        swapped = await panel.judge(judge, {"first": b.messages, "second": a.messages})
        pair = {"conversation_id": a.id, "item_a": a.model, "item_b": b.model, "judge": judge}
        notes = {name: shown.get(name) for name in others}
        return [
            {
                **pair,
                "dimension": dimension,
                "verdict": _AS_SHOWN.get(shown.get(dimension, "")),
                "verdict_swapped": _SWAPPED.get(swapped.get(dimension, "")),
                "status": shown["status"],
                "status_swapped": swapped["status"],
                **notes,
            }
            for dimension in rubric.named("choice")
        ]

    pairs = _pairs(read_conversations(conversations))
    jobs = [(a, b, judge) for a, b in pairs for judge in panel.models["judge"]]
    rows = [row for rows in panel.run(compare, jobs, calls, calls_per_job=2) for row in rows]
    verdicts = pd.DataFrame(rows).astype({"verdict": TEXT, "verdict_swapped": TEXT})
    return PairVerdicts(verdicts, _votes(verdicts), panel.receipt("pairs"))


def _settled(verdict: pd.Series, swapped: pd.Series) -> pd.Series:
    """One outcome from both orders: a tie if they differ, and missing if either is."""
    return verdict.where(verdict == swapped, "tie").where(verdict.notna() & swapped.notna())


def _pairs(conversations: list[Conversation]) -> list[tuple[Conversation, Conversation]]:
    groups: dict[str, list[Conversation]] = {}
    for each in conversations:
        if not each.model:
            raise InputError(f"Conversation {each.id!r} has no model. Votes need a 'model' column.")
        groups.setdefault(each.id, []).append(each)
    alone = [name for name, group in groups.items() if len(group) == 1]
    if len(alone) == len(groups):
        raise InputError(
            "There is no pair to compare. Give the same conversation_id to the conversations of "
            "different models on one task."
        )
    if alone:
        text = f"Conversations left out for having one model: {len(alone):,} ({listing(alone, 3)})."
        warnings.warn(text, HumaineWarning, stacklevel=3)
    check_size(sum(len(group) * (len(group) - 1) for group in groups.values()))
    return [pair for group in groups.values() for pair in combinations(group, 2)]


def _votes(verdicts: pd.DataFrame) -> pd.DataFrame:
    votes = verdicts[["item_a", "item_b", "dimension"]].assign(
        outcome=_settled(verdicts["verdict"], verdicts["verdict_swapped"]),
        rater_id=verdicts["conversation_id"],
        conversation_id=verdicts["conversation_id"],
        judged_by=verdicts["judge"],
        prompt_id=verdicts["conversation_id"],
        both_orders=True,
    )
    return votes.dropna(subset="outcome", ignore_index=True)
