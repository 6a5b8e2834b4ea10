"""What conversations are about and how they went, in labels that join to votes."""

from dataclasses import dataclass
from os import PathLike

import pandas as pd

from humaine.judge.conversations import Conversation, Conversations, read_conversations
from humaine.judge.figures import distributions_figure
from humaine.judge.intervals import share
from humaine.judge.panel import Calls, Models, Panel, Receipt
from humaine.judge.rubric import SCORES, Rubric
from humaine.report.saving import save_figure
from humaine.tables.coded import TEXT

MIXED = "mixed"


@dataclass(frozen=True, eq=False)
class Annotations:
    """The result of `annotate`.

    Attributes
    ----------
    verdicts
        A row per conversation, model and judge: the `status`, and an answer to each question.
    labels
        A row per ``conversation_id``, to join to votes: the mean of each score, and the commonest
        choice, or ``mixed`` where two are level. Empty where no judge answered.
    distributions
        ``question, label, count, share, low, high`` over the verdicts.
    receipt
        What was asked, and its cost.
    """

    verdicts: pd.DataFrame
    labels: pd.DataFrame
    distributions: pd.DataFrame
    receipt: Receipt

    def save(self, folder: str | PathLike[str]) -> None:
        """Write each table as CSV, the figure, and ``run.json``."""
        tables = {name: getattr(self, name) for name in ("verdicts", "labels", "distributions")}
        with self.receipt.saving(folder, **tables) as new:
            save_figure(distributions_figure(self.distributions), new / "distributions")


def annotate(
    conversations: Conversations,
    judges: Models,
    *,
    prompt: str | PathLike[str] | None = None,
    calls: Calls | None = None,
) -> Annotations:
    """Label each conversation's task type and domain, and score it from 1 to 5.

    Parameters
    ----------
    conversations
        Whatever `read_conversations` takes.
    judges
        An `Endpoint`, several, or a dict of them by name.
    prompt
        An edited copy of ``annotate.toml``, whose questions replace the shipped ones.
    calls
        Concurrency, budget and cache.
    """
    rubric = Rubric.load(prompt, "annotate")
    panel = Panel(rubric, judge=judges)
    verdicts = judge_each(panel, rubric, read_conversations(conversations), calls)
    labels = _labels(verdicts, rubric)
    distributions = _distributions(verdicts, rubric)
    return Annotations(verdicts, labels, distributions, panel.receipt("annotate"))


def judge_each(
    panel: Panel, rubric: Rubric, conversations: list[Conversation], calls: Calls | None
) -> pd.DataFrame:
    """Every judge's answers about every conversation, in the order of the conversations."""

    async def verdict(job: tuple[Conversation, str]) -> dict[str, object]:
        conversation, judge = job
        answers = await panel.judge(judge, {"conversation": conversation.messages})
        return {**conversation.names(), "judge": judge, **answers}

    jobs = [(each, judge) for each in conversations for judge in panel.models["judge"]]
    return rubric.table(panel.run(verdict, jobs, calls), "conversation_id", "model", "judge")


def _labels(verdicts: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    labels = verdicts[["conversation_id"]].drop_duplicates(ignore_index=True)
    for name in rubric.named("choice", "yes_no", "score"):
        if rubric.questions[name].kind == "score":
            label = verdicts.groupby("conversation_id")[name].mean().round(2)
        else:
            label = _commonest(verdicts, name)
        labels[name] = labels["conversation_id"].map(label)
    return labels


def _commonest(verdicts: pd.DataFrame, name: str) -> pd.Series:
    counts = verdicts.groupby(["conversation_id", name]).size()
    top = counts[counts == counts.groupby(level=0).transform("max")].index.to_frame(index=False)
    top[name] = top[name].astype(TEXT).mask(top.duplicated("conversation_id", keep=False), MIXED)
    return top.drop_duplicates("conversation_id").set_index("conversation_id")[name]


def _distributions(verdicts: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    answered = verdicts[verdicts["status"] == "ok"]
    clusters = pd.factorize(answered["conversation_id"])[0]
    rows = []
    for name in rubric.named("choice", "yes_no", "score"):
        question = rubric.questions[name]
        for label in question.choices or (SCORES if question.kind == "score" else (False, True)):
            hits = (answered[name] == label).to_numpy(bool)
            rows.append((name, str(label), int(hits.sum()), *share(hits, clusters)[:3]))
    return pd.DataFrame(rows, columns=["question", "label", "count", "share", "low", "high"])
