"""What all settings share: they are frozen, refuse unknown keys, and load from TOML."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo

from humaine.errors import InputError


def beside_settings(path: str, info: ValidationInfo) -> str:
    """A validator for a path: one that a TOML file names starts from that file's folder."""
    folder = (info.context or {}).get("folder")
    return str(folder / path) if folder and path else path


class Settings(BaseModel):
    """A frozen group of settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(
        cls, values: Mapping[str, Any], source: str = "the settings", folder: Path | None = None
    ) -> Self:
        """Validate `values`, raising `InputError` with the name of each bad setting."""
        try:
            return cls.model_validate(values, context={"folder": folder})
        except ValidationError as error:
            problems = "; ".join(cls._describe(problem) for problem in error.errors())
            raise InputError(f"In {source}: {problems}.") from None

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> Self:
        """Read settings from a TOML file."""
        try:
            values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None
        return cls.parse(values, str(path), Path(path).parent)

    def given(self) -> dict[str, Any]:
        """The settings that were set, as against left at their defaults."""
        return self.model_dump(exclude_unset=True)

    def updated(self, **changes: Any) -> Self:
        """A copy with `changes` applied. None stands for a flag that was not given."""
        given = {name: value for name, value in changes.items() if value is not None}
        return self.parse(self.given() | given)

    @classmethod
    def _describe(cls, problem: Any) -> str:
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            close = get_close_matches(name, list(cls.model_fields), n=1)
            suggestion = f" (did you mean {close[0]!r}?)" if close else ""
            return f"{name!r} is not a setting{suggestion}"
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        return f"{name}: {message}" if name else message
