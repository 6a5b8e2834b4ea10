"""Writes the pages in docs/reference from the code: `make reference`.

The pages are committed, so that they can be read in a clone. tests/test_docs.py fails when one of
them is out of date.
"""

import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import griffe
import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

import humaine
from humaine import cli, llm
from humaine.spec import Settings, model, reading
from humaine.study import settings as study

FOLDER = Path(__file__).resolve().parents[1] / "reference"

_NOTICE = "<!-- Written by `make reference` from the code. Edit the code, and not this page. -->"
_BOUNDS = {"ge": "from", "gt": "over", "le": "up to", "lt": "under"}
_LINE = 88
_PAGE_OF_FIELDS = {model.Spec: "settings.md", llm.Endpoint: "study.md"}

_COMMANDS = """\
# Commands

This page has what each command's `--help` shows."""

_SETTINGS = """\
# Settings

These settings go in [a spec file](../fitting.md#settings), or are keywords of `humaine.fit`.
Those under `Spec` and `Reading` stand at the top of the file. Each other section names its own
table, such as `[priors]`."""

_STUDY = """\
# Settings of a study

These settings go in the `study.toml` of a [live study](../study.md). Those under `Study` stand at
the top of the file. Each other section names its own table, such as `[prolific]`.
`humaine study init` writes a commented example."""

_PYTHON = """\
# Python

This page has the docstring of every public name, which `help(humaine.Fit)` and the like also show.
Most work starts with [`fit`](#fit), and goes on with the methods of the [`Fit`](#class-fit) that
it returns."""


def pages() -> dict[str, str]:
    """The text of each page, by the name of its file."""
    of_a_fit = _classes_of_settings(model.Spec, model, reading)
    of_a_study = [*_classes_of_settings(study.Study, study), llm.Endpoint]
    parts = {
        "commands.md": [_COMMANDS, commands(cli.app)],
        "settings.md": [_SETTINGS, *map(settings, of_a_fit)],
        "study.md": [_STUDY, *map(settings, of_a_study)],
        "python.md": [_PYTHON, *map(names, (humaine, humaine.report, humaine.judge))],
    }
    return {name: "\n\n".join([_NOTICE, *texts]) + "\n" for name, texts in parts.items()}


def names(module: ModuleType) -> str:
    """The module's public functions, and then its classes, under a list of links to them."""
    public = sorted(getattr(module, "__all__", dir(module)), key=str.swapcase)
    links = []
    entries = []
    for name in public:
        thing = getattr(module, name)
        if inspect.isclass(thing):
            links.append(f"[`{name}`](#class-{name.lower()})")
            entries += _class(thing, f"{module.__name__}.{name}")
        else:
            links.append(f"[`{name}`](#{name})")
            entries += [f"### `{name}`", _signature(thing, f"{module.__name__}.{name}")]
            entries += _docstring(thing)
    return "\n\n".join([f"## {module.__name__}", ",\n".join(links), *entries])


def _class(kind: type, path: str) -> Iterator[str]:
    yield f"### class `{kind.__name__}`"
    if page := _PAGE_OF_FIELDS.get(kind):
        yield next(_docstring(kind))
        yield f"Its fields are listed with the [settings]({page}#{kind.__name__.lower()})."
    else:
        if "Parameters\n" in (inspect.getdoc(kind) or ""):  # Then users construct it themselves.
            yield _signature(kind, path)
        yield from _docstring(kind)
    # What a class of settings adds to their common methods is for the package's own use.
    members = _members(Settings if issubclass(kind, Settings) else kind)
    if len(members) > 10:
        yield ",\n".join(f"[`{name}`](#{kind.__name__.lower()}{name})" for name in members)
    for name, member in members.items():
        yield f"#### `{kind.__name__}.{name}`"
        if callable(member):
            yield _signature(member, name)
        yield from _docstring(member)


def _members(kind: type) -> dict[str, Any]:
    """The documented public methods and properties that this package defines, inherited or not."""
    found = {}
    for base in kind.__mro__:
        if not base.__module__.startswith("humaine"):
            continue
        for name, member in vars(base).items():
            is_member = inspect.isroutine(member) or isinstance(member, property | cached_property)
            if is_member and not name.startswith("_") and member.__doc__:
                found[name] = getattr(kind, name)
    return found


def _signature(function: Any, name: str) -> str:
    """How it is called. The annotations are left out, since the text says what each takes."""
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    call = name + str(inspect.Signature(parameters))
    if len(call) > _LINE:
        inside = textwrap.wrap(call[len(name) + 1 : -1].replace(": ", ":"), _LINE - 4)
        call = "\n    ".join([f"{name}(", *inside]) + "\n)"
    return f"```python\n{call}\n```"


