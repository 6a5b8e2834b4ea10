"""The last release as a peer: its code from git's history, on the libraries installed here.

    before = run(release(), "-m", "humaine", "fit", votes, "--out", folder / "before")
    after = run(CHECKOUT, "-m", "humaine", "fit", votes, "--out", folder / "after")
    after.cpu_seconds / before.cpu_seconds

Each side compiles its kernels on its first run, so run once before measuring. From a shell,
``python -m benchmarks.release ARGS...`` runs ``python ARGS...`` under both, and prints the costs.
"""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import Cost, run_apart

VERSION = "0.2.0"
COMMITS = {"0.1.0": "202c890", "0.2.0": "2702ef9"}
CHECKOUT = Path(__file__).resolve().parents[1]


def release(version: str = VERSION) -> Path:
    """The folder with the release's package and its tests' helpers, unpacked on first use."""
    folder = CHECKOUT / ".cache" / f"humaine-{version}"
    if not folder.exists():
        command = ["git", "-C", CHECKOUT, "archive", COMMITS[version], "humaine", "tests"]
        packed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        folder.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            new = Path(scratch, "new")
            with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
                archive.extractall(new, filter="data")
            # Without this it would sign its files with the installed version.
            metadata = new / f"humaine-{version}.dist-info" / "METADATA"
            metadata.parent.mkdir()
            metadata.write_text(f"Metadata-Version: 2.1\nName: humaine\nVersion: {version}\n")
            new.rename(folder)
    return folder


def run(code: Path, *arguments: object, cwd: Path | None = None) -> Cost:
    """Run ``python ARGUMENTS`` with the humaine in `code`: `release()` or `CHECKOUT`.

    The arguments name a script, ``-c`` or ``-m``. `benchmarks` is always the checkout's.
    """
    path = os.pathsep.join(map(str, (code, CHECKOUT)))
    # -P keeps a humaine in the working folder from coming first.
    return run_apart(
        sys.executable, "-P", *arguments, cwd=cwd, env=os.environ | {"PYTHONPATH": path}
    )


if __name__ == "__main__":
    for name, code in ((f"release {VERSION}", release()), ("checkout", CHECKOUT)):
        seconds, cpu_seconds, gigabytes, _ = run(code, *sys.argv[1:])
        print(f"{name}: {seconds:.2f} s, {cpu_seconds:.2f} s of CPU, {gigabytes:.2f} GB")
