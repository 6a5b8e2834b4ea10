import shutil
import subprocess

import pytest

from benchmarks.release import CHECKOUT, COMMITS, VERSION, release, run

WORK = """
import time, humaine
held = b"x" * 200_000_000
time.sleep(0.5)
print(humaine.__version__, humaine.__file__)
"""


def test_each_side_runs_its_own_code_and_is_measured():
    lookup = ["git", "-C", CHECKOUT, "cat-file", "-e", COMMITS[VERSION]]
    if not shutil.which("git") or subprocess.run(lookup, capture_output=True).returncode:
        pytest.skip("the release comes from git's history, which is absent")
    old, new = (run(code, "-c", WORK, cwd=CHECKOUT) for code in (release(), CHECKOUT))
    assert old.printed == f"{VERSION} {release() / 'humaine' / '__init__.py'}\n"
    assert new.printed.endswith(f" {CHECKOUT / 'humaine' / '__init__.py'}\n")
    assert 0 < old.cpu_seconds < old.seconds - 0.4
    assert 0.2 < old.gigabytes < 0.3
