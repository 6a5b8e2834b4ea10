"""The options of every command that calls models, and how such a command ends."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from humaine.cli.terminal import refuse, say

if TYPE_CHECKING:
    from humaine.judge.panel import Receipt
    from humaine.llm import Endpoint

Encoding = Annotated[str, typer.Option(help="The encoding of the input files.")]


def _option(text: str, **settings: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Models and calls", **settings)


@dataclass(frozen=True)
class Batch:
    """Where the models are, how to call them, and where the results go."""

    out: Annotated[Path, typer.Option(help="The folder for the results.", file_okay=False)]
    prompt: Annotated[Path | None, typer.Option(help="An edited copy of the prompt file.")] = None
    base_url: Annotated[str | None, _option("An OpenAI-compatible endpoint.")] = None
    api_key_env: Annotated[
        str | None, _option("The environment variable that holds the endpoint's key.")
    ] = None
    max_tokens: Annotated[
        int | None, _option("The most tokens in one reply.", show_default="1024")
    ] = None
    temperature: Annotated[float | None, _option("The model's sampling temperature.")] = None
    models: Annotated[Path | None, _option("A TOML file of `Endpoint` settings, by model.")] = None
    concurrency: Annotated[int, _option("The most calls to make at once to each model.", min=1)] = 4
    budget: Annotated[
        int | None, _option("Start no further call once this many tokens are spent.", min=0)
    ] = None
    cache: Annotated[
        Path | None,
        _option(
            "The file that keeps answers, so that none is paid for twice.",
            show_default="OUT/cache.sqlite",
        ),
    ] = None

    def endpoints(self, names: Sequence[str]) -> "dict[str, Endpoint]":
        """The endpoints of the models with these names."""
        from humaine.judge.models import find_models

        settings = ("base_url", "api_key_env", "max_tokens", "temperature")
        return find_models(names, self.models, **{name: getattr(self, name) for name in settings})

    def keywords(self, command: str) -> dict[str, Any]:
        """The arguments that every batch takes. The folder is checked now, before any cost."""
        from humaine.judge.folder import OUTPUTS
        from humaine.judge.panel import Calls

        OUTPUTS[command].check(self.out)
        cache = self.cache or self.out / "cache.sqlite"
        return {"prompt": self.prompt, "calls": Calls(self.concurrency, self.budget, cache)}

    def spare_earlier(self, receipt: "Receipt", without_votes: bool = False) -> None:
        """End a rerun that has nothing usable, before it replaces the earlier results."""
        if (without_votes or not receipt.usable) and (self.out / "run.json").exists():
            _say_cost(receipt)
            lack = "No vote came of this run" if receipt.usable else "No judge gave a usable answer"
            refuse(f"{lack}, so {self.out} is left as it was. The warnings above say why.")
            raise typer.Exit(1)

    def finish(self, receipt: "Receipt", next_step: str = "") -> None:
        """Say what the run cost. It exits with status 1 if no judge gave a usable answer."""
        _say_cost(receipt)
        if not receipt.usable:
            refuse("No judge gave a usable answer. The warnings above say why.")
            raise typer.Exit(1)
        say(f"Wrote {self.out}. {next_step}".strip())


def _say_cost(receipt: "Receipt") -> None:
    usage = receipt.usage
    about = " (partly estimated)" if usage.estimated else ""
    say(
        f"Calls: {usage.calls:,} paid, {usage.cached:,} from the cache. Tokens{about}: "
        f"{usage.prompt_tokens:,} in, {usage.completion_tokens:,} out."
    )


def with_batch(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Batch` in place of a command's first parameter."""
    shared = inspect.signature(Batch).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @wraps(command)
    def run(**given: Any) -> None:
        command(Batch(**{name: given.pop(name) for name in shared}), **given)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
