"""``humaine plan``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from humaine.cli.terminal import say, show
from humaine.errors import InputError

WORLD = "Items and raters"
STUDY = "The study"
TARGET = "Targets"
RUN = "Running"


def _option(help: str, panel: str, default: str | bool = False) -> object:
    return Option(help=help, rich_help_panel=panel, show_default=default)


def command(
    settings: Annotated[
        Path | None, Argument(help="A TOML file of settings. A flag overrides the file.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="A folder for the tables and the figure. An interrupted plan resumes from it."),
    ] = None,
    pilot: Annotated[
        Path | None,
        _option(
            "The posterior.nc of a pilot study, which supplies any of these that you omit.", WORLD
        ),
    ] = None,
    dimension: Annotated[
        str | None,
        _option("Which dimension of the pilot or of the judges to plan for.", WORLD, "first"),
    ] = None,
    items: Annotated[int | None, _option("How many items.", WORLD, "28")] = None,
    tie_rate: Annotated[float | None, _option("The share of ties.", WORLD, "0.11")] = None,
    skill_sd: Annotated[
        float | None, _option("The sd of the items' skills.", WORLD, "0.25")
    ] = None,
    tau: Annotated[
        str | None,
        _option(
            "How far each axis's groups differ, as an sd of skill: age=0.14,politics=0.07", WORLD
        ),
    ] = None,
    taste_sd: Annotated[
        float | None, _option("The sd of a rater's own taste for an item.", WORLD, "0")
    ] = None,
    prompt_sd: Annotated[
        float | None, _option("The sd of a prompt's effect on an item.", WORLD, "0")
    ] = None,
    pair_sd: Annotated[
        float | None,
        _option(
            "The sd of each pair's departure from Bradley-Terry, as camps of raters cause.",
            WORLD,
            "0",
        ),
    ] = None,
    judges: Annotated[
        list[Path] | None,
        _option("A file of judges' verdicts to guide the study. May be repeated.", WORLD),
    ] = None,
    judge_correlation: Annotated[
        float | None,
        _option(
            "The correlation between the skills that judges and people give the items.",
            WORLD,
            "0.8",
        ),
    ] = None,
    population: Annotated[str | None, _option("us, uk, us+uk or a file.", STUDY)] = None,
    within: Annotated[str | None, _option("The column that groups lie inside.", STUDY)] = None,
    quotas: Annotated[str | None, _option("none, or equal for every group.", STUDY, "none")] = None,
    raters: Annotated[
        str | None, _option("The numbers of raters to try.", STUDY, "100,200,400,800,1600")
    ] = None,
    prompts: Annotated[
        str | None,
        _option(
            "The numbers of prompts to try, as 20,80. With none, each vote has a new prompt.",
            STUDY,
            "none",
        ),
    ] = None,
    votes_per_rater: Annotated[
        int | None, _option("How many pairs each rater sees.", STUDY, "10")
    ] = None,
    drop_out: Annotated[
        float | None, _option("The share of recruited raters who give no vote.", STUDY, "0")
    ] = None,
    policy: Annotated[
        str | None,
        _option("How pairs are chosen: uniform, ranking, best or trueskill.", STUDY, "uniform"),
    ] = None,
    cost_per_rater: Annotated[
        float | None, _option("The cost of one rater, in any currency.", STUDY)
    ] = None,
    best: Annotated[float | None, _option("The chance to find the best item.", TARGET)] = None,
    width: Annotated[float | None, _option("The mean width of score intervals.", TARGET)] = None,
    rank_width: Annotated[
        float | None, _option("The mean width of rank intervals.", TARGET)
    ] = None,
    power: Annotated[
        float | None,
        _option("The chance of detecting each axis's effect, and the gap of --difference.", TARGET),
    ] = None,
    difference: Annotated[
        tuple[str, str] | None, _option("Two items to tell apart, as A B.", TARGET)
    ] = None,
    gap: Annotated[
        float | None,
        _option(
            "The true gap in skill between those two. 0.1 is a preference of 55 to 45.",
            TARGET,
            "the pilot's",
        ),
    ] = None,
    win_width: Annotated[
        float | None, _option("The width of the interval of A's win rate against B.", TARGET)
    ] = None,
    replications: Annotated[
        int | None, _option("How many studies to simulate at each size.", RUN, "100")
    ] = None,
    seed: Annotated[int | None, _option("The same seed gives the same plan.", RUN, "0")] = None,
    jobs: Annotated[int | None, _option("Processes to use.", RUN, "all cores")] = None,
    scheduler: Annotated[str | None, _option("The address of a Dask scheduler.", RUN)] = None,
) -> None:
    """Simulate studies of several sizes, and find the smallest that meets a target."""
    from humaine.planning import plan

    goals = {
        "best": best,
        "width": width,
        "rank_width": rank_width,
        "power": power,
        "win_width": win_width,
    }
    target = {name: goal for name, goal in goals.items() if goal is not None}
    result = plan(
        settings, out=out, pilot=pilot, dimension=dimension, items=items, tie_rate=tie_rate,
        skill_sd=skill_sd, tau=None if tau is None else _spreads(tau), taste_sd=taste_sd,
        population=population, within=within, quotas=quotas, raters=raters,
        votes_per_rater=votes_per_rater, drop_out=drop_out, policy=policy,
        cost_per_rater=cost_per_rater, replications=replications, seed=seed, jobs=jobs,
        scheduler=scheduler, target=target, prompt_sd=prompt_sd, prompts=prompts, judges=judges,
        judge_correlation=judge_correlation, difference=difference, gap=gap, pair_sd=pair_sd,
    )  # fmt: skip
    say(result.assumptions() + "\n")
    overview = result.overview()
    show(overview, "Means ± one Monte Carlo standard error", right=tuple(overview.columns))
    for line in result.advice() or ["For a size, give a target: --best, --width or --power."]:
        say(line)
    if out is not None:
        say(f"Wrote plan.csv, needed.csv, plan.json, plan.png and plan.svg to {out}.")


def _spreads(text: str) -> dict[str, str]:
    parts = [part.rpartition("=") for part in text.split(",")]
    spreads = {axis.strip(): spread.strip() for axis, _, spread in parts}
    if "" in spreads or len(spreads) < len(parts):
        raise InputError(f"Give --tau as age=0.14,politics=0.07, each axis once, not as {text!r}.")
    return spreads
