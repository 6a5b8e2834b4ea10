"""Names on the command line to endpoints."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal

from pydantic import field_validator

from humaine.errors import InputError, listing
from humaine.llm import Endpoint
from humaine.spec.base import Settings


class _ModelsFile(Settings):
    version: Literal[1] = 1
    models: dict[str, Endpoint]

    @field_validator("models", mode="before")
    @classmethod
    def _named_after_their_tables(cls, models: Any) -> Any:
        if not isinstance(models, dict):
            return models
        return {
            name: {"model": name} | settings if isinstance(settings, dict) else settings
            for name, settings in models.items()
        }


def find_models(
    names: Sequence[str], file: str | PathLike[str] | None = None, **settings: Any
) -> dict[str, Endpoint]:
    """Each name's endpoint: its table in `file`, or else the model of that name under `settings`.

    The two are never mixed, so that no key goes to an address that it was not meant for.
    """
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"The model {twice[0]!r} is named twice.")
    listed = _ModelsFile.from_toml(file).models if file else {}
    given = {name: value for name, value in settings.items() if value is not None}
    for name in names:
        if name not in listed and "base_url" not in given:
            known = f" {file} has {listing(listed)}." if file else ""
            raise InputError(
                f"Where is the model {name!r} served? Give --base-url, or a --models file with "
                f'a table [models."{name}"].{known}'
            )
    return {
        name: listed.get(name) or Endpoint.parse(given | {"model": name}, "the options")
        for name in names
    }