def _docstring(thing: Any) -> Iterator[str]:
    """The paragraphs of a NumPy docstring, in Markdown."""
    text = _markdown(inspect.getdoc(thing) or "")
    # The text before the first heading, then each heading and its body in turn.
    opening, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", text, flags=re.MULTILINE)
    yield opening.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{title}**"
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
        elif title in ("Notes", "References"):
            yield body.strip()
        else:
            yield "\n".join(map(_entry, re.split(r"\n+(?=\S)", body.strip())))


def _entry(text: str) -> str:
    """A name and its indented description, as an item of a list."""
    name, _, description = text.partition("\n")
    if not description:
        return f"- {name}"
    # The description may end in a list of its own, which is nested under this item.
    parts = [" ".join(part.split()) for part in re.split(r"\n\s*- ", description)]
    return f"- `{name.replace('`', '')}`: " + "\n    - ".join(parts)


def _markdown(text: str) -> str:
    """Docstrings mark literals with two backticks, and a block of code with two colons."""
    return text.replace("``", "`").replace("::\n", ":\n")


def _classes_of_settings(first: type, *modules: ModuleType) -> list[type]:
    """`first`, and then the other classes of settings that the modules define."""
    defined = [
        kind
        for module in modules
        for kind in vars(module).values()
        if inspect.isclass(kind) and issubclass(kind, Settings)
        if kind.__module__ == module.__name__ and not kind.__name__.startswith("_")
    ]
    return list(dict.fromkeys([first, *defined]))


def settings(kind: type[BaseModel]) -> str:
    """The class's own fields, as its docstring describes them, with their defaults and bounds."""
    text = ""
    described = {}
    for section in griffe.Docstring(_markdown(kind.__doc__ or "")).parse("numpy", warnings=False):
        if section.kind == "text":
            text += section.value
        elif section.kind == "attributes":
            described = {tuple(each.name.split(", ")): each.description for each in section.value}
    own = [name for name in kind.model_fields if name in kind.__annotations__]
    if differing := set(own) ^ {name for group in described for name in group}:
        raise ValueError(f"{kind.__name__}'s docstring and fields differ in {sorted(differing)}")
    rows = []
    for group, meaning in described.items():
        fields = [kind.model_fields[name] for name in group]
        bounds = "; ".join(dict.fromkeys(filter(None, map(_bounds, fields))))
        rows.append(
            (
                "<br>".join(f"`{name}`" for name in group),
                "<br>".join(map(_default, fields)),
                meaning + f" *({bounds})*" * bool(bounds),
            )
        )
    return f"## {kind.__name__}\n\n{text}\n\n{_table(('setting', 'default', 'meaning'), rows)}"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, (), {}) or isinstance(value, BaseModel):
        return "–"
    return f"`{json.dumps(value, default=str)}`"


def _bounds(field: FieldInfo) -> str:
    return ", ".join(
        f"{word} {getattr(rule, key):,}"
        for key, word in _BOUNDS.items()
        for rule in field.metadata
        if getattr(rule, key, None) is not None
    )


def commands(app: typer.Typer) -> str:
    """Each command's help, with a table of its arguments and options."""
    return "\n\n".join(_sections(typer.main.get_command(app), "humaine"))


def _sections(command: Any, path: str) -> Iterator[str]:
    arguments = [p.name.upper() for p in command.params if p.param_type_name == "argument"]
    yield f"{'#' * max(len(path.split()), 2)} {path}\n\n{command.help}"
    if arguments:
        yield f"```console\n{path} {' '.join(arguments)} [OPTIONS]\n```"
    if command.params:
        yield _table(("option", "default", "meaning"), (_option(p, path) for p in command.params))
    for name, own in getattr(command, "commands", {}).items():
        yield from _sections(own, f"{path} {name}")


def _option(parameter: Any, path: str) -> tuple[str, str, str]:
    if not parameter.help:
        raise ValueError(f"{parameter.name} of `{path}` has no help")
    spellings = [*parameter.opts, *parameter.secondary_opts]
    if parameter.param_type_name == "argument":
        spellings = [parameter.name.upper()]
    default = "required" if parameter.required else "–"
    if isinstance(parameter.show_default, str):
        default = parameter.show_default
    elif parameter.default is not None and parameter.default is not False:
        default = f"`{parameter.default}`"
    return "<br>".join(f"`{spelling}`" for spelling in spellings), default, parameter.help


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = (header, ("---",) * len(header), *rows)
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    for file, content in pages().items():
        (FOLDER / file).write_text(content, encoding="utf-8")
