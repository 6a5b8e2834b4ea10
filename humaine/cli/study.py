"""``humaine study``: run a live study."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from humaine.cli.terminal import say
from humaine.errors import InputError, needs_extra

if TYPE_CHECKING:
    from humaine.study.erasure import Struck
    from humaine.study.storage import Store

command = typer.Typer(no_args_is_help=True, help="Run a live study, and export its votes.")

SettingsFile = Annotated[Path, typer.Argument(help="The study's settings, study.toml.")]


@command.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Where to write the study.")],
    paper: Annotated[
        bool, typer.Option("--paper", help="The HUMAINE paper's conversations with two models.")
    ] = False,
) -> None:
    """Write a commented example study."""
    import shlex

    from humaine.study.scaffold import scaffold

    settings = scaffold(folder, paper)
    say(f"Wrote {settings}." + (" Put your models' endpoints in it." if paper else ""))
    say(f"Run it with: humaine study serve {shlex.quote(str(settings))}")


@command.command()
def serve(
    settings: SettingsFile,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="By default only this machine can connect.")] = (
        "127.0.0.1"
    ),
    workers: Annotated[int, typer.Option(min=1, max=64, help="Processes to serve with.")] = 1,
) -> None:
    """Serve the participant pages, the API and the dashboard."""
    with needs_extra("study"):
        from humaine.study import server
        from humaine.study.settings import Study
        from humaine.study.storage.database import describe, locate
        from humaine.study.tokens import token

    study = Study.load(settings)
    port = server.free_port(host, port)
    researcher, api = token("researcher", study.folder), token("api", study.folder)
    server.prepare(study)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    say(study.title, style="bold")
    say(f"Participants  {address}/")
    say(f"Dashboard     {address}/dashboard  (token in {researcher.home})")
    say(f"API           {address}/docs       (token in {api.home})")
    say(f"Database      {describe(locate(study))}")
    say("Stop with Ctrl+C.")
    server.serve(study, host, port, workers)


@command.command()
def export(
    settings: SettingsFile,
    out: Annotated[
        Path | None, typer.Option(help="A folder. By default, export beside the settings.")
    ] = None,
    everyone: Annotated[
        bool, typer.Option("--all", help="Include previews and removed participants.")
    ] = False,
) -> None:
    """Write the votes, participants, conversations and Prolific's approval list."""
    with needs_extra("study"):
        from humaine.study.export import export
        from humaine.study.storage.database import reading

    with closing(_open(settings)) as store, reading(store.engine) as db:
        folder = out or store.study.folder / "export"
        exported = export(db, store.study, folder, everyone)
    for name, count in exported.files.items():
        say(f"{folder / name}: {count:,}")
    if exported.left_out:
        say(
            f"Comparisons left out, from previews and removed participants: {exported.left_out:,}. "
            "Use --all to keep them."
        )


@command.command()
def erase(
    settings: SettingsFile,
    rater: Annotated[str, typer.Argument(help="The Prolific id, or the export's rater_id.")],
    out: Annotated[
        list[Path] | None,
        typer.Option(help="The folder of another export to erase them from. May be repeated."),
    ] = None,
) -> None:
    """Delete a participant with their votes, messages and groups, for good.

    Run it again for an export that was missed. The exit status is 1 if a file still holds their id.
    """
    with needs_extra("study"):
        from humaine.study.erasure import ids_in

    with closing(_open(settings)) as store:
        usual = store.study.folder / "export"
        folders = list(dict.fromkeys([*([usual] if usual.is_dir() else []), *(out or ())]))
        if missing := [folder for folder in folders if not folder.is_dir()]:
            raise InputError(f"{missing[0]} is not a folder. Nothing was erased.")
        stored = _erase_from_the_database(store, rater.strip())

    name, submissions = stored or (rater.strip(), [])
    found = stored is not None
    whole = True
    for folder in folders:
        spelling, listed = ids_in(folder, name) or (name, [])
        # Two raters of the API can differ by case alone, and the database has said which is meant.
        if stored and spelling != name:
            spelling, listed = name, []
        struck = _strike(folder, spelling, [*submissions, *listed])
        found |= bool(struck.files or struck.left)
        whole &= not struck.left
    if not found:
        raise InputError(
            "Neither the study nor its exports have a participant with that id. Nothing was erased."
        )
    say("Other exports and backups still hold their data: replace those.")
    if not whole:
        raise typer.Exit(1)


def _erase_from_the_database(store: "Store", name: str) -> tuple[str, list[str]] | None:
    """Returns the rater's id and those of their submissions, if the database had them."""
    from humaine.study import raters
    from humaine.study.storage.database import scrub

    rater = store.do(raters.named, name)
    if rater is None:
        say("The database has no participant with that id.")
        return None
    comparisons = store.do(raters.erase, rater.name)
    scrub(store.engine)
    say(f"Erased {rater.name}. Comparisons deleted: {comparisons:,}.")
    if rater.source == "prolific" and rater.status in ("finished", "excused"):
        say("They had finished, and will be on no list of approvals: see that they are paid.")
    return rater.name, raters.submissions(rater)


def _strike(folder: Path, name: str, submissions: list[str]) -> "Struck":
    from humaine.study.erasure import strike

    struck = strike(folder, name, submissions)
    if struck.files:
        say(f"Taken out of {', '.join(struck.files)} in {folder}.")
    ids = " and ".join(dict.fromkeys([name, *submissions]))
    for file, why in struck.left.items():
        say(
            f"Not taken out of {folder / file}: {why}. Delete it, or take out {ids} yourself.",
            style="bold",
        )
    return struck


def _open(settings: Path) -> "Store":
    from humaine.study.settings import Study
    from humaine.study.storage import Store
    from humaine.study.storage.database import describe, locate

    study = Study.load(settings)
    url = locate(study)
    if url.get_backend_name() == "sqlite" and not Path(str(url.database)).exists():
        raise InputError(f"{url.database} does not exist: this study has not been served yet.")
    say(f"Database: {describe(url)}")  # A forgotten variable would open a trial's file instead.
    return Store(study)
