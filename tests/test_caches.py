"""A fit runs where neither the home folder nor the install folder can be written."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

CACHE_VARIABLES = ("XDG_", "NUMBA_CACHE", "MPLCONFIGDIR", "PYTENSOR", "LOCALAPPDATA")
FIT = """
import humaine
from humaine.report import plot_scores

fit = humaine.fit(humaine.simulate(4, 300, 1).votes, by="none")
plot_scores(fit).figure.savefig("leaderboard.png")
print(len(fit.leaderboard()), "skill" in fit.to_arviz().posterior, len(fit.to_pymc().free_RVs) > 0)
"""
KERNEL = """
from humaine.compiling import compiled

@compiled
def double(x):
    return 2 * x

print(double(21))
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the home folder is set through HOME")


@pytest.fixture
def locked_down(tmp_path):
    """Runs a script beside a copy of the package.

    Permissions do not stop root, so a plain file stands where each folder would have to be.
    """
    shutil.copytree(
        ROOT / "humaine", tmp_path / "humaine", ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in {source.parent for source in tmp_path.rglob("*.py")} | {tmp_path}:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "temporary").mkdir()
    kept = {k: v for k, v in os.environ.items() if not k.startswith(CACHE_VARIABLES)}
    places = {"HOME": tmp_path / "home", "TMPDIR": tmp_path / "temporary", "PYTHONPATH": tmp_path}

    def run(script, **variables):
        (tmp_path / "script.py").write_text(script, encoding="utf-8")
        done = subprocess.run(
            [sys.executable, "script.py"],
            cwd=tmp_path,
            env=kept | places | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_a_fit_its_figure_and_its_exports_need_no_home(locked_down, tmp_path):
    done = locked_down(FIT)
    assert done.stdout.split() == ["4", "True", "True"]
    assert "MPLCONFIGDIR" not in done.stderr
    assert not list((tmp_path / "temporary").iterdir())


def test_a_kernel_runs_with_nowhere_to_cache_it(locked_down, tmp_path):
    assert locked_down(KERNEL, XDG_CACHE_HOME=tmp_path / "home").stdout == "42\n"


def test_the_users_own_cache_folder_is_used(locked_down, tmp_path):
    locked_down(KERNEL, XDG_CACHE_HOME=tmp_path / "chosen")
    assert list((tmp_path / "chosen").rglob("*.nbi"))


def test_only_one_module_calls_numbas_compiler():
    sources = (ROOT / "humaine").rglob("*.py")
    callers = [path.name for path in sources if "njit" in path.read_text(encoding="utf-8")]
    assert callers == ["compiling.py"]


SLOW_RENAME = """
import pathlib, time
rename = pathlib.Path.replace
pathlib.Path.replace = lambda *paths: (time.sleep(1), rename(*paths))[1]
import humaine.inference.arviz_versions
"""


def test_two_processes_can_be_the_first_of_the_day_to_load_arviz(tmp_path):
    # The pause holds open the moment in which ArviZ's stamp file is half written.
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", SLOW_RENAME]
    processes = [subprocess.Popen(command, env=environment) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
