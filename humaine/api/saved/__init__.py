"""Saved fits: netCDF that ArviZ can open, with the counts and the model beside the draws.

Each released format has a reader of its own, and tests open files that each release wrote.
"""

from pathlib import Path

import xarray as xr

from humaine.api.saved import format_1, format_2, format_3
from humaine.api.saved.contents import Contents
from humaine.api.saved.format_3 import write
from humaine.api.saved.records import UnknownRecordError
from humaine.errors import InputError

__all__ = ["Contents", "read", "write"]

_READERS = {1: format_1.read, 2: format_2.read, 3: format_3.read}


def read(path: Path) -> Contents:
    """Open a saved fit of any format."""
    if not path.is_file():
        raise InputError(f"There is no saved fit at {path}. `humaine fit --out DIR` writes one.")
    try:
        with xr.open_datatree(path, engine="h5netcdf", cache=False) as tree:
            if (version := int(tree.attrs["humaine_format"])) <= max(_READERS):
                return _READERS[version](tree)
    except UnknownRecordError as error:
        raise InputError(
            f"{path} was fitted with the term {error.args[0]!r}, which this program does not have. "
            "Run the code that defines and registers that term, and then open the fit."
        ) from None
    except (OSError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a saved fit, or is damaged. Fit again.") from error
    raise InputError(f"{path} has format {version}, from a newer humaine. Upgrade to open it.")
