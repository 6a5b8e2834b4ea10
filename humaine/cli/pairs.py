"""``humaine pairs``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from humaine.cli.terminal import say, show, warn
from humaine.errors import InputError

if TYPE_CHECKING:
    from humaine.pairing import PairSelector, Settled
    from humaine.votes import Votes


def command(
    items: Annotated[
        Path | None,
        Argument(
            help="A table with a column `item`, `model` or `name`. By default, the items "
            "of the earlier votes. An item that is in the earlier votes but not in "
            "this table informs the fit, and is not shown."
        ),
    ] = None,
    out: Annotated[Path | None, Option(help="The CSV file to write. Without it, print.")] = None,
    raters: Annotated[
        str,
        Option(
            metavar="N|FILE",
            help="The number of new raters, or a table with a column `rater_id`. New "
            "raters are called r1, r2 and so on, after any in the earlier votes. A "
            "rater gets a pair again only after all the others.",
        ),
    ] = "10",
    per_rater: Annotated[int, Option(help="How many pairs each rater gets.")] = 10,
    votes: Annotated[
        list[Path] | None, Option(help="Earlier votes to learn from. Repeat it for more files.")
    ] = None,
    judges: Annotated[
        list[Path] | None,
        Option(help="Verdicts, with `judged_by`, to guide the choice. Repeat it for more files."),
    ] = None,
    focus: Annotated[
        list[str] | None,
        Option(help="An item, such as a newcomer, to find the place of. Repeatable."),
    ] = None,
    margin: Annotated[
        float,
        Option(help="A gap in skill that is too small to matter, when judging what is settled."),
    ] = 0.1,
    policy: Annotated[str, Option(help="ranking, best, trueskill or uniform.")] = "ranking",
    dimension: Annotated[
        str | None,
        Option(help="The dimension that pairs are chosen for, if the votes have several."),
    ] = None,
    by: Annotated[
        str | None,
        Option(
            help="The columns of the raters' groups. Name first the one that they were "
            "recruited by."
        ),
    ] = None,
    exploration: Annotated[
        float, Option(help="The share of pairs that ignore the policy's aim.")
    ] = 0.2,
    wide: Annotated[
        bool, Option("--wide", help="One row for each rater, to import as a contact list.")
    ] = False,
    spec: Annotated[
        Path | None, Option(help="A TOML file on how to read the votes, and the priors.")
    ] = None,
    encoding: Annotated[
        str | None, Option(help="The encoding of text files.", show_default="utf-8")
    ] = None,
    seed: Annotated[int, Option(help="The same seed gives the same pairs.")] = 0,
    force: Annotated[bool, Option("--force", help="Replace the file, if it exists.")] = False,
) -> None:
    """Choose a batch of up to 200,000 pairs for a survey tool.

    Fill its column `outcome` with a, b or tie, and it is a file of votes. Given earlier votes,
    the command also says whether they have settled the question.
    """
    from humaine.pairing import PairSelector, PairSettings
    from humaine.pairing.batch import widened
    from humaine.pairing.settings import MAX_ITEMS
    from humaine.spec import as_spec
    from humaine.tables import write_csv
    from humaine.votes import read_votes
    from humaine.writing import whole_file

    if out is not None and out.exists() and not force:
        raise InputError(f"{out} exists, and may hold votes. Name a new file, or add --force.")
    reading = as_spec(spec).updated(encoding=encoding)
    earlier = read_votes(votes, reading) if votes else None
    names = _item_names(items, earlier, reading.encoding)
    if earlier is not None:
        reading = earlier.spec
        found = earlier.frame["dimension"].unique()
        dimension = dimension or (found[0] if len(found) == 1 else None)
        for entry in earlier.ledger:
            warn(f"Earlier votes {entry.action}: {entry.rows:,} ({entry.reason}).")
    given = PairSettings().updated(
        policy=policy,
        seed=seed,
        dimension=dimension,
        exploration=exploration,
        margin=margin,
        priors=reading.priors.given(),
    )
    selector = PairSelector(names, **given.model_dump())
    axes = [axis.strip() for axis in (by or "").split(",") if axis.strip()]
    if earlier is not None:
        selector.start_from(earlier, axes)
    if judges:
        selector.guide(judges, as_spec(spec).updated(encoding=encoding))
    if focus:
        selector.focus(*focus)
    count = int(raters) if raters.removeprefix("-").isdecimal() else None
    batch = selector.batch(raters if count is None else count, per_rater, axes, reading)
    table = widened(batch) if wide else batch
    if out is None:
        show(table.drop(columns="outcome", errors="ignore"))
    else:
        with whole_file(out) as draft:
            write_csv(table, draft, "%.6g")
        say(f"Wrote {len(batch):,} pairs, {per_rater:,} for each rater, to {out}.")
    if earlier is not None and len(selector.items) <= MAX_ITEMS:
        say(str(_settled(selector, earlier)))


def _settled(selector: "PairSelector", earlier: "Votes") -> "Settled":
    """The selector keeps no weights, axes or population, so `humaine fit` has the last word."""
    from humaine.api import fit

    answer = selector.settled()
    if not answer:
        return answer
    try:
        fitted = fit(earlier, engine="laplace", largest_component=True)
    except InputError as error:
        warn(f"What is settled comes from a plain fit, as the spec's was refused. {error}")
        return answer
    return selector.settled(fit=fitted)


def _item_names(items: Path | None, earlier: "Votes | None", encoding: str) -> list[str]:
    from humaine.pairing.batch import read_items

    if items is not None:
        return read_items(items, encoding)
    if earlier is None:
        raise InputError("Give a file of items, or earlier votes with --votes.")
    return list(earlier.frame["item_a"].cat.categories)
