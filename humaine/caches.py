"""Where the libraries keep their caches when the home folder cannot be written.

That is usual in a locked-down container. ArviZ and PyTensor then fail on import, and matplotlib
warns, unless each is given another folder through its environment variable.
"""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path


def redirect_unwritable_caches() -> None:
    """Point the caches at a temporary folder for this run, if the home folder is not writable.

    A folder that the user chose is kept. Worker processes inherit the variables, and so share
    what has been compiled.
    """
    # Unlike `Path.home`, this does not raise for a user who has no home.
    home = Path(os.path.expanduser("~"))  # noqa: PTH111
    if home.is_dir() and os.access(home, os.W_OK):
        return
    # Without a temporary folder either, our own kernels still run: they are just not cached.
    with suppress(OSError):
        scratch = Path(tempfile.mkdtemp(prefix="humaine-"))
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        os.environ.setdefault("XDG_CACHE_HOME", str(scratch))  # For numba and ArviZ.
        os.environ.setdefault("MPLCONFIGDIR", str(scratch / "matplotlib"))
        # PyTensor takes the last value of a flag, so the user's own flags go after ours.
        users_flags = os.environ.get("PYTENSOR_FLAGS", "")
        os.environ["PYTENSOR_FLAGS"] = f"base_compiledir='{scratch / 'pytensor'}',{users_flags}"
