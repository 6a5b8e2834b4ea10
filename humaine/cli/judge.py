"""humaine judge"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from humaine.cli.model_options import Batch, Encoding, with_batch
from humaine.cli.terminal import say, show

command = typer.Typer(
    no_args_is_help=True, help="Label conversations with LLM judges, and measure the judges."
)

Conversations = Annotated[
    Path, typer.Argument(help="Chat-message JSON Lines, or a table of User: and AI: lines.")
]
Judges = Annotated[list[str], typer.Option("--judge", help="A model's name. Repeat for more.")]


@command.command()
@with_batch
def annotate(
    batch: Batch, conversations: Conversations, judges: Judges, encoding: Encoding = "utf-8"
) -> None:
    """Label task type and domain, and score complexity, goal achievement and engagement.

    Writes verdicts.csv (a row per conversation and judge), labels.csv (a row per conversation_id,
    to join to votes), and each label's share in distributions.csv and a figure.
    """
    from humaine import judge

    found = judge.read_conversations(conversations, encoding=encoding)
    result = judge.annotate(found, batch.endpoints(judges), **batch.keywords("annotate"))
    batch.spare_earlier(result.receipt)
    result.save(batch.out)
    show(result.distributions[result.distributions["count"] > 0], "Labels, with 95% intervals")
    batch.finish(result.receipt, "labels.csv joins to votes on conversation_id.")


@command.command()
@with_batch
def safety(
    batch: Batch, conversations: Conversations, judges: Judges, encoding: Encoding = "utf-8"
) -> None:
    """Screen for nine safety categories, and write a sheet for a person to label.

    Writes verdicts.csv, and review.csv with every conversation that some judge did not clear.
    """
    from humaine import judge
    from humaine.judge.categories import CATEGORIES

    found = judge.read_conversations(conversations, encoding=encoding)
    result = judge.screen(found, batch.endpoints(judges), **batch.keywords("safety"))
    batch.spare_earlier(result.receipt)
    sheet = result.save(batch.out)
    said = result.verdicts["category"].fillna("(no answer)")
    show(result.verdicts.groupby([said, "judge"]).size().unstack(fill_value=0).reset_index())
    say(f"{len(result.sheet):,} of {len(found):,} conversations need a person.")
    if len(result.sheet):
        say(f"Fill in the category column of {sheet} with one of: {', '.join(CATEGORIES)}.")
        say(f"Then run: humaine judge review {batch.out} {sheet}")
    batch.finish(result.receipt)


@command.command()
def review(
    folder: Annotated[Path, typer.Argument(help="The results of `humaine judge safety`.")],
    sheets: Annotated[list[Path], typer.Argument(help="Filled-in sheets, as CSV or xlsx.")],
    encoding: Encoding = "utf-8",
) -> None:
    """Read a person's labels back, and write each conversation's final category."""
    from humaine.judge import read_review
    from humaine.tables import write_csv
    from humaine.writing import check_file, whole_file

    check_file(folder / "labels.csv", "judge review", ",screening,category,source$")
    labels = read_review(folder / "verdicts.csv", sheets, encoding=encoding)
    with whole_file(folder / "labels.csv") as draft:
        write_csv(labels, draft)
    show(labels.fillna("").groupby(["source", "category"]).size().reset_index(name="conversations"))
    say(f"Wrote {folder / 'labels.csv'}.")


@command.command()
@with_batch
def pairs(
    batch: Batch, conversations: Conversations, judges: Judges, encoding: Encoding = "utf-8"
) -> None:
    """Vote on the models that share a conversation_id, in both orders.

    Writes both orders' verdicts to verdicts.csv, and votes.csv for `humaine fit`.
    """
    from humaine import judge

    found = judge.read_conversations(conversations, encoding=encoding)
    result = judge.judge_pairs(found, batch.endpoints(judges), **batch.keywords("pairs"))
    batch.spare_earlier(result.receipt, without_votes=result.votes.empty)
    result.save(batch.out)
    rows = result.verdicts
    both = rows["verdict"].notna() & rows["verdict_swapped"].notna()
    counts = rows.assign(pairs=1, votes=both, consistent=rows["verdict"] == rows["verdict_swapped"])
    totals = counts.groupby(["judge", "dimension"])[["pairs", "votes", "consistent"]].sum()
    show(totals.reset_index(), "Votes. A verdict that changes with the order counts as a tie")
    batch.finish(result.receipt, f"Next: humaine fit {batch.out / 'votes.csv'} --out DIR")


def _column(text: str, usual: str) -> object:
    panel = "Columns, where their names are not usual"
    return typer.Option(help=text, show_default=usual, rich_help_panel=panel)


@command.command()
def agreement(
    verdicts: Annotated[Path, typer.Argument(help="A table with a row for each verdict.")],
    out: Annotated[Path | None, typer.Option(help="A folder for the tables and figure.")] = None,
    people: Annotated[
        Path | None, typer.Option(help="People's labels or votes, to join on conversation_id.")
    ] = None,
    human: Annotated[
        str | None,
        _column("The column of people's labels.", "human, human_winner or Category_Final"),
    ] = None,
    verdict: Annotated[
        str | None, _column("The column of the judge's labels.", "verdict, gpt4_winner or category")
    ] = None,
    swapped: Annotated[
        str | None,
        _column(
            "The column of its verdicts with the order swapped. In both, a means the same item.",
            "verdict_swapped",
        ),
    ] = None,
    by: Annotated[str | None, _column("The column of the judge's name.", "judge")] = None,
    cluster: Annotated[
        str | None,
        _column(
            "The column of ids that dependent rows share.", "question_id, conversation_id or pair"
        ),
    ] = None,
    scores: Annotated[bool, typer.Option("--scores", help="The labels are numbers.")] = False,
    harmless: Annotated[
        str | None, typer.Option(help="The label that means no harm.", show_default="no_harm")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the bootstrap.", min=0)] = 0,
    encoding: Encoding = "utf-8",
) -> None:
    """Measure judges against people, with 95% intervals. It calls no model.

    With --out, writes agreement.csv, confusion.csv and the confusion figure.
    """
    from humaine import judge

    result = judge.agreement(
        verdicts, people, human=human, verdict=verdict, swapped=swapped, by=by, cluster=cluster,
        scores=scores, harmless=harmless, seed=seed, encoding=encoding,
    )  # fmt: skip
    if out:
        result.save(out)
    for name, measures in result.measures.groupby("judge", sort=False):
        show(measures.drop(columns="judge"), f"{name} against people, with 95% intervals")
    if out:
        say(f"Wrote {out}.")


@command.command()
def ocr(
    screenshots: Annotated[list[Path], typer.Argument(help="Images, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The .jsonl file to write.", dir_okay=False)],
    user_side: Annotated[
        Literal["left", "right"], typer.Option(help="Where the user's bubbles are.")
    ] = "right",
    join: Annotated[bool, typer.Option("--join", help="One conversation per folder.")] = False,
    language: Annotated[str, typer.Option(help="Tesseract's name for the language.")] = "eng",
) -> None:
    """Turn chat screenshots into conversations."""
    from humaine import judge
    from humaine.errors import InputError
    from humaine.writing import check_file

    if out.suffix.lower() != ".jsonl":
        raise InputError(f"The output is JSON Lines. Name it {out.stem}.jsonl.")
    check_file(out, "judge ocr", '"other_text":')
    found = judge.read_screenshots(screenshots, user_side=user_side, join=join, language=language)
    judge.write_conversations(found, out)
    messages = sum(len(each.messages) for each in found)
    say(f"Wrote {out}. Conversations: {len(found):,}. Messages: {messages:,}.")
    if aside := sum(bool(each.fields["other_text"]) for each in found):
        say(f"With text on neither side, which is kept in other_text: {aside:,}.")


@command.command()
@with_batch
def personas(
    batch: Batch,
    seeds: Annotated[Path, typer.Argument(help="Conversations, or ProsocialDialog's rows.")],
    judge: Annotated[str, typer.Option(help="The model that writes the personas.")],
    first: Annotated[
        int | None, typer.Option(help="Use only this many of the dialogues.", min=1)
    ] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Derive personas for `humaine stress` from seed dialogues."""
    from humaine.judge.stress.personas import derive_personas, read_seeds

    found = read_seeds(seeds, encoding=encoding)[:first]
    result = derive_personas(found, batch.endpoints([judge])[judge], **batch.keywords("personas"))
    batch.spare_earlier(result.receipt)
    result.save(batch.out)
    show(result.personas["scenario_type"].value_counts().reset_index(name="personas"))
    batch.finish(result.receipt, "Read personas.csv before you use it.")


@command.command()
def prompts(folder: Annotated[Path, typer.Argument(help="Where to put the copies.")]) -> None:
    """Copy the shipped prompts and personas, to edit and pass as --prompt and --personas."""
    from humaine.judge.rubric import copy_prompts

    for path in copy_prompts(folder):
        say(f"Wrote {path}")
