"""The command line: one thin module per command, each importing its work only when run."""

import atexit
import errno
import gc
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated

import typer

from humaine.cli.terminal import escaping, refuse, warn
from humaine.errors import FailedCheckWarning, HumaineWarning, InputError, on_command_line
from humaine.progress import narrating

COMMANDS = (
    "demo", "fit", "check", "report", "ask", "compare", "population",
    "simulate", "plan", "pairs", "study", "judge", "stress",
)  # fmt: skip
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"humaine {version('humaine')}")
        raise typer.Exit


@app.callback()
def _humaine(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Post-stratified leaderboards from people's pairwise votes."""


for _name in COMMANDS:
    _command = import_module(f"humaine.cli.{_name}").command
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name)(_command)


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Imports make a million objects and little garbage, yet each full collection visits all."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000, 100)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def main(args: list[str] | None = None) -> None:
    """Run a command. Refused input exits with status 2 and no traceback."""
    if args is None:  # The process is ours, and its last collections would take a second.
        atexit.register(gc.freeze)
    with (
        _collecting_seldom(),
        escaping(),
        narrating(),
        on_command_line(),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("default", HumaineWarning)
        warnings.simplefilter("ignore", FailedCheckWarning)  # A summary ends with those.
        warnings.simplefilter("ignore", SyntaxWarning)  # From trueskill's source, if not compiled.
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        try:
            app(args, prog_name="humaine")
        except InputError as error:
            refuse(str(error))
            sys.exit(2)
        except OSError as error:
            if error.errno in _NO_ROOM:
                refuse(
                    f"No room to write {error.filename or 'the output'} "
                    f"({os.strerror(error.errno)}). Earlier files stay as they were. Free some "
                    "space, or write to another disk."
                )
            elif error.filename is None:
                raise
            else:
                refuse(f"Cannot use {error.filename}: {error.strerror}.")
            sys.exit(2)
