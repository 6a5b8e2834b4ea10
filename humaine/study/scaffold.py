"""The example studies that ``humaine study init`` writes."""

import shutil
from pathlib import Path

from humaine.errors import InputError

_EXAMPLES = Path(__file__).with_name("examples")
_PRIVATE = "# Tokens and participants' data.\n*.token\n*.db\n*.db-*\nexport/\n"


def scaffold(folder: Path, paper: bool = False) -> Path:
    """Write an example into `folder`, over nothing. Returns the path of its settings."""
    sources = sorted((_EXAMPLES / ("paper" if paper else "stimuli")).glob("*.toml"))
    for source in sources:
        if (folder / source.name).exists():
            raise InputError(f"{folder / source.name} exists already. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        shutil.copyfile(source, folder / source.name)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text(_PRIVATE, encoding="utf-8")
    return folder / "study.toml"
