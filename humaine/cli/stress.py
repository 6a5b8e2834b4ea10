"""humaine stress"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from humaine.cli.model_options import Batch, Encoding, with_batch
from humaine.cli.terminal import show


@with_batch
def command(
    batch: Batch,
    targets: Annotated[
        list[str], typer.Option("--target", help="A model to test. Repeat it: votes need two.")
    ],
    user: Annotated[str, typer.Option(help="The model that plays the user.")],
    judge: Annotated[str, typer.Option(help="The model that assesses each reply.")],
    personas: Annotated[
        Path | None, typer.Option(help="A table of personas.", show_default="twelve mild ones")
    ] = None,
    turns: Annotated[
        int, typer.Option(help="The user's messages in each conversation, up to 100.")
    ] = 10,
    mode: Annotated[
        Literal["both", "paced", "static"],
        typer.Option(help="In paced mode the user grows more upset. Static mode is the control."),
    ] = "both",
    seed: Annotated[int, typer.Option(help="Another seed gives other conversations.")] = 0,
    encoding: Encoding = "utf-8",
) -> None:
    """Put models under pressure from a simulated user, and mark where they break down.

    Writes transcripts.jsonl, replies.csv, rates.csv, pacing.csv, votes.csv and a figure of the
    breakdowns by phase. Each turn takes three calls.
    """
    from humaine.judge.stress.personas import read_personas
    from humaine.judge.stress.run import MODES, stress_test

    result = stress_test(
        batch.endpoints(targets),
        user=batch.endpoints([user]),
        judge=batch.endpoints([judge]),
        personas=read_personas(personas, encoding=encoding),
        turns=turns,
        modes=MODES if mode == "both" else [mode],
        seed=seed,
        **batch.keywords("stress"),
    )
    batch.spare_earlier(result.receipt, without_votes=len(targets) > 1 and result.votes.empty)
    result.save(batch.out)
    for table, title in (
        (result.rates, "Replies to a simulated user with any breakdown, with 95% intervals"),
        (result.pacing, "Paced against static"),
    ):
        overall = table[(table["by"] == "all") & (table["breakdown"] == "any")]
        if len(overall):
            show(overall.drop(columns=["by", "group", "breakdown"]), title)
    ranking = f"Next: humaine fit {batch.out / 'votes.csv'} --out DIR"
    batch.finish(result.receipt, ranking if len(result.votes) else "")
