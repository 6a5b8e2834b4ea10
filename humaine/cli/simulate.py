"""``humaine simulate``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from humaine.cli.terminal import say


def command(
    out: Annotated[Path, Option(help="The CSV file to write the votes to.")],
    items: Annotated[int, Option(help="How many items.")] = 28,
    comparisons: Annotated[
        int, Option(help="How many comparisons. Each gives a vote on every dimension.")
    ] = 23_978,
    dimensions: Annotated[int, Option(help="How many dimensions, from 1 to 5.")] = 5,
    seed: Annotated[int, Option(help="The same seed gives the same votes.")] = 0,
    truth: Annotated[Path | None, Option(help="A CSV file for the true us+uk scores.")] = None,
    per_rater: Annotated[int, Option(help="The comparisons that each rater makes.")] = 1,
    taste_sd: Annotated[float, Option(help="The spread of raters' own tastes.")] = 0.0,
    prompts: Annotated[int, Option(help="How many prompts the comparisons share.")] = 0,
    prompt_sd: Annotated[float, Option(help="The spread of prompts' effects.")] = 0.0,
    grades: Annotated[int, Option(help="Points on the scale, such as 5 for -2 to 2.")] = 3,
    ranked: Annotated[
        int | None, Option(help="Simulate rankings of this many items, in place of pairs.")
    ] = None,
    top: Annotated[
        int | None, Option(help="How many of the items in a ranking get a rank.")
    ] = None,
    periods: Annotated[int, Option(help="How many periods. Fit them with --period period.")] = 1,
    drift_sd: Annotated[
        float, Option(help="The sd of a skill's step from one period to the next.")
    ] = 0.0,
) -> None:
    """Write a simulated study: votes in the format of the HUMAINE file, grades or rankings."""
    from humaine.planning.simulator import simulate
    from humaine.tables import write_csv
    from humaine.writing import check_file, whole_file

    check_file(out, "simulate", "^(conversation_id,model_a|dimension),.*,simulated$")
    if truth is not None:
        check_file(truth, "simulate", "^item,.*,simulated$")
    study = simulate(
        items, comparisons, dimensions, seed=seed, per_rater=per_rater, taste_sd=taste_sd,
        prompts=prompts, prompt_sd=prompt_sd, grades=grades, ranked=ranked, top=top,
        periods=periods, drift_sd=drift_sd,
    )  # fmt: skip
    true = study.scores if study.history is None else study.history
    with whole_file(out) as draft:
        write_csv(study.votes, draft)
        if truth is not None:  # Inside, so that neither is replaced unless both fit on the disk.
            with whole_file(truth) as scores:
                write_csv(true.reset_index().assign(simulated=True), scores)
    what = "rankings" if ranked else "votes"
    say(f"Wrote {comparisons * dimensions:,} simulated {what} on {items:,} made-up items to {out}.")
